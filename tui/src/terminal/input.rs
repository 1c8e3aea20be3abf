//! Reads the keyboard, and tells typing from a paste and from the terminal's own replies.

use std::io;
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyModifiers, MouseEvent};
/// Ends the [`read`] that is under way, which would take the keys meant for another program.
pub use ropewalk_platform::terminal::interrupt_input as interrupt;
use ropewalk_platform::terminal::{ALT_GR_IS_CTRL_ALT, CAN_BE_QUERIED, await_input};
use tokio::sync::oneshot;

pub type Key = (KeyCode, KeyModifiers);
pub const NONE: KeyModifiers = KeyModifiers::NONE;
pub const CTRL: KeyModifiers = KeyModifiers::CONTROL;
pub const ALT: KeyModifiers = KeyModifiers::ALT;
pub const SHIFT: KeyModifiers = KeyModifiers::SHIFT;

/// Asks for the background colour. The reply arrives among the keys, or never.
pub const ASK_BACKGROUND: &str = if CAN_BE_QUERIED { "\x1b]11;?\x1b\\" } else { "" };
const REPLY_START: Input = Input::Key((KeyCode::Char(']'), ALT));
const REPLY_ENDS: [Input; 2] =
    [Input::Key((KeyCode::Char('\\'), ALT)), Input::Key((KeyCode::Char('g'), CTRL))];

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(Key),
    Paste(String),
    Mouse(MouseEvent),
    Background { light: bool },
}

/// Reads what next arrives together; nothing, if that is a resize. No thread reads between calls,
/// so another program can have the terminal then.
pub fn read() -> oneshot::Receiver<io::Result<Vec<Input>>> {
    let (deliver, burst) = oneshot::channel();
    std::thread::spawn(|| deliver.send(read_burst().map(interpret)));
    burst
}

fn read_burst() -> io::Result<Vec<Input>> {
    let mut burst = Vec::new();
    if !await_input()? {
        return Ok(burst);
    }
    let mut patience = Duration::from_micros(200);
    loop {
        let input = convert(event::read()?);
        match &input {
            // Only what follows can tell whether this is a paste's line break.
            Some(Input::Key((KeyCode::Enter, NONE))) => patience = Duration::from_millis(10),
            Some(start) if *start == REPLY_START => patience = Duration::from_millis(200),
            Some(end) if REPLY_ENDS.contains(end) => patience = Duration::from_micros(200),
            _ => {}
        }
        burst.extend(input);
        if !event::poll(patience)? {
            return Ok(burst);
        }
    }
}

fn convert(event: Event) -> Option<Input> {
    match event {
        Event::Paste(text) => Some(Input::Paste(text)),
        Event::Mouse(mouse) => Some(Input::Mouse(mouse)),
        Event::Key(key) if !key.is_release() => Some(Input::Key(match key.code {
            KeyCode::Char(typed)
                if ALT_GR_IS_CTRL_ALT
                    && key.modifiers.contains(CTRL | ALT)
                    && !typed.is_ascii_alphanumeric() =>
            {
                (key.code, NONE)
            }
            KeyCode::Char(_) | KeyCode::BackTab => (key.code, key.modifiers - SHIFT),
            _ => (key.code, key.modifiers),
        })),
        _ => None,
    }
}

/// Nobody types a line break and more text in one instant: that is a paste without brackets.
pub fn interpret(mut burst: Vec<Input>) -> Vec<Input> {
    let mut inputs = Vec::from_iter(take_background(&mut burst));
    for run in burst.chunk_by(|a, b| character(a).is_some() && character(b).is_some()) {
        let text: String = run.iter().filter_map(character).collect();
        if text.trim_end_matches(['\r', '\n']).contains('\r') {
            inputs.push(Input::Paste(text));
        } else {
            inputs.extend_from_slice(run);
        }
    }
    inputs
}

fn character(input: &Input) -> Option<char> {
    match input {
        Input::Key((KeyCode::Char(typed), NONE)) => Some(*typed),
        Input::Key((KeyCode::Enter, NONE)) => Some('\r'),
        Input::Key((KeyCode::Char('j'), CTRL)) => Some('\n'),
        Input::Key((KeyCode::Tab, NONE)) => Some('\t'),
        _ => None,
    }
}

/// crossterm knows no such reply, and reports its bytes as keys.
fn take_background(burst: &mut Vec<Input>) -> Option<Input> {
    let start = burst.iter().position(|input| *input == REPLY_START)?;
    let length = burst[start..].iter().position(|input| REPLY_ENDS.contains(input))?;
    let reply: String = burst.drain(start..=start + length).flat_map(|i| character(&i)).collect();
    let mut channels = reply.strip_prefix("11;rgb:")?.split('/');
    let mut next = || u32::from_str_radix(channels.next()?.get(..2)?, 16).ok();
    let brightness = (3 * next()? + 6 * next()? + next()?) / 10;
    Some(Input::Background { light: brightness > 127 })
}
