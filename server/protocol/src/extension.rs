//! What Lua extensions and a client tell each other of keys and buffers.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is in the composer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub text: String,
    /// How many characters are before the caret.
    pub cursor: usize,
    /// The characters that an extension shows as selected, from the first to before the second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<[usize; 2]>,
}

/// The keys that the client should send rather than handle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claims {
    pub keys: BTreeSet<String>,
    pub all: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "buffer", rename_all = "snake_case")]
pub enum BufferChange {
    /// Void if the user has typed since `from`.
    Composer {
        from: Draft,
        to: Draft,
    },
    Status {
        text: String,
    },
    /// `text` is added to the pane, or takes the place of all that it holds.
    Pane {
        name: Pane,
        text: String,
        append: bool,
    },
}

/// A part of the conversation on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pane {
    Transcript,
    Thinking,
    Tools,
}
