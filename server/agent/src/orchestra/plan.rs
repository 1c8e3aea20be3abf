//! Has a planner split a goal into tasks, and checks that they can be carried out.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;

use super::answer;
use super::run::Task;
use crate::config::Word;
use crate::delegation::Assignment;
use crate::specialists::Roster;
use crate::{Context, Result};

pub(super) const MAX_TASKS: usize = 20;
const PLANNER: &str = "project-planner";
const FORM: &str = r#"{"tasks": [{"id": "a short name", "task": "what to do, in which files, and how to tell that it is done", "after": ["ids of tasks that must be done first"]}]}"#;

#[derive(Deserialize)]
struct Plan {
    tasks: Vec<Planned>,
}

/// Ids may be numbers.
#[derive(Deserialize)]
struct Planned {
    id: Word,
    agent: Option<String>,
    task: String,
    #[serde(alias = "depends_on", alias = "dependencies")]
    after: Option<Vec<Word>>,
}

impl From<Planned> for Task {
    /// An empty `agent` stands for the one that fits best.
    fn from(Planned { id, agent, task, after }: Planned) -> Self {
        let after = after.into_iter().flatten().map(|Word(id)| id).collect();
        Self { after, ..Self::new(&id.0, &agent.unwrap_or_default(), &task) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Ordered,
    /// At most so many tasks, none of which waits for another.
    Independent(usize),
}

pub(super) async fn make(
    cx: &Arc<Context>,
    goal: &str,
    background: &str,
    shape: Shape,
) -> Result<Vec<Task>> {
    let roster = cx.agent.roster();
    let how = match shape {
        Shape::Ordered => "as few tasks as it needs, each with its own tests".into(),
        Shape::Independent(count) => format!("{count} tasks, none of which waits for another"),
    };
    let fits: Vec<_> = roster.scores(goal).into_iter().take(8).map(|(id, _)| id).collect();
    let background = format!(
        "{background}\n\nSplit it into {how}. Tasks run in parallel, so give them different files. \
         A specialist is found for each, unless you give it an `agent`, such as: {}.",
        fits.join(", ")
    );
    let assignment = Assignment::new(Some(PLANNER.into()), format!("Plan the work for: {goal}"));
    let assignment = Assignment { background, only_reads: true, ..assignment };
    answer::obtain(cx, assignment, ("plan", FORM), |plan| check(plan, shape, &roster)).await
}

fn check(Plan { tasks }: Plan, shape: Shape, roster: &Roster) -> Result<Vec<Task>> {
    let tasks: Vec<_> = tasks.into_iter().map(Task::from).collect();
    let most = if let Shape::Independent(count) = shape { count } else { MAX_TASKS };
    if !(1..=most).contains(&tasks.len()) {
        return Err(format!("it has {} tasks, and must have from 1 to {most}", tasks.len()).into());
    }
    let mut ids = HashSet::new();
    for Task { id, task, after, .. } in &tasks {
        let unknown = after.iter().find(|id| tasks.iter().all(|it| it.id != **id));
        let fault = match unknown {
            _ if id.trim().is_empty() || task.trim().is_empty() => "is empty".into(),
            _ if !ids.insert(id) => "is there twice".into(),
            Some(unknown) => format!("comes after `{unknown}`, which is no task"),
            None if !after.is_empty() && matches!(shape, Shape::Independent(_)) => {
                "waits for another".into()
            }
            None => continue,
        };
        return Err(format!("task `{id}` {fault}").into());
    }
    while let Some(ready) =
        tasks.iter().find(|it| ids.contains(&it.id) && !it.after.iter().any(|id| ids.contains(id)))
    {
        ids.remove(&ready.id);
    }
    if let Some(stuck) = tasks.iter().find(|it| ids.contains(&it.id)) {
        return Err(
            format!("task `{}` can never start, as `after` goes in a circle", stuck.id).into()
        );
    }
    let staffed =
        |task: Task| Ok(Task { agent: roster.choose(Some(&task.agent), &task.task)?.id, ..task });
    tasks.into_iter().map(staffed).collect()
}
