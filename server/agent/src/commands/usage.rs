//! Commands on what a session takes: its window, its money and its rate.

use std::sync::Arc;

use ropewalk_models::Message;

use super::{Command, Group, list};
use crate::session::{BYTES_A_TOKEN, weight};
use crate::{Context, Result};

pub(super) fn all() -> Vec<Command> {
    vec![
        Group::Session
            .command("status", "Show the session, model, mode and folder", status)
            .alongside(),
        Group::Context.command("tokens", "Show what fills the window, and the cache rate", tokens),
        Group::Models
            .command(
                "cost",
                "Show this session's tokens and cost",
                |cx, _| async move { Ok(cost(&cx)) },
            )
            .alongside(),
        Group::Models.command("budget [USD]", "Set this session's cost limit", budget).alongside(),
        Group::Models
            .command("rate-limit", "Show the rate limits, and how much of them is used", rate_limit)
            .alongside(),
    ]
}

async fn status(cx: Arc<Context>, _: String) -> Result<String> {
    let (status, settings) = (cx.agent.status(), cx.agent.settings());
    let or_later =
        |name: String| if name.is_empty() { "chosen at the first message".into() } else { name };
    let name = cx.session.state().name.map(|name| format!(" {name}")).unwrap_or_default();
    let rows = [
        format!("Session: {}{name}", cx.session.id),
        format!("Provider: {}", or_later(status.provider)),
        format!(
            "Model: {}, with thinking {}",
            or_later(status.model),
            settings.config.thinking.name()
        ),
        format!("Mode: {}", status.mode),
        format!(
            "Folder: {} ({})",
            status.folder,
            if settings.trusted { "trusted" } else { "not trusted" }
        ),
        cost(&cx),
    ];
    Ok(list(rows, ""))
}

async fn tokens(cx: Arc<Context>, _: String) -> Result<String> {
    let (window, history, state) =
        (cx.model().await?.info().window, cx.session.take_up().await?, cx.session.state());
    if history.system.is_empty() {
        return Ok(format!("Nothing has been sent yet. The window holds {window} tokens."));
    }
    let of = |wanted: fn(&Message) -> bool| {
        history.messages.iter().filter(|it| wanted(it)).map(weight).sum::<usize>()
    };
    let parts = [
        ("System prompt and memory", history.system.len()),
        ("Tool descriptions", history.tool_bytes()),
        ("Your messages and notes", of(|it| matches!(it, Message::User { .. }))),
        ("Replies", of(|it| matches!(it, Message::Assistant(_)))),
        ("Tool results", of(|it| matches!(it, Message::Tool { .. }))),
    ];
    let (total, bytes) =
        (history.tokens(), parts.iter().map(|(_, bytes)| bytes).sum::<usize>().max(BYTES_A_TOKEN));
    let rows: String = parts
        .iter()
        .map(|(part, share)| format!("| {part} | {} |\n", total * *share as u64 / bytes as u64))
        .collect();
    Ok(format!(
        "| Part | Tokens, about |\n|---|--:|\n{rows}| All | {total} |\n\nThat is {}% of the window of {window}. {}% of all prompts so far came from the cache.",
        100 * total / window.max(1),
        100 * state.cached / state.input.max(1)
    ))
}

fn cost(cx: &Context) -> String {
    let state = cx.session.state();
    let limit = cx.budget().map_or("no limit".into(), |budget| format!("a limit of ${budget:.2}"));
    let money = state
        .cost
        .map_or("no priced model was used".into(), |cost| format!("${cost:.4}, with {limit}"));
    format!(
        "Tokens: {} in ({} cached) and {} out; {money}.",
        state.input, state.cached, state.output
    )
}

async fn budget(cx: Arc<Context>, dollars: String) -> Result<String> {
    if !dollars.is_empty() {
        let dollars = dollars
            .trim_start_matches('$')
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite() && *it >= 0.0);
        let dollars = dollars.ok_or("give US dollars, as in /budget 2.50")?;
        cx.session.change(|state| state.budget = Some(dollars))?;
    }
    Ok(cx.budget().map_or("This session has no cost limit.".into(), |it| {
        format!("This session asks before it costs more than ${it:.2}.")
    }))
}

async fn rate_limit(cx: Arc<Context>, _: String) -> Result<String> {
    let ((requests, tokens), limits) =
        (cx.agent.traffic.recent(), cx.agent.settings().config.limits.clone());
    let of =
        |most: Option<u64>| most.map_or(", with no limit".into(), |most| format!(" of {most}"));
    let rows = [
        format!(
            "Requests in the last minute: {requests}{}",
            of(limits.requests_per_minute.map(|it| it.get().into()))
        ),
        format!("Tokens in the last hour: {tokens}{}", of(limits.tokens_per_hour.map(Into::into))),
        format!("Least time between requests: {} s", limits.cooldown.0.as_secs_f32()),
    ];
    Ok(format!("{}\nOnly priced models count. `limits` in the config sets these.", list(rows, "")))
}
