//! Commands for everyday jobs: committing, reviewing, explaining and testing.

use std::sync::Arc;

use ropewalk_protocol::{Event, fenced};
use serde_json::json;

use super::Command;
use super::Group::Work;
use crate::briefing::Conventions;
use crate::compaction::clip;
use crate::git::Changes;
use crate::{Context, Error, Result, git};

pub(super) fn all() -> Vec<Command> {
    vec![
        Work.command(
            "commit [HINT]",
            "Commit the staged changes, or else all, with a message shown first",
            commit,
        ),
        Work.command(
            "review [FOCUS]",
            "Have the model review the staged changes, or else all",
            review,
        ),
        Work.command("git [ARGS]", "Run git; `status` by default", run_git),
        Work.command(
            "explain [WHAT]",
            "Have the model explain something, or the place you are at",
            explain,
        ),
        Work.command("test [ARGS]", "Run the project's tests, and offer to fix failures", test),
    ]
}

/// The changes to look at, with the diff fenced and cut to fit the window.
async fn changes(cx: &Arc<Context>) -> Result<Changes> {
    let changes = git::changes(cx).await?;
    if changes.diff.is_empty() {
        return Ok(changes);
    }
    let diff = clip(&changes.diff, cx.model().await?.info().window as usize);
    Ok(Changes { diff: fenced("diff", &diff), ..changes })
}

async fn commit(cx: Arc<Context>, hint: String) -> Result<String> {
    let Changes { diff, is_staged, untracked } = changes(&cx).await?;
    if !untracked.is_empty() {
        let news = format!("git does not track {}; `/git add -A` stages all", cx.show(&untracked));
        if diff.is_empty() {
            return Err(news.into());
        }
        cx.agent.events.warn(format!("New files are left out: {news}."));
    }
    let instructions = "Write a Conventional Commits message for this diff: `type(scope): subject` in at most 72 characters, \
        then, only if it helps, a body that says why. Answer with the message alone.";
    let reply = cx.consult(instructions, format!("{diff}\n{hint}")).await?.message.text();
    let message =
        reply.lines().filter(|line| !line.starts_with("```")).collect::<Vec<_>>().join("\n");
    let message = Some(message.trim())
        .filter(|it| !it.is_empty())
        .ok_or("the model wrote no message; nothing was committed")?;
    cx.agent.events.send(Event::Output { text: fenced("", message) });
    let arguments: Vec<_> = ["commit"]
        .into_iter()
        .chain((!is_staged).then_some("--all"))
        .chain(["--message", message])
        .collect();
    Ok(cx.call("git", json!({"args": arguments})).await?.text.lines().take(1).collect())
}

async fn review(cx: Arc<Context>, focus: String) -> Result<String> {
    let task = "Review these changes, and change nothing. Read around them as needed. Report real faults by severity, each \
        with its file, line and a fix; say so if there are none.";
    let Changes { mut diff, untracked, .. } = changes(&cx).await?;
    if !untracked.is_empty() {
        diff += &format!("\n\nThese files are new, so read them: {}", cx.show(&untracked));
    }
    cx.hand_over(format!("/review {focus}").trim_end(), format!("{task}\n\n{diff}")).await
}

async fn run_git(cx: Arc<Context>, arguments: String) -> Result<String> {
    let words = shlex::split(if arguments.is_empty() { "status" } else { &arguments })
        .ok_or("a quote is not closed")?;
    cx.gate.allow_typed(&cx, &arguments);
    Ok(fenced("", &cx.call("git", json!({"args": words})).await?.text))
}

async fn explain(cx: Arc<Context>, what: String) -> Result<String> {
    let subject =
        if what.is_empty() { "the code that the user is at, or else this project" } else { &what };
    let task = format!(
        "Explain {subject}: what it is for, how it works, and what would surprise a newcomer. Change nothing."
    );
    cx.hand_over(format!("/explain {what}").trim_end(), task).await
}

async fn test(cx: Arc<Context>, arguments: String) -> Result<String> {
    let paths = &cx.workspace().paths;
    let runner = Conventions::of(&paths.folder())
        .test
        .ok_or("no test runner was found here; run yours with !COMMAND")?;
    // npm would keep the flags for itself.
    let gap = if runner.starts_with("npm ") && arguments.starts_with('-') { " -- " } else { " " };
    let command = format!("{runner}{gap}{arguments}").trim_end().to_owned();
    match cx.call("bash", json!({"command": command, "timeout": 1800})).await {
        Ok(_) => Ok("The tests pass.".into()),
        Err(Error::Other(output))
            if cx.confirm("The tests fail", "", "Have the model fix them", "Leave it").await? =>
        {
            cx.hand_over(
                "/test",
                format!(
                    "`{command}` fails. Find the cause and fix it; do not weaken the tests.\n\n{}",
                    fenced("", &output)
                ),
            )
            .await
        }
        Err(Error::Other(_)) => Err("the tests fail".into()),
        Err(error) => Err(error),
    }
}
