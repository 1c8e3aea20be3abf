//! The one place where LSP positions and byte offsets are converted.

use std::collections::HashSet;
use std::sync::Mutex;

use lsp_types::{ClientCapabilities, Position, PositionEncodingKind, Range};
use ropewalk_workspace::text::has_lone_return;
use ropey::{Rope, RopeSlice};

/// What a position's `character` counts.
#[derive(Clone, Copy)]
enum Unit {
    Utf8,
    Utf16,
    Utf32,
}

impl Unit {
    /// The client's first choice.
    fn negotiate(client: &ClientCapabilities) -> Self {
        let offered =
            client.general.iter().flat_map(|general| general.position_encodings.iter().flatten());
        let known = |kind| {
            [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|ours| ours.kind() == kind)
        };
        offered.cloned().find_map(known).unwrap_or(Self::Utf16)
    }

    fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }
}

/// What a client makes of a carriage return that no line feed follows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LoneReturn {
    /// As the protocol says.
    EndsLine,
    IsText,
    /// It is text, but for counting from the start of a changed range to its end.
    EndsLineInChange,
}

/// How one client counts lines and columns.
pub(crate) struct Encodings {
    unit: Unit,
    lone_return: LoneReturn,
    /// The names of the open documents that have had one.
    with_lone_return: Mutex<HashSet<String>>,
}

/// The same, in one document.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    unit: Unit,
    lone_return: LoneReturn,
    /// Until the document has had one, a rope's own lines are right, and far quicker to find.
    met_lone_return: bool,
}

impl Encodings {
    pub(crate) fn negotiate(client: &ClientCapabilities, lone_return: LoneReturn) -> Self {
        Self { unit: Unit::negotiate(client), lone_return, with_lone_return: Mutex::default() }
    }

    pub(crate) fn kind(&self) -> PositionEncodingKind {
        self.unit.kind()
    }

    pub(crate) fn of(&self, name: &str) -> Encoding {
        let met_lone_return = self.with_lone_return.lock().unwrap().contains(name);
        Encoding { unit: self.unit, lone_return: self.lone_return, met_lone_return }
    }

    /// Must hear of all text before it replaces `bytes` of the document `name`.
    pub(crate) fn notice(
        &self,
        name: &str,
        text: &Rope,
        bytes: &std::ops::Range<usize>,
        new: &str,
    ) {
        let before = bytes.start.checked_sub(1).map(|at| text.byte(at));
        let after = text.get_byte(bytes.end);
        let parts_pair = before == Some(b'\r') && new.bytes().next().or(after) != Some(b'\n');
        if self.lone_return != LoneReturn::EndsLine && (parts_pair || has_lone_return(new)) {
            self.with_lone_return.lock().unwrap().insert(name.into());
        }
    }

    pub(crate) fn forget(&self, name: &str) {
        self.with_lone_return.lock().unwrap().remove(name);
    }
}

impl Encoding {
    /// A position past the end of its line, or of the text, stands for that end.
    pub(crate) fn offset(&self, text: &Rope, position: Position) -> usize {
        let (number, column) = (position.line as usize, position.character as usize);
        let Some(start) = self.line_start(text, number) else { return text.len_bytes() };
        let end = self.line_start(text, number + 1).unwrap_or(text.len_bytes());
        start + self.length_of_columns(self.without_ending(text.byte_slice(start..end)), column)
    }

    /// The bytes that a change of the client's replaces.
    pub(crate) fn changed_bytes(&self, text: &Rope, range: Range) -> std::ops::Range<usize> {
        let below = range.end.line.saturating_sub(range.start.line) as usize;
        if self.lone_return != LoneReturn::EndsLineInChange || below == 0 {
            return self.bytes(text, range);
        }
        let start = self.offset(text, range.start);
        let last = text.byte_to_line(start) + below;
        let Some(line) = text.get_line(last) else { return start..text.len_bytes() };
        let length = self.length_of_columns(body(line), range.end.character as usize);
        start..text.line_to_byte(last) + length
    }

    fn length_of_columns(&self, line: RopeSlice, column: usize) -> usize {
        let chars = match self.unit {
            Unit::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Unit::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
            Unit::Utf32 => column.min(line.len_chars()),
        };
        line.char_to_byte(chars)
    }

    pub(crate) fn bytes(&self, text: &Rope, range: Range) -> std::ops::Range<usize> {
        let (start, end) = (self.offset(text, range.start), self.offset(text, range.end));
        start.min(end)..start.max(end)
    }

    pub(crate) fn position(&self, text: &Rope, offset: usize) -> Position {
        let (line, start) = if self.counts_only_feeds(text) {
            line_starts(text.byte_slice(..offset)).enumerate().last().unwrap_or_default()
        } else {
            let line = text.byte_to_line(offset);
            (line, text.line_to_byte(line))
        };
        let before = text.byte_slice(start..offset);
        let column = match self.unit {
            Unit::Utf8 => before.len_bytes(),
            Unit::Utf16 => before.len_utf16_cu(),
            Unit::Utf32 => before.len_chars(),
        };
        Position::new(line as u32, column as u32)
    }

    pub(crate) fn range(&self, text: &Rope, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(text, bytes.start), self.position(text, bytes.end))
    }

    /// From the start of the rope's line `first` to the end of `last`, or as near as it allows.
    pub(crate) fn lines(&self, text: &Rope, first: usize, last: usize) -> Range {
        let final_line = text.byte_to_line(text.len_bytes().saturating_sub(1));
        let [first, last] = [first, last].map(|line| line.min(final_line));
        let end = text.line_to_byte(last) + body(text.line(last)).len_bytes();
        self.range(text, text.line_to_byte(first).min(end)..end)
    }

    /// Where the client's line `number` starts, if the text has so many.
    pub(crate) fn line_start(&self, text: &Rope, number: usize) -> Option<usize> {
        if self.counts_only_feeds(text) {
            line_starts(text.slice(..)).nth(number)
        } else {
            (number < text.len_lines()).then(|| text.line_to_byte(number))
        }
    }

    fn counts_only_feeds(&self, text: &Rope) -> bool {
        // With `fileformat=mac`, Neovim ends every line with a carriage return alone.
        let is_mac =
            || self.lone_return == LoneReturn::IsText && !text.chunks().any(|it| it.contains('\n'));
        self.met_lone_return && !is_mac()
    }

    /// Where endings are mixed, the carriage return of a pair may be text to the client.
    fn without_ending<'a>(&self, line: RopeSlice<'a>) -> RopeSlice<'a> {
        match line.len_bytes().checked_sub(1) {
            _ if self.lone_return == LoneReturn::EndsLine => body(line),
            Some(last) if line.byte(last) == b'\n' => line.byte_slice(..last),
            _ => line,
        }
    }
}

/// Counting only line feeds.
fn line_starts(text: RopeSlice<'_>) -> impl Iterator<Item = usize> {
    let mut passed = 0;
    let later = text.chunks().flat_map(move |chunk| {
        let start = passed;
        passed += chunk.len();
        chunk.match_indices('\n').map(move |(at, _)| start + at + 1)
    });
    std::iter::once(0).chain(later)
}

fn body(line: RopeSlice) -> RopeSlice {
    let ending =
        line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\n' | '\r')).count();
    line.slice(..line.len_chars() - ending)
}
