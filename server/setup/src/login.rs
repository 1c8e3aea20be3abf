//! Storing and forgetting credentials.

use std::process::Stdio;
use std::sync::Arc;

use ropewalk_agent::{Context, Result};
use ropewalk_models::{AuthFile, KeySource, Provider, SignIn};
use ropewalk_platform::process;
use ropewalk_protocol::{Choice, Event, Question};

use crate::models;

/// Each cloud provider whose key is in the environment, with the variable.
pub(crate) fn keys_in_environment(cx: &Context) -> Vec<(String, String)> {
    let settings = cx.agent.settings();
    let (providers, auth) = (&settings.config.providers, AuthFile::new(&settings.auth_file));
    let keyed = |id: &str| match Provider::find(id, providers)
        .ok()
        .filter(Provider::needs_credentials)?
        .key_source(&auth)
    {
        Ok(Some(KeySource::Variable(name))) => Some((id.to_owned(), name)),
        _ => None,
    };
    let mut found: Vec<_> = Provider::ids(providers).into_iter().filter_map(keyed).collect();
    found.dedup_by(|a, b| a.1 == b.1);
    found
}

pub(crate) async fn login(cx: Arc<Context>, arguments: String) -> Result<String> {
    let arguments = arguments.trim();
    let (id, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    // Password managers print the secret first, and notes on later lines.
    let key = rest.trim_start().lines().next();
    let id = match id {
        "" => models::pick_provider(&cx, "Sign in to which provider?").await?,
        id => id.to_owned(),
    };
    let settings = cx.agent.settings();
    // What stands in a provider's place may be a key, so it is not repeated.
    let unknown = |_| {
        format!(
            "there is no such provider; there are {}",
            Provider::ids(&settings.config.providers).join(", ")
        )
    };
    let provider = Provider::find(&id, &settings.config.providers).map_err(unknown)?;
    obtain(&cx, &provider, key).await?;
    let next = match &settings.config.provider {
        None => {
            models::switch(&cx, &provider.id, None).await.unwrap_or_else(|error| error.to_string())
        }
        Some(current) if *current != provider.id => {
            format!("`/provider {}` switches to it.", provider.id)
        }
        Some(_) => String::new(),
    };
    Ok(format!(
        "The credentials for {} are in {}. {next}",
        provider.id,
        settings.auth_file.display()
    ))
}

pub(crate) async fn key(cx: Arc<Context>, key: String) -> Result<String> {
    let provider = cx
        .agent
        .settings()
        .config
        .provider
        .clone()
        .ok_or("no provider is chosen yet; use /login")?;
    login(cx, format!("{provider} {key}")).await
}

pub(crate) async fn obtain(cx: &Context, provider: &Provider, key: Option<&str>) -> Result<()> {
    let auth = AuthFile::new(&cx.agent.settings().auth_file);
    match key {
        Some(key) => auth.set_key(provider, key).await?,
        None if provider.signs_in() => sign_in(cx, provider, &auth).await?,
        None => {
            let (title, notice) =
                (format!("Your key for {}", provider.id), provider.notice().unwrap_or_default());
            auth.set_key(provider, cx.reply_to(title, notice, Question::Secret).await?.trim())
                .await?;
        }
    }
    cx.agent.disconnect();
    Ok(())
}

async fn sign_in(cx: &Context, provider: &Provider, auth: &AuthFile) -> Result<()> {
    let sign_in = SignIn::start(provider, auth).await?;
    cx.agent
        .events
        .send(Event::Output { text: format!("{}: <{}>\n", sign_in.label(), sign_in.url()) });
    let mut open =
        std::env::var_os("BROWSER").map_or_else(process::browser, tokio::process::Command::new);
    // The address is shown too, for a machine with no browser.
    open.arg(sign_in.url())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok();
    let elsewhere = async {
        let choices = vec![Choice::new("paste", "My browser is on another machine")];
        cx.reply_to("Waiting for the browser", sign_in.url(), Question::Choose { choices }).await?;
        let address = cx
            .reply_to(
                "The address that the browser ended on",
                "The page itself may not have loaded.",
                Question::Secret,
            )
            .await?;
        Ok(sign_in.finish_with(address.trim()).await?)
    };
    tokio::select! {
        finished = sign_in.finish() => Ok(finished?),
        finished = elsewhere => finished,
    }
}

pub(crate) async fn logout(cx: Arc<Context>, mut id: String) -> Result<String> {
    let settings = cx.agent.settings();
    let auth = AuthFile::new(&settings.auth_file);
    if id.is_empty() {
        id = match &auth.providers()?[..] {
            [] => return Ok("No credentials are stored.".into()),
            [only] => only.clone(),
            stored => {
                cx.pick(
                    "Forget which credentials?",
                    stored.iter().map(|id| Choice::new(id, id)).collect(),
                )
                .await?
            }
        };
    }
    let provider = Provider::find(&id, &settings.config.providers).ok();
    let was_stored = auth.remove(provider.as_ref().map_or(&id, |it| &it.id)).await?;
    cx.agent.disconnect();
    let remains = match provider.map(|it| it.key_source(&auth)) {
        Some(Ok(Some(KeySource::Variable(name)))) => format!(" {name} still holds a key."),
        _ => String::new(),
    };
    Ok(format!(
        "{} {id}.{remains}",
        if was_stored { "Forgot the credentials for" } else { "Nothing was stored for" }
    ))
}
