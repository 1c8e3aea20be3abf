//! All that the workspace knows of an editor.

use std::ops::Range;

use futures::future::BoxFuture;
use ropey::Rope;
use serde::{Deserialize, Serialize};

/// Each call sends its request at once, whether or not the reply is awaited.
pub trait Editor: Send + Sync {
    fn quirks(&self) -> Quirks;

    /// Whether the editor claims to have applied the edit, which proves nothing.
    fn apply(&self, edit: &BufferEdit) -> BoxFuture<'static, bool>;

    /// Only asked of an editor whose quirks say that it `saves`.
    fn save(&self, name: &str) -> BoxFuture<'static, ()>;

    /// The errors that its other language servers find in `version` of a document, or `None`
    /// if it has none that fresh. Only asked of an editor that `diagnoses`.
    fn problems(&self, name: &str, version: i32) -> BoxFuture<'static, Option<Vec<Problem>>>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Counting from 1.
    pub line: u32,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Quirks {
    pub saves: bool,
    pub diagnoses: bool,
    /// It skips an edit for an outdated version, yet claims to have applied it.
    pub skips_silently: bool,
    /// It applies an edit for version 0 to any version.
    pub trusts_version_zero: bool,
    /// It turns a lone carriage return in an edit's text into a line break.
    pub converts_carriage_returns: bool,
}

#[derive(Clone, Debug)]
pub struct BufferEdit {
    pub name: String,
    pub version: i32,
    /// The text at that version.
    pub base: Rope,
    /// Bytes of `base` and their new text, in order.
    pub replacements: Vec<(Range<usize>, String)>,
}
