//! A connection between two processes of one user, which find each other by a file.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use tokio::net::unix::{OwnedReadHalf as Reader, OwnedWriteHalf as Writer};
use tokio::net::{UnixListener, UnixStream};

pub struct Listener(UnixListener);

impl Listener {
    /// Creates the file, which may then be renamed.
    pub fn bind(socket: &Path) -> io::Result<Self> {
        let (address, _folder) = address(socket)?;
        UnixListener::bind(address).map(Self)
    }

    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        loop {
            if let Ok(halves) = admit(self.0.accept().await?.0) {
                return Ok(halves);
            }
        }
    }
}

/// Fails with `ConnectionRefused` if the listener is gone.
pub async fn connect(socket: &Path) -> io::Result<(Reader, Writer)> {
    let (address, _folder) = address(socket)?;
    admit(UnixStream::connect(address).await?)
}

/// This machine's name, fit to be a folder's.
pub fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().replace('/', "-")
}

/// Refuses another user's process, although the folder's mode already keeps those out.
fn admit(stream: UnixStream) -> io::Result<(Reader, Writer)> {
    if stream.peer_cred()?.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(stream.into_split())
}

/// A socket's address holds about 100 bytes. On Linux an open folder gives a short one, wherever
/// the folder is; it is valid while the returned file is.
fn address(socket: &Path) -> io::Result<(PathBuf, File)> {
    let folder = File::open(socket.parent().unwrap_or(socket))?;
    let short = super::files::path_of(&folder).join(socket.file_name().unwrap_or_default());
    Ok((if cfg!(target_os = "linux") { short } else { socket.into() }, folder))
}
