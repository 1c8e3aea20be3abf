//! Gathers the events of any format into one reply.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::think::ThinkTags;
use crate::{
    Assistant, Delta, Response, Stop, ToolCall, ToolSpec, Usage,
    history::call_id,
    message::{Part, Prose, Reasoning, Replay},
    recover,
};

pub(super) struct Reply<'a> {
    pub usage: Usage,
    /// Why the model stopped, once the server has said.
    pub stop: Option<Stop>,
    /// The format's last event has come.
    pub done: bool,
    /// The parts that text and reasoning are added to; `None` starts a new one.
    pub open_text: Option<usize>,
    pub open_thinking: Option<usize>,
    parts: Vec<Part>,
    /// For each call, the server's number for it and its place in `parts`.
    slots: Vec<(Option<u64>, usize)>,
    /// The text so far, while it may still turn out to be a call.
    held: Option<String>,
    tags: ThinkTags,
    tools: &'a [ToolSpec],
    on: &'a mut (dyn FnMut(Delta) + Send),
}

impl<'a> Reply<'a> {
    pub fn new(tools: &'a [ToolSpec], on: &'a mut (dyn FnMut(Delta) + Send)) -> Self {
        Self {
            usage: Usage::default(),
            stop: None,
            done: false,
            open_text: None,
            open_thinking: None,
            parts: Vec::new(),
            slots: Vec::new(),
            held: (!tools.is_empty()).then(String::new),
            tags: ThinkTags::default(),
            tools,
            on,
        }
    }

    pub fn text(&mut self, delta: &str) {
        if delta.is_empty() {
            return;
        }
        self.prose().text.push_str(delta);
        match &mut self.held {
            None => (self.on)(Delta::Text(delta)),
            Some(held) => {
                held.push_str(delta);
                if !recover::may_be_call(held) {
                    self.release();
                }
            }
        }
    }

    /// Text that may open with the model's reasoning, in tags.
    pub fn tagged_text(&mut self, delta: &str) {
        let parts = self.tags.split(delta);
        self.add_untagged(parts);
    }

    fn add_untagged(&mut self, (thought, text): (String, Cow<str>)) {
        if !thought.is_empty() {
            self.thinking(&thought);
            self.reasoning().replay.get_or_insert(Replay::Tags);
        }
        self.text(&text);
    }

    fn release(&mut self) {
        if let Some(held) = self.held.take().filter(|held| !held.is_empty()) {
            (self.on)(Delta::Text(&held));
        }
    }

    pub fn thinking(&mut self, delta: &str) {
        if !delta.is_empty() {
            self.reasoning().text.push_str(delta);
            (self.on)(Delta::Thinking(delta));
        }
    }

    pub fn prose(&mut self) -> &mut Prose {
        match open(&mut self.parts, &mut self.open_text, || Part::Text(Prose::default())) {
            Part::Text(prose) => prose,
            _ => unreachable!("`open_text` names a text part"),
        }
    }

    pub fn reasoning(&mut self) -> &mut Reasoning {
        let new = || Part::Thinking(Reasoning::default());
        match open(&mut self.parts, &mut self.open_thinking, new) {
            Part::Thinking(reasoning) => reasoning,
            _ => unreachable!("`open_thinking` names a thinking part"),
        }
    }

    pub fn add_call(&mut self, slot: Option<u64>, call: ToolCall) {
        self.slots.push((slot, self.parts.len()));
        self.parts.push(Part::Call(call));
    }

    /// The latest call with this number, or the latest of all when the server gives none.
    pub fn call(&mut self, slot: Option<u64>) -> Option<&mut ToolCall> {
        let &(_, index) = self.slots.iter().rfind(|(its, _)| slot.is_none() || *its == slot)?;
        match &mut self.parts[index] {
            Part::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn has_call(&self, id: &str) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Call(call) if call.id == id))
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn finish(mut self) -> Response {
        let rest = self.tags.finish();
        self.add_untagged(rest);
        let mut stop = self.stop.unwrap_or_default();
        if stop == Stop::End && self.slots.is_empty() {
            self.recover_calls();
        }
        self.release();
        let mut ids = std::collections::HashSet::new();
        self.parts.retain_mut(|part| {
            let Part::Call(call) = part else { return true };
            let cut = stop == Stop::Length
                && serde_json::from_str::<IgnoredAny>(&call.arguments).is_err();
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = call_id(&mut fastrand::Rng::new());
            }
            !(cut || call.name.is_empty() || stop == Stop::Refused)
        });
        let message = Assistant { parts: self.parts, origin: None };
        if stop == Stop::End && message.is_empty() {
            stop = Stop::Empty;
        }
        Response { message, stop, usage: self.usage, warning: None }
    }

    fn recover_calls(&mut self) {
        let Some(Part::Text(prose)) = self.parts.last_mut() else { return };
        if let Some((length, calls)) = recover::calls(&prose.text, self.tools) {
            prose.text.truncate(length);
            self.parts.extend(calls.into_iter().map(Part::Call));
            self.held = None;
        }
    }
}

fn open<'p>(parts: &'p mut Vec<Part>, open: &mut Option<usize>, new: fn() -> Part) -> &'p mut Part {
    let index = *open.get_or_insert_with(|| {
        parts.push(new());
        parts.len() - 1
    });
    &mut parts[index]
}
