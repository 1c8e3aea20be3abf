//! The user's terminal, beyond what crossterm makes alike.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;

use rustix::fs::OFlags;
use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};
use rustix::termios::{self, LocalModes, OptionalActions, QueueSelector};
use tokio::net::unix::pipe::Receiver;

/// Whether the terminal's reply to a query can be told from typing.
pub const CAN_BE_QUERIED: bool = true;
/// Whether a character that is typed with AltGr is reported with Ctrl and Alt.
pub const ALT_GR_IS_CTRL_ALT: bool = false;

/// Makes the terminal act on escape sequences.
pub fn enable_escapes() {}

/// Comes before crossterm's `read`, which is not to be called if this returns false.
pub fn await_input() -> io::Result<bool> {
    Ok(true)
}

/// Ends another thread's wait for input, by way of a resize.
pub fn interrupt_input() -> io::Result<()> {
    Ok(kill_process(getpid(), Signal::WINCH)?)
}

/// Stops this job until the shell continues it.
pub fn suspend() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// Whole lines from the user, whatever standard input is.
pub struct Keyboard(Receiver);

impl Keyboard {
    pub fn open() -> io::Result<Self> {
        let flags = OFlags::NONBLOCK.bits() as i32;
        let terminal = File::options().read(true).custom_flags(flags).open("/dev/tty")?;
        Receiver::from_file_unchecked(terminal).map(Self)
    }

    pub fn discard_typed(&self) {
        termios::tcflush(&self.0, QueueSelector::IFlush).ok();
    }

    pub fn echo(&self, on: bool) {
        if let Ok(mut modes) = termios::tcgetattr(&self.0) {
            modes.local_modes.set(LocalModes::ECHO, on);
            modes.local_modes.set(LocalModes::ECHONL, !on);
            termios::tcsetattr(&self.0, OptionalActions::Now, &modes).ok();
        }
    }

    /// Trimmed; `None` at the end of input.
    pub async fn read_line(&self) -> Option<String> {
        // A terminal hands over one whole line when it becomes readable.
        let mut line = [0; 8192];
        loop {
            self.0.readable().await.ok()?;
            match self.0.try_read(&mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => return None,
                Ok(length) => return Some(String::from_utf8_lossy(&line[..length]).trim().into()),
            }
        }
    }
}
