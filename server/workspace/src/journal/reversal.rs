//! The agent's changes as they stand today, to be looked over and taken back hunk by hunk.

use std::path::Path;
use std::sync::Arc;

use ropewalk_protocol::FileDiff;
use tokio_util::sync::CancellationToken;

use super::{Direction, Record, Turn};
use crate::disk::Node;
use crate::text::{Change, decode};
use crate::{Proposal, Result, Workspace};

pub struct Reversal {
    /// What would take the turn back.
    proposal: Proposal,
    /// A hunk's reversal joins the turn, so that undo and later reviews stay true.
    turn: Turn,
}

impl Reversal {
    /// The changes the way that the agent made them, oldest first.
    pub fn diffs(&self) -> Vec<FileDiff> {
        self.proposal.diffs().into_iter().rev().map(FileDiff::reversed).collect()
    }
}

impl Workspace {
    /// Of the last turn, or of all that a session's turns did. It leaves out what has changed
    /// since, and what is no text.
    pub fn reversal(self: &Arc<Self>, session: Option<&str>) -> Result<Reversal> {
        let mut proposal = Proposal::new(self.clone());
        let turns = self.journal.turns(Direction::Undo, session)?;
        for &turn in turns.iter().take(if session.is_some() { usize::MAX } else { 1 }) {
            for id in self.journal.records(turn, Direction::Undo)? {
                take_back(&mut proposal, &self.journal.record(id)?);
            }
        }
        proposal.drop_empty_edits();
        Ok(Reversal {
            proposal,
            turn: Turn { id: turns.first().copied().into(), ..Turn::default() },
        })
    }

    /// Returns a sentence for each hunk that could not be taken back.
    pub async fn revert_hunks(&self, reversal: &Reversal, hunks: &[usize]) -> Vec<String> {
        let Reversal { proposal, turn } = reversal;
        let results =
            self.apply(proposal, |id| hunks.contains(&id), turn, &CancellationToken::new()).await;
        let problem = |(result, (path, _)): (Result<crate::Applied>, (&Path, _))| match result {
            Ok(applied) if applied.conflicts.is_empty() => None,
            Ok(_) => Some(format!("{} has changed there since", self.paths.show(path))),
            Err(error) => Some(error.to_string()),
        };
        results.into_iter().zip(proposal.targets()).filter_map(problem).collect()
    }
}

fn take_back(proposal: &mut Proposal, record: &Record) -> Option<usize> {
    let mut edit = |path: &Path, change: Change| {
        let base = proposal.read(path).ok()?;
        let text = change.rebase(&base).change.apply(&base);
        Some(proposal.edit(path, base, text))
    };
    match record {
        Record::Text { path, change, .. } => edit(path, change.invert()),
        Record::Move { from, to } => proposal.rename(to, from).ok(),
        Record::Unconfirmed { path, change } => edit(path, change.invert().checkable().0),
        Record::Remnant { .. } => None,
        Record::Node { path, before, after } => match [before, after]
            .map(|it| it.bytes().and_then(decode))
        {
            [Some(old), Some(new)] => edit(path, Change::between(&new, &old)),
            [None, Some(new)] if *before == Node::Missing && *proposal.read(path).ok()? == *new => {
                proposal.withdraw(path).or_else(|| proposal.delete(path).ok())
            }
            [Some(_), None] if *after == Node::Missing && !proposal.exists(path) => {
                Some(proposal.restore(path, before.clone()))
            }
            _ => None,
        },
    }
}
