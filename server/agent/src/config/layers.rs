//! Reads the settings from all their sources. Later wins, key by key.

use std::path::{Path, PathBuf};

use ropewalk_guard::Verdict;
use ropewalk_models::Selection;
use ropewalk_protocol::Mode;
use ropewalk_workspace::{Paths, read_text};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Config, Permissions, Project};
use crate::error::nearest;
use crate::{Result, tools};

/// The sources that are not found by themselves.
#[derive(Clone, Default)]
pub struct Sources {
    /// `--config`.
    pub file: Option<PathBuf>,
    /// The editor's `initializationOptions`.
    pub editor: Value,
    pub flags: Flags,
    /// Whether messages come from a script or a pipe, so that none counts as typed by the user.
    pub is_scripted: bool,
    /// What the user has chosen in this run. It beats all else.
    pub(super) chosen: Value,
}

impl Sources {
    pub fn new(file: Option<PathBuf>, flags: Flags) -> Self {
        Self { file, flags, ..Self::default() }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Flags {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub mode: Option<Mode>,
    #[serde(rename = "extensions", serialize_with = "switch_off")]
    pub no_extensions: bool,
}

fn switch_off<S: serde::Serializer>(off: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    off.then(|| json!({"enabled": false})).serialize(serializer)
}

pub struct Settings {
    pub config: Config,
    pub database: PathBuf,
    pub auth_file: PathBuf,
    /// What the user's "always" answers in this project have allowed.
    pub granted: Permissions,
    /// The project's settings and files that wait for trust.
    withheld: Vec<String>,
    /// Whether a config file, a variable or a flag names the provider, rather than a choice.
    pub provider_is_configured: bool,
    pub trusted: bool,
    merged: Value,
}

impl Settings {
    pub fn load(sources: &Sources, paths: &Paths) -> Result<Self> {
        let project = Project::new(paths);
        let memory = project.recall()?;
        let trusted = project.is_trusted(&memory)?;
        let mut merged = home_config(paths)?;
        let mut provider_is_configured = merged.get("provider").is_some();
        super::choices::recall(paths, &mut merged)?;
        let (mut withheld, mut layers) = (Vec::new(), Vec::new());
        if let Some(theirs) =
            project.file("config.yaml").map(|path| read(&path)).transpose()?.flatten()
        {
            layers.push(admit(theirs, &parse(&merged, "the home config")?, trusted, &mut withheld));
        }
        let keys = (!withheld.is_empty())
            .then(|| format!(".ropewalk/config.yaml ({})", withheld.join(", ")));
        let withheld = keys.into_iter().chain(project.programs().filter(|_| !trusted)).collect();
        layers.extend(variables().collect::<Result<Vec<_>>>()?);
        if let Some(path) = &sources.file {
            layers.push(
                read(path)?.ok_or_else(|| format!("--config {}: no such file", path.display()))?,
            );
        }
        layers.push(check(sources.editor.clone(), "the editor's initializationOptions")?);
        layers.push(check(json!(sources.flags), "the command line")?);
        for layer in layers {
            provider_is_configured |= layer.get("provider").is_some();
            if leaves_model_behind(&merged, &layer) {
                merged["model"] = Value::Null;
            }
            merge(&mut merged, layer);
        }
        if sources.chosen.is_object() {
            merge(&mut merged, sources.chosen.clone());
        }
        let locate = |name| {
            project
                .file(name)
                .filter(|it| trusted && it.exists())
                .unwrap_or_else(|| paths.home().join(name))
        };
        Ok(Self {
            config: parse(&merged, "the settings")?,
            database: locate("ropewalk.db"),
            auth_file: locate("auth.json"),
            granted: memory.granted,
            withheld,
            provider_is_configured,
            trusted,
            merged,
        })
    }

    pub fn selection(&self) -> Selection<'_> {
        let Config { provider, model, providers, retry, .. } = &self.config;
        let provider = provider.as_deref().unwrap_or("ollama");
        Selection {
            provider,
            model: model.as_deref(),
            providers,
            retry,
            auth_file: &self.auth_file,
        }
    }

    /// The variables with provider keys, which no child process may see.
    pub fn hidden_variables(&self) -> Vec<String> {
        crate::secrets::Secrets::find(self).variables
    }

    pub fn untrusted_note(&self) -> Option<String> {
        (!self.withheld.is_empty()).then(|| {
            format!(
                "This project is not trusted, so these wait: {}. \
                 Read them, then use /trust or `ropewalk trust`.",
                self.withheld.join(", ")
            )
        })
    }

    pub(crate) fn same_as(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.merged == other.merged && self.auth_file == other.auth_file)
    }
}

