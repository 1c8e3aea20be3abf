//! Runs one hook. Values reach it as variables and on stdin, never as part of its command.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ropewalk_agent::tools::head;
use ropewalk_agent::{Agent, Call};
use ropewalk_workspace::shell::{Command, Pipes, in_bash};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::file::Rule;

/// Of a variable, well within what the system takes, and of what a hook prints.
const MAX_TEXT: usize = 32 << 10;
/// What a hook has put in the background may hold its output open.
const DRAIN: Duration = Duration::from_millis(50);

/// What a hook is run for.
#[derive(Default)]
pub(super) struct Occasion<'a> {
    pub session: &'a str,
    pub call: Option<&'a Call>,
    pub path: Option<PathBuf>,
    pub output: &'a str,
    pub message: &'a str,
}

impl Occasion<'_> {
    fn command(&self) -> Option<String> {
        match self.call? {
            call if call.name == "git" => Some(format!("git {}", call.summary)),
            call => call.arguments["command"].as_str().map(Into::into),
        }
    }

    fn variables(&self, agent: &Agent) -> Vec<(String, String)> {
        let path = self.path.as_ref().map(|it| it.to_string_lossy()).unwrap_or_default();
        let (name, arguments) =
            self.call.map_or(("", String::new()), |it| (&it.name, it.arguments.to_string()));
        let variables = [
            ("LC_TOOL_NAME", name),
            ("LC_TOOL_ARGS", &arguments),
            ("LC_TOOL_OUTPUT", self.output),
            ("LC_TOOL_PATH", &path),
            ("COMMAND", &self.command().unwrap_or_default()),
            ("FILE_PATH", &path),
            ("MESSAGE", self.message),
            ("CLAUDE_PROJECT_DIR", &agent.workspace.root().to_string_lossy()),
        ];
        variables.map(|(name, value)| (name.into(), head(value, MAX_TEXT).replace('\0', ""))).into()
    }

    fn json(&self, agent: &Agent, rule: &Rule) -> Value {
        let event = format!("{:?}", rule.moment);
        let mut all = json!({"hook_event_name": event, "session_id": self.session, "cwd": agent.workspace.root().to_string_lossy()});
        let Some(call) = self.call else {
            all["message"] = self.message.into();
            return all;
        };
        all["tool_name"] = rule.matcher.name_for(&call.name).into();
        all["tool_input"] = call.arguments.clone();
        all["tool_response"] = self.output.into();
        if let Some(command) = self.command() {
            all["tool_input"]["command"] = command.into();
        }
        if let Some(path) = &self.path {
            all["tool_input"]["file_path"] = path.to_string_lossy().into();
        }
        all
    }
}

impl Rule {
    /// Returns the hook's objection, if it has one. Any other failure is only the user's to know.
    pub(super) async fn run(&self, agent: &Agent, occasion: &Occasion<'_>) -> Option<String> {
        self.attempt(agent, occasion).await.unwrap_or_else(|why| {
            if !self.has_failed.swap(true, Ordering::Relaxed) {
                agent.events.warn(format!("{} {why}", self.place).trim_end());
            }
            None
        })
    }

    async fn attempt(
        &self,
        agent: &Agent,
        occasion: &Occasion<'_>,
    ) -> Result<Option<String>, String> {
        let hidden = agent.settings().hidden_variables();
        let command = Command {
            words: &in_bash(&self.command).map_err(|error| format!("did not start: {error}"))?,
            hidden: &hidden,
            folder: agent.workspace.root(),
        };
        let piped = agent.workspace.shell.pipe(&command, &occasion.variables(agent));
        let (mut child, Pipes { mut stdin, stdout, stderr }) =
            piped.map_err(|error| format!("did not start: {error}"))?;
        let (input, mut printed, mut complaint) =
            (occasion.json(agent, self).to_string(), Vec::new(), Vec::new());
        let ended = async {
            // It need not read its input.
            let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
            let mut talk = std::pin::pin!(async {
                tokio::join!(feed, keep(stdout, &mut printed), keep(stderr, &mut complaint))
            });
            tokio::select! {
                _ = &mut talk => child.wait().await,
                status = child.wait() => timeout(DRAIN, talk).await.map_or(status, |_| status),
            }
        };
        let status = timeout(self.timeout, ended)
            .await
            .map_err(|_| format!("was ended after {:?}; raise its `timeout`", self.timeout))?;
        child.release();
        let complaint = String::from_utf8_lossy(&complaint).trim().to_owned();
        match status.code() {
            Some(0) => Ok(decision(&printed)),
            Some(2) => Ok(Some(complaint)),
            _ => Err(format!("failed ({status}). {}", head(&complaint, 500))),
        }
    }
}

/// Reads to the end, and keeps the start.
async fn keep(mut pipe: impl AsyncRead + Unpin, kept: &mut Vec<u8>) {
    (&mut pipe).take(MAX_TEXT as u64).read_to_end(kept).await.ok();
    tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.ok();
}

/// The objection of a hook that prints it as JSON.
fn decision(printed: &[u8]) -> Option<String> {
    let all: Value = serde_json::from_slice(printed).ok()?;
    let newer = &all["hookSpecificOutput"];
    let reason = newer["permissionDecisionReason"].as_str().or(all["reason"].as_str());
    (newer["permissionDecision"] == "deny" || all["decision"] == "block")
        .then(|| reason.unwrap_or_default().into())
}
