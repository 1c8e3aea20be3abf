//! Commands on the conversation: starting, finding, branching and keeping it.

use std::process::Stdio;
use std::sync::Arc;

use ropewalk_models::Message;
use ropewalk_protocol::method::OpenSession;
use ropewalk_protocol::{Action, Choice, Event};
use tokio::io::AsyncWriteExt;

use super::Group::Session;
use super::{Command, arguments, list, write_new};
use crate::session::Entry;
use crate::{Context, Input, Result, compaction, turn};

const CLIPBOARDS: [&[&str]; 5] = [
    &["pbcopy"],
    &["wl-copy"],
    &["xclip", "-selection", "clipboard"],
    &["xsel", "-ib"],
    &["clip.exe"],
];

pub(super) fn all() -> Vec<Command> {
    vec![
        Session.command("help [COMMAND]", "List the commands, or describe one", help).alongside(),
        Session.command("new [NAME]", "Start a new session", new),
        Session.command("clear", "Start a new session on a clear screen", clear),
        Session.command("name [NAME]", "Name this session", name).alongside(),
        Session.command("resume [ID]", "Go on with an earlier session", resume),
        Session.command("tree", "Go back to an earlier point, and branch from there", tree),
        Session.command("fork [NAME]", "Go on in a copy of this session", fork),
        Session.command(
            "compact [FOCUS]",
            "Put a summary in place of the earlier messages",
            compact,
        ),
        Session.command("retry", "Have the last message answered anew", retry),
        Session.command("copy", "Copy the last reply", copy),
        Session.command("export [NAME]", "Write the conversation to a Markdown file", export),
        Session.command("history", "List your latest messages in this folder", history).alongside(),
        Session.command("exit", "Leave; the session is stored", exit).alongside(),
    ]
}

async fn help(cx: Arc<Context>, name: String) -> Result<String> {
    let line = |it: &Arc<Command>| format!("`{}` {}", it.usage(), it.summary);
    if !name.is_empty() {
        return Ok(line(&super::find(&cx.agent, name.trim_start_matches('/'))?));
    }
    let mut commands = cx.agent.registry.commands.all();
    commands.sort_by_key(|command| command.group);
    let group = |commands: &[Arc<Command>]| {
        format!("**{:?}**\n\n{}", commands[0].group, list(commands.iter().map(line), ""))
    };
    Ok(commands.chunk_by(|a, b| a.group == b.group).map(group).collect::<Vec<_>>().join("\n"))
}

fn given(name: String) -> Option<String> {
    Some(name).filter(|name| !name.is_empty())
}

async fn new(cx: Arc<Context>, name: String) -> Result<String> {
    cx.agent.switch_session(OpenSession::New { name: given(name) })?;
    Ok("Started a new session.".into())
}

async fn clear(cx: Arc<Context>, _: String) -> Result<String> {
    cx.agent.events.send(Event::Action(Action::Clear));
    new(cx, String::new()).await
}

async fn name(cx: Arc<Context>, name: String) -> Result<String> {
    if let Some(name) = given(cx.secrets.hide(name)) {
        cx.session.change(|state| state.name = Some(name))?;
        cx.session.save()?;
    }
    Ok(cx.session.state().name.map_or("This session has no name.".into(), |name| {
        format!("This session is named {name}.")
    }))
}

async fn resume(cx: Arc<Context>, mut id: String) -> Result<String> {
    if id.is_empty() {
        let others = cx
            .agent
            .store
            .list(Some(cx.workspace().root()))?
            .into_iter()
            .filter(|it| it.id != cx.session.id);
        let choices: Vec<_> = others.take(200).map(|it| Choice::new(&it.id, it.label())).collect();
        if choices.is_empty() {
            return Ok("This folder has no other session.".into());
        }
        id = cx.pick("Resume a session", choices).await?;
    }
    cx.agent.switch_session(OpenSession::Id { id })?;
    Ok(format!("Resumed session {}.", cx.agent.session().id))
}