pub(super) fn home_config(paths: &Paths) -> Result<Value> {
    Ok(read(&paths.home().join("config.yaml"))?.unwrap_or_else(|| json!({})))
}

/// A model that was set for one provider means nothing to another, unless that may have it too.
fn leaves_model_behind(below: &Value, layer: &Value) -> bool {
    let (Some(old), Some(new)) = (below["provider"].as_str(), layer["provider"].as_str()) else {
        return false;
    };
    let described =
        [layer, below].map(|it| &it["providers"][new]).into_iter().find(|it| it.is_object());
    let may_have = |it: &Value| {
        it["models"].is_null()
            || below["model"].as_str().is_some_and(|model| it["models"][model].is_object())
    };
    old != new && !described.is_some_and(may_have)
}

fn read(path: &Path) -> Result<Option<Value>> {
    read_yaml(path)?.map(|layer| check(layer, &path.display().to_string())).transpose()
}

/// Any YAML or JSON file, unchecked. `None` if there is none.
pub fn read_yaml(path: &Path) -> Result<Option<Value>> {
    let parse = |text: String| yaml::<Option<Value>>(&text).map(Option::unwrap_or_default);
    Ok(read_text(path)?
        .map(parse)
        .transpose()
        .map_err(|error| error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
        .map_err(|error| format!("{} is not valid YAML: {error}", path.display()))?)
}

/// YAML 1.2, in which `off` is a word.
pub fn yaml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde_saphyr::Error> {
    serde_saphyr::from_str_with_options(
        text,
        serde_saphyr::options! { strict_booleans: true, with_snippet: false },
    )
}

/// `ROPEWALK_RETRY__ENABLED=false` is `retry: {enabled: false}`.
fn variables() -> impl Iterator<Item = Result<Value>> {
    std::env::vars_os().filter_map(|(name, value)| {
        let (name, text) =
            (name.into_string().ok()?, value.into_string().ok().filter(|it| !it.is_empty())?);
        let keys = name.strip_prefix("ROPEWALK_")?.to_lowercase();
        json!(Config::default()).get(keys.split("__").next()?)?;
        let layer =
            |value| check(keys.rsplit("__").fold(value, |value, key| json!({key: value})), &name);
        let typed = yaml(&text).ok().map(layer).filter(Result::is_ok);
        Some(typed.unwrap_or_else(|| layer(text.into())))
    })
}

/// A layer without its blanks, if it is valid by itself.
pub fn check(layer: Value, source: &str) -> Result<Value> {
    let layer = without_blanks(layer).unwrap_or_else(|| json!({}));
    if !layer.is_object() {
        return Err(format!("{source} must hold `key: value` pairs").into());
    }
    let config = parse(&layer, source)?;
    if config.limits.session_cost.is_some_and(|dollars| dollars < 0.0) {
        return Err(format!("{source}: `limits.session_cost` is below 0; give US dollars").into());
    }
    for name in config.permissions.tools.keys() {
        // Extensions bring tools of their own, so only a near miss is taken for a slip.
        let known: Vec<_> = tools::builtin().into_iter().map(|tool| tool.name).collect();
        let near = known
            .iter()
            .find(|it| it.len() > 3 && strsim::damerau_levenshtein(it, name) == 1)
            .cloned();
        let meant = near.or_else(|| tools::alias(name).filter(|it| known.contains(it)));
        if let Some(meant) = meant.filter(|_| !known.contains(name)) {
            return Err(format!(
                "{source}: `permissions.tools.{name}`: unknown tool; did you mean `{meant}`?"
            )
            .into());
        }
    }
    Ok(layer)
}

/// A key with nothing after it sets nothing, but a null lifts a limit and `[]` empties a list.
fn without_blanks(value: Value) -> Option<Value> {
    let entry = |(key, value): (String, Value)| match &*key {
        "limits" if value.is_object() => Some((key, value)),
        "use" | "directories" | "pass_env" | "checks" | "args" if value.is_array() => {
            Some((key, value))
        }
        _ => Some((key, without_blanks(value)?)),
    };
    match value {
        Value::Null => None,
        // Lua has one empty table, which reaches us as a list.
        Value::Array(items) if items.is_empty() => None,
        Value::Object(map) => Some(map.into_iter().filter_map(entry).collect()),
        value => Some(value),
    }
}

pub(super) fn parse(layer: &Value, source: &str) -> Result<Config> {
    serde_path_to_error::deserialize(layer).map_err(|error| {
        // Serde quotes the wrong word, and then the ones that it knows.
        let why = error.inner().to_string();
        let mut quoted = why.split('`').skip(1).step_by(2);
        let near = quoted.next().and_then(|wrong| nearest(wrong, quoted));
        let why = match near {
            Some(near) if why.starts_with("unknown field") => {
                format!("unknown key; did you mean `{near}`?")
            }
            Some(near) if why.starts_with("unknown variant") => {
                format!("{}; did you mean `{near}`?", why.replacen("variant", "value", 1))
            }
            _ => in_plain_words(&why),
        };
        format!("{source}: `{}`: {why}", error.path()).into()
    })
}

/// Serde names what it expected as Rust does.
fn in_plain_words(why: &str) -> String {
    let Some((found, expected)) = why.rsplit_once(", expected ") else { return why.into() };
    let expected = match expected {
        "f64" => "a number",
        "u16" | "u32" | "u64" | "usize" => "a whole number",
        "a nonzero u16" | "a nonzero u32" | "a nonzero u64" => "a whole number above 0",
        "a boolean" => "true or false",
        "a string" => "text; put it in quotes",
        "a sequence" => "a list, as in [a, b]",
        "string or map" => "a word",
        _ if expected == "a map" || expected.starts_with("struct ") => "`key: value` pairs",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

pub fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            layer
                .into_iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, layer) => *base = layer,
    }
}

