//! Where the user writes a prompt, with its history and its `/` and `@` pickers.

use crossterm::event::KeyCode::{Char, Down, Enter, Tab, Up};
use ropewalk_protocol::method::Completions;
use ropewalk_protocol::{Choice, Draft};

use super::field::Field;
use super::menu::{Chooser, Menu};
use crate::credentials;
use crate::render::{Frame, Look, status};
use crate::terminal::input::{ALT, CTRL, Input, NONE, SHIFT};

const PICKER_ROWS: usize = 8;

#[derive(Default)]
pub struct Composer {
    field: Field,
    history: Vec<String>,
    /// While the history is walked: the place in it, and the draft to come back to.
    walk: Option<(usize, String)>,
    search: Option<Chooser>,
    picker: Option<Picker>,
    /// The text before the caret when it was last considered for completion.
    considered: String,
    /// Whether completions of `considered` are wanted.
    completing: bool,
}

struct Picker {
    /// The text that the items complete. Until the server catches up, the field is ahead of it.
    text: String,
    typed: String,
    menu: Menu,
}

impl Composer {
    pub fn new(history: Vec<String>) -> Self {
        Self { history, ..Self::default() }
    }

    pub fn draft(&self) -> String {
        self.field.text()
    }

    pub fn is_empty(&self) -> bool {
        self.field.is_empty()
    }

    pub fn set(&mut self, draft: &str) {
        self.field.set(draft);
        self.dismiss();
    }

    pub fn snapshot(&self) -> Draft {
        let cursor = self.field.before_caret().chars().count();
        Draft { text: self.draft(), cursor, selection: self.field.selection }
    }

    pub fn restore(&mut self, Draft { text, cursor, selection }: &Draft) {
        if *text != self.draft() {
            self.field.set(text);
        }
        self.field.move_to(*cursor);
        self.field.selection = *selection;
        self.dismiss();
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Empties the draft in a way that can be undone.
    pub fn discard(&mut self) {
        self.walk = None;
        self.field.cut_all();
        self.dismiss();
    }

    /// Puts text that was not taken up back, ahead of the draft.
    pub fn give_back(&mut self, text: &str) {
        self.set(format!("{text}\n{}", self.draft()).trim_end());
    }

    /// Closes the picker or the search, and tells whether one was open.
    pub fn dismiss(&mut self) -> bool {
        (self.considered, self.completing) = (self.field.before_caret(), false);
        self.picker.take().is_some() | self.search.take().is_some()
    }

    pub fn remember(&mut self, prompt: &str) {
        self.history.retain(|old| old != prompt);
        self.history.push(prompt.into());
    }

    /// Returns the prompt when `input` sends one.
    pub fn input(&mut self, input: &Input, look: Look) -> Option<String> {
        if let Some(search) = &mut self.search {
            let found = search.input(input, look)?;
            self.set(&found);
            return None;
        }
        if self.picker.as_mut().is_some_and(|picker| picker.menu.input(input, look)) {
            return None;
        }
        let Input::Key(key) = input else {
            self.field.input(input);
            return None;
        };
        let editor = self.field.numbered;
        match *key {
            (Tab, NONE) if self.picker.is_some() => _ = self.accept(),
            (Tab, NONE) if editor => self.field.insert("\t"),
            (Enter, NONE) if self.enter_picks() => {
                let command = self.accept().is_some_and(|item| item.starts_with('/'));
                return if command && !editor { self.send() } else { None };
            }
            (Enter, NONE) if !editor => return self.send(),
            (Char('d'), CTRL) if editor => return self.send(),
            (Enter, NONE | SHIFT | ALT) | (Char('j'), CTRL) => self.field.insert("\n"),
            (Char('e'), CTRL) => self.field.numbered = !editor,
            (Char('r'), CTRL) => {
                let prompts = self.history.iter().rev().map(|prompt| Choice::new(prompt, prompt));
                self.search = Some(Chooser::new(prompts.collect()));
            }
            (Up, NONE) | (Char('p'), CTRL) => self.vertical(-1, look),
            (Down, NONE) | (Char('n'), CTRL) => self.vertical(1, look),
            _ => self.field.input(input),
        }
        None
    }

    /// The text to ask the server to complete, if it has changed and ends in something to complete.
    pub fn wanted(&mut self) -> Option<String> {
        let text = self.field.before_caret();
        if text == self.considered {
            return None;
        }
        let command = text.starts_with('/') && !text.contains('\n');
        let path = text.rsplit(char::is_whitespace).next().is_some_and(|w| w.starts_with('@'));
        let secret = credentials::start(&text).is_some_and(|start| start < text.len());
        (self.considered, self.completing) = (text, (command || path) && !secret);
        self.picker.take_if(|_| !self.completing);
        self.completing.then(|| self.considered.clone())
    }

    pub fn offer(&mut self, text: String, Completions { typed, items }: Completions) {
        if self.completing && text == self.considered && text.ends_with(&typed) {
            let selected = items.iter().position(|item| item.text == typed).unwrap_or(0);
            let picker = Picker { text, typed, menu: Menu { items, selected } };
            self.picker = Some(picker).filter(|picker| !picker.menu.items.is_empty());
        }
    }

    pub fn view(&self, placeholder: &str, look: Look) -> Frame {
        let items = PICKER_ROWS.min(look.height / 2);
        if let Some(search) = &self.search {
            return search.view("Search past prompts", items, look);
        }
        let share = if self.field.numbered { 2 } else { 3 };
        let mut frame = self.field.view(placeholder, (look.height / share).max(1), look);
        if let Some(picker) = &self.picker {
            frame.rows.extend(picker.menu.rows(items, look));
        } else if self.field.numbered {
            frame.rows.extend(status::hints(&[("ctrl+d", "send"), ("ctrl+e", "leave")], look));
        }
        frame
    }

    fn current_picker(&self) -> Option<&Picker> {
        self.picker.as_ref().filter(|picker| picker.text == self.field.before_caret())
    }

    /// Enter sends as typed when the word is complete, or when none was begun or picked.
    fn enter_picks(&self) -> bool {
        self.current_picker().is_some_and(|Picker { typed, menu, .. }| {
            menu.items[menu.selected].text != *typed && (!typed.is_empty() || menu.selected > 0)
        })
    }

    /// Puts the selected item into the draft, and returns it.
    fn accept(&mut self) -> Option<String> {
        let Picker { typed, menu, .. } = self.current_picker()?;
        let (typed, item) = (typed.chars().count(), menu.items[menu.selected].text.clone());
        self.field.erase(typed);
        self.field.insert(&item);
        // After a folder, the picker goes on with what is in it.
        self.field.insert(if item.ends_with(['/', ' ']) { "" } else { " " });
        self.picker = None;
        Some(item)
    }

    fn send(&mut self) -> Option<String> {
        let prompt = self.draft().trim_end().trim_start_matches('\n').to_owned();
        (self.field.numbered, self.walk) = (false, None);
        self.set("");
        (!prompt.is_empty()).then_some(prompt)
    }

    /// Moves through the draft's rows, and past its top or bottom through the history.
    fn vertical(&mut self, by: isize, look: Look) {
        if self.field.move_rows(by, look) || self.field.numbered {
            return;
        }
        let (at, draft) = self.walk.take().unwrap_or_else(|| (self.history.len(), self.draft()));
        let next = at.saturating_add_signed(by).min(self.history.len());
        if next != at {
            self.set(&self.history.get(next).unwrap_or(&draft).clone());
        }
        self.walk = (next < self.history.len()).then_some((next, draft));
    }
}
