//! Tells the model where the user is: the current file, the selection and its diagnostics.

use std::sync::Mutex;

use lsp_types::{MessageType, Position, Range, Url};
use ropewalk_agent::{Input, Result};
use ropewalk_protocol::method::Focus;
use ropewalk_protocol::{Answer, Question, fenced};

use crate::server::Server;

const MAX_SELECTION: usize = 16 << 10;

/// The document that the user last worked in, and the selection at their last code action.
/// LSP does not say.
#[derive(Default)]
pub(crate) struct Attention(Mutex<Option<(Url, Option<Range>)>>);

impl Attention {
    pub(crate) fn get(&self) -> Option<(Url, Option<Range>)> {
        self.0.lock().unwrap().clone()
    }

    /// A selection goes with one message only.
    fn deselect(&self) {
        if let Some((_, Some(range))) = &mut *self.0.lock().unwrap() {
            range.end = range.start;
        }
    }
}

impl Server {
    pub(crate) fn attend(&self, uri: &Url, range: Option<Range>) {
        if self.workspace.buffers.document(uri.as_str()).is_some() {
            *self.attention.0.lock().unwrap() = Some((uri.clone(), range));
        }
    }

    /// In a plain editor, a message also answers a request for text.
    pub(crate) fn prompt(&self, text: String, focus: Option<Focus>) -> Result<()> {
        let agent = self.agent()?;
        if let Some(waiting) =
            self.waiting().filter(|it| it.request.question == Question::Text && self.is_plain())
        {
            return agent.requests.answer(Answer::new(waiting.request.id, text));
        }
        let guessed = || {
            let (uri, range) = self.attention.get()?;
            let range = range
                .filter(|it| !is_cursor(*it) && self.is_plain())
                .map(|it| serde_json::json!(it));
            Some(Focus { path: uri.into(), range, ..Focus::default() })
        };
        let mut context = focus
            .and_then(|it| self.describe(it))
            .or_else(|| self.describe(guessed()?))
            .unwrap_or_default();
        for folder in self.workspace.paths.other_folders() {
            context += &format!("\n[Also in the workspace: {}]", folder.display());
        }
        self.attention.deselect();
        if self.is_plain() && agent.is_busy() && !text.starts_with('/') {
            self.message(MessageType::INFO, "queued for the next step");
        }
        agent.prompt(Input { text, context, images: Vec::new() })
    }

    fn describe(&self, Focus { path, lines, range, diagnostics }: Focus) -> Option<String> {
        let paths = &self.workspace.paths;
        let path = Url::parse(&path)
            .ok()
            .and_then(|uri| self.path_of(&uri))
            .unwrap_or_else(|| paths.resolve(path));
        let buffer = self.workspace.buffers.find(&path)?;
        let (encoding, text) = (self.editor.encodings.of(&buffer.name), buffer.text);
        let whole_lines = |[first, last]: [u32; 2]| {
            Range::new(
                Position::new(first.saturating_sub(1), 0),
                Position::new(last.saturating_sub(1), u32::MAX),
            )
        };
        let range =
            range.and_then(|range| serde_json::from_value(range).ok()).or(lines.map(whole_lines));
        let mut context = format!("[The user is in {}", paths.show(&path));
        match range.map(|range| encoding.bytes(&text, range)) {
            None => context += "]",
            Some(bytes) => {
                let (first, last) = (
                    text.byte_to_line(bytes.start) + 1,
                    text.byte_to_line(bytes.end.saturating_sub(1).max(bytes.start)) + 1,
                );
                context += &if first == last {
                    format!(", line {first}]")
                } else {
                    format!(", lines {first}-{last}]")
                };
                // A protected file is read through the gate, or not at all.
                if (1..=MAX_SELECTION).contains(&bytes.len())
                    && paths.protection(&path, &[]).is_none()
                {
                    context += &format!("\n{}", fenced("", &String::from(text.byte_slice(bytes))));
                }
            }
        }
        context.extend(diagnostics.iter().take(20).map(|it| format!("\nThe editor reports: {it}")));
        Some(context)
    }
}

/// Whether nothing is selected. Helix reports its cursor as one character.
pub(crate) fn is_cursor(range: Range) -> bool {
    range.start.line == range.end.line && range.end.character.abs_diff(range.start.character) <= 1
}
