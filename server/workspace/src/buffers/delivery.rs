//! Gets a change into a buffer exactly once, while the user types and the editor lags or lies.
//!
//! An edit names the version that it was made for, so an editor applies it to that text or not
//! at all. It is done when its text comes back, and is rebased only once it is known to be lost.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use ropey::Rope;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::{BufferEdit, Buffers, Editor};
use crate::text::{Change, Rebased, body, has_lone_return};
use crate::{Error, Result};

/// How long an editor may stay silent before the same edit is sent again.
pub(super) const PATIENCE: Duration = Duration::from_secs(3);
const SENDS: usize = 3;
/// How long the rest of an edit's text may take once the editor has answered.
const GRACE: Duration = Duration::from_secs(1);
/// How long to keep rebasing under a user who never stops typing.
const PERSISTENCE: Duration = Duration::from_secs(30);

/// Watches a buffer for the text that an edit should leave.
pub(super) struct Echo {
    expected: String,
    heard: bool,
}

impl Echo {
    pub(super) fn listen(&mut self, text: &Rope) {
        // Some editors keep a final line ending whatever they are told.
        let length = self.expected.len();
        let rest = text.get_byte_slice(length..).filter(|rest| rest.len_bytes() <= 2);
        let kept_ending =
            |rest| body(&self.expected).len() == length && (rest == "\n" || rest == "\r\n");
        self.heard = self.heard
            || (rest.is_some_and(|rest| rest.len_bytes() == 0 || kept_ending(rest))
                && text.byte_slice(..length) == self.expected);
    }
}

enum Fate {
    Echoed,
    /// It was not applied and never will be.
    Lost,
    /// The text moved on in a way that only the hunks themselves can explain.
    Mingled {
        text: String,
        doubted: bool,
    },
}

struct Delivery<'a> {
    buffers: &'a Buffers,
    name: &'a str,
    editor: Arc<dyn Editor>,
}

impl Buffers {
    /// Returns the hunks that the buffer now holds, and those that the user's typing displaced.
    /// An edit that is under way is seen through even after `cancel`.
    pub async fn deliver(
        &self,
        name: &str,
        change: &Change,
        cancel: &CancellationToken,
    ) -> Result<Rebased> {
        let found = self.with(name, |buffer| (buffer.editor.clone(), buffer.flight.clone()));
        let (editor, flight) = found.ok_or_else(closed)?;
        let _only_edit = flight.lock().await;
        let delivery = Delivery { buffers: self, name, editor };
        let result = delivery.run(change, cancel).await;
        self.with(name, |buffer| buffer.echo = None);
        result
    }
}

