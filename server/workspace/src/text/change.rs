//! The one change type, behind proposals, merges, diffs and undo.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::align::{Alignment, differences};
use super::lines::{body, ending, ending_of, lines, lines_before, shared_ends};

/// Whole lines that give way to others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    /// Where `old` starts in the base text: the line, from 0, and the byte.
    pub line: usize,
    pub at: usize,
    pub old: String,
    pub new: String,
}

/// Hunks on a known base text. The base is known by its lines' fingerprints, which is enough to
/// move the hunks onto any later text and is small enough to store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    base: Outline,
    hunks: Vec<Hunk>,
}

/// A change moved onto a later text, and the hunks that could not follow.
#[derive(Debug)]
pub struct Rebased {
    pub change: Change,
    pub conflicts: Vec<Hunk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Outline {
    /// Blind to the kind of line ending, which an editor may report otherwise than the disk.
    lines: Arc<[u32]>,
    ending: Option<String>,
    /// Of the exact text, where that was at hand.
    digest: Option<u64>,
}

impl Outline {
    fn of(text: &str) -> Self {
        Self {
            lines: lines(text).map(fingerprint).collect(),
            ending: ending_of(text).map(Into::into),
            digest: Some(xxh3_64(text.as_bytes())),
        }
    }
}

fn fingerprint(line: &str) -> u32 {
    xxh3_64_with_seed(body(line).as_bytes(), ending(line).is_empty().into()) as u32
}

/// Where each line starts, and then where the last one ends.
fn starts<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let mut starts = vec![0];
    lines.for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    starts
}

impl Hunk {
    pub fn old_lines(&self) -> Range<usize> {
        self.line..self.line + lines(&self.old).count()
    }

    /// The least that must be replaced: bytes of the base, and their new text.
    pub fn trimmed(&self) -> (Range<usize>, &str) {
        let (head, tail) = shared_ends(&self.old, &self.new);
        (self.at + head..self.at + self.old.len() - tail, &self.new[head..self.new.len() - tail])
    }
}

impl Change {
    pub fn between(old: &str, new: &str) -> Self {
        let (head, tail) = shared_ends(old, new);
        let head = old[..head].rfind('\n').map_or(0, |at| at + 1);
        let tail = old[old.len() - tail..].find('\n').map_or(0, |at| tail - at - 1);
        let [before, after] =
            [old, new].map(|text| lines(&text[head..text.len() - tail]).collect::<Vec<_>>());
        let (first, starts) = (lines(&old[..head]).count(), starts(before.iter().copied()));
        let hunk = |(from, to): (Range<usize>, Range<usize>)| Hunk {
            line: first + from.start,
            at: head + starts[from.start],
            old: before[from].concat(),
            new: after[to].concat(),
        };
        let hunks = differences(&before, &after).into_iter().map(hunk).collect();
        Self { base: Outline::of(old), hunks }
    }

