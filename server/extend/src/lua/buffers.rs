//! The server's copy of the five buffers. Lua reads it at once, and each change goes to the client.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ropewalk_agent::Events;
use ropewalk_protocol::{BufferChange, Draft, Event, Pane};

/// How much of a pane's end is kept.
const KEPT: usize = 256 << 10;

pub struct Buffers {
    events: Events,
    texts: Mutex<Texts>,
}

#[derive(Default)]
struct Texts {
    draft: Draft,
    /// Each extension has a part of its own, by its id.
    status: BTreeMap<u64, String>,
    panes: [String; 3],
}

#[derive(Clone, Copy)]
pub enum Buffer {
    Composer,
    Status(u64),
    Pane(Pane),
}

impl Buffer {
    pub fn named(name: &str, extension: u64) -> Result<Self, String> {
        Ok(match name {
            "composer" => Self::Composer,
            "status" => Self::Status(extension),
            "transcript" => Self::Pane(Pane::Transcript),
            "thinking" => Self::Pane(Pane::Thinking),
            "tools" => Self::Pane(Pane::Tools),
            _ => {
                let known = "composer, status, transcript, thinking or tools";
                return Err(format!("there is no buffer `{name}`; use {known}"));
            }
        })
    }
}

impl Buffers {
    pub fn new(events: Events) -> Self {
        Self { events, texts: Mutex::default() }
    }

    pub fn text(&self, buffer: Buffer) -> String {
        let texts = self.texts.lock().unwrap();
        match buffer {
            Buffer::Composer => texts.draft.text.clone(),
            Buffer::Status(owner) => texts.status.get(&owner).cloned().unwrap_or_default(),
            Buffer::Pane(pane) => texts.panes[pane as usize].clone(),
        }
    }

    pub fn write(&self, buffer: Buffer, text: String, append: bool) {
        let whole = |old: &str| if append { format!("{old}{text}") } else { text.clone() };
        match buffer {
            Buffer::Composer => self.compose(|draft| {
                let text = whole(&draft.text).replace('\r', "");
                *draft = Draft { text, cursor: usize::MAX, selection: None };
            }),
            Buffer::Status(owner) => {
                let status = &mut self.texts.lock().unwrap().status;
                let old = status.remove(&owner).unwrap_or_default();
                let new = whole(&old);
                let is_changed = new != old;
                status.extend((!new.is_empty()).then_some((owner, new)));
                if is_changed {
                    let text = Vec::from_iter(status.values().cloned()).join(" · ");
                    self.events.send(Event::Buffer(BufferChange::Status { text }));
                }
            }
            Buffer::Pane(name) => {
                let mut texts = self.texts.lock().unwrap();
                if !append {
                    texts.panes[name as usize].clear();
                }
                texts.add_lines(name, &text);
                self.events.send(Event::Buffer(BufferChange::Pane { name, text, append }));
            }
        }
    }

    pub fn cursor(&self) -> usize {
        self.texts.lock().unwrap().draft.cursor
    }

    pub fn compose(&self, change: impl FnOnce(&mut Draft)) {
        let draft = &mut self.texts.lock().unwrap().draft;
        let from = draft.clone();
        change(draft);
        draft.cursor = draft.cursor.min(draft.text.chars().count());
        if *draft != from {
            self.events.send(Event::Buffer(BufferChange::Composer { from, to: draft.clone() }));
        }
    }

    /// Takes the client's word for its draft, and tells whether the text is new.
    pub fn typed(&self, draft: &Draft) -> bool {
        std::mem::replace(&mut self.texts.lock().unwrap().draft, draft.clone()).text != draft.text
    }

    /// Keeps the panes in step with the conversation.
    pub fn follow(&self, event: &Event) {
        self.texts.lock().unwrap().follow(event);
    }
}

impl Texts {
    fn follow(&mut self, event: &Event) {
        match event {
            Event::Session { history, .. } => {
                self.panes = Default::default();
                history.iter().for_each(|event| self.follow(event));
            }
            Event::User { text } => self.add_lines(Pane::Transcript, &format!("> {text}")),
            Event::Output { text } => self.add_lines(Pane::Transcript, text),
            Event::Text { text } => self.add(Pane::Transcript, text),
            Event::Thinking { text } => self.add(Pane::Thinking, text),
            Event::ToolStart { name, summary, .. } => {
                self.add_lines(Pane::Tools, &format!("{name} {summary}"));
            }
            Event::ToolEnd { output, .. } => self.add_lines(Pane::Tools, output),
            Event::Usage(_) => {
                [Pane::Transcript, Pane::Thinking].into_iter().for_each(|it| self.end_line(it));
            }
            _ => {}
        }
    }

    fn add_lines(&mut self, pane: Pane, text: &str) {
        self.end_line(pane);
        self.add(pane, text);
        self.end_line(pane);
    }

    fn end_line(&mut self, pane: Pane) {
        if self.panes[pane as usize].ends_with(|last| last != '\n') {
            self.add(pane, "\n");
        }
    }

    fn add(&mut self, pane: Pane, text: &str) {
        let all = &mut self.panes[pane as usize];
        *all += text;
        if all.len() > 2 * KEPT {
            all.drain(..all.ceil_char_boundary(all.len() - KEPT));
        }
    }
}
