//! Links between servers, so that one with no editor works on the buffers of one that has.
//!
//! A server with an editor hosts: it listens on a socket in the home. Any other looks for hosts
//! before it touches a file, and mirrors their documents as buffers of its own. A link carries
//! documents, edits, saves and diagnostics, and nothing else. Either side may go at any time.

mod guest;
mod host;

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use ropewalk_platform::link::{self, Reader, Writer};
use ropewalk_protocol::frame;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use crate::buffers::{Problem, Quirks};

type Replacements = Vec<(Range<usize>, String)>;

/// From the host. Positions are bytes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Told {
    Opened {
        name: String,
        path: PathBuf,
        version: i32,
        text: String,
        quirks: Quirks,
        #[serde(rename = "digests")]
        agreed: Option<crate::buffers::Agreed>,
    },
    /// Each replacement stands on the text that the one before it left.
    Changed {
        name: String,
        version: i32,
        replacements: Replacements,
    },
    Saved {
        name: String,
    },
    Closed {
        name: String,
    },
    /// Every document that was open at the start has been told.
    Ready,
    Reply {
        id: u64,
        reply: Reply,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    applied: bool,
    problems: Option<Vec<Problem>>,
}

/// From the guest.
#[derive(Serialize, Deserialize)]
enum Asked {
    /// Comes first: the guest hears only of documents below its `root`.
    Join {
        root: PathBuf,
    },
    Call {
        id: u64,
        name: String,
        call: Call,
    },
}

#[derive(Serialize, Deserialize)]
enum Call {
    Apply { version: i32, length: usize, replacements: Replacements },
    Save,
    Problems { version: i32 },
}

pub(crate) struct Links {
    /// One for each machine, since a home may be shared and a socket is not.
    folder: PathBuf,
    /// Our own socket, once we host.
    hosting: OnceLock<PathBuf>,
    joined: Mutex<HashSet<PathBuf>>,
}

impl Links {
    pub(crate) fn new(home: &Path) -> Self {
        Self {
            folder: home.join("links").join(link::machine()),
            hosting: OnceLock::new(),
            joined: Mutex::default(),
        }
    }

    pub(crate) fn stop_hosting(&self) {
        self.hosting.get().map(std::fs::remove_file);
    }
}

struct Inbox(BufReader<Reader>);

impl Inbox {
    /// `None` once the other side has gone, or says something that we do not understand.
    async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&frame::read(&mut self.0).await.ok()??).ok()
    }
}

fn mailboxes<T: Serialize + Send + 'static>(
    (input, mut output): (Reader, Writer),
) -> (Inbox, mpsc::UnboundedSender<T>) {
    let (outbox, mut queued) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(message) = queued.recv().await {
            let mut bytes = Vec::new();
            frame::write(&mut bytes, &message);
            output.write_all(&bytes).await?;
        }
        io::Result::Ok(())
    });
    (Inbox(BufReader::new(input)), outbox)
}
