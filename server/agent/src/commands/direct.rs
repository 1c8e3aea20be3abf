//! Commands that need no model. What they run passes the gate like any other call.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ropewalk_protocol::{Action, Event, fenced};
use serde_json::{Value, json};

use super::Group::Direct;
use super::{Command, Group, arguments, list};
use crate::{Context, Error, Result};

pub(super) fn all() -> Vec<Command> {
    vec![
        Direct.command(
            "cd [FOLDER]",
            "Move to a folder of the workspace, or back to its root",
            change_folder,
        ),
        Direct.command("ls [PATH]", "List a folder", |cx, path| {
            let path = (!path.is_empty()).then(|| arguments::path(&cx, &path));
            show(cx, "ls", json!({"path": path}))
        }),
        Direct.command(
            "search PATTERN",
            "Search file contents for a regex or text",
            |cx, pattern| {
                let literal = regex_syntax::parse(&pattern).is_err();
                show(cx, "grep", json!({"pattern": pattern, "literal": literal}))
            },
        ),
        Direct.command("find GLOB", "Find files by name", |cx, glob| {
            let is_glob = glob.contains(['*', '?', '[', '{', '/']);
            show(cx, "find", json!({"pattern": if is_glob { glob } else { format!("*{glob}*") }}))
        }),
        Direct.command("tool [NAME] [JSON]", "Run a tool, or list the tools", tool),
        Direct.command(
            "shell COMMAND",
            "Run a command, as `!COMMAND` does; the model sees its output later",
            shell,
        ),
        Group::Context.command("open FILE[:LINE]", "Open a file in the editor", open).alongside(),
    ]
}

async fn show(cx: Arc<Context>, tool: &str, arguments: Value) -> Result<String> {
    Ok(fenced("", &cx.call(tool, arguments).await?.text))
}

async fn tool(cx: Arc<Context>, arguments: String) -> Result<String> {
    // Some agents call `ls` `list`, but this is what `ropewalk tool list` leads one to expect.
    if ["", "list"].contains(&&*arguments) {
        let tools = cx.agent.registry.tools.all();
        return Ok(list(tools.iter().map(|tool| format!("`{}`", tool.usage())), ""));
    }
    let (name, json) = arguments.split_once(char::is_whitespace).unwrap_or((&arguments, ""));
    Ok(fenced("", &cx.call_with_text(name, json).await?.text))
}

async fn shell(cx: Arc<Context>, line: String) -> Result<String> {
    cx.gate.allow_typed(&cx, &line);
    let result = cx.call("bash", json!({"command": line})).await.map(|output| output.text);
    if let Ok(output) | Err(Error::Other(output)) = &result {
        cx.tell_model(format!("The user ran `{line}`:\n{output}"), Vec::new()).await?;
    }
    result.map(|output| fenced("", &output))
}

async fn change_folder(cx: Arc<Context>, name: String) -> Result<String> {
    let paths = &cx.workspace().paths;
    let folder = if name.is_empty() {
        paths.root().into()
    } else {
        cx.resolve(&arguments::path(&cx, &name))
    };
    if !folder.is_dir() {
        return Err(format!("{name} is no folder").into());
    } else if !folder.starts_with(paths.root()) {
        return Err(
            format!("{} is outside the workspace; start Ropewalk there", folder.display()).into()
        );
    }
    paths.move_to(folder.clone());
    cx.session.outdated.store(true, Ordering::Relaxed);
    cx.agent.announce();
    Ok(format!("Paths and commands now start from {}.", folder.display()))
}

async fn open(cx: Arc<Context>, place: String) -> Result<String> {
    let place = arguments::path(&cx, &place);
    let numbered =
        place.rsplit_once(':').and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
    let (file, line) = numbered.unwrap_or((&place, None));
    match cx.resolve(file) {
        path if path.is_file() => Ok(open_file(&cx, &path, line)),
        _ => Err(format!("{file} is no file; /find looks for one").into()),
    }
}

/// Has the client show a file. Returns what is left for the command to show: nothing.
pub fn open_file(cx: &Context, path: &Path, line: Option<u32>) -> String {
    cx.agent.events.send(Event::Action(Action::Open { path: path.display().to_string(), line }));
    String::new()
}

/// Writes a file that the user has asked for, under a numbered name if `name` is taken.
pub async fn write_new(cx: &Arc<Context>, name: &str, content: String) -> Result<String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let numbered = (2..).map(|number| format!("{stem}-{number}.{extension}"));
    let free = [name.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| cx.resolve(name).symlink_metadata().is_err());
    let name = free.unwrap_or_default();
    cx.gate.allow_edits();
    cx.call("write", json!({"path": name, "content": content})).await?;
    Ok(format!("Wrote {name}."))
}
