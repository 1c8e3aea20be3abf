//! Parts the reasoning from a reply that opens with `<think>`, as it does when the server has no
//! parser for the model.

use std::{borrow::Cow, mem::take};

pub(super) const OPEN: &str = "<think>";
pub(super) const CLOSE: &str = "</think>";

#[derive(Default)]
pub(super) struct ThinkTags {
    stage: Stage,
    /// Text that may turn out to be the start of a tag.
    held: String,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Start,
    Thought,
    /// The blank lines after the closing tag.
    Gap,
    Answer,
}

impl ThinkTags {
    /// The reasoning and the text that `piece` adds.
    pub fn split<'a>(&mut self, piece: &'a str) -> (String, Cow<'a, str>) {
        if self.stage == Stage::Answer {
            return (String::new(), piece.into());
        }
        self.held += piece;
        if self.stage == Stage::Start {
            let start = self.held.trim_start();
            match start.strip_prefix(OPEN) {
                Some(rest) => (self.held, self.stage) = (rest.into(), Stage::Thought),
                None if OPEN.starts_with(start) => return Default::default(),
                None => return self.finish(),
            }
        }
        let mut thought = String::new();
        if self.stage == Stage::Thought {
            let Some((inside, rest)) = self.held.split_once(CLOSE) else {
                let tag = self.held.rfind('<').filter(|&at| CLOSE.starts_with(&self.held[at..]));
                let certain = tag.unwrap_or(self.held.len());
                return (self.held.drain(..certain).collect(), "".into());
            };
            (thought, self.held) = (inside.into(), rest.into());
        }
        let text = take(&mut self.held).trim_start_matches(['\r', '\n']).to_owned();
        self.stage = if text.is_empty() { Stage::Gap } else { Stage::Answer };
        (thought, text.into())
    }

    /// The reasoning or the text that was held back. Nothing after it is taken for a tag.
    pub fn finish(&mut self) -> (String, Cow<'static, str>) {
        let held = take(&mut self.held);
        match std::mem::replace(&mut self.stage, Stage::Answer) {
            Stage::Thought => (held, "".into()),
            _ => (String::new(), held.into()),
        }
    }
}
