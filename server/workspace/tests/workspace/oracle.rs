//! Judges each edit that reaches the simulated editor, by the text before it and after.
//!
//! Every keystroke and every line of the agent's is a character of its own, so the text shows
//! whether any was lost, doubled or misplaced. Only the closing braces look alike.

use std::collections::BTreeSet;

pub const LINES: u32 = 6;
/// The first character of each kind. All but the typed ones are the marks that edits move.
pub const BASE: u32 = 0x4e00;
pub const REPLACED: u32 = 0x5000;
pub const INSERTED: u32 = 0x5200;
pub const TYPED: u32 = 0x1f600;

pub fn character(kind: u32, number: u32) -> char {
    char::from_u32(kind + number).unwrap()
}

/// A line as it starts out, what may replace it, and what may be inserted below it.
pub fn marks_of(line: u32) -> [char; 3] {
    [BASE, REPLACED, INSERTED].map(|kind| character(kind, line))
}

pub fn first_text() -> String {
    let brace = |line| if line % 2 == 0 { "}\n" } else { "" };
    (0..LINES).map(|line| format!("{}\n{}", character(BASE, line), brace(line))).collect()
}

#[derive(Default)]
pub struct Oracle {
    /// Counts the agent's edits, undos and redos.
    pub operation: u32,
    /// The marks whose lines the agent meant to delete.
    pub doomed: BTreeSet<char>,
    /// The marks that the agent was told are in place, and are not.
    pub made: BTreeSet<char>,
    pub refused: BTreeSet<char>,
    pub user_deleted_a_line: bool,
    /// The marks that each operation added or removed.
    moved: BTreeSet<(u32, char)>,
    added: BTreeSet<char>,
    /// What the server asked to remove, and so may bring back. If the user did the same at that
    /// moment, nobody can tell who it was.
    taken: BTreeSet<char>,
    /// Lines that were inserted below one that the user had deleted, so on either side of a brace.
    adrift: BTreeSet<char>,
    has_twin: bool,
    fault: Option<String>,
}

impl Oracle {
    pub fn hear_request(&mut self, old: &str, new: &str) {
        self.taken.extend(old.chars().filter(|&c| is_mark(c) && !new.contains(c)));
    }

    pub fn watch(&mut self, operation: u32, before: &str, after: &str) {
        if let Err(why) = self.judge(operation, before, after) {
            self.fault.get_or_insert(format!("{why} by operation {operation}\n{before}→\n{after}"));
        }
    }

    pub fn verdict(&self) -> Result<(), String> {
        let is_true = self.made.is_subset(&self.added) && self.refused.is_disjoint(&self.added);
        match &self.fault {
            Some(fault) => Err(fault.clone()),
            None => is_true.then_some(()).ok_or("the agent was told something untrue".into()),
        }
    }

    fn judge(&mut self, operation: u32, before: &str, after: &str) -> Result<(), &'static str> {
        if unmarked(before) != unmarked(after) {
            return Err("the user's text was lost, doubled or brought back");
        }
        self.has_twin |= self.restores_twin(before, after);
        let drifts = |&[old, new, inserted]: &[char; 3]| {
            !before.contains([old, new, inserted]) && after.contains(inserted)
        };
        self.adrift.extend((0..LINES).map(marks_of).filter(drifts).map(|marks| marks[2]));
        let moored = after.replace(|c| self.adrift.contains(&c), "");
        if self.has_twin {
            return Ok(());
        } else if !is_in_order(&moored) || !is_in_order(&after.replace('}', "")) {
            return Err("a line was doubled or misplaced");
        }
        for [old, new, inserted] in (0..LINES).map(marks_of) {
            let has_line = |text: &str| text.contains([old, new]);
            if has_line(before) != has_line(after) && !self.doomed.contains(&old) {
                return Err("a line that was only to be changed came or went");
            }
            for mark in [old, new, inserted] {
                if before.contains(mark) == after.contains(mark) {
                    continue;
                } else if !self.moved.insert((operation, mark)) {
                    return Err("what the user took back was done again");
                } else if after.contains(mark) && !self.may_add(mark, mark != old) {
                    return Err("what the user deleted was brought back");
                }
            }
        }
        Ok(())
    }

    /// The one doubling allowed. If the user brings back a line that the agent deleted, types in it
    /// and deletes its neighbour, it looks like that neighbour rewritten. Undo then restores the
    /// line, since to skip it might lose it.
    fn restores_twin(&self, before: &str, after: &str) -> bool {
        let is_twin = |&mark: &char| {
            let typed_in = before.lines().any(|it| it.contains(mark) && it.chars().count() > 1);
            typed_in && self.taken.contains(&mark) && after.matches(mark).count() == 2
        };
        self.user_deleted_a_line && self.doomed.iter().any(is_twin)
    }

    fn may_add(&mut self, mark: char, is_agents: bool) -> bool {
        let is_new = is_agents && self.added.insert(mark);
        self.taken.remove(&mark) || is_new
    }
}

fn is_mark(c: char) -> bool {
    (BASE..TYPED).contains(&c.into())
}

/// The lines without their marks, but for those that are nothing else.
fn unmarked(text: &str) -> Vec<String> {
    let kept = text.split_inclusive('\n').filter(|line| {
        let mut body = line.trim_end().chars();
        !(body.next().is_some_and(is_mark) && body.next().is_none())
    });
    kept.map(|line| line.replace(is_mark, "")).collect()
}

/// Whether each mark and brace has a place of its own in the text that has them all.
fn is_in_order(text: &str) -> bool {
    let mut places = (0..LINES).flat_map(|line| {
        let [old, new, inserted] = marks_of(line);
        [[old, new], [inserted; 2], ['}'; 2]].into_iter().take(3 - line as usize % 2)
    });
    text.chars().filter(|&c| is_mark(c) || c == '}').all(|c| places.any(|it| it.contains(&c)))
}
