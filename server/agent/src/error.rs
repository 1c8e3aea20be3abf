//! A failure, in words for the user or the model.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] ropewalk_workspace::Error),
    #[error(transparent)]
    Model(#[from] ropewalk_models::Error),
    /// The gate or the user said no.
    #[error("{0}")]
    Denied(String),
    /// The user dismissed a question, which ends a command quietly.
    #[error("nothing was chosen")]
    Declined,
    #[error("cancelled")]
    Cancelled,
    #[error("{0}")]
    Other(String),
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Other(message.into())
    }
}

/// The name among `known` that `wrong` most resembles.
pub(crate) fn nearest<'a>(
    wrong: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let likeness = |name| {
        strsim::normalized_damerau_levenshtein(wrong, name) + strsim::jaro(wrong, name) / 10.0
    };
    known.into_iter().max_by(|a, b| likeness(*a).total_cmp(&likeness(*b)))
}

/// The same, if it is like enough for `wrong` to be a slip.
pub(crate) fn near_miss<'a>(
    wrong: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let is_like = |name: &&str| name.contains(&wrong) || strsim::jaro_winkler(&wrong, name) > 0.8;
    nearest(&wrong, known.into_iter().filter(is_like))
}
