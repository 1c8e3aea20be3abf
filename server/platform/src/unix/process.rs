//! Finding programs, starting them away from the terminal, and ending all that they started.

use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::{Pid, Signal};
pub use tokio::net::unix::pipe::Receiver as Output;
use tokio::process::Command;

/// More than a pipe holds, so that a writer that never stops cannot keep us draining.
const MAX_DRAIN: usize = 1 << 20;

/// For a user who has named none.
pub const EDITOR: &str = "vi";

/// The program and arguments that run a command line.
pub fn in_bash(line: &str) -> io::Result<Vec<String>> {
    let bash = std::env::var(crate::BASH_VARIABLE).unwrap_or_else(|_| "bash".into());
    Ok(vec![bash, "-c".into(), line.into()])
}

/// Runs a line that any POSIX shell understands. Further arguments become `$0`, `$1` and so on.
pub fn in_any_shell(line: &str) -> io::Result<Command> {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]);
    Ok(shell)
}

/// What to start for the program `name`, when it is to run in `folder`.
pub fn program(name: &str, _folder: &Path) -> PathBuf {
    name.into()
}

/// Opens the address that is added as its last argument.
pub fn browser() -> Command {
    Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" })
}

/// Lowers this thread's priority. Only Linux keeps one for each thread.
pub fn give_way() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(5).ok();
    }
}

/// Keeps the terminal's Ctrl+C, which goes to its foreground group only, from a child.
pub fn shield(command: &mut Command) {
    command.process_group(0);
}

/// Starts a program that has no terminal, and may outlive us.
pub fn detach(
    command: std::process::Command,
) -> io::Result<Box<dyn process_wrap::std::ChildWrapper>> {
    process_wrap::std::CommandWrap::from(command).wrap(process_wrap::std::ProcessSession).spawn()
}

/// `inner_mut` is the program's own process.
pub type Child = Box<dyn ChildWrapper>;

/// A program that has no terminal, and all that it starts.
#[derive(Clone)]
pub struct Group(Pid);

impl Group {
    pub fn start(command: Command) -> io::Result<(Child, Self)> {
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn()?;
        let id = child.id().and_then(|id| Pid::from_raw(id as i32));
        Ok((child, Self(id.ok_or_else(|| io::Error::other("it has no process id"))?)))
    }

    pub fn id(&self) -> i32 {
        self.0.as_raw_pid()
    }

    pub fn ask_to_end(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        rustix::process::kill_process_group(self.0, signal).ok();
        // Programs such as `timeout` leave the group, but stay in the session.
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?));
            let stat = pid.and_then(|_| std::fs::read_to_string(entry.path().join("stat")).ok());
            let session =
                stat.and_then(|it| it.rsplit_once(") ")?.1.split(' ').nth(3)?.parse().ok());
            if let Some(pid) = pid.filter(|_| session == Some(self.id())) {
                rustix::process::kill_process(pid, signal).ok();
            }
        }
    }
}

pub fn output(pipe: PipeReader) -> io::Result<Output> {
    Output::from_owned_fd(pipe.into())
}

/// Takes what is in the pipe now, although other writers may still hold it open.
pub async fn drain(output: &mut Output, mut write: impl FnMut(&[u8])) {
    let (mut bytes, mut taken) = ([0; 8192], 0);
    while taken <= MAX_DRAIN
        && let Ok(length @ 1..) = rustix::io::read(&*output, &mut bytes)
    {
        write(&bytes[..length]);
        taken += length;
    }
}
