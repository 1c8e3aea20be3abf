//! Finding files by name, and listing folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::WalkState;

use super::{Glob, unsaved_below, walker};
use crate::{Result, Workspace};

/// The first results in path order, whichever thread came upon them first.
#[derive(Debug, Default)]
pub struct Found {
    pub lines: Vec<String>,
    /// There are more than the limit.
    pub more: bool,
}

/// Folders end in a slash.
pub fn find(workspace: &Workspace, start: &Path, pattern: &str, limit: usize) -> Result<Found> {
    let glob = Glob::new(pattern, workspace, start)?;
    collect(workspace, start, None, limit, &|path| glob.matches(path))
}

pub fn list(workspace: &Workspace, start: &Path, depth: usize, limit: usize) -> Result<Found> {
    collect(workspace, start, Some(depth), limit, &|_| true)
}

/// At most `limit` paths from the working folder, in no order. Folders end in a slash.
pub fn all_paths(workspace: &Workspace, limit: usize) -> Vec<String> {
    let (folder, paths) = (workspace.paths.folder(), Mutex::new(Vec::new()));
    walker(workspace, &folder).min_depth(Some(1)).build_parallel().run(|| {
        Box::new(|entry| {
            let Ok(entry) = entry else { return WalkState::Continue };
            let slash = if entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
            let path = crate::slashed(entry.path().strip_prefix(&folder).unwrap_or(entry.path()));
            let mut paths = paths.lock().unwrap();
            paths.push(path + slash);
            if paths.len() < limit { WalkState::Continue } else { WalkState::Quit }
        })
    });
    paths.into_inner().unwrap()
}

fn collect(
    workspace: &Workspace,
    start: &Path,
    depth: Option<usize>,
    limit: usize,
    wanted: &(dyn Fn(&Path) -> bool + Sync),
) -> Result<Found> {
    let first = Mutex::new(BTreeSet::<(PathBuf, bool)>::new());
    let offer = |path: &Path, is_folder: bool| {
        if wanted(path) && !(is_folder && path == start) {
            let mut first = first.lock().unwrap();
            first.insert((path.into(), is_folder));
            if first.len() - 1 > limit {
                first.pop_last();
            }
        }
    };
    for buffer in unsaved_below(workspace, start)? {
        if depth.is_none_or(|depth| buffer.path.iter().count() - start.iter().count() <= depth) {
            offer(&buffer.path, false);
        }
    }
    walker(workspace, start).max_depth(depth).build_parallel().run(|| {
        Box::new(|entry| {
            if let Ok(entry) = entry {
                offer(entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()));
            }
            WalkState::Continue
        })
    });
    let first = first.into_inner().unwrap();
    let show = |(path, is_folder): &(PathBuf, bool)| {
        workspace.paths.show(path) + if *is_folder { "/" } else { "" }
    };
    Ok(Found { more: first.len() > limit, lines: first.iter().take(limit).map(show).collect() })
}
