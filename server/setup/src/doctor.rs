//! Checks each part of the set-up, and says how to mend what is wrong.

use std::sync::Arc;

use ropewalk_agent::Health::{Advice, Broken, Well};
use ropewalk_agent::briefing::memory_files;
use ropewalk_agent::{Context, Finding, Result};
use ropewalk_models::{AuthFile, list_models};
use ropewalk_platform::files;
use ropewalk_protocol::Event;

use crate::{editors, login};

pub(crate) async fn run(cx: Arc<Context>, _: String) -> Result<String> {
    let mut findings = vec![model(&cx).await];
    findings.extend(keys(&cx));
    findings.extend(local_state(&cx));
    for hook in cx.agent.registry.hooks.all() {
        findings.extend(hook.examine(&cx).await);
    }
    findings.extend(cx.blocking(|_| Ok(editors::examine())).await?);
    let line = |finding: &Finding| format!("- {finding}\n");
    cx.agent
        .events
        .send(Event::Output { text: cx.hide_secrets(findings.iter().map(line).collect()) });
    match findings
        .iter()
        .filter(|it| it.health == Broken)
        .map(|it| &*it.subject)
        .collect::<Vec<_>>()
        .join(", ")
    {
        broken if broken.is_empty() => Ok(String::new()),
        broken => Err(format!("these need mending: {broken}").into()),
    }
}

async fn model(cx: &Context) -> Finding {
    let settings = cx.agent.settings();
    if settings.config.provider.is_none() {
        return Advice.of(
            "Model",
            "none is chosen. The first message finds one, and so does `ropewalk setup`.",
        );
    }
    let info = match cx.unless_cancelled(cx.agent.connect()).await {
        Ok(model) => model.info().clone(),
        Err(error) => return Broken.of("Model", error),
    };
    let name = format!("{} at {}", info.model, info.address);
    match cx.unless_cancelled(async { Ok(list_models(&settings.selection()).await) }).await {
        Ok(Err(
            error @ (ropewalk_models::Error::Unreachable(_)
            | ropewalk_models::Error::Credentials(_)),
        )) => Broken.of("Model", error),
        _ if !info.tools => {
            Broken.of("Model", format!("{name} cannot call tools; choose another with /model."))
        }
        _ if info.window_guessed => Advice.of(
            "Model",
            format!(
                "the window of {name} is unknown; set `providers.{}.models.{}.context`.",
                info.provider, info.model
            ),
        ),
        Ok(Ok(_)) => {
            Well.of("Model", format!("{name} answers, with a window of {} tokens.", info.window))
        }
        _ => Advice
            .of("Model", format!("{name} lists no models, so it was not checked; /ping tries it.")),
    }
}

fn keys(cx: &Context) -> Vec<Finding> {
    let file = cx.agent.settings().auth_file.clone();
    let mut findings = vec![match AuthFile::new(&file).providers() {
        Err(error) => Broken.of("Keys", error),
        Ok(_) if file.metadata().is_ok_and(|it| files::is_open_to_others(&it)) => {
            Broken.of("Keys", format!("others can read them; run `chmod 600 {}`.", file.display()))
        }
        Ok(mut known) => {
            known.extend(
                login::keys_in_environment(cx)
                    .into_iter()
                    .map(|(provider, variable)| format!("{provider} ({variable})")),
            );
            Well.of(
                "Keys",
                if known.is_empty() {
                    "none; a local model needs none.".into()
                } else {
                    known.join(", ")
                },
            )
        }
    }];
    if std::env::var_os("ANTHROPIC_OAUTH_TOKEN").is_some() {
        let why = "ANTHROPIC_OAUTH_TOKEN is not used: Anthropic does not permit subscription tokens in other tools. \
                   Run `ropewalk login anthropic` with a Console key.";
        findings.push(Advice.of("Keys", why));
    }
    findings
}

fn local_state(cx: &Context) -> Vec<Finding> {
    let (store, paths) = (&cx.agent.store, &cx.workspace().paths);
    let sessions = match store.migrate().map(|_| store.take_warning()) {
        Ok(None) => Well.of("Sessions", store.path_on_disk().display()),
        Ok(Some(warning)) => Advice.of("Sessions", warning),
        Err(error) => Broken.of("Sessions", error),
    };
    let git = match (
        which::which("git").is_ok(),
        paths.root().ancestors().any(|it| it.join(".git").exists()),
    ) {
        (false, _) => {
            Advice.of("Git", "it is not on PATH; install it for /commit, /review and the git tool.")
        }
        (true, false) => Advice
            .of("Git", "this folder is no repository; `git init` makes one. Undo works without."),
        (true, true) => Well.of("Git", "this is a repository."),
    };
    let memory =
        match memory_files(cx).iter().map(|file| paths.show(file)).collect::<Vec<_>>().join(", ") {
            files if files.is_empty() => {
                Advice.of("Memory", "there is no AGENTS.md; /init writes one.")
            }
            files => Well.of("Memory", files),
        };
    let trust = cx.agent.settings().untrusted_note().map(|note| Advice.of("Trust", note));
    [sessions, git, memory].into_iter().chain(trust).collect()
}
