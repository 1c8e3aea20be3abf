//! Takes the user's messages and runs one turn at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ropewalk_protocol::{Event, Outcome};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::gate::Gate;
use crate::{Agent, Context, Error, MAX_INPUT, Result, commands, git, turn};

/// What the user sent.
#[derive(Clone, Default)]
pub struct Input {
    pub text: String,
    /// For the model alone, such as the selection in the editor.
    pub context: String,
    pub images: Vec<ropewalk_models::Image>,
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// `None` between turns.
#[derive(Default)]
pub(crate) struct Running(watch::Sender<Option<Activity>>);

#[derive(Default)]
struct Activity {
    cancel: CancellationToken,
    queue: VecDeque<Input>,
}

impl Running {
    fn with<T>(&self, work: impl FnOnce(&mut Option<Activity>) -> T) -> T {
        let mut result = None;
        self.0.send_modify(|activity| result = Some(work(activity)));
        result.expect("the closure has run")
    }
}

impl Agent {
    /// Returns at once. During a turn a message waits for the next step, and a command for the
    /// turn's end, unless it is one that may run alongside.
    pub fn prompt(self: &Arc<Self>, input: Input) -> Result<()> {
        if input.text.trim().is_empty() {
            return Err("the message is empty".into());
        } else if input.text.len() > MAX_INPUT {
            return Err(
                "the message is over the limit of 1 MiB; put it in a file and name that".into()
            );
        }
        let alongside = commands::parse(&input.text)
            .is_some_and(|(name, _)| commands::find(self, name).is_ok_and(|it| it.alongside));
        self.running.with(|running| match running {
            Some(Activity { cancel, .. }) if alongside => {
                let cx = Context::new(self, cancel.clone(), Gate::default());
                tokio::spawn(async move {
                    if let Err(error) = take_up(&cx, input).await {
                        cx.agent.events.warn(error.to_string());
                    }
                });
            }
            Some(activity) => activity.queue.push_back(input),
            None => {
                let cancel = running.insert(Activity::default()).cancel.clone();
                tokio::spawn(self.clone().drive(input, cancel));
            }
        });
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        self.running.0.borrow().is_some()
    }

    pub fn cancel(&self) {
        if let Some(activity) = &*self.running.0.borrow() {
            activity.cancel.cancel();
        }
    }

    /// Gives the turn a moment to store its last results, then ends every process.
    pub async fn shut_down(&self) {
        self.cancel();
        let mut running = self.running.0.subscribe();
        tokio::time::timeout(Duration::from_secs(2), running.wait_for(Option::is_none)).await.ok();
        for hook in self.registry.hooks.all() {
            hook.shut_down(self).await;
        }
        self.workspace.shut_down();
    }

    /// The next message that was typed during this turn.
    pub(crate) fn steering(&self) -> Option<Input> {
        let is_message = |input: &mut Input| commands::parse(&input.text).is_none();
        self.running.with(|running| running.as_mut()?.queue.pop_front_if(is_message))
    }

    async fn drive(self: Arc<Self>, first: Input, cancel: CancellationToken) {
        let mut next = Some(first);
        while let Some(input) = next {
            self.events.send(Event::TurnStart);
            let reloaded = self.reload();
            let cx = Context::new(&self, cancel.clone(), Gate::default());
            let ours = cx.clone();
            // A task of its own, so that even a panic ends in a `TurnEnd`.
            let turn = tokio::spawn(async move {
                reloaded?;
                ours.agent.prepare().await;
                take_up(&ours, input).await
            });
            let (outcome, error) = match turn.await.unwrap_or_else(|it| Err(it.to_string().into()))
            {
                Ok(()) if !cancel.is_cancelled() => (Outcome::Done, None),
                Ok(()) | Err(Error::Cancelled) => (Outcome::Cancelled, None),
                Err(error) => (Outcome::Failed, Some(cx.secrets.hide(error.to_string()))),
            };
            let changed =
                cx.changes.changed().iter().map(|it| self.workspace.paths.show(it)).collect();
            next = self.running.with(|running| {
                let queue = &mut running.as_mut()?.queue;
                if outcome != Outcome::Done {
                    self.give_back(&cx, std::mem::take(queue));
                }
                let next = queue.pop_front();
                running.take_if(|_| next.is_none());
                self.events.send(Event::TurnEnd { outcome, error, changed });
                next
            });
        }
    }

    /// Leaves out the commands that may hold a key.
    fn give_back(&self, cx: &Context, queue: VecDeque<Input>) {
        let is_open = |(name, _)| commands::find(self, name).is_ok_and(|it| !it.is_secret);
        let texts = queue.iter().map(|input| input.text.as_str());
        let texts: Vec<_> = texts.filter(|it| commands::parse(it).is_none_or(is_open)).collect();
        if !texts.is_empty() {
            self.events.send(Event::Unsent { text: cx.secrets.hide(texts.join("\n")) });
        }
    }
}

async fn take_up(cx: &Arc<Context>, input: Input) -> Result<()> {
    let task = input.text.clone();
    match commands::parse(&task) {
        Some((name, arguments)) => commands::run(cx, name, arguments, input).await?,
        None => {
            cx.agent.events.send(Event::User { text: cx.secrets.hide(task.clone()) });
            turn::converse(cx, input).await?;
        }
    }
    git::after_turn(cx, &task).await
}
