//! Editable text that moves by grapheme, wraps by cell, and hides credentials.

use std::ops::Range;

use crossterm::event::KeyCode::{Backspace, Char, Delete, End, Home, Left, Right};
use ratatui::text::Span;
use ratatui_textarea::{CursorMove, TextArea};
use unicode_segmentation::UnicodeSegmentation;

use crate::credentials;
use crate::render::text::{self, cells, span};
use crate::render::theme::REVERSED;
use crate::render::{Frame, Look, Row};
use crate::terminal::input::{ALT, CTRL, Input, Key, NONE};

#[derive(Default)]
pub struct Field {
    /// Whether lines are shown with their numbers.
    pub numbered: bool,
    /// The characters that are shown as selected, until the next edit.
    pub selection: Option<[usize; 2]>,
    secret: bool,
    area: Box<TextArea<'static>>,
}

/// The text as it is shown.
struct Layout {
    lines: Vec<String>,
    /// Each row's line, and its bytes in that line.
    rows: Vec<(usize, Range<usize>)>,
    caret: (usize, usize),
}

impl Field {
    pub fn secret() -> Self {
        Self { secret: true, ..Self::default() }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    /// The text up to the caret.
    pub fn before_caret(&self) -> String {
        let above = &self.area.lines()[..self.area.cursor().0];
        above.iter().flat_map(|line| [line, "\n"]).chain([self.around_caret().0]).collect()
    }

    pub fn set(&mut self, text: &str) {
        *self.area = TextArea::default();
        self.insert(text);
    }

    pub fn cut_all(&mut self) {
        self.selection = None;
        self.area.select_all();
        self.area.cut();
    }

    pub fn insert(&mut self, text: &str) {
        self.selection = None;
        self.area.insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// Puts the caret after so many characters.
    pub fn move_to(&mut self, characters: usize) {
        let now = self.before_caret().chars().count();
        let step = if characters < now { CursorMove::Back } else { CursorMove::Forward };
        self.repeat(step, now.abs_diff(characters));
    }

    /// Deletes `characters` characters before the caret.
    pub fn erase(&mut self, characters: usize) {
        self.repeat(CursorMove::Back, characters);
        self.area.delete_str(characters);
    }

    pub fn input(&mut self, input: &Input) {
        match input {
            Input::Key(key) => self.key(*key),
            Input::Paste(text) => self.insert(text),
            Input::Background { .. } | Input::Mouse(_) => {}
        }
    }

    fn key(&mut self, key: Key) {
        self.selection = None;
        let (before, after) = self.around_caret();
        // At either end of a line, the step is the line break.
        let length = |grapheme: Option<&str>| grapheme.map_or(1, |g| g.chars().count());
        let back = length(before.graphemes(true).next_back());
        let forward = length(after.graphemes(true).next());
        let area = &mut self.area;
        match key {
            (Char(typed), NONE) => area.insert_char(typed),
            (Left, NONE) | (Char('b'), CTRL) => self.repeat(CursorMove::Back, back),
            (Right, NONE) | (Char('f'), CTRL) => self.repeat(CursorMove::Forward, forward),
            (Left, CTRL | ALT) | (Char('b'), ALT) => area.move_cursor(CursorMove::WordBack),
            (Right, CTRL | ALT) | (Char('f'), ALT) => area.move_cursor(CursorMove::WordForward),
            (Home, _) | (Char('a'), CTRL) => area.move_cursor(CursorMove::Head),
            (End, _) => area.move_cursor(CursorMove::End),
            (Backspace, CTRL | ALT) | (Char('w'), CTRL) => _ = area.delete_word(),
            (Backspace, _) | (Char('h'), CTRL) if back == 1 => _ = area.delete_char(),
            (Backspace, _) | (Char('h'), CTRL) => self.erase(back),
            (Delete, CTRL | ALT) | (Char('d'), ALT) => _ = area.delete_next_word(),
            (Delete, _) | (Char('d'), CTRL) if forward == 1 => _ = area.delete_next_char(),
            (Delete, _) | (Char('d'), CTRL) => _ = area.delete_str(forward),
            (Char('u'), CTRL) => _ = area.delete_line_by_head(),
            (Char('k'), CTRL) => _ = area.delete_line_by_end(),
            (Char('y'), CTRL) => _ = area.paste(),
            // Most terminals send one byte for Ctrl+_, Ctrl+/ and Ctrl+7.
            (Char('_' | '-' | '/' | '7'), CTRL) => _ = area.undo(),
            _ => {}
        }
    }

    /// Moves the caret up or down the screen, and tells whether there was a row to move to.
    pub fn move_rows(&mut self, by: isize, look: Look) -> bool {
        let Layout { lines, rows, caret } = self.layout(look);
        let target = caret.0.checked_add_signed(by).and_then(|row| rows.get(row));
        let Some((line, range)) = target else { return false };
        let (text, mut used) = (&lines[*line], 0);
        let reached = text[range.clone()].grapheme_indices(true).find(|(at, grapheme)| {
            used += cells(grapheme);
            // The end of a wrapped row is the start of the next.
            let last = range.start + at + grapheme.len() == range.end && range.end < text.len();
            used > caret.1 || last
        });
        let column = text[..reached.map_or(range.end, |(at, _)| range.start + at)].chars().count();
        let narrow = |index| u16::try_from(index).unwrap_or(u16::MAX);
        self.area.move_cursor(CursorMove::Jump(narrow(*line), narrow(column)));
        true
    }

    /// At most `height` rows around the caret.
    pub fn view(&self, placeholder: &str, height: usize, look: Look) -> Frame {
        let Layout { lines, rows, caret } = self.layout(look);
        let first = caret.0.saturating_sub(height / 2).min(rows.len().saturating_sub(height));
        let (theme, margin) = (look.theme, self.margin());
        let row = |(line, range): &(usize, Range<usize>)| {
            let lead = match (line, range.start) {
                (_, 0) if self.numbered => {
                    span(format!("{:>1$} │ ", line + 1, margin - 3), theme.faint)
                }
                _ if self.numbered => span(format!("{:>margin$}", "│ "), theme.faint),
                (0, 0) => span("› ", theme.accent.bold()),
                _ => "  ".into(),
            };
            let mut row = Row::from(lead);
            row.extend(self.spans(&lines, *line, range.clone()));
            row.extend(self.is_empty().then(|| span(placeholder, theme.faint)));
            row
        };
        let rows = rows.iter().skip(first).take(height).map(row).collect();
        Frame { rows, caret: Some((caret.0 - first, margin + caret.1)) }
    }

    /// The `bytes` of one of `lines`, with the selection reversed.
    fn spans(&self, lines: &[String], line: usize, bytes: Range<usize>) -> Vec<Span<'static>> {
        let text = &lines[line][bytes.clone()];
        let Some([from, to]) = self.selection else { return vec![text.to_owned().into()] };
        let above: usize = lines[..line].iter().map(|it| it.chars().count() + 1).sum();
        let start = above + lines[line][..bytes.start].chars().count();
        let (text, after) = split(text, to.saturating_sub(start));
        let (before, within) = split(text, from.saturating_sub(start));
        vec![before.to_owned().into(), span(within, REVERSED), after.to_owned().into()]
    }

    fn margin(&self) -> usize {
        if self.numbered { self.area.lines().len().to_string().len().max(2) + 3 } else { 2 }
    }

    fn layout(&self, look: Look) -> Layout {
        let mask = if self.secret { credentials::dots } else { credentials::masked };
        let lines: Vec<String> = mask(&self.text()).split('\n').map(Into::into).collect();
        let width = look.width.saturating_sub(self.margin() + 1).max(1);
        let wrap =
            |line: usize| text::breaks(&lines[line], width).into_iter().map(move |r| (line, r));
        let rows: Vec<_> = (0..lines.len()).flat_map(wrap).collect();
        let cursor = self.area.cursor();
        let before = split(&lines[cursor.0], cursor.1).0;
        let row =
            rows.partition_point(|(line, row)| (*line, row.start) <= (cursor.0, before.len()));
        let caret = (row - 1, cells(&before[rows[row - 1].1.start..]));
        Layout { lines, rows, caret }
    }

    fn around_caret(&self) -> (&str, &str) {
        let cursor = self.area.cursor();
        split(&self.area.lines()[cursor.0], cursor.1)
    }

    fn repeat(&mut self, step: CursorMove, times: usize) {
        (0..times).for_each(|_| self.area.move_cursor(step));
    }
}

fn split(line: &str, characters: usize) -> (&str, &str) {
    line.split_at(line.char_indices().nth(characters).map_or(line.len(), |(at, _)| at))
}
