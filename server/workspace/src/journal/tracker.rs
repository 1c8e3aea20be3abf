//! Finds what a command changed, by comparing the workspace's files before and after it.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use ropewalk_platform::{Watch, files};
use rusqlite::TransactionBehavior;

use super::copies::{self, Known, Seen};
use super::{Record, Turn};
use crate::disk::{self, Node};
use crate::{Error, Result, Workspace, search};

const MAX_COPY: u64 = 4 << 20;
const MAX_COPIES: i64 = 512 << 20;
const MAX_ENTRIES: usize = 250_000;
/// Of what one command changed.
const MAX_RECORDED: usize = 128 << 20;
/// Paths to a transaction, so that other processes never wait long.
const BATCH: usize = 256;
/// File times come from a clock that may lag by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Tracker {
    /// `None` until the first command.
    known: Option<Known>,
    copied: i64,
    watch: Option<Watch>,
    too_large: bool,
    /// Whether the latest refresh found that an ignored file has gone.
    lost_an_ignored_file: bool,
    /// Each running command holds a clone.
    running: Arc<()>,
}

/// The moment before a command.
pub struct Watching {
    started: SystemTime,
    /// The same moment, on the clock that never steps back.
    instant: Instant,
    _running: Arc<()>,
}

struct Difference {
    path: PathBuf,
    before: Option<Seen>,
    after: Option<Seen>,
}

impl Workspace {
    /// Brings the copies up to date. Blocks; the first call in a workspace reads every file.
    pub fn before_command(&self) -> Result<Watching> {
        let mut tracker = self.tracker.lock().unwrap();
        // What has changed while another command runs is that command's to record.
        if Arc::strong_count(&tracker.running) == 1 && !tracker.refresh(self)?.is_empty() {
            self.journal.database.with(|db| copies::prune(db))?;
        }
        let _running = tracker.running.clone();
        Ok(Watching { started: SystemTime::now(), instant: Instant::now(), _running })
    }

    /// Records the command's changes in `turn`, but for files that the user saved meanwhile.
    /// Returns the changed files that undo cannot bring back. Blocks.
    pub fn after_command(&self, watching: &Watching, turn: &Turn) -> Result<Vec<PathBuf>> {
        self.during_command(watching, turn, &[])
    }

    /// The same, while it still runs. What lies at or below `recorded` is in the journal already.
    pub fn during_command(
        &self,
        watching: &Watching,
        turn: &Turn,
        recorded: &[PathBuf],
    ) -> Result<Vec<PathBuf>> {
        let (mut differences, mut lost_a_file) = {
            let mut tracker = self.tracker.lock().unwrap();
            (tracker.refresh(self)?, tracker.lost_an_ignored_file)
        };
        differences.retain(|it| !recorded.iter().any(|path| it.path.starts_with(path)));
        if differences.is_empty() {
            return Ok(Vec::new());
        }
        differences.retain(|it| !self.buffers.was_saved_since(&it.path, watching.instant));
        // Removals go from the inside out and the rest from the outside in, as a command would.
        differences.sort_by(|a, b| match (a.after.is_some(), b.after.is_some()) {
            (false, false) => b.path.cmp(&a.path),
            (ours, theirs) => (ours, &a.path).cmp(&(theirs, &b.path)),
        });
        let inodes: HashSet<_> =
            differences.iter().filter_map(|it| Some(it.before?.inode)).collect();
        let (mut unkept, mut room) = (Vec::new(), MAX_RECORDED);
        for batch in differences.chunks(BATCH) {
            let mut records = Vec::new();
            for Difference { path, before, after } in batch {
                let (mut old, mut new) = self
                    .journal
                    .database
                    .with(|db| Ok((copies::load(db, *before)?, copies::load(db, *after)?)))?;
                let unchanged = || {
                    before.zip(*after).is_some_and(|(a, b)| a.inode == b.inode)
                        && !watching.saw_change(path)
                };
                if old == new && (old != Node::Unkept || unchanged()) {
                    continue;
                }
                // An old file that comes into view, from outside or from under an ignore rule,
                // is not the command's work, and undo must not delete it.
                let moved = after.is_some_and(|after| inodes.contains(&after.inode));
                if before.is_none() && !moved && !watching.saw_birth(path) {
                    if !watching.saw_change(path) || new.is_folder() {
                        continue;
                    }
                    old = Node::Unkept;
                }
                let size = [&old, &new].map(|node| node.bytes().map_or(0, <[u8]>::len));
                match room.checked_sub(size[0] + size[1]) {
                    Some(left) => room = left,
                    None => (old, new) = (Node::Unkept, Node::Unkept),
                }
                let record = match Record::node(path, old, new) {
                    Record::Node { path, before: Node::Missing, after: Node::File { .. } }
                        if lost_a_file =>
                    {
                        Record::Remnant { path }
                    }
                    record => record,
                };
                if let Record::Node { before: Node::Unkept, .. } = record {
                    unkept.push(path.clone());
                    lost_a_file |= after.is_none();
                }
                records.push(record);
            }
            if !records.is_empty() {
                self.journal.add(turn, &records)?;
            }
        }
        self.journal.database.with(|db| copies::prune(db))?;
        Ok(unkept)
    }
}

