//! What the server says.

use std::mem::take;
use std::time::{Duration, Instant};

use ropewalk_protocol::{Action, Event, Level, Outcome, Usage};

use super::{App, Edit, Effect, NEXT_MODE, Session};
use crate::render::status;
use crate::render::theme::{COLOURLESS, NATIVE, Theme};
use crate::server::{Call, Report};
use crate::transcript::Entry;
use crate::widget::dialog::Dialog;

/// After a turn this long, the user has probably looked away.
const LONG_TURN: Duration = Duration::from_secs(10);

impl App {
    pub fn report(&mut self, report: Report, now: Instant) {
        match report {
            Report::Event(event @ (Event::Claims(_) | Event::Buffer(_) | Event::Key { .. })) => {
                self.extension_event(event, now);
            }
            Report::Event(event) => self.event(event, now),
            Report::Completions { text, found } => self.composer.offer(text, found),
            Report::Refused { call: Call::Complete(_), .. } => {}
            Report::Refused { call, why } => {
                if matches!(&call, Call::Key(it) if it.key.is_some()) {
                    self.answered(false, now);
                }
                if let Call::Prompt(text) = call
                    && let Some(at) = self.queued.iter().position(|queued| *queued == text)
                {
                    self.composer.give_back(&self.queued.remove(at));
                }
                self.warn(why);
            }
            // What kept a server from starting at all is the error that the program ends with.
            Report::Died { why } => {
                let Some(session) = &mut self.session else { return };
                session.resuming = true;
                (self.turn, self.progress, self.mode_switches) = (None, None, 0);
                self.dialogs.clear();
                self.give_back_queue();
                self.forget_extensions(now);
                self.transcript.settle();
                self.warn(format!("The server stopped ({why}). Restarting it."));
            }
        }
    }

    fn event(&mut self, event: Event, now: Instant) {
        self.progress.take_if(|_| event.ends_progress());
        let muted = take(&mut self.muted);
        match event {
            Event::Session { id, name, history } => self.open(id, name, history),
            Event::Status(status) => (self.status, self.muted) = (Some(status), muted),
            Event::Usage(usage) => self.usage.follow(&usage),
            Event::Progress { label, done, total } => {
                self.progress = Some(match total {
                    Some(total) if total > 0 => format!("{label} {}", status::gauge(done, total)),
                    _ => label,
                });
            }
            Event::Action(action) => self.act(action),
            Event::Request(request) => {
                self.transcript.file_ended_tools();
                if self.dialogs.is_empty() {
                    self.asked = Some(now);
                    self.effects.push(Effect::Bell);
                }
                self.dialogs.push_back(Dialog::new(request));
            }
            Event::RequestEnd { id } => {
                if self.dialogs.front().is_some_and(|shown| shown.request.id == id) {
                    self.asked = Some(now);
                }
                self.dialogs.retain(|dialog| dialog.request.id != id);
            }
            Event::User { text } if text == NEXT_MODE && self.mode_switches > 0 => {
                (self.mode_switches, self.muted) = (self.mode_switches - 1, true);
            }
            Event::Output { .. } | Event::Notice { level: Level::Info, .. } if muted => {}
            event => {
                self.follow_turn(&event, now);
                self.transcript.apply(event);
            }
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Copy { text } => {
                self.transcript.push(Entry::Note("Sent to the terminal's clipboard".into()));
                self.effects.push(Effect::Copy(text));
            }
            Action::Open { path, line } => {
                self.effects.push(Effect::Edit(Edit::File { path, line }));
            }
            Action::Theme { .. } if *self.look.theme == COLOURLESS => {}
            Action::Theme { name } => {
                self.look.theme = Theme::choose(&name, None);
                self.effects.extend((*self.look.theme == NATIVE).then_some(Effect::AskBackground));
            }
            Action::Clear => {
                self.pager = None;
                self.effects.push(Effect::Clear(self.transcript.clear(self.look)));
            }
            Action::Exit => self.effects.push(Effect::Exit),
        }
    }

    fn follow_turn(&mut self, event: &Event, now: Instant) {
        match event {
            Event::TurnStart => self.turn = Some(now),
            Event::User { text } => {
                // The server may echo a prompt trimmed, or with its credentials hidden.
                let alike = |queued: &String| {
                    queued.split_whitespace().next() == text.split_whitespace().next()
                };
                let exact = self.queued.iter().position(|queued| queued == text);
                if let Some(at) = exact.or_else(|| self.queued.iter().position(alike)) {
                    self.queued.remove(at);
                }
                if let Some(session) = &mut self.session {
                    session.used |= !text.starts_with('/');
                }
            }
            Event::TurnEnd { outcome, .. } => {
                let long = self.turn.take().is_some_and(|start| now - start >= LONG_TURN);
                self.effects
                    .extend((long && *outcome != Outcome::Cancelled).then_some(Effect::Bell));
                if *outcome != Outcome::Done {
                    self.give_back_queue();
                }
            }
            _ => {}
        }
    }

    fn give_back_queue(&mut self) {
        if !self.queued.is_empty() {
            self.composer.give_back(&take(&mut self.queued).join("\n"));
        }
    }

    fn open(&mut self, id: String, name: Option<String>, history: Vec<Event>) {
        let used = !history.is_empty();
        let session = Session { id: id.clone(), name: name.clone(), used, resuming: false };
        match self.session.replace(session) {
            // The history is on the screen already.
            Some(old) if old.id == id && old.resuming => {
                return self.transcript.push(Entry::Note("The session is resumed".into()));
            }
            Some(old) if old.id == id && old.name != name => return,
            // Asked only now, so that a failed start leaves no reply behind for the shell to read.
            None if *self.look.theme == NATIVE => self.effects.push(Effect::AskBackground),
            _ => {}
        }
        self.usage = Usage::default();
        self.transcript.settle();
        self.transcript.push(Entry::Header { session: name.or(used.then_some(id)) });
        for event in history {
            match event {
                Event::Usage(usage) => self.usage = usage,
                event => self.transcript.apply(event),
            }
        }
        self.transcript.settle();
    }
}
