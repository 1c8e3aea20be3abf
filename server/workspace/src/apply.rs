//! Carries a proposal out, in buffers and on disk. The journal hears of each change first.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropewalk_platform::files;
use ropewalk_protocol::FileDiff;
use tokio_util::sync::CancellationToken;

use crate::buffers::Standing;
use crate::disk::{self, MAX_FILE, Node};
use crate::journal::{Record, Turn};
use crate::proposal::{Edit, Operation};
use crate::text::{Change, Hunk, Rebased};
use crate::{Error, Proposal, Result, Workspace};

/// What became of one operation.
#[derive(Default)]
pub struct Applied {
    /// What really changed, if anything did.
    pub diff: Option<FileDiff>,
    /// Hunks that the user turned down, and hunks in whose lines the user has typed.
    pub rejected: Vec<Hunk>,
    pub conflicts: Vec<Hunk>,
    /// The drafted text, if the file got every hunk of it.
    pub text: Option<Arc<String>>,
    /// The change is in a buffer and not on disk.
    pub unsaved: bool,
}

impl Workspace {
    /// Applies the hunks that `accepted` picks by their ids in [`Proposal::diffs`].
    pub async fn apply(
        &self,
        proposal: &Proposal,
        accepted: impl Fn(usize) -> bool,
        turn: &Turn,
        cancel: &CancellationToken,
    ) -> Vec<Result<Applied>> {
        let (mut results, mut first) = (Vec::new(), 0);
        for operation in &proposal.operations {
            let hunks = match operation {
                Operation::Edit(edit) => edit.change().hunks().len().max(1),
                _ => 1,
            };
            results.push(match operation {
                _ if cancel.is_cancelled() => Err(Error::Refused("the turn was cancelled".into())),
                Operation::Edit(edit) => {
                    self.apply_edit(edit, |at| accepted(first + at), turn, cancel).await
                }
                _ if accepted(first) => self.apply_whole(operation, turn),
                _ => Ok(Applied::default()),
            });
            first += hunks;
        }
        results
    }

    async fn apply_edit(
        &self,
        edit: &Edit,
        accepted: impl Fn(usize) -> bool,
        turn: &Turn,
        cancel: &CancellationToken,
    ) -> Result<Applied> {
        let (change, rejected) = edit.change().select(accepted);
        if change.is_empty() {
            return Ok(Applied { rejected, ..Applied::default() });
        }
        let Rebased { change: made, conflicts } =
            self.change_text(&edit.path, &change, None, Some(turn), cancel).await?;
        // Shown on the text that was proposed, which is the one at hand.
        let displaced =
            |hunk: &Hunk| conflicts.iter().any(|it| it.old == hunk.old && it.new == hunk.new);
        let (shown, _) = change.select(|at| !displaced(&change.hunks()[at]));
        let diff = (!made.is_empty()).then(|| FileDiff {
            path: self.paths.show(&edit.path),
            change: ropewalk_protocol::FileChange::Edit,
            hunks: shown.diff(&edit.base),
        });
        let text = (rejected.is_empty() && conflicts.is_empty()).then(|| edit.text.clone());
        let unsaved = !self.buffers.unsaved(|it| it == edit.path).is_empty();
        Ok(Applied { diff, rejected, conflicts, text, unsaved })
    }

    fn apply_whole(&self, operation: &Operation, turn: &Turn) -> Result<Applied> {
        let mut text = None;
        match operation {
            Operation::Edit(_) => unreachable!("edits are applied by hunk"),
            Operation::Create { path, text: content, former } => {
                self.check_saved(path)?;
                self.make_parents(path, turn)?;
                // The umask decides the mode, so the record is made from the file.
                match former {
                    Some(node) => node.put(path, &Node::Missing),
                    None => disk::create(path, content.as_bytes()),
                }
                .map_err(|it| self.failed("create", path, it))?;
                let record = Record::node(path, Node::Missing, Node::read(path, MAX_FILE));
                self.journal
                    .add(turn, &[record])
                    .inspect_err(|_| drop(std::fs::remove_file(path)))?;
                text = Some(content.clone());
            }
            Operation::Move { from, to } => {
                self.check_saved(from).and(self.check_saved(to))?;
                self.make_parents(to, turn)?;
                let record = Record::Move { from: from.clone(), to: to.clone() };
                self.recorded(turn, record, || {
                    disk::rename(from, to).map_err(|it| self.failed("move", from, it))
                })?;
            }
            Operation::Delete { path, nodes } => {
                self.check_saved(path)?;
                let now = self.gather(path)?;
                let is_ours = |(path, _): &(PathBuf, Node)| turn.has_changed(path);
                if !now.iter().filter(|it| !is_ours(it)).eq(nodes.iter().filter(|it| !is_ours(it)))
                {
                    let path = self.paths.show(path);
                    return Err(Error::Refused(format!(
                        "{path} has changed meanwhile; look at it again"
                    )));
                }
                for (path, node) in now {
                    let remove = || {
                        Node::Missing
                            .put(&path, &node)
                            .map_err(|it| self.failed("delete", &path, it))
                    };
                    self.recorded(turn, Record::node(&path, node.clone(), Node::Missing), remove)?;
                }
            }
        }
        Ok(Applied { diff: Some(self.diff(operation)), text, ..Applied::default() })
    }

