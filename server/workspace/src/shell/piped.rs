//! A program that is talked to through pipes of its own, such as a hook or an MCP server.

use std::process::{ExitStatus, Stdio};

use ropewalk_platform::process::{self, Group};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::process::prepare;
use super::{Command, Running, Shell};
use crate::{Error, Result};

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Dropping it ends the program and all that it started.
pub struct Child {
    process: process::Child,
    group: i32,
    running: Running,
}

impl Shell {
    pub fn pipe(
        &self,
        command: &Command,
        variables: &[(String, String)],
    ) -> Result<(Child, Pipes)> {
        let mut child = prepare(command);
        child.envs(variables.iter().cloned());
        child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut process, group) =
            Group::start(child).map_err(Error::io("run", command.words[0].as_ref()))?;
        self.running.lock().unwrap().insert(group.id(), group.clone());
        let pipes = Pipes {
            stdin: process.stdin().take().expect("piped"),
            stdout: process.stdout().take().expect("piped"),
            stderr: process.stderr().take().expect("piped"),
        };
        Ok((Child { process, group: group.id(), running: self.running.clone() }, pipes))
    }
}

impl Child {
    /// Waits for the program's own process.
    pub async fn wait(&mut self) -> ExitStatus {
        self.process.inner_mut().wait().await.unwrap_or_default()
    }

    /// Lets what it has put in the background go on.
    pub fn release(self) {
        self.running.lock().unwrap().remove(&self.group);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(group) = self.running.lock().unwrap().remove(&self.group) {
            group.kill();
        }
    }
}
