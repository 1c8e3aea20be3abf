//! Which lines of one text are which lines of a later one.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::lines::lines;

/// So many equal lines in a row are no coincidence, however common each is.
const TELLING_RUN: usize = 8;

/// A range of the old lines, and the range of new ones that replaces it.
type Difference = (Range<usize>, Range<usize>);

/// In order, and never adjacent.
pub(super) fn differences<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<Difference> {
    let (mut found, mut from, mut to) = (Vec::new(), 0, 0);
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, old, new) = op.as_tag_tuple();
        if tag != DiffTag::Equal {
            found.push((from..from + old.len(), to..to + new.len()));
        }
        (from, to) = (from + old.len(), to + new.len());
    }
    join(found, |between| between.is_empty())
}

/// Joins two differences where `is_noise` says so of the old lines between them.
fn join(
    mut differences: Vec<Difference>,
    is_noise: impl Fn(Range<usize>) -> bool,
) -> Vec<Difference> {
    differences.dedup_by(|next, last| {
        let joins = is_noise(last.0.end..next.0.start);
        if joins {
            (last.0.end, last.1.end) = (next.0.end, next.1.end);
        }
        joins
    });
    differences
}

/// Maps lines by their fingerprints, and only where there is no doubt. Among equal lines, such as
/// closing braces, a diff is one guess of several.
pub(super) struct Alignment<'a> {
    new: &'a [u32],
    /// The differences as found from the top and from the bottom. Both must agree.
    readings: [Vec<Difference>; 2],
}

impl<'a> Alignment<'a> {
    /// `text` is the one whose lines are `new`.
    pub(super) fn new(old: &[u32], new: &'a [u32], text: &str) -> Self {
        let [old_upward, new_upward] =
            [old, new].map(|it| it.iter().rev().copied().collect::<Vec<_>>());
        let mirror = |range: Range<usize>, length: usize| length - range.end..length - range.start;
        let upward = differences(&old_upward, &new_upward).into_iter().rev();
        let upward = upward.map(|(from, to)| (mirror(from, old.len()), mirror(to, new.len())));
        let counts = std::cell::LazyCell::new(|| {
            let mut counts = HashMap::<u32, u32>::new();
            old.iter().chain(new).for_each(|&line| *counts.entry(line).or_default() += 1);
            // A line with no word in it is common, however few the text has.
            let wordless = lines(text).zip(new).filter(|it| !it.0.contains(char::is_alphanumeric));
            wordless.for_each(|(_, &line)| *counts.entry(line).or_default() += 1);
            counts
        });
        // A few common lines between two differences may be any lines of their kind.
        let is_noise =
            |run: Range<usize>| run.len() < TELLING_RUN && old[run].iter().all(|it| counts[it] > 2);
        Self {
            new,
            readings: [differences(old, new), upward.collect()].map(|it| join(it, is_noise)),
        }
    }

    /// Where the old lines `ours` start now, if nothing has touched them. `added` is what would
    /// replace them.
    pub(super) fn follow(&self, ours: &Range<usize>, added: &[u32]) -> Option<usize> {
        let clashes = |(old, new): &Difference| {
            let overlaps = old.start < ours.end && ours.start < old.end;
            // An insertion has no lines of its own to check. It yields to a neighbouring change
            // that may be this very insertion, or may have added lines at the same spot: one of
            // several lines can hide that by losing others.
            let touches = ours.is_empty() && (old.start == ours.start || old.end == ours.start);
            let holds_it = || added.iter().any(|line| self.new[new.clone()].contains(line));
            overlaps || (touches && (new.len() > old.len().min(1) || holds_it()))
        };
        let [downward, upward] = self.readings.each_ref().map(|theirs| {
            let before = theirs.partition_point(|(old, _)| old.end <= ours.start);
            let near = &theirs[before.saturating_sub(1)..theirs.len().min(before + 1)];
            let shifted = |(old, new): &Difference| new.end + ours.start - old.end;
            (!near.iter().any(clashes)).then(|| theirs[..before].last().map_or(ours.start, shifted))
        });
        downward.filter(|_| downward == upward)
    }
}
