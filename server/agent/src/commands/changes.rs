//! Commands on what the agent did to files: seeing it, and taking it back.

use std::path::Path;
use std::sync::Arc;

use ropewalk_protocol::{Choice, fenced};
use ropewalk_workspace::{Direction, Reverted, Workspace};

use super::{Command, Group, arguments};
use crate::session::Entry;
use crate::{Context, Result};

const PARTS: [&str; 3] = ["conversation", "files", "both"];

pub(super) fn all() -> Vec<Command> {
    vec![
        Group::Session.command(
            "undo [FILE]",
            "Take back the last turn's changes, or one file's",
            |cx, file| undo(cx, Direction::Undo, file),
        ),
        Group::Session.command("redo", "Bring back what was undone", |cx, file| {
            undo(cx, Direction::Redo, file)
        }),
        Group::Session.command(
            "checkpoint [LABEL]",
            "Mark this point, to restore it later",
            checkpoint,
        ),
        Group::Session.command(
            "restore [ID] [WHAT]",
            "Go back to a checkpoint: its conversation, files or both",
            restore,
        ),
        Group::Context.command("diff [FILE]", "Show this session's changes", diff).alongside(),
    ]
}

async fn undo(cx: Arc<Context>, direction: Direction, file: String) -> Result<String> {
    let mut history = cx.session.take_up().await?;
    let only = (!file.is_empty()).then(|| cx.resolve(&arguments::path(&cx, &file)));
    let report = revert(cx.workspace(), direction, only.as_deref()).await?;
    if !history.messages.is_empty() {
        history.note(format!("The user used {direction:?}. {report}"))?;
    }
    Ok(report)
}

/// Undoes or redoes a turn's changes, and says what came of it.
pub async fn revert(
    workspace: &Arc<Workspace>,
    direction: Direction,
    only: Option<&Path>,
) -> Result<String> {
    workspace.join_editors().await;
    Ok(match (workspace.revert(direction, only).await?, direction) {
        (None, Direction::Undo) => "There is nothing to undo.".into(),
        (None, Direction::Redo) => "There is nothing to redo.".into(),
        (Some(reverted), Direction::Undo) => report("Undid the changes to", reverted),
        (Some(reverted), Direction::Redo) => report("Redid the changes to", reverted),
    })
}

fn report(done: &str, reverted: Reverted) -> String {
    let mut report = match Vec::from_iter(reverted.files).join(", ") {
        files if files.is_empty() => "No file was changed.".to_owned(),
        files => format!("{done} {files}."),
    };
    if !reverted.skipped.is_empty() {
        report += &format!("\n\nSkipped:\n{}", super::list(reverted.skipped, ""));
    }
    report
}

async fn checkpoint(cx: Arc<Context>, label: String) -> Result<String> {
    cx.session
        .take_up()
        .await?
        .push(Entry::Checkpoint { label, turn: cx.workspace().mark(&cx.session.id)? })?;
    let number = cx.session.knots("checkpoint")?.len();
    Ok(format!("This is checkpoint {number}; `/restore {number}` comes back to it."))
}

async fn restore(cx: Arc<Context>, arguments: String) -> Result<String> {
    let checkpoints = cx.session.knots("checkpoint")?;
    let part = PARTS.into_iter().find(|part| arguments.rsplit(' ').next() == Some(part));
    let mut wanted = arguments.trim_end_matches(part.unwrap_or_default()).trim().to_owned();
    if checkpoints.is_empty() {
        return Err("this session has no checkpoint; /checkpoint makes one".into());
    } else if wanted.is_empty() {
        let choices = (1..)
            .zip(&checkpoints)
            .map(|(number, it)| Choice::new(format!("{number}"), format!("{number} {}", it.label)));
        wanted = cx.pick("Restore which checkpoint?", choices.collect()).await?;
    }
    let found = (1..)
        .zip(&checkpoints)
        .filter(|(number, it)| it.label == wanted || wanted.parse() == Ok(*number))
        .last();
    let (number, knot) =
        found.ok_or_else(|| format!("there is no checkpoint `{wanted}`; /restore lists them"))?;
    let part = match part {
        Some(part) => part.to_owned(),
        None => {
            cx.pick(
                format!("Restore what of checkpoint {number}?"),
                PARTS.map(|it| Choice::new(it, it)).into(),
            )
            .await?
        }
    };
    let mut said = Vec::new();
    if part != "files" {
        cx.session.go_to(Some(knot.id)).await?;
        cx.agent.show_session(&cx.session)?;
        said.push(format!("The conversation is back at checkpoint {number}."));
    }
    if let (Entry::Checkpoint { turn, .. }, true) =
        (cx.session.entry(knot.id)?, part != "conversation")
    {
        cx.join_editors().await;
        said.push(report("Restored", cx.workspace().restore(&cx.session.id, turn).await?));
    }
    if part == "files" {
        cx.tell_model(format!("The user went back to a checkpoint. {}", said[0]), Vec::new())
            .await?;
    }
    Ok(said.join(" "))
}

async fn diff(cx: Arc<Context>, file: String) -> Result<String> {
    cx.join_editors().await;
    let only = cx.resolve(&arguments::path(&cx, &file));
    let diffs = cx.workspace().reversal(Some(&cx.session.id))?.diffs();
    let wanted =
        diffs.iter().filter(|diff| file.is_empty() || cx.resolve(&diff.path).starts_with(&only));
    Ok(match wanted.map(ToString::to_string).collect::<String>() {
        text if text.is_empty() => "This session has no changes to show.".into(),
        text => fenced("diff", &text),
    })
}
