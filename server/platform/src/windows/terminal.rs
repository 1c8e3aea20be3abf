//! A console hands over key events, not bytes. A wait for one cannot be cancelled, so we poll.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossterm::event::{self, KeyCode};

const POLL: Duration = Duration::from_millis(20);

pub const CAN_BE_QUERIED: bool = false;
pub const ALT_GR_IS_CTRL_ALT: bool = true;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn enable_escapes() {
    crossterm::ansi_support::supports_ansi();
}

pub fn await_input() -> io::Result<bool> {
    while !INTERRUPTED.swap(false, Relaxed) {
        if event::poll(POLL)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn interrupt_input() -> io::Result<()> {
    INTERRUPTED.store(true, Relaxed);
    Ok(())
}

pub fn suspend() -> io::Result<()> {
    Err(io::Error::new(ErrorKind::Unsupported, "Windows has no job control"))
}

pub struct Keyboard {
    echo: AtomicBool,
}

impl Keyboard {
    pub fn open() -> io::Result<Self> {
        event::poll(Duration::ZERO).map(|_| Self { echo: true.into() })
    }

    pub fn discard_typed(&self) {
        while event::poll(Duration::ZERO).unwrap_or(false) && event::read().is_ok() {}
    }

    pub fn echo(&self, on: bool) {
        self.echo.store(on, Relaxed);
    }

    pub async fn read_line(&self) -> Option<String> {
        let mut line = String::new();
        loop {
            while !event::poll(Duration::ZERO).ok()? {
                tokio::time::sleep(POLL).await;
            }
            let shown = match event::read().ok()?.as_key_press_event().map(|key| key.code) {
                Some(KeyCode::Enter) => break,
                Some(KeyCode::Backspace) if line.pop().is_some() => "\x08 \x08".into(),
                Some(KeyCode::Char(typed)) => {
                    line.push(typed);
                    typed.to_string()
                }
                _ => continue,
            };
            if self.echo.load(Relaxed) {
                write!(io::stderr(), "{shown}").ok();
            }
        }
        writeln!(io::stderr()).ok();
        Some(line.trim().into())
    }
}
