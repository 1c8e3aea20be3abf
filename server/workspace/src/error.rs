//! What can go wrong, said so that the user or the model can act on it.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} {}: {source}{}", path.display(), remedy(source))]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("{path} does not exist{}", suggest(near))]
    Missing { path: String, near: Vec<String> },
    #[error("{0} is a binary file, not text")]
    Binary(String),
    #[error("cannot use {}: {source}; {remedy}", path.display())]
    Database {
        path: PathBuf,
        source: Box<dyn std::error::Error + Send + Sync>,
        remedy: &'static str,
    },
    /// Going on would lose or misplace text, or the input is wrong. Nothing was changed.
    #[error("{0}")]
    Refused(String),
    /// The same, until the user saves or reloads a buffer.
    #[error("{0}")]
    Unsaved(String),
    /// An editor was sent this change, and may or may not hold it.
    #[error("{why}")]
    Unconfirmed { why: String, sent: Box<crate::text::Change> },
}

impl Error {
    pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { verb, path: path.into(), source }
    }
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "; free some disk space",
        _ => "",
    }
}

fn suggest(near: &[String]) -> String {
    if near.is_empty() { String::new() } else { format!("; did you mean {}?", near.join(", ")) }
}
