//! The real terminal: takes it, draws on it, lends it out, and gives it back as it was.

pub mod input;
pub mod process;
pub mod screen;

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::terminal;

use crate::render::{Frame, Row};
use screen::{HOME, LEAVE_FULL, SHOW_CURSOR, Screen, Size, View};

/// Bracketed paste, and kitty's key codes, which tell Shift+Enter from Enter.
const MODES_ON: &str = "\x1b[?2004h\x1b[>1u";
const MODES_OFF: &str = "\x1b[<u\x1b[?2004l";

// The panic hook cannot reach the `Terminal`, so what there is to undo is kept here.
static TAKEN: AtomicBool = AtomicBool::new(false);
static FULL: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    screen: Screen,
}

pub fn is_interactive() -> bool {
    let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !dumb
}

pub fn size() -> Size {
    let known = terminal::size().ok().filter(|&(columns, rows)| columns > 0 && rows > 0);
    let (columns, rows) = known.unwrap_or((80, 24));
    (columns.into(), rows.into())
}

pub fn write(bytes: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes.as_bytes())?;
    out.flush()
}

/// Asks the terminal to put `text` on the clipboard, which works over SSH too.
pub fn copy(text: &str) -> io::Result<()> {
    write(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)))
}

impl Terminal {
    pub fn take() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let mut terminal = Self { screen: Screen::default() };
        terminal.resume()?;
        Ok(terminal)
    }

    pub fn draw(&mut self, view: View, size: Size) -> io::Result<()> {
        let bytes = self.screen.paint(view, size);
        FULL.store(self.screen.is_full(), Relaxed);
        write(&bytes)
    }

    /// Replaces the live rows with `finished`, and leaves the terminal to other programs.
    pub fn release(&mut self, finished: Vec<Row>) {
        // A terminal that has hung up needs no tidying.
        self.draw(View::Inline { finished, live: Frame::default() }, size()).ok();
        restore();
    }

    /// Prints `finished`, and scrolls all that is on the screen into the scrollback.
    pub fn clear(&mut self, finished: Vec<Row>) -> io::Result<()> {
        let size = size();
        self.draw(View::Inline { finished, live: Frame::default() }, size)?;
        self.screen = Screen::default();
        write(&("\n".repeat(size.1 - 1) + HOME))
    }

    pub fn resume(&mut self) -> io::Result<()> {
        ropewalk_platform::terminal::enable_escapes();
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Relaxed);
        self.screen = Screen::default();
        write(MODES_ON)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if TAKEN.swap(false, Relaxed) {
        let leave = if FULL.swap(false, Relaxed) { LEAVE_FULL } else { "" };
        write(&format!("{leave}{MODES_OFF}\x1b[J{SHOW_CURSOR}")).ok();
        terminal::disable_raw_mode().ok();
    }
}
