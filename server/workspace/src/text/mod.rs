//! Pure functions on text: lines, changes, matching and encodings.

mod align;
mod change;
mod diff;
pub(crate) mod encoding;
mod lines;
mod matching;
mod nearest;
mod restyle;

pub use change::{Change, Hunk, Rebased};
pub use lines::{body, ending_of, has_lone_return, lines};
pub use matching::{Mismatch, replace, rewrite};

/// `bytes` as text, in whatever encoding they are. `None` if they are binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    encoding::decode(bytes, None).map(|decoded| decoded.text.into())
}
