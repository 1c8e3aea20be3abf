//! One command in a group of its own, with both its outputs in one pipe.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use ropewalk_platform::process::{self, Child, Group, Output};
use tokio::io::AsyncReadExt;

use super::Command;

/// How long a command may tidy up after being asked to end.
const GRACE: Duration = Duration::from_millis(500);

/// Nobody is there to page, edit or type a password.
const UNATTENDED: [(&str, &str); 11] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("DEBIAN_FRONTEND", "noninteractive"),
];

pub(super) struct Process {
    pub group: Group,
    child: Child,
    /// `None` once all its writers have closed it.
    pipe: Option<Output>,
    buffer: Vec<u8>,
}

/// The caller sets its streams, and starts it.
pub(super) fn prepare(command: &Command) -> tokio::process::Command {
    let program = process::program(&command.words[0], command.folder);
    let mut child = tokio::process::Command::new(program);
    child.args(&command.words[1..]).current_dir(command.folder).envs(UNATTENDED);
    for name in command.hidden {
        child.env_remove(name);
    }
    child
}

impl Process {
    pub(super) fn spawn(command: &Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut child = prepare(command);
        child.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let pipe = Some(process::output(reader)?);
        let (child, group) = Group::start(child)?;
        Ok(Self { group, child, pipe, buffer: Vec::with_capacity(64 << 10) })
    }

    /// Waits for some output, or for the command's own process to exit.
    pub(super) async fn pump(&mut self, mut write: impl FnMut(&[u8])) -> Option<ExitStatus> {
        self.buffer.clear();
        let read = async { Some(self.pipe.as_mut()?.read_buf(&mut self.buffer).await) };
        tokio::select! {
            status = self.child.inner_mut().wait() => return Some(status.unwrap_or_default()),
            Some(read) = read => match read {
                Ok(1..) => write(&self.buffer),
                _ => self.pipe = None,
            },
        }
        None
    }

    /// Takes what is in the pipe now. All that the command wrote before it exited is there.
    pub(super) async fn drain(&mut self, write: impl FnMut(&[u8])) {
        if let Some(pipe) = &mut self.pipe {
            process::drain(pipe, write).await;
        }
    }

    /// Reads to the end of the output, and waits for the exit.
    pub(super) async fn finish(&mut self, mut write: impl FnMut(&[u8])) -> ExitStatus {
        while let Some(pipe) = &mut self.pipe {
            self.buffer.clear();
            match pipe.read_buf(&mut self.buffer).await {
                Ok(1..) => write(&self.buffer),
                _ => self.pipe = None,
            }
        }
        self.child.inner_mut().wait().await.unwrap_or_default()
    }

    pub(super) async fn end(&mut self) {
        self.group.ask_to_end();
        tokio::time::timeout(GRACE, self.child.inner_mut().wait()).await.ok();
        self.group.kill();
    }
}
