//! Lua: sandboxed plugins and trusted extensions. Each script has a state and a thread of its own,
//! made when it is loaded, so a slow one holds up neither the server nor the others.

mod api;
mod buffers;
mod extension;
mod handlers;
mod host;
mod keys;
mod lock;
pub mod manage;
mod plugins;
mod programs;
mod sources;
mod worker;

use std::path::Path;
use std::sync::Arc;

use ropewalk_agent::commands::Group::Extending;
use ropewalk_agent::commands::{self, Command};
use ropewalk_agent::{Agent, Finding, Hook, Registry};
use ropewalk_workspace::Paths;

pub(crate) fn plug(registry: &Registry) {
    let (plugins, host) = (Arc::<plugins::Plugins>::default(), host::Host::new());
    let none = "There are no plugins. Each is a Lua file in ~/.ropewalk/plugins.";
    registry.commands.add(listing("plugins", "List the Lua plugins", none, plugins.clone()));
    let none = "No extensions are loaded. `ropewalk extension add official:vim-mode` adds one.";
    registry.commands.add(listing("extensions", "List the Lua extensions", none, host.clone()));
    registry.hooks.add(plugins as Arc<dyn Hook>);
    registry.hooks.add(host as Arc<dyn Hook>);
}

/// A command that shows what `hook` would tell the doctor.
fn listing(name: &str, summary: &str, none: &'static str, hook: Arc<dyn Hook>) -> Command {
    Extending.command(name, summary, move |cx, _| {
        let hook = hook.clone();
        async move {
            let line = |it: Finding| format!("**{}:** {}", it.subject, it.text);
            Ok(commands::list(hook.examine(&cx).await.into_iter().map(line), none))
        }
    })
}

/// Registers a script's command, and gives it back for [`withdraw`].
fn offer(agent: &Agent, command: Command) -> Result<Arc<Command>, String> {
    let name = &command.name;
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c)) {
        return Err(format!("`{name}` cannot name a command; use letters, digits, - and _"));
    } else if agent.registry.commands.all().iter().any(|it| it.name == *name) {
        return Err(format!("there is a command /{name} already; choose another name"));
    }
    let command = Arc::new(command);
    agent.registry.commands.add(command.clone());
    Ok(command)
}

fn withdraw(agent: &Agent, command: &Command) {
    agent.registry.commands.remove(|it| std::ptr::eq(it, command));
}

/// A command that takes any text, or none.
fn command<F: Future<Output = ropewalk_agent::Result<String>> + Send + 'static>(
    name: &str,
    summary: &str,
    run: impl Fn(String) -> F + Send + Sync + 'static,
) -> Command {
    let mut command = Extending.command("_ [TEXT]", summary, move |cx, text| {
        let ran = run(text);
        async move { cx.unless_cancelled(ran).await }
    });
    command.name = name.trim().trim_start_matches('/').into();
    command
}

/// A script's path, as short as a shell would take it.
fn shown(paths: &Paths, file: &Path) -> String {
    match file.strip_prefix(paths.resolve("~")) {
        Ok(rest) if !file.starts_with(paths.root()) => format!("~/{}", rest.display()),
        _ => paths.show(file),
    }
}

const UNTRUSTED: &str =
    "it waits, as this project is not trusted. Read it, then use /trust or `ropewalk trust`.";
