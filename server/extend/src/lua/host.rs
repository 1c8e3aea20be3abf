//! Loads the extensions that the settings ask for, and passes the agent's work through them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use ropewalk_agent::Health::{Advice, Broken, Well};
use ropewalk_agent::tools::Output;
use ropewalk_agent::{Agent, Call, Context, Error, Finding, Hook, Input, Result};
use ropewalk_models::{Info, Request};
use ropewalk_protocol::method::Key;
use ropewalk_protocol::{Event, ToolStatus};
use serde_json::{Value, json};

use super::extension::{Callback, Extension, Shared};
use super::handlers::Handler;
use super::sources::{self, Origin, Script};

/// How long the handlers that are still due may hold up the program's end.
const FAREWELL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Host {
    this: Weak<Self>,
    /// Made for the first extension.
    shared: OnceLock<Arc<Shared>>,
    loaded: Mutex<Vec<Loaded>>,
    is_stale: AtomicBool,
    /// Held while loading and for each key. It is fair, so keys keep their order.
    turn: tokio::sync::Mutex<()>,
    /// The events that have come since loading became due.
    backlog: Mutex<Option<Vec<Event>>>,
}

struct Loaded {
    script: Script,
    extension: Result<Arc<Extension>>,
}

impl Host {
    pub fn new() -> Arc<Self> {
        Arc::new_cyclic(|this| Self { this: this.clone(), ..Self::default() })
    }

    fn is_outdated(&self, agent: &Agent) -> bool {
        self.is_stale.load(Ordering::Relaxed)
            || !self.loaded.lock().unwrap().iter().map(|it| &it.script).eq(&sources::wanted(agent))
    }

    /// Loads all anew, if the settings ask for other scripts than before.
    pub async fn load(&self, agent: &Arc<Agent>, warn: impl Fn(String)) {
        let _turn = self.turn.lock().await;
        // Trust is judged on the files as they are now.
        if self.is_outdated(agent) && agent.reload().is_ok() {
            self.is_stale.store(false, Ordering::Relaxed);
            self.backlog.lock().unwrap().get_or_insert_default();
            self.shut_down(agent).await;
            for script in sources::wanted(agent) {
                let extension = self.start(agent, &script).await;
                let loaded = Loaded { script, extension };
                if let Finding { health: Advice | Broken, subject, text } = loaded.finding() {
                    warn(format!("{subject}: {text}"));
                }
                self.loaded.lock().unwrap().push(loaded);
            }
            let (session, backlog) = (agent.session(), self.backlog.lock().unwrap());
            if !backlog.iter().flatten().any(|it| matches!(it, Event::Session { .. })) {
                self.tell("session_start", json!({"id": session.id, "name": session.state().name}));
            }
        }
        let backlog = self.backlog.lock().unwrap().take();
        backlog.iter().flatten().for_each(|event| self.pass_on(event));
    }

    async fn start(&self, agent: &Arc<Agent>, script: &Script) -> Result<Arc<Extension>> {
        if let Origin::Withheld(_, why) = &script.origin {
            return Err(why.clone().into());
        }
        let shared = self.shared.get_or_init(|| Shared::new(agent));
        shared.handlers.begin();
        Extension::load(shared, script, agent.settings().hidden_variables()).await
    }

    fn extensions(&self) -> Vec<Arc<Extension>> {
        let loaded = self.loaded.lock().unwrap();
        loaded.iter().filter_map(|it| it.extension.as_ref().ok()).cloned().collect()
    }

    pub fn findings(&self, agent: &Agent) -> Vec<Finding> {
        if !agent.settings().config.extensions.enabled {
            return vec![Well.of("Extensions", "off, by `extensions.enabled` or --no-extensions.")];
        }
        self.loaded.lock().unwrap().iter().map(Loaded::finding).collect()
    }

    pub fn command(&self, name: &str) -> Result<Callback> {
        let extensions = self.extensions();
        let all =
            Vec::from_iter(extensions.iter().flat_map(|it| it.commands.lock().unwrap().clone()));
        let found = all.iter().find(|(command, _)| command.name == name);
        found.map(|(_, callback)| callback.clone()).ok_or_else(|| {
            let names = Vec::from_iter(all.iter().map(|(command, _)| &*command.name)).join(", ");
            let names = if names.is_empty() { "none" } else { &names };
            format!("no loaded extension has a command `{name}`; they have {names}").into()
        })
    }

    fn pass_on(&self, event: &Event) {
        let Some(shared) = self.shared.get() else { return };
        shared.buffers.follow(event);
        match event {
            Event::Session { id, name, .. } => {
                self.tell("session_start", json!({"id": id, "name": name}));
            }
            Event::TurnStart => self.tell("turn_start", json!({})),
            Event::User { text } => self.tell("prompt", json!({"text": text})),
            Event::Text { text } => self.tell("model_text", json!({"text": text})),
            Event::Thinking { text } => self.tell("model_thinking", json!({"text": text})),
            Event::TurnEnd { outcome, error, changed } => {
                self.tell(
                    "turn_end",
                    json!({"outcome": outcome, "error": error, "changed": changed}),
                );
            }
            _ => {}
        }
    }

    fn tell(&self, event: &str, data: Value) {
        self.shared.get().inspect(|shared| shared.handlers.tell(event, "", || data.clone()));
    }

