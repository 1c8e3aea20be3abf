//! The server's input and output.
//!
//! Tokio's own go through a thread each, and every waking of one waits for a core while a search
//! has them all. So the pipe or socket that a client gives us is polled directly.

use std::fs::File;
use std::io::{self, stdin, stdout};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe::{Receiver, Sender};

pub fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    match pollable(stdin()).and_then(Receiver::from_file_unchecked) {
        Ok(pipe) => Box::new(pipe),
        Err(_) => Box::new(tokio::io::stdin()),
    }
}

pub fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    match pollable(stdout()).and_then(Sender::from_file_unchecked) {
        Ok(pipe) => Box::new(pipe),
        Err(_) => Box::new(tokio::io::stdout()),
    }
}

/// A file cannot be polled, and a terminal is shared with the shell, which needs it to block.
fn pollable(stream: impl AsFd) -> io::Result<File> {
    let file = File::from(stream.as_fd().try_clone_to_owned()?);
    let kind = file.metadata()?.file_type();
    if !(kind.is_fifo() || kind.is_socket()) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    rustix::io::ioctl_fionbio(&file, true)?;
    Ok(file)
}
