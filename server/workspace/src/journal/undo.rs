//! Undo and redo: a turn's records, replayed on today's text. What has changed since is left.

use std::collections::BTreeSet;
use std::path::Path;

use ropewalk_platform::files;
use tokio_util::sync::CancellationToken;

use super::{Record, Turn};
use crate::buffers::Standing;
use crate::disk::{self, MAX_FILE, Node};
use crate::text::{Change, Hunk, encoding};
use crate::{Error, Result, Workspace};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

#[derive(Debug, Default)]
pub struct Reverted {
    pub files: BTreeSet<String>,
    /// A sentence for each thing that stays as it is.
    pub skipped: Vec<String>,
    /// More of the turn replayed last can be done once the user has saved.
    awaits_save: bool,
}

struct Replay<'a> {
    workspace: &'a Workspace,
    undo: bool,
    skipped: &'a mut Vec<String>,
}

impl Workspace {
    /// Takes back the latest turn, or brings back the one undone last; with `only`, just what it
    /// did at or below that path. `None` if there is no such turn.
    pub async fn revert(
        &self,
        direction: Direction,
        only: Option<&Path>,
    ) -> Result<Option<Reverted>> {
        let mut outcome = None;
        for turn in self.journal.turns(direction, None)? {
            let reverted: &mut Reverted = outcome.get_or_insert_default();
            self.replay(turn, direction, only, reverted).await?;
            // What can never be redone stays first in line, and must not hold up the rest.
            let in_vain = reverted.files.is_empty() && !reverted.awaits_save;
            if !(direction == Direction::Redo && only.is_none() && in_vain) {
                break;
            }
        }
        Ok(outcome)
    }

    /// Where the journal stands for a session, for [`Self::restore`].
    pub fn mark(&self, owner: &str) -> Result<i64> {
        Ok(self.journal.turns(Direction::Undo, Some(owner))?.first().copied().unwrap_or(0))
    }

    /// Lets `turn` go on with the one turn that a session has made since `mark`, if that is the
    /// latest of all, so that one undo takes both back. Returns whether it does.
    pub fn rejoin(&self, turn: &Turn, owner: &str, mark: i64) -> Result<bool> {
        let theirs = self.journal.turns(Direction::Undo, Some(owner))?;
        let latest = self.journal.turns(Direction::Undo, None)?.first().copied();
        let joined = theirs.into_iter().rfind(|&id| id > mark).filter(|&id| Some(id) == latest);
        *turn.id.lock().unwrap() = joined;
        Ok(joined.is_some())
    }

    /// Undoes a session's turns since `mark`, and redoes those up to it.
    pub async fn restore(&self, owner: &str, mark: i64) -> Result<Reverted> {
        let mut reverted = Reverted::default();
        for direction in [Direction::Undo, Direction::Redo] {
            for turn in self.journal.turns(direction, Some(owner))? {
                if (turn > mark) == (direction == Direction::Undo) {
                    self.replay(turn, direction, None, &mut reverted).await?;
                }
            }
        }
        if self.mark(owner)? < mark || self.journal.has_dropped_after(mark)? {
            reverted.skipped.push("some turns of that time are no longer in the journal".into());
        }
        Ok(reverted)
    }

    async fn replay(
        &self,
        turn: i64,
        direction: Direction,
        only: Option<&Path>,
        reverted: &mut Reverted,
    ) -> Result<()> {
        let undo = direction == Direction::Undo;
        reverted.awaits_save = false;
        let mut replay = Replay { workspace: self, undo, skipped: &mut reverted.skipped };
        for id in self.journal.records(turn, direction)? {
            let record = self.journal.record(id)?;
            if only.is_some_and(|only| !record.files().iter().any(|file| file.starts_with(only))) {
                continue;
            }
            match replay.record(id, &record).await {
                Ok(true) => {
                    self.journal.turn_over(id, direction)?;
                    reverted.files.extend(record.files().iter().map(|it| self.paths.show(it)));
                }
                Ok(false) => {}
                Err(Error::Unsaved(why)) => {
                    reverted.awaits_save = true;
                    replay.skipped.push(format!("{why}, and then try again"));
                }
                Err(error) => replay.skipped.push(error.to_string()),
            }
        }
        reverted.skipped.dedup();
        let undone = undo
            && !reverted.awaits_save
            && (only.is_none() || self.journal.records(turn, direction)?.is_empty());
        self.journal
            .database
            .with(|db| db.execute("UPDATE turns SET undone = ? WHERE id = ?", (undone, turn)))
            .map(drop)
    }
}

