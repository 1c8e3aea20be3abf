//! Ropewalk's own use of git: reading it for commands, and what the `git` settings ask for.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use ropewalk_workspace::Protection;
use ropewalk_workspace::shell::{Command, End};

use crate::{Context, Result};

const TIMEOUT: Duration = Duration::from_secs(120);
const ROOM: usize = 8 << 20;
/// A repository's config could name a program to run for a mere status, mix warnings into the
/// output, or shorten the paths in it.
const SETTINGS: [&str; 3] = ["core.fsmonitor=false", "core.safecrlf=false", "diff.relative=false"];

/// Runs git past the gate, so only to read, or for a setting that the user has turned on.
pub(crate) async fn run(cx: &Context, arguments: &[&str]) -> Result<String> {
    if !cx.agent.settings().config.git.enabled {
        return Err("git is turned off by `git.enabled`".into());
    }
    let git = ["git", "--no-optional-locks"].into_iter();
    let git = git.chain(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
    let words: Vec<_> = git.chain(arguments.iter().copied()).map(Into::into).collect();
    let command = Command {
        words: &words,
        hidden: &cx.secrets.variables,
        folder: &cx.workspace().paths.folder(),
    };
    let ran = cx.workspace().shell.run(&command, TIMEOUT, ROOM, &cx.cancel, &|_| {}).await?;
    match ran.end {
        End::Exited(status) if status.success() => Ok(ran.output),
        _ => Err(format!(
            "git {} failed: {}",
            arguments[0],
            ran.output.lines().next().unwrap_or("it said nothing")
        )
        .into()),
    }
}

/// What is staged, or else all that has changed in the working tree.
pub(crate) struct Changes {
    /// It only names the secret files.
    pub diff: String,
    pub is_staged: bool,
    /// The new files, where nothing is staged. They are not in the diff.
    pub untracked: Vec<PathBuf>,
}

pub(crate) async fn changes(cx: &Context) -> Result<Changes> {
    run(cx, &["rev-parse", "--git-dir"]).await?;
    let staged = diff(cx, &["--cached"]).await?;
    if !staged.is_empty() {
        return Ok(Changes { diff: staged, is_staged: true, untracked: Vec::new() });
    }
    let new = run(cx, &["ls-files", "-z", "--others", "--exclude-standard", "--", ":/"]).await?;
    let untracked: Vec<_> = new.split_terminator('\0').map(|name| cx.resolve(name)).collect();
    match diff(cx, &[]).await? {
        diff if diff.is_empty() && untracked.is_empty() => Err("git sees no changes".into()),
        diff => Ok(Changes { diff, is_staged: false, untracked }),
    }
}

async fn diff(cx: &Context, options: &[&str]) -> Result<String> {
    let diff = [&["diff", "--no-ext-diff", "--no-textconv", "--no-color"], options].concat();
    let names = run(cx, &[&diff[..], &["--name-only", "--no-renames", "-z"]].concat()).await?;
    let is_secret =
        |name: &&str| cx.workspace().paths.protection(name, &[]) == Some(Protection::Secret);
    let secrets: Vec<_> = names.split_terminator('\0').filter(is_secret).collect();
    let excluded: Vec<_> = secrets.iter().map(|it| format!(":(top,literal,exclude){it}")).collect();
    let places = ["--", ":/"].into_iter().chain(excluded.iter().map(String::as_str));
    let shown = run(cx, &diff.into_iter().chain(places).collect::<Vec<_>>()).await?;
    let named = secrets.iter().map(|name| format!("{name} has changed too; it is secret.\n"));
    Ok(named.chain([shown]).collect())
}

/// Called before each change of a turn. Returns the files that the user had changed before the
/// first, or nothing if no setting needs them or this is no repository.
pub(crate) async fn before_change(cx: &Context) -> &Option<HashSet<PathBuf>> {
    let once = async {
        let git = cx.agent.settings().config.git.clone();
        if !(git.auto_commit || git.auto_stash) {
            return None;
        }
        let dirty = dirty_files(cx).await.ok()?;
        if git.auto_stash && !dirty.is_empty() {
            stash(cx).await.unwrap_or_else(|error| {
                cx.agent.events.warn(format!("Nothing was stashed: {error}"))
            });
        }
        Some(dirty)
    };
    cx.turn.uncommitted.get_or_init(|| once).await
}

async fn dirty_files(cx: &Context) -> Result<HashSet<PathBuf>> {
    let top = cx
        .workspace()
        .paths
        .resolve(run(cx, &["rev-parse", "--show-toplevel"]).await?.trim_end_matches('\n'));
    let status =
        run(cx, &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]).await?;
    Ok(status.split('\0').filter_map(|entry| Some(top.join(entry.get(3..)?))).collect())
}

async fn stash(cx: &Context) -> Result<()> {
    const MESSAGE: &str = "Before a Ropewalk turn";
    let commit = run(cx, &["stash", "create", MESSAGE]).await?;
    if let Some(commit) = commit.lines().next_back() {
        run(cx, &["stash", "store", "--message", MESSAGE, commit]).await?;
        cx.agent.events.info("Your uncommitted work is also in git's stash now.");
    }
    Ok(())
}

/// Commits the files that only this turn has changed, and leaves the user's index as it is.
pub(crate) async fn after_turn(cx: &Context, task: &str) -> Result<()> {
    let Some(Some(theirs)) =
        cx.turn.uncommitted.get().filter(|_| cx.agent.settings().config.git.auto_commit)
    else {
        return Ok(());
    };
    let (dirty, unsaved) = (dirty_files(cx).await?, cx.workspace().buffers.unsaved(|_| true));
    let changed = cx.changes.changed();
    let touched = dirty
        .iter()
        .chain(&unsaved)
        .filter(|path| changed.iter().any(|ours| path.starts_with(ours)));
    let is_ours = |path: &&PathBuf| !theirs.contains(*path) && !unsaved.contains(path);
    let (ours, left): (Vec<_>, Vec<_>) =
        std::collections::BTreeSet::from_iter(touched).into_iter().partition(is_ours);
    if !left.is_empty() {
        cx.agent.events.warn(format!(
            "Not committed, as it is unsaved or has your own changes: {}.",
            cx.show(left)
        ));
    }
    let paths: Vec<_> = ours.iter().map(|path| format!(":(literal){}", path.display())).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    if !paths.is_empty() {
        let subject: String = cx
            .secrets
            .hide(task.trim().into())
            .lines()
            .take(1)
            .flat_map(str::chars)
            .take(72)
            .collect();
        run(cx, &[&["add", "--"], &paths[..]].concat()).await?;
        run(
            cx,
            &[&["commit", "--quiet", "--only", "--message", &subject, "--"], &paths[..]].concat(),
        )
        .await?;
        cx.agent.events.info(format!("Committed {}.", cx.show(ours)));
    }
    Ok(())
}