impl Delivery<'_> {
    async fn run(&self, change: &Change, cancel: &CancellationToken) -> Result<Rebased> {
        let deadline = Instant::now() + PERSISTENCE;
        loop {
            let (base, version) = self.current()?;
            let text = String::from(&base);
            let rebased = change.rebase(&text);
            if rebased.change.is_empty() {
                return Ok(rebased);
            } else if cancel.is_cancelled() {
                return Err(Error::Refused("the turn was cancelled".into()));
            } else if Instant::now() > deadline {
                return Err(Error::Refused("the user kept typing in it; try again".into()));
            }
            let replacements = replacements(&rebased.change, &text);
            if self.editor.quirks().converts_carriage_returns
                && replacements.iter().any(|(_, new)| has_lone_return(new))
            {
                let why = "this editor cannot be sent a stray carriage return; \
                           edit each side of it alone, or have the user close the file";
                return Err(Error::Refused(why.into()));
            }
            let edit = BufferEdit { name: self.name.into(), version, base, replacements };
            if version == 0 && self.editor.quirks().trusts_version_zero {
                self.leave_version_zero(edit).await?;
                continue;
            }
            let echo = Echo { expected: rebased.change.apply(&text), heard: false };
            let typed = self.buffers.with(self.name, |buffer| {
                buffer.standing();
                buffer.echo = Some(echo);
                buffer.typed
            });
            match self.send(&edit, &rebased.change).await? {
                Fate::Echoed => {
                    self.credit_agent(typed == Some(false));
                    return Ok(rebased);
                }
                Fate::Lost => {}
                Fate::Mingled { text, doubted } => {
                    let traces = traces(&rebased.change, &text);
                    // Lines that are merely gone prove nothing: the user may have typed in them.
                    let mut hunks = traces.iter().zip(rebased.change.hunks());
                    if doubted && hunks.all(|(trace, hunk)| !trace.new || hunk.new.is_empty()) {
                        continue;
                    }
                    let (change, mut lost) =
                        rebased.change.select(|at| traces[at].new && !traces[at].old);
                    if change.is_empty() {
                        let why = "Conflict: the editor took the edit while the user typed, and the buffer \
                                   is not as intended; read it again";
                        return Err(unconfirmed(why, &rebased.change));
                    }
                    lost.extend(rebased.conflicts);
                    return Ok(Rebased { change, conflicts: lost });
                }
            }
        }
    }

    async fn send(&self, edit: &BufferEdit, change: &Change) -> Result<Fate> {
        let mut activity = self.buffers.activity();
        let mut replies = FuturesUnordered::from_iter([self.editor.apply(edit)]);
        let (mut claimed, mut sends) = (false, 1);
        let (mut deadline, mut in_grace) = (Instant::now() + PATIENCE, false);
        loop {
            let heard =
                self.buffers.with(self.name, |it| it.echo.as_ref().is_some_and(|it| it.heard));
            if heard == Some(true) {
                return Ok(Fate::Echoed);
            }
            let (text, version) = self.current().map_err(|it| unconfirmed(it, change))?;
            let moved = version != edit.version;
            // The refusal of one copy says nothing of the others.
            let answered = replies.is_empty();
            let refused = answered && !claimed;
            let doubted = answered && self.editor.quirks().skips_silently;
            let untouched =
                || traces(change, &String::from(&text)).iter().all(|it| it.old && !it.new);
            if moved && (refused || (doubted && untouched())) {
                return Ok(Fate::Lost);
            }
            if !in_grace && (refused || (moved && answered)) {
                (deadline, in_grace) =
                    (Instant::now() + if refused { PATIENCE } else { GRACE }, true);
            }
            tokio::select! {
                biased;
                _ = activity.changed() => {}
                Some(answer) = replies.next() => claimed |= answer,
                () = sleep_until(deadline) => match () {
                    () if refused => {
                        return Err(Error::Refused("the editor refused the edit; is the buffer read-only?".into()));
                    }
                    () if in_grace => return Ok(Fate::Mingled { text: text.into(), doubted }),
                    () if sends < SENDS => {
                        replies.push(self.editor.apply(edit));
                        sends += 1;
                        deadline = Instant::now() + PATIENCE;
                    }
                    () => {
                        let why = "the editor has not confirmed the edit, and may yet apply it; read the file again";
                        return Err(unconfirmed(why, change));
                    }
                },
            }
        }
    }

    /// Sends an edit that changes nothing, and so is safe on any text.
    async fn leave_version_zero(&self, edit: BufferEdit) -> Result<()> {
        let mut activity = self.buffers.activity();
        drop(self.editor.apply(&BufferEdit { replacements: vec![(0..0, String::new())], ..edit }));
        let moved = activity.wait_for(|()| !matches!(self.current(), Ok((_, 0))));
        let silent =
            || Error::Refused("the editor does not answer; is the buffer read-only?".into());
        let outcome = timeout(PATIENCE * SENDS as u32, moved).await;
        outcome.map(drop).map_err(|_| silent())
    }

    /// Notes that the user has added nothing to the unsaved changes, if that is still so.
    fn credit_agent(&self, was_all_ours: bool) {
        self.buffers.with(self.name, |buffer| {
            let exact = buffer.echo.as_ref().is_some_and(|echo| buffer.text == echo.expected);
            buffer.typed = !(was_all_ours && exact);
        });
    }

    fn current(&self) -> Result<(Rope, i32)> {
        self.buffers
            .with(self.name, |buffer| (buffer.text.clone(), buffer.version))
            .ok_or_else(closed)
    }
}

fn unconfirmed(why: impl ToString, sent: &Change) -> Error {
    Error::Unconfirmed { why: why.to_string(), sent: Box::new(sent.clone()) }
}

fn closed() -> Error {
    Error::Refused("the user closed it meanwhile; read it again".into())
}

/// Whether a hunk's old lines are in their place, and whether its new ones are.
struct Trace {
    old: bool,
    new: bool,
}

fn traces(change: &Change, text: &str) -> Vec<Trace> {
    let both = change.places(text).into_iter().zip(change.invert().places(text));
    both.map(|(old, new)| Trace { old: old.is_some(), new: new.is_some() }).collect()
}

/// The smallest ranges that do the job. None starts or ends past the final line ending, where
/// editors disagree on what a position means.
fn replacements(change: &Change, text: &str) -> Vec<(Range<usize>, String)> {
    let ending = &text[body(text).len()..];
    let replacement = |(range, new): (Range<usize>, &str)| {
        let whole_lines =
            text[..range.start].ends_with(ending) && (new.is_empty() || new.ends_with(ending));
        if range.end < text.len() || ending.is_empty() || !whole_lines {
            return (range, new.into());
        }
        let new = if new.is_empty() { String::new() } else { [ending, body(new)].concat() };
        (range.start - ending.len()..range.end - ending.len(), new)
    };
    change.hunks().iter().map(|hunk| replacement(hunk.trimmed())).collect()
}
