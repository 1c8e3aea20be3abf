//! Many sub-agents on one goal: pipelines with gates, and swarms.

mod answer;
mod conductor;
mod evidence;
mod phases;
mod plan;
mod run;

use std::sync::Arc;

use futures::future::join_all;
use ropewalk_models::Assistant;
use ropewalk_protocol::{Event, Mode};

pub(crate) use phases::Pipeline;

use crate::delegation::Assignment;
use crate::session::Entry;
use crate::{Context, Result, commands};
use conductor::Conductor;
use plan::{MAX_TASKS, Shape};
use run::{Run, Task, line};

const NO_RUN: &str = "No pipeline has run in this folder. Start one with `/orchestrate \"TASK\"`.";
const GO_ON: &str = "`/orchestrate resume` goes on from here.";

pub(crate) async fn start(cx: &Arc<Context>, goal: &str, pipeline: Pipeline) -> Result<String> {
    let _lease = cx.session.lease_run().await?;
    if let Some(run) = Run::latest(&cx.session).ok().flatten().filter(|run| !run.is_finished()) {
        cx.agent
            .events
            .info(format!("This takes the place of an unfinished run: {}", line(&run.goal)));
    }
    let [goal, focus] =
        [goal.into(), cx.focus.lock().unwrap().clone()].map(|it| cx.secrets.hide(it));
    let said = format!("/orchestrate \"{goal}\" {}", pipeline.name());
    let (stages, checks, journal) = (Vec::new(), Vec::new(), journal(cx)?);
    carry_out(cx, said, Run { goal, focus, pipeline, stages, checks, journal }).await
}

pub(crate) async fn resume(cx: &Arc<Context>) -> Result<String> {
    let _lease = cx.session.lease_run().await?;
    let mut run = Run::latest(&cx.session)?
        .filter(|run| !run.is_finished())
        .ok_or("there is no unfinished run in this folder")?;
    if !cx.workspace().rejoin(&cx.changes, &run.journal.0, run.journal.1)? {
        run.journal = journal(cx)?;
    }
    carry_out(cx, "/orchestrate resume".into(), run).await
}

pub(crate) fn show(cx: &Context) -> Result<String> {
    Ok(Run::latest(&cx.session)?.map_or(NO_RUN.into(), |run| report(&run)))
}

fn journal(cx: &Context) -> Result<(String, i64)> {
    Ok((cx.session.id.clone(), cx.workspace().mark(&cx.session.id)?))
}

fn report(run: &Run) -> String {
    let end = if run.is_finished() { "Every phase has passed." } else { GO_ON };
    format!("{}\n{end}", run.overview())
}

/// The command and its report enter the conversation, so that the user can ask about them.
async fn carry_out(cx: &Arc<Context>, said: String, run: Run) -> Result<String> {
    if cx.agent.mode() == Mode::Plan {
        return Err(
            "a pipeline changes files, which plan mode forbids; choose another /mode".into()
        );
    }
    cx.model().await?;
    let (mut history, conductor) = (cx.session.take_up().await?, Conductor::new(cx, run));
    history.push(Entry::User { text: said, context: String::new(), images: Vec::new() })?;
    let ended = conductor.conduct().await;
    let text = cx.secrets.hide(conductor.look(|run| report(run)));
    history.push(Entry::Reply { message: Assistant::partial(text.clone()), tokens: 0 })?;
    cx.agent.events.send(Event::Output { text });
    ended.map(|()| String::new())
}

/// Splits `goal` into at most `count` tasks, runs them in parallel, and has the model sum up.
pub(crate) async fn swarm(cx: &Arc<Context>, goal: &str, count: usize) -> Result<String> {
    if !(1..=MAX_TASKS).contains(&count) {
        return Err(format!("a swarm has from 1 to {MAX_TASKS} agents").into());
    }
    cx.model().await?;
    let focus = cx.focus.lock().unwrap().clone();
    let tasks = plan::make(cx, goal, &focus, Shape::Independent(count)).await?;
    cx.agent.events.send(Event::Output { text: list(&tasks) });
    let work = async |Task { id, agent, task, .. }: &Task| {
        let background = format!("Do only this part of: {goal}\n\n{focus}");
        let assignment = Assignment::new(Some(agent.clone()), task.clone());
        cx.report_of(id, Assignment { background, ..assignment }, tasks.len()).await
    };
    let reports = join_all(tasks.iter().map(work)).await.into_iter().collect::<Result<Vec<_>>>()?;
    let task =
        "Agents have worked on this in parallel. Sum up their reports, and say what is left.";
    cx.hand_over(
        format!("/swarm \"{goal}\" {count}"),
        format!("{task}\n\n{}", reports.join("\n\n")),
    )
    .await
}

/// A plan, for the user.
fn list(tasks: &[Task]) -> String {
    let row = |Task { id, agent, task, after, .. }: &Task| match after.join(", ") {
        after if after.is_empty() => format!("**{id}** ({agent}): {}", line(task)),
        after => format!("**{id}** ({agent}, after {after}): {}", line(task)),
    };
    commands::list(tasks.iter().map(row), "")
}
