//! The side of a link that borrows another server's editor.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use ropewalk_platform::link;
use tokio::sync::{mpsc, oneshot};

use super::{Asked, Call, Inbox, Reply, Told, mailboxes};
use crate::Workspace;
use crate::buffers::{BufferEdit, Editor, Problem, Quirks};

/// A suspended editor's server accepts a connection and says nothing.
const PATIENCE: Duration = Duration::from_secs(1);

struct Connection {
    /// Goes before the host's name for a document, to make ours.
    prefix: String,
    outbox: mpsc::UnboundedSender<Asked>,
    last_id: AtomicU64,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
}

struct LinkedEditor(Arc<Connection>, Quirks);

impl Workspace {
    /// Links to the editors that have started since the last call. Returns false if one of them
    /// is silent, so that its unsaved text stays unknown for now.
    pub async fn join_editors(self: &Arc<Self>) -> bool {
        let mut all_answered = true;
        for socket in
            self.links.folder.read_dir().into_iter().flatten().flatten().map(|it| it.path())
        {
            let is_other = socket.extension().is_some_and(|it| it == "sock")
                && self.links.hosting.get() != Some(&socket);
            if !is_other || self.links.joined.lock().unwrap().contains(&socket) {
                continue;
            }
            match self.join(&socket).await {
                Ok(ready) => all_answered &= tokio::time::timeout(PATIENCE, ready).await.is_ok(),
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                    drop(std::fs::remove_file(socket))
                }
                Err(error) => tracing::warn!("cannot link to {}: {error}", socket.display()),
            }
        }
        all_answered
    }

    async fn join(self: &Arc<Self>, socket: &Path) -> io::Result<oneshot::Receiver<()>> {
        let (inbox, outbox) = mailboxes(link::connect(socket).await?);
        outbox.send(Asked::Join { root: self.root().to_string_lossy().into_owned().into() }).ok();
        let (prefix, last_id, waiting) =
            (format!("{} ", socket.display()), AtomicU64::new(0), Mutex::default());
        let (connection, (ready, readiness)) =
            (Arc::new(Connection { prefix, outbox, last_id, waiting }), oneshot::channel());
        self.links.joined.lock().unwrap().insert(socket.into());
        tokio::spawn(self.clone().mirror(socket.into(), connection, inbox, ready));
        Ok(readiness)
    }

    async fn mirror(
        self: Arc<Self>,
        socket: PathBuf,
        connection: Arc<Connection>,
        mut inbox: Inbox,
        ready: oneshot::Sender<()>,
    ) {
        let (mut ready, mut names) = (Some(ready), HashSet::new());
        let ours = |name: String| connection.prefix.clone() + &name;
        while let Some(told) = inbox.next().await {
            match told {
                Told::Opened { name, path, version, text, quirks, agreed } => {
                    let (editor, name) =
                        (Arc::new(LinkedEditor(connection.clone(), quirks)), ours(name));
                    self.buffers.borrow(editor, &name, path, version, &text, agreed);
                    names.insert(name);
                }
                Told::Changed { name, version, replacements } => {
                    self.buffers
                        .change(&ours(name), version, replacements, |_, replacement| replacement);
                }
                Told::Saved { name } => self.buffers.saved(&ours(name)),
                Told::Closed { name } => self.buffers.close(&ours(name)),
                Told::Ready => drop(ready.take().map(|ready| ready.send(()))),
                Told::Reply { id, reply } => {
                    drop(connection.waiting.lock().unwrap().remove(&id).map(|it| it.send(reply)))
                }
            }
        }
        names.iter().for_each(|name| self.buffers.close(name));
        connection.waiting.lock().unwrap().clear();
        self.links.joined.lock().unwrap().remove(&socket);
    }
}

impl LinkedEditor {
    fn call(&self, name: &str, call: Call) -> impl Future<Output = Reply> + use<> {
        let (id, (resolve, reply)) =
            (self.0.last_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.0.waiting.lock().unwrap().insert(id, resolve);
        self.0.outbox.send(Asked::Call { id, name: name[self.0.prefix.len()..].into(), call }).ok();
        reply.map(Result::unwrap_or_default)
    }
}

impl Editor for LinkedEditor {
    fn quirks(&self) -> Quirks {
        self.1
    }

    fn apply(&self, edit: &BufferEdit) -> BoxFuture<'static, bool> {
        let (version, length, replacements) =
            (edit.version, edit.base.len_bytes(), edit.replacements.clone());
        self.call(&edit.name, Call::Apply { version, length, replacements })
            .map(|it| it.applied)
            .boxed()
    }

    fn save(&self, name: &str) -> BoxFuture<'static, ()> {
        self.call(name, Call::Save).map(drop).boxed()
    }

    fn problems(&self, name: &str, version: i32) -> BoxFuture<'static, Option<Vec<Problem>>> {
        self.call(name, Call::Problems { version }).map(|it| it.problems).boxed()
    }
}
