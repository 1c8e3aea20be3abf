//! The slash commands: one registry gives help and completion, so each works in every client.

mod agents;
mod arguments;
mod changes;
mod context;
mod control;
mod direct;
mod session;
mod upkeep;
mod usage;
mod work;

use std::sync::Arc;

use futures::future::BoxFuture;
use ropewalk_protocol::Event;
use ropewalk_protocol::method::{Completion, Completions};

pub use changes::revert;
pub use direct::{open_file, write_new};

use crate::error::near_miss;
use crate::{Agent, Context, Error, Input, Result, turn};

pub fn builtin() -> Vec<Command> {
    let groups = [
        session::all,
        changes::all,
        control::all,
        context::all,
        usage::all,
        work::all,
        direct::all,
        agents::all,
        upkeep::all,
    ];
    groups.iter().flat_map(|group| group()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Session,
    Control,
    Context,
    Work,
    Direct,
    Models,
    Agents,
    Extending,
    Upkeep,
}

pub struct Command {
    pub group: Group,
    pub name: String,
    /// Such as `[MODE]`. Without brackets, they are required.
    pub arguments: String,
    pub summary: String,
    /// Whether it runs at once during a turn, instead of waiting for the end.
    pub alongside: bool,
    /// Whether its arguments may hold a credential, and so are never shown.
    pub(crate) is_secret: bool,
    run: Run,
}

/// Gets what was typed after the name, and returns Markdown to show.
type Run = Box<dyn Fn(Arc<Context>, String) -> BoxFuture<'static, Result<String>> + Send + Sync>;

impl Group {
    /// `usage` is the name, and then its arguments if it takes any.
    pub fn command<F: Future<Output = Result<String>> + Send + 'static>(
        self,
        usage: &str,
        summary: &str,
        run: impl Fn(Arc<Context>, String) -> F + Send + Sync + 'static,
    ) -> Command {
        let (name, arguments) = usage.split_once(' ').unwrap_or((usage, ""));
        let run = Box::new(move |cx, arguments| Box::pin(run(cx, arguments)) as BoxFuture<_>);
        let (name, arguments, summary) = (name.into(), arguments.into(), summary.into());
        Command { group: self, name, arguments, summary, alongside: false, is_secret: false, run }
    }
}

impl Command {
    pub fn alongside(self) -> Self {
        Self { alongside: true, ..self }
    }

    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    pub fn usage(&self) -> String {
        format!("/{} {}", self.name, self.arguments).trim_end().into()
    }
}

/// A command's name and arguments. A message that starts with a path is none.
pub(crate) fn parse(text: &str) -> Option<(&str, &str)> {
    if let Some(line) = text.trim().strip_prefix('!').filter(|line| !line.starts_with(['[', '!'])) {
        return Some(("shell", line.trim()));
    }
    let text = text.trim().strip_prefix('/')?;
    let (name, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    is_name.then(|| (name, arguments.trim()))
}

pub(crate) fn find(agent: &Agent, name: &str) -> Result<Arc<Command>> {
    let commands = agent.registry.commands.all();
    let name = if name == "quit" { "exit" } else { name };
    commands.iter().find(|command| command.name == name).cloned().ok_or_else(|| {
        let near = near_miss(name, commands.iter().map(|it| &*it.name));
        let hint = near.map(|near| format!("did you mean /{near}? ")).unwrap_or_default();
        format!("there is no command /{name}; {hint}/help lists them all").into()
    })
}

pub(crate) async fn run(
    cx: &Arc<Context>,
    name: &str,
    arguments: &str,
    input: Input,
) -> Result<()> {
    let command = find(&cx.agent, name);
    // A mistyped /login has a key after it too.
    let is_shown = command.as_ref().is_ok_and(|command| !command.is_secret);
    cx.agent.events.send(Event::User {
        text: if is_shown { cx.secrets.hide(input.text.trim().into()) } else { format!("/{name}") },
    });
    let command = command?;
    let is_required = !command.arguments.is_empty() && !command.arguments.starts_with('[');
    let is_misused = if arguments.is_empty() { is_required } else { command.arguments.is_empty() };
    if is_misused {
        return Err(format!("use it as {}", command.usage()).into());
    }
    *cx.focus.lock().unwrap() = input.context;
    match (command.run)(cx.clone(), arguments.into()).await {
        Ok(text) if !text.is_empty() => {
            cx.agent.events.send(Event::Output { text: cx.secrets.hide(text) })
        }
        Ok(_) | Err(Error::Declined) => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

impl Context {
    /// Has a command go on as a turn. `label` stands for it in the transcript, and `task` is what
    /// the model is asked. Returns what is left for the command to show: nothing.
    pub async fn hand_over(
        self: &Arc<Self>,
        label: impl Into<String>,
        task: impl AsRef<str>,
    ) -> Result<String> {
        let context = format!("{}\n\n{}", task.as_ref(), self.focus.lock().unwrap());
        turn::converse(self, Input { text: label.into(), context, images: Vec::new() })
            .await
            .map(|_| String::new())
    }

    /// Adds to what the model will know at the next turn.
    pub async fn tell_model(
        self: &Arc<Self>,
        text: String,
        images: Vec<ropewalk_models::Image>,
    ) -> Result<()> {
        self.session
            .take_up()
            .await?
            .push(crate::session::Entry::Note { text: self.secrets.hide(text), images })
    }
}

impl Agent {
    /// What the `/command` or `@path` at the end of `text` could become, best first.
    pub async fn complete(self: &Arc<Self>, text: &str) -> Completions {
        let word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
        if let Some(path) = word.strip_prefix('@') {
            return Completions { typed: word.into(), items: self.complete_path(path).await };
        }
        let Some(start) = text.strip_prefix('/').filter(|_| word == text) else {
            return Completions::default();
        };
        let is_within = |name: &str| {
            let mut letters = name.chars();
            start.chars().all(|typed| letters.any(|letter| letter == typed))
        };
        // Trust may have lapsed since the last turn.
        if self.reload().is_ok() {
            self.prepare().await;
        }
        let mut found = self.registry.commands.all();
        found.retain(|command| is_within(&command.name));
        found.sort_by_key(|it| {
            (it.name != start, !it.name.starts_with(start), !it.name.contains(start), it.group)
        });
        let item = |it: Arc<Command>| Completion {
            text: format!("/{}", it.name),
            detail: it.summary.clone(),
        };
        Completions { typed: text.into(), items: found.into_iter().map(item).collect() }
    }
}

/// A Markdown list, or `none` in place of an empty one.
pub fn list(items: impl IntoIterator<Item = String>, none: &str) -> String {
    let list: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { none.into() } else { list }
}
