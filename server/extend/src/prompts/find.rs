//! Finds the skills and command files of a project and its user.

use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};
use ropewalk_agent::config::{COMMAND_ROOTS, MAX_DEPTH, SKILL_ROOTS};
use ropewalk_workspace::{Paths, Protection};

use super::{Kind, Prompt};
use crate::Problem;

#[derive(Default)]
pub struct Found {
    /// By name. Of several with one name, the one from the first root.
    pub prompts: Vec<Prompt>,
    /// Of the files that are left out.
    pub problems: Vec<Problem>,
}

/// The project's and then the user's, each with whether it is the project's.
pub(super) fn roots(paths: &Paths, kind: Kind) -> Vec<(PathBuf, bool)> {
    let names = if kind == Kind::Skill { &SKILL_ROOTS[..] } else { &COMMAND_ROOTS };
    let user = std::env::home_dir();
    let own = |name: &&str| match name.strip_prefix(".ropewalk/") {
        Some(name) => Some(paths.home().join(name)),
        None => Some(user.as_ref()?.join(name)),
    };
    let own: Vec<_> = names.iter().filter_map(own).collect();
    let theirs: Vec<_> =
        names.iter().map(|name| paths.root().join(name)).filter(|it| !own.contains(it)).collect();
    theirs.into_iter().map(|it| (it, true)).chain(own.into_iter().map(|it| (it, false))).collect()
}

pub fn find(paths: &Paths, kind: Kind) -> Found {
    let mut found = Found::default();
    for (root, in_project) in roots(paths, kind).into_iter().filter(|(root, _)| root.is_dir()) {
        // Projects often ignore `.claude` as a whole, so only the files within a root count.
        let mut walker = WalkBuilder::new(&root);
        walker.parents(false).require_git(false).git_global(false).git_exclude(false);
        let mut ignore =
            walker.add_custom_ignore_filename(".fdignore").build_matchers().swap_remove(0);
        let mut files = Vec::new();
        gather(kind, &root, Path::new(""), &mut ignore, &mut files);
        for file in files {
            let name = match kind {
                Kind::Skill => file.iter().nth_back(1).unwrap_or_default().to_string_lossy().into(),
                Kind::Command => {
                    ropewalk_workspace::slashed(&file.with_extension("")).replace('/', ":")
                }
            };
            let path = root.join(file);
            let prompt = follow(paths, kind, &path, in_project)
                .and_then(|path| Prompt::read(kind, &name, &path, in_project));
            match prompt {
                Ok(prompt) if found.prompts.iter().any(|it| it.name == prompt.name) => {}
                Ok(prompt) => found.prompts.push(prompt),
                Err(problem) => found.problems.push(problem),
            }
        }
    }
    found.prompts.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

/// Adds the files below `folder`. Both are relative to `root`.
fn gather(
    kind: Kind,
    root: &Path,
    folder: &Path,
    ignore: &mut IncrementalIgnore,
    files: &mut Vec<PathBuf>,
) {
    let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.map(|it| folder.join(it.file_name())).collect();
    entries.sort();
    for entry in entries {
        let is_folder = root.join(&entry).is_dir();
        let is_hidden = entry.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        if is_hidden || ignore.matched(&entry, is_folder).is_ignore() {
            continue;
        } else if !is_folder {
            let is_command =
                kind == Kind::Command && entry.extension().is_some_and(|it| it == "md");
            files.extend(is_command.then_some(entry));
        } else if entry.iter().count() < MAX_DEPTH {
            match entry.join("SKILL.md") {
                skill if kind == Kind::Skill && root.join(&skill).is_file() => files.push(skill),
                _ => gather(kind, root, &entry, ignore, files),
            }
        }
    }
}

/// Where `path` leads. A project's link must not bring a secret or an outside file to the model.
pub(super) fn follow(
    paths: &Paths,
    kind: Kind,
    path: &Path,
    in_project: bool,
) -> Result<PathBuf, Problem> {
    let real = paths.resolve(path);
    let root = if kind == Kind::Skill { SKILL_ROOTS[0] } else { COMMAND_ROOTS[0] };
    match (in_project && real != path).then(|| paths.protection(&real, &[])).flatten() {
        None => Ok(real),
        Some(Protection::Ropewalk) if real.starts_with(paths.root().join(root)) => Ok(real),
        Some(why) => {
            Err(Problem::new(path, 1, format!("it is left out, as it links to what is {why}")))
        }
    }
}