    pub fn hunks(&self) -> &[Hunk] {
        &self.hunks
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    /// The hunks whose index `keep` accepts, and the others.
    pub fn select(&self, keep: impl Fn(usize) -> bool) -> (Self, Vec<Hunk>) {
        let pick = |wanted| {
            let kept = self.hunks.iter().enumerate().filter(|(index, _)| keep(*index) == wanted);
            kept.map(|(_, hunk)| hunk.clone()).collect()
        };
        (Self { base: self.base.clone(), hunks: pick(true) }, pick(false))
    }

    /// The hunks that can be seen to fit a text, and the insertions, which have no lines to check.
    pub(crate) fn checkable(&self) -> (Self, Vec<Hunk>) {
        self.select(|at| !self.hunks[at].old.is_empty())
    }

    /// Whether `text` has just the lines of the base.
    pub(crate) fn stands_on(&self, text: &str) -> bool {
        lines(text).map(fingerprint).eq(self.base.lines.iter().copied())
    }

    /// `base` must be the very text that the change was made or rebased on.
    pub fn apply(&self, base: &str) -> String {
        let added: usize = self.hunks.iter().map(|hunk| hunk.new.len()).sum();
        let (mut text, mut done) = (String::with_capacity(base.len() + added), 0);
        for hunk in &self.hunks {
            text += &base[done..hunk.at];
            text += &hunk.new;
            done = hunk.at + hunk.old.len();
        }
        text + &base[done..]
    }

    /// The change that leads from this one's result back to its base.
    pub fn invert(&self) -> Self {
        let (mut result, mut hunks) = (Vec::with_capacity(self.base.lines.len()), Vec::new());
        let (mut done, mut added, mut removed) = (0, 0, 0);
        for hunk @ Hunk { old, new, .. } in &self.hunks {
            result.extend(&self.base.lines[done..hunk.line]);
            let (line, at) = (result.len(), hunk.at + added - removed);
            hunks.push(Hunk { line, at, old: new.clone(), new: old.clone() });
            result.extend(lines(new).map(fingerprint));
            (done, added, removed) = (hunk.old_lines().end, added + new.len(), removed + old.len());
        }
        result.extend(&self.base.lines[done..]);
        let ending = match self.hunks.first() {
            Some(first) if first.line == 0 => ending_of(&first.new).map(Into::into),
            _ => self.base.ending.clone(),
        };
        Self { base: Outline { lines: result.into(), ending, digest: None }, hunks }
    }

    /// Moves the hunks onto `text`. One whose lines have changed since the base is a conflict.
    pub fn rebase(&self, text: &str) -> Rebased {
        let (base, places) = self.locate(text);
        let lost = self.hunks.iter().zip(&places).filter(|(_, place)| place.is_none());
        let conflicts = lost.map(|(hunk, _)| hunk.clone()).collect();
        Rebased { change: Self { base, hunks: places.into_iter().flatten().collect() }, conflicts }
    }

    /// Each hunk as it stands in `text`, unless it conflicts.
    pub fn places(&self, text: &str) -> Vec<Option<Hunk>> {
        self.locate(text).1
    }

    fn locate(&self, text: &str) -> (Outline, Vec<Option<Hunk>>) {
        if self.base.digest == Some(xxh3_64(text.as_bytes())) {
            return (self.base.clone(), self.hunks.iter().cloned().map(Some).collect());
        }
        let now = Outline::of(text);
        let starts = starts(lines(text));
        // Editors and formatters end the last line on saving, which changes nothing that it says.
        let last = lines_before(text, text.len()).next().unwrap_or_default();
        let gained = ending(last);
        let mut known = Cow::from(&*self.base.lines);
        let replaced_last = self.hunks.last().and_then(|hunk| lines(&hunk.old).last());
        let was_ended = !gained.is_empty() && replaced_last == Some(body(last));
        if was_ended {
            known.to_mut()[self.base.lines.len() - 1] = fingerprint(last);
        }
        let alignment = Alignment::new(&known, &now.lines, text);
        let converted = now
            .ending
            .as_deref()
            .filter(|&ending| self.base.ending.as_deref().is_some_and(|before| before != ending));
        let place = |hunk: &Hunk| {
            let ours = hunk.old_lines();
            let added: Vec<_> = lines(&hunk.new).map(fingerprint).collect();
            let line = alignment.follow(&ours, &added)?;
            let (at, end) = (starts[line], starts[line + ours.len()]);
            // Fingerprints can collide, and a last line may have gained or lost its ending.
            let intact = lines(&text[at..end]).map(body).eq(lines(&hunk.old).map(body));
            let joins_above = at > 0 && ending(&text[..at]).is_empty();
            let is_open = !hunk.new.is_empty() && ending(&hunk.new).is_empty();
            let joins_below = end < text.len() && is_open;
            let mut new =
                converted.map_or_else(|| hunk.new.clone(), |to| with_ending(&hunk.new, to));
            if was_ended && is_open {
                new += gained;
            }
            (intact && !joins_above && !joins_below && new != text[at..end]).then(|| Hunk {
                line,
                at,
                old: text[at..end].into(),
                new,
            })
        };
        let places = self.hunks.iter().map(place).collect();
        (now, places)
    }
}

fn with_ending(text: &str, to: &str) -> String {
    lines(text)
        .flat_map(|line| [body(line), if ending(line).is_empty() { "" } else { to }])
        .collect()
}
