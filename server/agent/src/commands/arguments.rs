//! Reads what is typed after a command: a path, or one of a few choices.

use ropewalk_protocol::Choice;

use crate::error::near_miss;
use crate::{Context, Result};

/// A path as it is typed, completed after an `@`, or quoted by the terminal for a dropped file.
pub(super) fn path(cx: &Context, typed: &str) -> String {
    if cx.resolve(typed).exists() {
        return typed.into();
    }
    let typed = typed.strip_prefix('@').unwrap_or(typed);
    let is_quoted = typed.starts_with(['"', '\'']) || typed.contains("\\ ");
    match shlex::split(typed).as_deref() {
        Some([word]) if is_quoted => word.clone(),
        _ => typed.into(),
    }
}

/// The id among `choices` that was `typed`, or else the one that the user picks.
pub(super) async fn one_of(
    cx: &Context,
    what: &str,
    typed: &str,
    current: &str,
    choices: impl IntoIterator<Item = Choice>,
) -> Result<String> {
    let choices = Vec::from_iter(choices);
    if typed.is_empty() {
        return cx.pick_instead_of(current, format!("Choose a {what}"), choices).await;
    }
    let ids = Vec::from_iter(choices.iter().map(|choice| &*choice.id));
    match ids.iter().find(|id| id.eq_ignore_ascii_case(typed)) {
        Some(id) => Ok(id.to_string()),
        None => {
            let (hint, all) = (near_miss(typed, ids.iter().copied()), ids.join(", "));
            let hint = hint.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
            Err(format!("there is no {what} `{typed}`; {hint}the choices are {all}").into())
        }
    }
}
