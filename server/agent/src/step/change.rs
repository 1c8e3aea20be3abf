//! A step's changes: drafted together, put to the gate once, applied, and reported call by call.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ropewalk_protocol::{FileChange, ToolStatus};
use ropewalk_workspace::buffers::Standing;
use ropewalk_workspace::text::{Hunk, lines};
use ropewalk_workspace::{Applied, Proposal};

use super::{Begin, Outcome, problems};
use crate::tools::{Draft, Drafted};
use crate::{Context, Result};

/// Each call is a tool's name, the paths that it was given, and its draft.
pub(super) async fn run(
    cx: &Context,
    calls: Vec<(&str, Vec<String>, Draft)>,
    begin: Begin<'_>,
) -> Vec<Outcome> {
    let mut proposal = Proposal::new(cx.workspace().clone());
    let (mut drafts, mut tools, mut all_paths) = (Vec::new(), Vec::new(), Vec::new());
    for (tool, paths, draft) in calls {
        let mut drafted =
            cx.gate.may_draft(cx, tool, &paths).and_then(|()| draft(cx, &mut proposal));
        if drafted.is_ok() {
            tools.push(tool);
            all_paths.extend(paths.iter().map(PathBuf::from));
        } else if let Err(denial) = cx.gate.may_explain(cx, tool, &paths).await {
            drafted = Err(denial);
        }
        drafts.push(drafted);
    }
    let mut applied = if proposal.is_empty() {
        Ok(Vec::new())
    } else {
        apply(cx, &tools, all_paths, proposal, &drafts, begin).await
    };
    let report = |drafted: Result<Drafted>| match (drafted, &mut applied) {
        (Err(error), _) => error.into(),
        (_, Err(error)) => Outcome::from(&*error),
        (Ok(Drafted { operation, note, .. }), Ok(outcomes)) => {
            // Several calls on one file share an operation, whose diff is shown once.
            let shared = &mut outcomes[operation];
            let diffs = std::mem::take(&mut shared.diffs);
            let mut outcome = Outcome { diffs, ..Outcome::new(shared.status, &shared.output.text) };
            outcome.add(note);
            outcome
        }
    };
    drafts.into_iter().map(report).collect()
}

/// Gives an outcome for each of the proposal's operations.
async fn apply(
    cx: &Context,
    tools: &[&str],
    paths: Vec<PathBuf>,
    proposal: Proposal,
    drafts: &[Result<Drafted>],
    begin: Begin<'_>,
) -> Result<Vec<Outcome>> {
    let proposal = Arc::new(proposal);
    let edited = paths.iter().map(|path| cx.workspace().paths.resolve(path)).collect();
    let permit = cx.gate.change(cx, tools, paths, &proposal).await?;
    cx.join_editors().await;
    let before =
        problems::Baseline::take(cx, proposal.targets().map(|(path, _)| path).collect()).await;
    crate::git::before_change(cx).await;
    proposal.targets().for_each(|(path, _)| cx.enter(path));
    begin()?;
    cx.keep_journal_in_step(Vec::new()).await;
    let results = permit.apply(cx, &proposal).await;
    cx.keep_journal_in_step(edited).await;
    let mut outcomes = Vec::new();
    for (index, (result, path)) in
        results.into_iter().zip(proposal.targets().map(|it| it.0).collect::<Vec<_>>()).enumerate()
    {
        let mut outcome = match result {
            Ok(applied) => {
                let drafted = drafts.iter().flatten().filter(|it| it.operation == index);
                remember(cx, path, &applied, drafted.map(|it| it.knows_text).next_back());
                describe(cx, path, applied)
            }
            Err(error) => Outcome::new(ToolStatus::Failed, error.to_string()),
        };
        if !outcome.diffs.is_empty() {
            outcome.add(before.news(cx, path).await);
        }
        outcome.add(
            permit.note.as_ref().map(|note| format!("The user says: {note}")).unwrap_or_default(),
        );
        outcomes.push(outcome);
    }
    Ok(outcomes)
}

fn remember(cx: &Context, path: &Path, applied: &Applied, knows_text: Option<bool>) {
    if applied.diff.is_some() {
        cx.session.seen.changed(path, applied.text.clone().filter(|_| knows_text == Some(true)));
    }
}

fn describe(cx: &Context, path: &Path, applied: Applied) -> Outcome {
    let name = cx.workspace().paths.show(path);
    let mut outcome = match &applied.diff {
        None if applied.conflicts.is_empty() => {
            Outcome::new(ToolStatus::Denied, format!("The user rejected this change to {name}."))
        }
        None => Outcome::new(ToolStatus::Failed, format!("{name} was not changed.")),
        Some(diff) => Outcome::new(
            ToolStatus::Done,
            match &diff.change {
                FileChange::Edit if applied.unsaved => {
                    format!("Edited {name} in the editor; it is not saved.")
                }
                FileChange::Edit => format!("Edited {name}."),
                FileChange::Create => format!("Created {name}."),
                FileChange::Delete => format!("Deleted {name}."),
                FileChange::Move { to } => format!("Moved {name} to {to}."),
            },
        ),
    };
    if applied.diff.is_some() {
        outcome.add(left_out("The user rejected the hunk", &applied.rejected));
        let open = cx.workspace().buffers.matching(|it| it.starts_with(path));
        let stale: Vec<_> = open
            .into_iter()
            .filter(|it| it.standing == Standing::Stale)
            .map(|it| it.path)
            .collect();
        if !stale.is_empty() {
            cx.agent.events.info(format!(
                "{} changed on disk; reload or close it in the editor.",
                cx.show(&stale)
            ));
        }
    }
    let who = if cx.is_sub_agent() { "the user or another agent" } else { "the user" };
    outcome.add(left_out(&format!("Conflict: {who} has typed in the hunk"), &applied.conflicts));
    outcome.diffs.extend(applied.diff);
    outcome
}

fn left_out(why: &str, hunks: &[Hunk]) -> String {
    const NAMED: usize = 20;
    let name = |hunk: &Hunk| {
        let line =
            lines(&hunk.new).chain(lines(&hunk.old)).map(str::trim).find(|line| !line.is_empty());
        let start: String = line.unwrap_or_default().chars().take(80).collect();
        format!("{why} at line {} (`{start}`), so it was not applied.\n", hunk.line + 1)
    };
    let more = hunks
        .len()
        .checked_sub(NAMED + 1)
        .map(|more| format!("So it went with {} more.", more + 1));
    hunks.iter().take(NAMED).map(name).chain(more).collect()
}
