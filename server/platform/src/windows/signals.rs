//! The console's events stand for signals.

use std::io;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

pub fn ending() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}

pub fn quit() -> io::Result<impl Future<Output = Option<()>>> {
    let mut quit = ctrl_break()?;
    Ok(async move { quit.recv().await })
}