    /// Rebases `change` and makes it, in the file's buffer or else on disk. `was` names the
    /// encoding that the file had earlier. Only changes that belong to a `turn` are recorded.
    pub(crate) async fn change_text(
        &self,
        path: &Path,
        change: &Change,
        was: Option<&str>,
        turn: Option<&Turn>,
        cancel: &CancellationToken,
    ) -> Result<Rebased> {
        let name = self.paths.show(path);
        if self.buffers.unsaved(|it| it == path).len() > 1 {
            return Err(Error::Unsaved(format!(
                "{name} is unsaved in two buffers; the user must save or close one"
            )));
        }
        let buffer = match self.buffers.find(path) {
            Some(buffer) if buffer.standing == Standing::Diverged => {
                return Err(self.diverged(path));
            }
            Some(buffer) if buffer.standing != Standing::Stale => buffer,
            _ => return self.change_on_disk(path, change, was, turn),
        };
        let record = |change: &Change| Record::Text {
            path: path.into(),
            encoding: None,
            change: change.clone(),
        };
        let intent = turn.map(|turn| self.journal.intend(turn, &record(change))).transpose()?;
        let outcome = self.buffers.deliver(&buffer.name, change, cancel).await;
        if let Some(intent) = intent {
            match &outcome {
                Ok(made) if !made.change.is_empty() => intent.revise(&record(&made.change)),
                Err(Error::Unconfirmed { sent, .. }) => {
                    intent
                        .revise(&Record::Unconfirmed { path: path.into(), change: *sent.clone() });
                }
                _ => intent.withdraw(),
            }
        }
        outcome.map_err(|error| match error {
            Error::Unconfirmed { why, sent } => {
                Error::Unconfirmed { why: format!("{name}: {why}"), sent }
            }
            refusal => Error::Refused(format!("{name} was not changed: {refusal}")),
        })
    }

    fn change_on_disk(
        &self,
        path: &Path,
        change: &Change,
        was: Option<&str>,
        turn: Option<&Turn>,
    ) -> Result<Rebased> {
        let _only_writer = self.lock_writes();
        let seen = path.metadata().map_err(|_| self.missing(path))?;
        let bytes = self.read_bytes(path)?;
        let decoded = self.decode(path, &bytes, was)?;
        let rebased = change.rebase(&decoded.text);
        if rebased.change.is_empty() {
            return Ok(rebased);
        }
        let refusal =
            |why| Error::Refused(format!("{} was not changed: {why}", self.paths.show(path)));
        let bytes = decoded.splice(&rebased.change).map_err(refusal)?;
        let write =
            || disk::replace(path, &bytes, &seen).map_err(|it| self.failed("write", path, it));
        let encoding = Some(decoded.encoding.name().into());
        let record = Record::Text { path: path.into(), encoding, change: rebased.change.clone() };
        turn.map_or_else(write, |turn| self.recorded(turn, record, write))?;
        Ok(rebased)
    }

    /// Makes our processes take turns, or one could write between another's last look at a file
    /// and its rename.
    fn lock_writes(&self) -> std::io::Result<File> {
        let folder = self.paths.home().join("journal");
        files::make_private_folder(&folder)?;
        let lock = files::options(0o600).create(true).truncate(false).open(folder.join("lock"))?;
        lock.lock().map(|()| lock)
    }

    fn make_parents(&self, path: &Path, turn: &Turn) -> Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|it| !it.exists()).collect();
        missing.into_iter().rev().try_for_each(|folder| {
            let make =
                || std::fs::create_dir(folder).map_err(|it| self.failed("create", folder, it));
            self.recorded(turn, Record::node(folder, Node::Missing, Node::Folder), make)
        })
    }

    fn recorded(
        &self,
        turn: &Turn,
        record: Record,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let intent = self.journal.intend(turn, &record)?;
        let outcome = act();
        if outcome.is_ok() {
            intent.confirm()
        } else {
            intent.withdraw()
        }
        outcome
    }
}
