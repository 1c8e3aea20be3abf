//! What the user does: each input goes to the topmost layer that wants it.

use std::time::Instant;

use crossterm::event::KeyCode::{BackTab, Char, Esc};

use super::{App, Edit, Effect, NEXT_MODE};
use crate::credentials;
use crate::render::theme::{DARK, LIGHT, NATIVE};
use crate::server::Call;
use crate::terminal::input::{CTRL, Input, NONE};
use crate::widget::dialog::Dialog;
use crate::widget::pager::Pager;

impl App {
    pub fn input(&mut self, input: Input, now: Instant) {
        let Some(input) = self.extensions.admit(input) else { return };
        let reviewing = self.dialogs.front().is_some_and(Dialog::is_reviewing);
        let wanted = self.dialogs.front().is_some_and(|dialog| dialog.wants(&input));
        let asking = wanted && self.still_typing(now).is_none();
        match (&input, &mut self.pager) {
            (Input::Background { light }, _) => {
                if *self.look.theme == NATIVE {
                    self.look.theme = if *light { &LIGHT } else { &DARK };
                }
            }
            (Input::Key((Char('z'), CTRL)), _) => self.effects.push(Effect::Suspend),
            (Input::Key((Esc | Char('q'), NONE) | (Char('o' | 'c'), CTRL)), Some(_)) => {
                (self.pager, self.asked) = (None, Some(now));
            }
            (Input::Key(key), Some(pager)) => pager.key(*key, self.look),
            (Input::Mouse(mouse), Some(pager)) => {
                self.effects.extend(pager.mouse(*mouse).map(Effect::Copy));
            }
            (Input::Paste(_), Some(_)) | (Input::Mouse(_), None) => {}
            _ if reviewing => self.answer(&input, now),
            (Input::Key((Char('o'), CTRL)), _) => {
                self.pager = Some(Pager::new(self.transcript.entries.len()));
            }
            (Input::Key((Char('t'), CTRL)), _) => self.transcript.unfold_thinking ^= true,
            (Input::Key((BackTab, _)), _) => {
                self.mode_switches += 1;
                self.call(Call::Prompt(NEXT_MODE.into()));
            }
            _ if asking => self.answer(&input, now),
            _ => {
                if !self.forward(&input) {
                    self.compose(&input, now);
                }
            }
        }
    }

    /// A dialog stays until the server ends its request, so a refused answer can be given anew.
    fn answer(&mut self, input: &Input, now: Instant) {
        let armed = self.unarmed(now).is_none();
        let Some(dialog) = self.dialogs.front_mut() else { return };
        let stop = matches!(input, Input::Key((Esc, _) | (Char('c'), CTRL)));
        if dialog.is_permission() && stop && self.turn.is_some() {
            self.call(Call::Cancel);
        } else if armed || !dialog.is_permission() {
            let answer = dialog.input(input, self.look);
            if let Some(answer) = answer.filter(|_| armed) {
                self.asked = Some(now);
                self.call(Call::Answer(answer));
            }
        }
    }

    pub(super) fn compose(&mut self, input: &Input, now: Instant) {
        let (busy, empty) = (self.turn.is_some(), self.composer.is_empty());
        match input {
            Input::Key((Char('c'), CTRL)) if !empty && !self.composer.is_searching() => {
                self.composer.discard()
            }
            Input::Key((Esc, _) | (Char('c'), CTRL)) if self.composer.dismiss() => {}
            Input::Key((Esc, _) | (Char('c'), CTRL)) if busy => self.call(Call::Cancel),
            Input::Key((Char('c' | 'd'), CTRL)) if empty && !busy => {
                self.effects.push(Effect::Exit)
            }
            Input::Key((Char('g'), CTRL)) => {
                self.effects.push(Effect::Edit(Edit::Draft(self.composer.draft())))
            }
            _ => {
                if let Some(prompt) = self.composer.input(input, self.look) {
                    self.submit(prompt);
                }
            }
        }
        self.typed = (!self.composer.is_empty() || !self.dialogs.is_empty()).then_some(now);
        if let Some(text) = self.composer.wanted() {
            self.call(Call::Complete(text));
        }
    }

    fn submit(&mut self, prompt: String) {
        self.queued.push(prompt.clone());
        self.call(Call::Prompt(prompt.clone()));
        if credentials::start(&prompt).is_none() {
            self.composer.remember(&prompt);
            self.effects.push(Effect::Remember(prompt));
        }
    }
}