    fn handlers(&self, event: &str, subject: &str) -> Vec<Arc<Handler>> {
        self.shared.get().map(|shared| shared.handlers.of(event, subject)).unwrap_or_default()
    }

    async fn ask(&self, handler: &Handler, event: &str, data: Value) -> Result<Value, String> {
        let shared = self.shared.get().expect("there is a handler");
        shared.handlers.ask(handler, event, &data).await
    }
}

impl Hook for Host {
    fn prepare<'a>(&'a self, agent: &'a Arc<Agent>) -> BoxFuture<'a, ()> {
        Box::pin(self.load(agent, |warning| agent.events.warn(warning)))
    }

    fn reload(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
    }

    fn observe(&self, agent: &Arc<Agent>, event: &Event) {
        // Keys must be claimed before the first message, and right after /trust.
        let is_ending = matches!(event, Event::TurnEnd { .. });
        let may_differ = is_ending || matches!(event, Event::Session { .. } | Event::TurnStart);
        let mut backlog = self.backlog.lock().unwrap();
        let is_due = may_differ && backlog.is_none() && self.is_outdated(agent);
        if is_due && !is_ending {
            *backlog = Some(Vec::new());
        }
        match &mut *backlog {
            Some(backlog) => backlog.push(event.clone()),
            None => self.pass_on(event),
        }
        if let Some(this) = self.this.upgrade().filter(|_| is_due) {
            let agent = agent.clone();
            tokio::spawn(async move { this.prepare(&agent).await });
        }
    }

    fn key<'a>(&'a self, Key { key, draft }: &'a Key) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let _turn = self.turn.lock().await;
            if self.shared.get().is_some_and(|shared| shared.buffers.typed(draft)) {
                self.tell("composer_change", json!({"text": draft.text}));
            }
            for handler in key.iter().flat_map(|key| self.handlers("key", key)).collect::<Vec<_>>()
            {
                let answer = self.ask(&handler, "key", json!({"key": key})).await;
                if answer.is_ok_and(|it| it.as_bool().unwrap_or(handler.is_keymap)) {
                    return true;
                }
            }
            false
        })
    }

    fn before_turn<'a>(
        &'a self,
        cx: &'a Arc<Context>,
        input: &'a mut Input,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(cx.unless_cancelled(async {
            for handler in self.handlers("context", "") {
                let answer = self.ask(&handler, "context", json!({"text": input.text})).await;
                // A message that is retried has it already.
                if let Ok(Value::String(more)) = answer
                    && !input.context.contains(&more)
                {
                    input.context.extend(["\n\n", &more]);
                }
            }
            Ok(())
        }))
    }

    fn before_request(&self, model: &Info, request: &Request) {
        self.shared.get().inspect(|shared| {
            shared.handlers.tell("provider_request", "", || {
                let tools = Vec::from_iter(request.tools.iter().map(|tool| &tool.name));
                json!({
                    "provider": model.provider,
                    "model": model.model,
                    "system": request.system,
                    "messages": request.messages.len(),
                    "tools": tools,
                })
            })
        });
    }

    fn before_tool<'a>(&'a self, _: &'a Arc<Context>, call: &'a Call) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            for handler in self.handlers("tool_call", &call.name) {
                let why = match self.ask(&handler, "tool_call", about(call)).await {
                    Ok(answer) => match &answer["block"] {
                        Value::Null | Value::Bool(false) => continue,
                        Value::String(why) => format!("Blocked by an extension: {why}"),
                        _ => "Blocked by an extension.".into(),
                    },
                    Err(failure) => format!("Blocked, as its check failed. {failure}"),
                };
                return Err(Error::Denied(why));
            }
            Ok(())
        })
    }

    fn after_tool<'a>(
        &'a self,
        cx: &'a Arc<Context>,
        call: &'a Call,
        status: ToolStatus,
        output: &'a mut Output,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            for handler in self.handlers("tool_result", &call.name) {
                let mut data = about(call);
                (data["status"], data["output"]) = (json!(status), json!(output.text));
                let asked = cx.cancel.run_until_cancelled(self.ask(&handler, "tool_result", data));
                if let Some(Ok(Value::String(text))) = asked.await {
                    output.text = cx.fit(text);
                }
            }
        })
    }

    fn examine<'a>(&'a self, cx: &'a Arc<Context>) -> BoxFuture<'a, Vec<Finding>> {
        Box::pin(async { self.findings(&cx.agent) })
    }

    fn shut_down<'a>(&'a self, _: &'a Agent) -> BoxFuture<'a, ()> {
        Box::pin(async {
            self.tell("shutdown", json!({}));
            let idle = self.extensions().into_iter().map(|it| it.worker.run(FAREWELL, |_| Ok(())));
            tokio::time::timeout(FAREWELL, join_all(idle)).await.ok();
            self.loaded.lock().unwrap().clear();
        })
    }
}

fn about(call: &Call) -> Value {
    json!({"id": call.id, "name": call.name, "arguments": call.arguments})
}

impl Loaded {
    fn finding(&self) -> Finding {
        let subject = format!("Extension {}", self.script.name);
        match (&self.extension, &self.script.origin) {
            (Ok(extension), _) => Well.of(&subject, extension.describe()),
            (Err(why), Origin::Withheld(health, _)) => health.of(&subject, why),
            (Err(why), _) => Broken.of(&subject, why),
        }
    }
}
