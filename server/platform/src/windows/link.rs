//! A named pipe, whose name is in the file. By default no other user may write to a pipe, and a
//! host says nothing before it is asked.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

const ERROR_PIPE_BUSY: i32 = 231;
/// A listener opens its next instance as soon as one is taken.
const BUSY_WAIT: Duration = Duration::from_millis(50);

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

pub struct Listener {
    name: String,
    next: NamedPipeServer,
    /// Tells that the pipe is still ours: anyone may take the name of one that has closed.
    _locked: File,
}

impl Listener {
    pub fn bind(socket: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\ropewalk-{:016x}", fastrand::u64(..));
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        let mut file = File::create(socket)?;
        file.write_all(name.as_bytes())?;
        file.lock_shared()?;
        Ok(Self { name, next, _locked: file })
    }

    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        self.next.connect().await?;
        Ok(split(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?)))
    }
}

pub async fn connect(socket: &Path) -> io::Result<(Reader, Writer)> {
    if File::open(socket)?.try_lock().is_ok() {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    let name = std::fs::read_to_string(socket)?;
    let open = || ClientOptions::new().open(&name).map(split);
    match open() {
        Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {}
        opened => return opened,
    }
    tokio::time::sleep(BUSY_WAIT).await;
    open()
}

pub fn machine() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

fn split(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(pipe);
    (Box::new(reader), Box::new(writer))
}
