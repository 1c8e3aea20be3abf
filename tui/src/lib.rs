//! The terminal client: joins the keyboard, the server and the screen to the state in [`app`].
//!
//! The loop here carries out that state's effects; [`app`] itself has no I/O and no clock.
//! [`transcript`] gathers events into entries, [`widget`] holds what takes keys, and [`render`]
//! makes rows of both. [`terminal`] writes those as bytes, and makes all text harmless.

mod app;
mod credentials;
mod history;
mod render;
mod server;
mod terminal;
#[cfg(test)]
mod tests;
mod transcript;
mod widget;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Instant;

use ropewalk_protocol::method::OpenSession;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use app::{App, Edit, Effect};
use history::HistoryFile;
use render::theme::Theme;
use server::{Call, Report, Server};
use terminal::{Terminal, input, process};

pub struct Options {
    /// The program and arguments of a server that speaks on its standard streams.
    pub server: Vec<OsString>,
    pub root: PathBuf,
    pub session: OpenSession,
    /// `auto`, `light` or `dark`.
    pub theme: String,
    pub loader_text: String,
    pub history_file: PathBuf,
    pub history_limit: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the chat needs a terminal; in a pipe or a script, use `ropewalk prompt`")]
    NoTerminal,
    #[error("{0}")]
    Refused(String),
    #[error("the Ropewalk server could not be started: {0}")]
    Start(io::Error),
    #[error("the Ropewalk server keeps stopping ({0})")]
    Stopped(String),
    #[error("the terminal failed: {0}")]
    Terminal(io::Error),
}

/// Runs the chat until the user leaves it. The terminal is as it was found, however this ends.
pub async fn run(options: Options) -> Result<(), Error> {
    if !terminal::is_interactive() {
        return Err(Error::NoTerminal);
    }
    let (calls, called) = mpsc::unbounded_channel();
    let (report, reports) = mpsc::unbounded_channel();
    let Options { server: command, root, session, .. } = options;
    let mut server =
        tokio::spawn(Server { command, root, session, calls: called, reports: report }.run());
    // The server starts up while the first frame is made.
    tokio::task::yield_now().await;

    let history = HistoryFile { path: options.history_file, limit: options.history_limit };
    let theme = Theme::choose(&options.theme, std::env::var_os("NO_COLOR"));
    let mut app = App::new(theme, options.loader_text, history.load());
    let mut terminal = Terminal::take().map_err(Error::Terminal)?;
    let chat = chat(&mut app, &mut terminal, &history, calls, reports).await;
    terminal.release(app.farewell());

    match tokio::time::timeout(server::GRACE, &mut server).await {
        Ok(Ok(served)) => served?,
        Ok(Err(panic)) => return Err(Error::Stopped(panic.to_string())),
        Err(_overdue) => server.abort(),
    }
    chat.map_err(Error::Terminal)
}

/// Returns when the user or a signal says so, or when the server has given up.
async fn chat(
    app: &mut App,
    terminal: &mut Terminal,
    history: &HistoryFile,
    calls: UnboundedSender<Call>,
    mut reports: UnboundedReceiver<Report>,
) -> io::Result<()> {
    let mut termination = Box::pin(process::termination()?);
    let mut typing = None;
    let mut batch = Vec::new();
    loop {
        let size = terminal::size();
        terminal.draw(app.view(size, Instant::now()), size)?;
        let redraw = app.next_frame(Instant::now());
        tokio::select! {
            inputs = typing.get_or_insert_with(input::read) => {
                typing = None;
                for input in inputs.map_err(io::Error::other)?? {
                    app.input(input, Instant::now());
                }
            }
            received = reports.recv_many(&mut batch, 1024) => {
                if received == 0 {
                    return Ok(());
                }
                batch.drain(..).for_each(|report| app.report(report, Instant::now()));
            }
            () = tokio::time::sleep(redraw.unwrap_or_default()), if redraw.is_some() => {}
            () = &mut termination => return Ok(()),
        }
        for effect in app.take_effects() {
            match effect {
                // A server that has given up shows as the end of `reports`.
                Effect::Call(call) => drop(calls.send(call)),
                Effect::Remember(prompt) => {
                    if let Err(error) = history.add(prompt) {
                        app.warn(format!("Could not write {}: {error}", history.path.display()));
                    }
                }
                Effect::Bell => terminal::write("\x07")?,
                Effect::AskBackground => terminal::write(input::ASK_BACKGROUND)?,
                Effect::Copy(text) => terminal::copy(&text)?,
                Effect::Clear(finished) => terminal.clear(finished)?,
                Effect::Edit(task) => {
                    if let Some(reading) = typing.take() {
                        input::interrupt()?;
                        let typed = reading.await.map_err(io::Error::other)??;
                        typed.into_iter().for_each(|input| app.input(input, Instant::now()));
                    }
                    terminal.release(Vec::new());
                    app.edited(match task {
                        Edit::Draft(draft) => process::edit(&draft).await.map(Some),
                        Edit::File { path, line } => {
                            process::open(path.as_ref(), line).await.map(|()| None)
                        }
                    });
                    // A Ctrl+C that was typed meanwhile was meant for the editor.
                    termination = Box::pin(process::termination()?);
                    terminal.resume()?;
                }
                Effect::Suspend => {
                    terminal.release(Vec::new());
                    if let Err(error) = process::suspend() {
                        app.warn(format!("Could not suspend: {error}"));
                    }
                    terminal.resume()?;
                }
                Effect::Exit => return Ok(()),
            }
        }
    }
}