async fn tree(cx: Arc<Context>, _: String) -> Result<String> {
    let exchanges = cx.session.exchanges()?;
    if exchanges.is_empty() {
        return Ok("Nothing has been said yet.".into());
    }
    let choices = exchanges.iter().map(|it| {
        let here = if it.is_current { " (you are here)" } else { "" };
        Choice::new(it.end.to_string(), format!("{}{}{here}", "│ ".repeat(it.depth), it.label))
    });
    let choices = [Choice::new("start", "(the start)")].into_iter().chain(choices).collect();
    let end = cx.pick("Go on after which exchange?", choices).await?;
    cx.session.go_to(end.parse().ok()).await?;
    cx.agent.show_session(&cx.session)?;
    Ok("The conversation goes on from here. Files are as they were; /undo and /restore change those.".into())
}

async fn fork(cx: Arc<Context>, name: String) -> Result<String> {
    let copy = cx.session.fork(given(cx.secrets.hide(name)))?;
    cx.agent.switch_session(OpenSession::Id { id: copy.id.clone() })?;
    Ok(format!("This is session {}, a copy of {}.", copy.id, cx.session.id))
}

async fn compact(cx: Arc<Context>, focus: String) -> Result<String> {
    let mut history = cx.session.take_up().await?;
    if !history.has_grown {
        return Ok("There is nothing to compact.".into());
    }
    let model = cx.model().await?;
    cx.enter_again(&history);
    compaction::compact(&cx, &model, &mut history, model.info().window, &focus)
        .await
        .map(|()| String::new())
}

async fn retry(cx: Arc<Context>, _: String) -> Result<String> {
    let last = cx.session.last_message()?.ok_or("there is no message to answer again")?;
    let Entry::User { text, context, images } = cx.session.entry(last.id)? else {
        return Err("the session is damaged".into());
    };
    // Without a model, the message would leave the conversation and not come back.
    cx.model().await?;
    cx.session.go_to(last.parent).await?;
    turn::converse(&cx, Input { text, context, images }).await.map(|_| String::new())
}

async fn copy(cx: Arc<Context>, _: String) -> Result<String> {
    let said = |message: &Message| {
        if let Message::Assistant(reply) = message { given(reply.text()) } else { None }
    };
    let text = cx
        .session
        .take_up()
        .await?
        .messages
        .iter()
        .rev()
        .find_map(said)
        .ok_or("there is no reply to copy")?;
    for words in CLIPBOARDS {
        let put = async {
            let mut command = tokio::process::Command::new(words[0]);
            cx.secrets.variables.iter().for_each(|name| _ = command.env_remove(name));
            let mut child = command
                .args(&words[1..])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok()?;
            child.stdin.take()?.write_all(text.as_bytes()).await.ok()?;
            child.wait().await.ok()
        };
        if cx.cancel.run_until_cancelled(put).await.flatten().is_some_and(|status| status.success())
        {
            return Ok("Copied the last reply.".into());
        }
    }
    cx.agent.events.send(Event::Action(Action::Copy { text }));
    Ok(String::new())
}

async fn export(cx: Arc<Context>, name: String) -> Result<String> {
    let name = given(name).map(|name| arguments::path(&cx, &name));
    let name = name.unwrap_or_else(|| format!("ropewalk-{}", cx.session.id));
    let name = if name.ends_with(".md") { name } else { name + ".md" };
    write_new(&cx, &name, cx.session.markdown()?).await
}

async fn history(cx: Arc<Context>, _: String) -> Result<String> {
    Ok(list(
        cx.agent.store.prompts(cx.workspace().root(), 30)?.into_iter().rev(),
        "You have sent nothing in this folder.",
    ))
}

async fn exit(cx: Arc<Context>, _: String) -> Result<String> {
    cx.agent.events.send(Event::Action(Action::Exit));
    Ok(String::new())
}
