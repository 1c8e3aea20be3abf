//! `bash` and `git`.

use std::time::Duration;

use ropewalk_workspace::shell::in_bash;
use serde::Deserialize;
use serde_json::json;

use super::arguments::object;
use super::{Plan, Tool, Work};
use crate::gate::Subject;

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_SECONDS: f64 = 86_400.0;

pub(super) fn bash() -> Tool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        command: String,
        timeout: Option<f64>,
        #[serde(default)]
        background: bool,
    }
    let parameters = object(&[
        ("command", "string".into()),
        ("timeout?", "number".into()),
        ("background?", "boolean".into()),
    ]);
    Tool::new(
        "bash",
        "Run a command, with no input. timeout is in seconds (120).",
        parameters,
        |it: Arguments| {
            if it.command.trim().is_empty() {
                return Err("`command` is empty".into());
            }
            let asked = it.timeout.filter(|&seconds| seconds > 0.0);
            let timeout =
                asked.map_or(TIMEOUT, |seconds| Duration::from_secs_f64(seconds.min(MAX_SECONDS)));
            let words = in_bash(&it.command)
                .map_err(ropewalk_workspace::Error::io("run", "bash".as_ref()))?;
            let timeout = (!it.background).then_some(timeout);
            Ok(Plan {
                summary: it.command.clone(),
                work: Work::Run { subject: Subject::Line(it.command), words, timeout },
            })
        },
    )
}

pub(super) fn git() -> Tool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        args: Words,
    }
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "it must be a list of strings")]
    enum Words {
        List(Vec<String>),
        /// As other agents' git tools take them.
        Line(String),
    }
    let parameters = object(&[("args", json!({"type": "array", "items": {"type": "string"}}))]);
    Tool::new("git", "Run git.", parameters, |Arguments { args }| {
        let args = match args {
            Words::List(words) => words,
            Words::Line(line) => shlex::split(&line).ok_or("a quote in `args` is not closed")?,
        };
        let args = args.strip_prefix(&["git".to_owned()]).unwrap_or(&args);
        let words = [&["git".to_owned()], args].concat();
        let summary = Subject::Words(args.into()).to_string();
        Ok(Plan {
            summary,
            work: Work::Run {
                subject: Subject::Words(words.clone()),
                words,
                timeout: Some(TIMEOUT),
            },
        })
    })
}