impl Watching {
    fn saw_birth(&self, path: &Path) -> bool {
        self.saw(path, |file| file.created().unwrap_or(files::changed_at(file)))
    }

    fn saw_change(&self, path: &Path) -> bool {
        self.saw(path, files::changed_at)
    }

    fn saw(&self, path: &Path, time: impl Fn(&Metadata) -> SystemTime) -> bool {
        path.symlink_metadata().is_ok_and(|file| time(&file) + CLOCK_SLACK >= self.started)
    }
}

impl Tracker {
    /// Copies what has changed since the last call.
    fn refresh(&mut self, workspace: &Workspace) -> Result<Vec<Difference>> {
        let outcome = self.scopes(workspace).and_then(|scopes| {
            let mut stale = Vec::new();
            for scope in scopes {
                stale.extend(self.examine(workspace, &scope)?);
            }
            self.copy(workspace, stale)
        });
        // Events were consumed and not acted on, so the next call must start afresh.
        outcome.inspect_err(|_| *self = Self { too_large: self.too_large, ..Self::default() })
    }

    /// The files and folders to look at.
    fn scopes(&mut self, workspace: &Workspace) -> Result<Vec<PathBuf>> {
        let root = workspace.root();
        if self.known.is_none() {
            let user = std::env::home_dir().map(|home| workspace.paths.resolve(home));
            if user.is_some_and(|home| home.starts_with(root)) {
                return Err(Error::Refused("the workspace is the whole home folder".into()));
            }
            let known = workspace.journal.database.with(|db| copies::list(db))?;
            self.copied = known.values().map(|seen| seen.size).sum();
            self.known = Some(known);
            self.watch = (!files::is_on_network(root)).then(Watch::new).flatten();
            return Ok(vec![root.into()]);
        }
        let new_rules = |path: &PathBuf| path.ends_with(".gitignore") || path.ends_with(".ignore");
        let touched = self.watch.as_mut().and_then(Watch::touched);
        let is_known = |path: &Path| self.known.iter().any(|it| it.contains_key(path.as_os_str()));
        self.lost_an_ignored_file = (touched.iter().flatten())
            .any(|(path, &was_file)| was_file && !is_known(path) && is_gone(workspace, path));
        let Some(touched) = touched.filter(|it| !it.keys().any(new_rules)) else {
            return Ok(vec![root.into()]);
        };
        let (mut scopes, mut filter) = (Vec::<PathBuf>::new(), None);
        for path in touched.into_keys() {
            let covered = scopes.last().is_some_and(|above| path.starts_with(above));
            if !covered
                && (is_known(&path)
                    || filter
                        .get_or_insert_with(|| search::Filter::new(workspace, root))
                        .admits(&path))
            {
                scopes.push(path);
            }
        }
        Ok(scopes)
    }