/// What a project may set. Untrusted, it may only tighten; and it never loosens a denial.
fn admit(theirs: Value, home: &Config, trusted: bool, withheld: &mut Vec<String>) -> Value {
    let mut admitted = json!({});
    for (keys, value) in leaves(theirs) {
        let rule = |rules: &std::collections::BTreeMap<String, Verdict>, key: &str| {
            let denied = rules.get(key) == Some(&Verdict::Deny);
            (!denied).then(|| trusted || value != "allow")
        };
        let welcome = match keys.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["permissions", "tools", name] => rule(&home.permissions.tools, name),
            ["permissions", "commands", pattern] => rule(&home.permissions.commands, pattern),
            _ if trusted => Some(true),
            ["mode"] => Some(
                value
                    .as_str()
                    .and_then(|it| it.parse().ok())
                    .is_some_and(|it: Mode| it <= home.mode),
            ),
            ["max_steps"] => Some(value.as_u64() <= Some(home.max_steps.get().into())),
            ["limits", key @ ("session_cost" | "requests_per_minute" | "tokens_per_hour")] => {
                let ours = json!(home.limits)[key].as_f64().unwrap_or(f64::MAX);
                Some(value.as_f64().is_some_and(|theirs| theirs <= ours))
            }
            _ => Some(false),
        };
        match welcome {
            Some(true) => merge(&mut admitted, nest(&keys, value)),
            Some(false) if !withheld.contains(&keys[0]) => withheld.push(keys[0].clone()),
            _ => {}
        }
    }
    admitted
}

/// Each value that is no table, with the keys that lead to it.
pub fn leaves(value: Value) -> Vec<(Vec<String>, Value)> {
    let Value::Object(map) = value else { return vec![(Vec::new(), value)] };
    let below = |(key, value): (String, Value)| {
        leaves(value)
            .into_iter()
            .map(move |(keys, value)| ([vec![key.clone()], keys].concat(), value))
    };
    Map::into_iter(map).flat_map(below).collect()
}

/// The opposite of [`leaves`], for one leaf.
pub fn nest(keys: &[String], value: Value) -> Value {
    keys.iter().rev().fold(value, |value, key| json!({key: value}))
}
