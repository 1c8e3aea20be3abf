//! `hooks.json`, in both its shapes.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use regex_automata::meta::Regex;
use ropewalk_agent::tools::{alias, spellings};
use serde::Deserialize;
use serde_json::Value;

use crate::problem::{Problem, Source};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) enum Moment {
    PreToolUse,
    PostToolUse,
    Notification,
}

pub(super) struct Rule {
    pub moment: Moment,
    pub matcher: Matcher,
    pub command: String,
    pub timeout: Duration,
    /// Where it is written, with what to call it in a warning.
    pub place: Problem,
    /// Whether the user has been told that it fails.
    pub has_failed: AtomicBool,
}

#[derive(Deserialize)]
struct Entry {
    matcher: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    /// In seconds.
    timeout: Option<f64>,
    hooks: Option<Vec<Entry>>,
}

/// Each hook of a file, or what is wrong with it.
pub(super) fn rules(source: &Source) -> Vec<Result<Rule, Problem>> {
    let pairs = match source.pairs("hooks") {
        Ok(pairs) => pairs,
        Err(problem) => return vec![Err(problem)],
    };
    let mut rules = Vec::new();
    for (key, entries) in pairs {
        let (Ok(moment), Value::Array(entries)) =
            (serde_json::from_value(key.clone().into()), entries)
        else {
            let why = format!(
                "`{key}` is left out; lists of hooks go under PreToolUse, PostToolUse and Notification"
            );
            rules.push(Err(source.problem(&key, why)));
            continue;
        };
        for entry in entries {
            match serde_json::from_value::<Entry>(entry) {
                Ok(mut entry) => {
                    let matcher = entry.matcher.take().unwrap_or_default();
                    let hooks = entry.hooks.take().unwrap_or_else(|| vec![entry]);
                    rules
                        .extend(hooks.into_iter().map(|hook| rule(source, moment, &matcher, hook)));
                }
                Err(error) => {
                    rules.push(Err(source.problem(&key, format!("a hook is left out: {error}"))))
                }
            }
        }
    }
    rules
}

fn rule(source: &Source, moment: Moment, matcher: &str, hook: Entry) -> Result<Rule, Problem> {
    if let Some(kind) = hook.kind.filter(|kind| kind != "command") {
        return Err(source.problem(
            &kind,
            format!("a hook of type `{kind}` is left out; the type must be `command`"),
        ));
    }
    let command = hook.command.filter(|it| !it.is_empty());
    let command =
        command.ok_or_else(|| source.problem(&format!("{moment:?}"), "a hook has no `command`"))?;
    let timeout = hook.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(Rule {
        matcher: Matcher::new(matcher).ok_or_else(|| {
            source.problem(matcher, format!("the matcher `{matcher}` is no regex"))
        })?,
        timeout: timeout.filter(|it| !it.is_zero()).unwrap_or(TIMEOUT),
        place: source.problem(&command, format!("the {moment:?} hook")),
        has_failed: AtomicBool::default(),
        moment,
        command,
    })
}

pub(super) struct Matcher {
    pub text: String,
    ours: Regex,
    /// For the whole of another agent's name, spelt as the table of those has it.
    theirs: Option<Regex>,
}

impl Matcher {
    fn new(text: &str) -> Option<Self> {
        let text = if text == "*" {
            String::new()
        } else {
            text.split('|').map(str::trim).collect::<Vec<_>>().join("|")
        };
        let theirs = Regex::new(&format!("(?i)^(?:{})$", text.replace('_', ""))).ok();
        Some(Self { ours: Regex::new(&text).ok()?, theirs, text })
    }

    /// A guard on commands must see git's too, whichever tool runs it.
    pub(super) fn matches(&self, name: &str) -> bool {
        self.names(name) || (name == "git" && self.names("bash"))
    }

    fn names(&self, name: &str) -> bool {
        let is_theirs = |theirs: &Regex| spellings(name).any(|it| theirs.is_match(it));
        self.ours.is_match(name) || self.theirs.as_ref().is_some_and(is_theirs)
    }

    /// What the matcher calls our `tool`, which is what its script will compare with.
    pub(super) fn name_for<'a>(&'a self, tool: &'a str) -> &'a str {
        let tool = if self.names(tool) { tool } else { "bash" };
        let mut words = self.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.find(|word| alias(word).is_some_and(|ours| ours == tool)).unwrap_or(tool)
    }
}
