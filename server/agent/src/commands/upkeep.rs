//! Commands on Ropewalk's own settings.

use std::sync::Arc;

use ropewalk_protocol::{Action, Choice, Event, fenced, keys};
use serde_json::json;

use super::Command;
use super::Group::Upkeep;
use super::arguments::one_of;
use crate::{Context, Result};

pub(super) fn all() -> Vec<Command> {
    vec![
        Upkeep.command("settings", "Show the settings in force", settings).alongside(),
        Upkeep
            .command(
                "theme [NAME]",
                "Choose the terminal client's theme: auto, light or dark",
                theme,
            )
            .alongside(),
        Upkeep
            .command("hotkeys", "List the terminal client's keys", |_, _| async {
                Ok(keys::KEYS.into())
            })
            .alongside(),
        Upkeep
            .command(
                "telemetry [on|off]",
                "Keep a local log of names and durations, or stop",
                telemetry,
            )
            .alongside(),
    ]
}

async fn settings(cx: Arc<Context>, _: String) -> Result<String> {
    let file = cx.workspace().paths.home().join("config.yaml");
    Ok(format!(
        "{}\n\nChange them in {}.",
        fenced("yaml", &cx.agent.settings().config.to_yaml()),
        file.display()
    ))
}

async fn theme(cx: Arc<Context>, typed: String) -> Result<String> {
    let current = json!(cx.agent.settings().config.ui.theme);
    let choices = ["auto", "light", "dark"].map(|it| Choice::new(it, it));
    let name = one_of(&cx, "theme", &typed, current.as_str().unwrap_or_default(), choices).await?;
    cx.agent.choose(json!({"ui": {"theme": name}}))?;
    cx.agent.events.send(Event::Action(Action::Theme { name: name.clone() }));
    Ok(format!("The terminal client's theme is {name}."))
}

async fn telemetry(cx: Arc<Context>, switch: String) -> Result<String> {
    match &*switch {
        "" => {}
        "on" | "off" => cx.agent.choose(json!({"telemetry": {"enabled": switch == "on"}}))?,
        _ => return Err("use /telemetry on or /telemetry off".into()),
    }
    let state = if cx.agent.settings().config.telemetry.enabled { "on" } else { "off" };
    let log = cx.workspace().paths.home().join("telemetry.log");
    Ok(format!("Telemetry is {state}. It only ever goes to {}.", log.display()))
}
