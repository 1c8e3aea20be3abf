//! The first run: finds a model with no config, and asks only where it must.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, join_all};
use ropewalk_agent::{Context, Error, Hook, Result};
use ropewalk_models::{Selection, first_fit};
use ropewalk_protocol::{Choice, Question};

use crate::{login, models, ollama};

const LOCAL: [&str; 4] = ["ollama", "lmstudio", "llamacpp", "vllm"];
const PROBE: Duration = Duration::from_secs(3);

pub(crate) struct FirstRun;

impl Hook for FirstRun {
    fn before_connect<'a>(&'a self, cx: &'a Arc<Context>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            let settings = cx.agent.settings();
            match settings.config.provider.as_deref() {
                None => match find(cx).await {
                    Err(Error::Declined) => {
                        Err("no model is set up; run `ropewalk setup`, or name one with --provider"
                            .into())
                    }
                    found => found.map(|report| cx.agent.events.info(report)),
                },
                // What the wizard started does not outlast a reboot.
                Some("ollama")
                    if !settings.provider_is_configured
                        && probe(cx, "ollama").await == Server::Down =>
                {
                    ollama::run(cx).await
                }
                Some(_) => Ok(()),
            }
        })
    }
}

#[derive(PartialEq)]
pub(crate) enum Server {
    Down,
    /// It answers, but has no model that could be used without being named.
    Bare,
    Ready,
}

pub(crate) async fn probe(cx: &Context, provider: &str) -> Server {
    let settings = cx.agent.settings();
    let selection = Selection { provider, ..settings.selection() };
    match tokio::time::timeout(PROBE, first_fit(&selection)).await {
        Ok(Ok(Some(_))) => Server::Ready,
        Ok(Ok(None)) => Server::Bare,
        _ => Server::Down,
    }
}

async fn find(cx: &Arc<Context>) -> Result<String> {
    let wanted = cx.agent.settings().config.model.clone();
    let servers = join_all(LOCAL.map(|provider| probe(cx, provider))).await;
    // A model that the user has named may be on a server that has none fit to be the default.
    let running = |state| Some(LOCAL[servers.iter().position(|server| *server == state)?]);
    if let Some(provider) =
        running(Server::Ready).or(running(Server::Bare).filter(|_| wanted.is_some()))
    {
        return models::switch(cx, provider, wanted.as_deref()).await;
    }
    if let Some((provider, variable)) = login::keys_in_environment(cx).first() {
        let detail =
            "Your messages, and the files that the model reads, would go to that provider.";
        if cx
            .confirm(format!("Use {provider}, with the key in {variable}?"), detail, "Yes", "No")
            .await?
        {
            return models::switch(cx, provider, wanted.as_deref()).await;
        }
    }
    offer(cx).await
}

pub(crate) async fn offer(cx: &Arc<Context>) -> Result<String> {
    let choices = vec![
        Choice::new("local", "Run a model on this machine, with Ollama"),
        Choice::new("openai-codex", "Continue with ChatGPT"),
        Choice::new("other", "Use a provider's key, or another local server"),
    ];
    let detail =
        "A local model keeps your code on this machine. /provider and /model change this later.";
    match &*cx
        .reply_to("Which model should Ropewalk use?", detail, Question::Choose { choices })
        .await?
    {
        "local" => ollama::set_up(cx).await,
        "other" => models::provider(cx.clone(), String::new()).await,
        provider => models::provider(cx.clone(), provider.into()).await,
    }
}
