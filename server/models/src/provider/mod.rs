//! A provider: its row of the table with the user's settings laid over it.

mod table;

use std::collections::BTreeMap;

pub(crate) use table::{Access, Cache, Dial, Row};
use url::Url;

use crate::{Api, Error, OAuthConfig, ProviderConfig, Selection, http};

const SUBSCRIPTION_NOTICE: &str = "Anthropic does not permit Claude Pro or Max sign-in in other \
    tools. Create a key at https://platform.claude.com/settings/keys instead; it spends a plan's \
    API credit where the plan has some.";

#[derive(Clone, Debug)]
pub struct Provider {
    pub id: String,
    pub api: Api,
    pub(crate) row: Row,
    pub(crate) config: ProviderConfig,
}

impl Provider {
    /// The ids of the built-in providers, then of the user's own.
    pub fn ids(providers: &BTreeMap<String, ProviderConfig>) -> Vec<&str> {
        let own = providers.keys().map(String::as_str).filter(|id| row(id).is_none());
        table::ROWS.iter().map(|row| row.id).chain(own).collect()
    }

    pub fn find(id: &str, providers: &BTreeMap<String, ProviderConfig>) -> Result<Self, Error> {
        let row = row(id);
        let name = row.map_or(id, |row| row.id);
        let config = providers.get(id).or(providers.get(name));
        if row.is_none() && config.is_none() {
            let ids = Self::ids(providers);
            let likeness = |known| strsim::jaro_winkler(&id.to_lowercase(), known);
            let nearest = ids.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let nearest = nearest.filter(|known| likeness(known) > 0.8);
            return Err(Error::Config(format!(
                "There is no provider `{id}`. {}Describe your own under `providers` in \
                 config.yaml, or choose from: {}.",
                nearest.map(|known| format!("Did you mean `{known}`? ")).unwrap_or_default(),
                ids.join(", ")
            )));
        }
        let config = config.cloned().unwrap_or_default();
        let api = config.api.unwrap_or(row.unwrap_or(table::CUSTOM).api);
        // Gateways that speak a maker's own format mostly serve that maker's models.
        let catalogue = match api {
            Api::Anthropic => Some("anthropic"),
            Api::OpenaiResponses => Some("openai"),
            Api::OpenaiChat | Api::Ollama => None,
        };
        let row = row.unwrap_or(Row { catalogue, ..table::CUSTOM });
        Ok(Self { id: name.to_owned(), api, row, config })
    }

    pub fn base_url(&self) -> Result<Url, Error> {
        let id = &self.id;
        let from_env = || variable(self.row.url_env?);
        let mut text =
            self.config.base_url.clone().or_else(from_env).unwrap_or(self.row.base_url.into());
        if text.is_empty() {
            let or = self.row.url_env.map(|name| format!(" or {name}")).unwrap_or_default();
            return Err(Error::Config(format!(
                "The provider `{id}` has no address. Set `providers.{id}.base_url`{or}."
            )));
        }
        // OLLAMA_HOST is usually written as `host` or `host:port`.
        if self.api == Api::Ollama && !text.contains("://") {
            let has_port = text.rsplit(']').next().is_some_and(|end| end.contains(':'));
            let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
            text = format!("http://{host}{text}{}", if has_port { "" } else { ":11434" });
        }
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            Error::Config(format!(
                "The address of `{id}` is no http:// or https:// URL. Mend `providers.{id}.base_url`."
            ))
        })?;
        let path = url.path().trim_end_matches('/');
        let path = match self.api {
            Api::Anthropic | Api::Ollama => path.trim_end_matches("/v1"),
            _ if path.is_empty() && self.row.access == Access::AzureKey => "/openai/v1",
            _ => path,
        }
        .to_owned();
        url.set_path(&path);
        Ok(url)
    }

    /// Whether its address is on this machine.
    pub fn is_local(&self) -> bool {
        self.base_url().is_ok_and(|url| http::is_loopback(&url))
    }

    /// Whether it refuses requests that have neither a key nor a sign-in.
    pub fn needs_credentials(&self) -> bool {
        self.signs_in() || matches!(self.row.access, Access::Key | Access::AzureKey)
    }

    /// Whether it is reached through [`SignIn`](crate::SignIn).
    pub fn signs_in(&self) -> bool {
        self.oauth().is_some()
    }

    /// The variables that are searched for its key, in order.
    pub fn key_variables(&self) -> Vec<&str> {
        match &self.config.api_key_env {
            Some(name) => vec![name],
            None => self.row.key_env.to_vec(),
        }
    }

    /// What to tell the user before asking for a key.
    pub fn notice(&self) -> Option<&'static str> {
        (self.id == "anthropic-claude").then_some(SUBSCRIPTION_NOTICE)
    }

    /// Refuses a key that could never work, or that may not be used.
    pub fn check_key(&self, key: &str) -> Result<(), Error> {
        if key.starts_with("sk-ant-oat") {
            let message = format!("That is a subscription token. {SUBSCRIPTION_NOTICE}");
            return Err(Error::Credentials(message));
        }
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Credentials(format!(
                "The key for `{}` is empty, or has spaces or unusual characters. {}",
                self.id,
                self.login_remedy()
            )));
        }
        Ok(())
    }

    pub(crate) fn login_remedy(&self) -> String {
        let or = self.key_variables().first().map(|name| match name.contains(char::is_lowercase) {
            // It may be a key that was put in the name's place.
            true => format!(", or set the variable named in `providers.{}.api_key_env`", self.id),
            false => format!(", or set {name}"),
        });
        format!("Run `ropewalk login {}`{}.", self.id, or.unwrap_or_default())
    }

    pub(crate) fn oauth(&self) -> Option<OAuthConfig> {
        let chatgpt = || (self.row.access == Access::ChatGpt).then(crate::auth::chatgpt);
        self.config.oauth.clone().or_else(chatgpt)
    }
}

impl Selection<'_> {
    /// Finds, with no request, the mistakes that show only when the settings are taken together.
    pub fn check(&self) -> Result<(), Error> {
        let mut ids = self.providers.keys().map(String::as_str).chain([self.provider]);
        ids.try_for_each(|id| Provider::find(id, self.providers)?.base_url().map(drop))
    }
}

fn row(id: &str) -> Option<Row> {
    let id = if id == "claude" { "anthropic" } else { id };
    table::ROWS.iter().find(|row| row.id == id).copied()
}

/// An environment variable, unless it is blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Every environment variable that may hold a provider's credential.
pub fn key_variables(providers: &BTreeMap<String, ProviderConfig>) -> Vec<String> {
    // Never read here, but other tools keep credentials for the same providers in them.
    let unused = ["ANTHROPIC_OAUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN", "GOOGLE_API_KEY"];
    let built_in = table::ROWS.iter().flat_map(|row| row.key_env).copied().chain(unused);
    let own = providers.values().filter_map(|config| config.api_key_env.clone());
    let mut names: Vec<_> = built_in.map(String::from).chain(own).collect();
    names.sort();
    names.dedup();
    names
}