    /// The paths at and below `scope` whose copies may be outdated, with their metadata.
    fn examine(
        &mut self,
        workspace: &Workspace,
        scope: &Path,
    ) -> Result<Vec<(PathBuf, Option<Metadata>)>> {
        let too_large = || Error::Refused("the workspace has over 250,000 files".into());
        let mut present = BTreeMap::new();
        match scope.symlink_metadata() {
            _ if self.too_large => return Err(too_large()),
            Ok(folder) if folder.is_dir() => {
                for entry in search::walker(workspace, scope).build().flatten() {
                    let Ok(metadata) = entry.metadata() else { continue };
                    if metadata.is_dir() {
                        self.watch.take_if(|watch| !watch.add(entry.path()));
                    }
                    present.insert(entry.into_path().into_os_string(), metadata);
                    if present.len() > MAX_ENTRIES {
                        self.too_large = true;
                        return Err(too_large());
                    }
                }
            }
            Ok(file) => drop(present.insert(scope.into(), file)),
            Err(_) => {}
        }
        let known = self.known.get_or_insert_default();
        let start = scope.as_os_str();
        let mut stale: Vec<_> = known
            .range::<OsStr, _>((Bound::Included(start), Bound::Unbounded))
            .map(|(path, _)| path)
            .take_while(|path| path.as_encoded_bytes().starts_with(start.as_encoded_bytes()))
            .filter(|&path| !present.contains_key(path) && Path::new(path).starts_with(scope))
            .map(|gone| (gone.into(), None))
            .collect();
        for (path, metadata) in present {
            let identity = if metadata.is_dir() {
                folder_identity(&metadata)
            } else {
                disk::identity(&metadata)
            };
            if known.get(&path).is_none_or(|seen| seen.identity != Some(identity)) {
                stale.push((path.into(), Some(metadata)));
            }
        }
        Ok(stale)
    }

    fn copy(
        &mut self,
        workspace: &Workspace,
        stale: Vec<(PathBuf, Option<Metadata>)>,
    ) -> Result<Vec<Difference>> {
        let (known, mut differences) = (self.known.get_or_insert_default(), Vec::new());
        for batch in stale.chunks(BATCH) {
            workspace.journal.database.with(|db| {
                let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
                for (path, metadata) in batch {
                    let before = known.remove(path.as_os_str());
                    self.copied -= before.map_or(0, |seen| seen.size);
                    let mut after = None;
                    if let Some(file) = metadata {
                        let room = MAX_COPY.min((MAX_COPIES - self.copied).max(0) as u64);
                        let identity = if file.is_dir() {
                            Some(folder_identity(file))
                        } else {
                            disk::settled_identity(file)
                        };
                        let seen = copies::keep(
                            &db,
                            path,
                            &Node::read(path, room),
                            identity,
                            files::inode(path, file),
                        )?;
                        self.copied += seen.size;
                        known.insert(path.into(), seen);
                        after = Some(seen);
                    } else {
                        copies::forget(&db, path)?;
                    }
                    // A file that is merely ignored from now on was not deleted.
                    if after.is_some() || is_gone(workspace, path) {
                        differences.push(Difference { path: path.clone(), before, after });
                    }
                }
                db.commit()
            })?;
        }
        Ok(differences)
    }
}

/// Only a folder's mode matters, and its being there.
fn folder_identity(folder: &Metadata) -> i64 {
    files::mode(folder).into()
}

/// What is found through a link that took a folder's place is another file.
fn is_gone(workspace: &Workspace, path: &Path) -> bool {
    let mut above = path.ancestors().skip(1).take_while(|&it| it != workspace.root());
    path.symlink_metadata().is_err() || above.any(Path::is_symlink)
}
