//! The signals that ask us to end. Each function listens from the moment it is called.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// Ctrl+C, a plain `kill`, or the terminal's closing.
pub fn ending() -> io::Result<impl Future<Output = ()>> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// The harsher key, Ctrl+\.
pub fn quit() -> io::Result<impl Future<Output = Option<()>>> {
    let mut quit = signal(SignalKind::quit())?;
    Ok(async move { quit.recv().await })
}
