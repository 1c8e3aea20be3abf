//! Where tools, commands and hooks plug in. Entries may come and go while the agent runs.

use std::sync::{Arc, RwLock};

use futures::future::BoxFuture;
use ropewalk_models::{Info, Request};
use ropewalk_protocol::method::Key;
use ropewalk_protocol::{Event, ToolStatus};

use crate::briefing::Briefing;
use crate::commands::{self, Command};
use crate::tools::{self, Output, Tool};
use crate::{Agent, Call, Context, Input, Result};

pub struct Registry {
    pub tools: Shelf<Tool>,
    pub commands: Shelf<Command>,
    pub hooks: Shelf<dyn Hook>,
}

/// A list that keeps its order.
pub struct Shelf<T: ?Sized>(RwLock<Vec<Arc<T>>>);

impl<T: ?Sized> Shelf<T> {
    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.read().unwrap().clone()
    }

    pub fn add(&self, entry: impl Into<Arc<T>>) {
        self.0.write().unwrap().push(entry.into());
    }

    pub fn remove(&self, unwanted: impl Fn(&T) -> bool) {
        self.0.write().unwrap().retain(|entry| !unwanted(entry));
    }
}

impl Default for Registry {
    fn default() -> Self {
        let shelf = || RwLock::new(vec![Arc::new(crate::telemetry::Telemetry::default()) as _]);
        Self {
            tools: Shelf(RwLock::new(tools::builtin().into_iter().map(Arc::new).collect())),
            commands: Shelf(RwLock::new(commands::builtin().into_iter().map(Arc::new).collect())),
            hooks: Shelf(shelf()),
        }
    }
}

/// Takes part in the agent's work. Making one must cost nothing: it loads what it needs in the
/// first call that needs it.
#[expect(unused_variables, reason = "the names are for implementers")]
pub trait Hook: Send + Sync {
    /// Before each message, command, completion or tool of the user's, when the settings are
    /// current. The place to register what has to be found first.
    fn prepare<'a>(&'a self, agent: &'a Arc<Agent>) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// Forgets what was found, so that the next [`prepare`](Self::prepare) reads it again.
    fn reload(&self) {}

    /// Before the user's own call of `tool`, which may still be on its way.
    fn settle<'a>(&'a self, cx: &'a Context, tool: &'a str) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// Before a call reaches the gate. [`Error::Denied`](crate::Error::Denied) blocks it.
    fn before_tool<'a>(
        &'a self,
        cx: &'a Arc<Context>,
        call: &'a Call,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// After a call that ran, before its result is stored.
    fn after_tool<'a>(
        &'a self,
        cx: &'a Arc<Context>,
        call: &'a Call,
        status: ToolStatus,
        output: &'a mut Output,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// Before the model is needed, and none is connected.
    fn before_connect<'a>(&'a self, cx: &'a Arc<Context>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Before a message is stored and the model sees it.
    fn before_turn<'a>(
        &'a self,
        cx: &'a Arc<Context>,
        input: &'a mut Input,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Before each request to a model.
    fn before_request(&self, model: &Info, request: &Request) {}

    /// Whether it takes a key that it has claimed from the terminal client.
    fn key<'a>(&'a self, key: &'a Key) -> BoxFuture<'a, bool> {
        Box::pin(async { false })
    }

    /// What the model should know for as long as it holds.
    fn briefings(&self, cx: &Context) -> Vec<Briefing> {
        Vec::new()
    }

    /// Each event as the client gets it.
    fn observe(&self, agent: &Arc<Agent>, event: &Event) {}

    /// What `/doctor` should say.
    fn examine<'a>(&'a self, cx: &'a Arc<Context>) -> BoxFuture<'a, Vec<Finding>> {
        Box::pin(async { Vec::new() })
    }

    fn shut_down<'a>(&'a self, agent: &'a Agent) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

pub struct Finding {
    pub health: Health,
    pub subject: String,
    /// With the remedy, unless all is well.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Well,
    Advice,
    Broken,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}: {}", ["✓", "!", "✗"][self.health as usize], self.subject, self.text)
    }
}

impl Health {
    pub fn of(self, subject: &str, text: impl ToString) -> Finding {
        Finding { health: self, subject: subject.into(), text: text.to_string() }
    }
}