/// Each method returns whether anything changed.
impl Replay<'_> {
    async fn record(&mut self, id: i64, record: &Record) -> Result<bool> {
        let workspace = self.workspace;
        match record {
            Record::Text { path, encoding, change } => {
                let change = if self.undo { &change.invert() } else { change };
                self.text(id, path, change, Vec::new(), encoding.as_deref()).await
            }
            Record::Unconfirmed { path, change } => {
                let change = if self.undo { &change.invert() } else { change };
                // Lines that were never deleted must not be put back.
                let as_expected = change.stands_on(&workspace.read(path)?.text);
                let (change, doubtful) =
                    if as_expected { (change.clone(), Vec::new()) } else { change.checkable() };
                self.text(id, path, &change, doubtful, None).await
            }
            Record::Node { path, before, after } => {
                let (from, to) = if self.undo { (after, before) } else { (before, after) };
                self.node(id, path, from, to).await
            }
            Record::Move { from, to } => {
                let (from, to) = if self.undo { (to, from) } else { (from, to) };
                workspace.check_saved(from).and(workspace.check_saved(to))?;
                disk::rename(from, to)
                    .map(|()| true)
                    .map_err(|error| workspace.failed("move", from, error))
            }
            Record::Remnant { path } => Err(Error::Refused(format!(
                "{} may be all that is left of a file that has no copy",
                workspace.paths.show(path)
            ))),
        }
    }

    async fn text(
        &mut self,
        id: i64,
        path: &Path,
        change: &Change,
        mut left_out: Vec<Hunk>,
        encoding: Option<&str>,
    ) -> Result<bool> {
        let (workspace, undo) = (self.workspace, self.undo);
        let forward = |change: Change| if undo { change.invert() } else { change };
        let cancel = CancellationToken::new();
        let made = match workspace.change_text(path, change, encoding, None, &cancel).await {
            Err(Error::Unconfirmed { why, sent }) => {
                // It may have come about, so it is not to be tried again in the same direction.
                let record = Record::Unconfirmed { path: path.into(), change: forward(*sent) };
                workspace.journal.replace(id, &record)?;
                workspace
                    .journal
                    .turn_over(id, if undo { Direction::Undo } else { Direction::Redo })?;
                return Err(Error::Refused(why));
            }
            outcome => outcome?,
        };
        let name = workspace.paths.show(path);
        left_out.extend(made.conflicts);
        let skipped =
            left_out.iter().map(|it| format!("{name} has changed since at line {}", it.line + 1));
        self.skipped.extend(skipped);
        if made.change.is_empty() {
            return Ok(false);
        } else if !left_out.is_empty() {
            // Replaying a skipped hunk the other way would double it.
            let change = forward(made.change);
            let record =
                Record::Text { path: path.into(), encoding: encoding.map(Into::into), change };
            self.workspace.journal.replace(id, &record)?;
        }
        Ok(true)
    }

    async fn node(&mut self, id: i64, path: &Path, from: &Node, to: &Node) -> Result<bool> {
        let (workspace, name) = (self.workspace, self.workspace.paths.show(path));
        if *from == Node::Unkept || *to == Node::Unkept {
            return Err(Error::Refused(format!(
                "{name} has no copy: it was too large, ignored or unreadable"
            )));
        }
        let now = Node::read(path, MAX_FILE);
        let in_buffer =
            workspace.buffers.find(path).is_some_and(|it| it.standing != Standing::Stale);
        match [from, to].map(|node| node.bytes().and_then(|it| encoding::decode(it, None))) {
            [Some(old), Some(new)]
                if old.text != new.text && (in_buffer || (now != *from && now != *to)) =>
            {
                let change = Change::between(&old.text, &new.text);
                let changed =
                    self.text(id, path, &change, Vec::new(), Some(new.encoding.name())).await?;
                let Some(mode) = mode_to_restore(from, to, &now) else { return Ok(changed) };
                let restored = files::set_mode(path, mode).map(|()| true);
                return restored.map_err(|error| workspace.failed("restore", path, error));
            }
            _ if now == *to || (now.is_folder() && to.is_folder() && !from.is_folder()) => {
                return Ok(false);
            }
            // A folder goes whatever its mode, and only once it is empty.
            _ if now.is_folder() && from.is_folder() && !to.is_folder() => {}
            _ => {
                workspace.check_saved(path)?;
                if now != *from {
                    return Err(Error::Refused(format!("{name} has changed since")));
                }
            }
        }
        match to.put(path, &now) {
            // What is left in it is the user's, or ignored.
            Err(error)
                if error.kind() == std::io::ErrorKind::DirectoryNotEmpty
                    && *to == Node::Missing =>
            {
                Ok(false)
            }
            outcome => {
                outcome.map(|()| true).map_err(|error| workspace.failed("restore", path, error))
            }
        }
    }
}

/// The mode of `to`, if it differs from that of `from`, which the file still has.
fn mode_to_restore(from: &Node, to: &Node, now: &Node) -> Option<u32> {
    let [from, to, now] = [from, to, now].map(|node| match node {
        Node::File { mode, .. } => Some(*mode),
        _ => None,
    });
    to.filter(|_| from != to && from == now)
}
