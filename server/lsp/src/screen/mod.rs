//! What plain LSP can show: the chat and review documents, marks on proposals, and progress.
//! Events only change state here; a few tasks then bring the editor in line with it.

mod chat;
mod marks;
mod review;
mod status;
mod transcript;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lsp_types::request::ShowDocument;
use lsp_types::{MessageType, ShowDocumentParams, Url};
use ropewalk_agent::Result;
use ropewalk_protocol::Event;
use ropewalk_workspace::buffers::Buffers;
use ropewalk_workspace::text::Change;
use ropewalk_workspace::{Workspace, write_private};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(crate) use marks::Spot;
pub(crate) use review::Verb;

use crate::server::Server;
use review::Review;
use transcript::Transcript;

/// Each update of a document is an undo step in the editor, so they are few.
const PACE: Duration = Duration::from_millis(80);

/// The documents that are ours. They lie in the home, not in the repository.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Chat,
    Review,
}

impl Kind {
    const ALL: [Self; 2] = [Self::Chat, Self::Review];

    fn file_name(self) -> &'static str {
        ["chat.ropewalk.md", "review.ropewalk.diff"][self as usize]
    }
}

pub(crate) struct Screen {
    /// Apart from the workspace's buffers, so that no tool sees them.
    pub documents: Buffers,
    folder: PathBuf,
    open: Mutex<[Option<Url>; 2]>,
    transcript: Mutex<Transcript>,
    review: Mutex<Review>,
    changes: watch::Sender<()>,
}

impl Screen {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        Self {
            folder: workspace.paths.home().join(format!("documents/{}", std::process::id())),
            documents: Buffers::default(),
            open: Mutex::default(),
            transcript: Mutex::default(),
            review: Mutex::default(),
            changes: watch::Sender::default(),
        }
    }

    /// Takes on a document if it is one of ours, even if an earlier server made it.
    pub(crate) fn adopt(&self, uri: &Url, path: &Path) -> bool {
        let is_ours = path.parent().and_then(Path::parent) == self.folder.parent();
        let kind = Kind::ALL.into_iter().find(|kind| is_ours && path.ends_with(kind.file_name()));
        kind.inspect(|&kind| self.open.lock().unwrap()[kind as usize] = Some(uri.clone())).is_some()
    }

    pub(crate) fn release(&self, uri: &Url) {
        if let Some(kind) = self.kind_of(uri) {
            self.open.lock().unwrap()[kind as usize] = None;
        }
        self.wake();
    }

    pub(crate) fn kind_of(&self, uri: &Url) -> Option<Kind> {
        let open = self.open.lock().unwrap();
        Kind::ALL.into_iter().find(|&kind| open[kind as usize].as_ref() == Some(uri))
    }

    fn uri(&self, kind: Kind) -> Option<Url> {
        self.open.lock().unwrap()[kind as usize].clone()
    }

    fn text(&self, kind: Kind) -> Option<String> {
        Some(self.documents.document(self.uri(kind)?.as_str())?.1.into())
    }

    /// Changes an open document, around whatever the user is typing in it.
    async fn rewrite(&self, kind: Kind, rewrite: impl FnOnce(&str) -> String) {
        let Some((uri, old)) = self.uri(kind).zip(self.text(kind)) else { return };
        let change =
            Change::between(&old, &ropewalk_workspace::text::rewrite(&old, &rewrite(&old)));
        if let Err(error) =
            self.documents.deliver(uri.as_str(), &change, &CancellationToken::new()).await
        {
            tracing::warn!("{} was not updated: {error}", kind.file_name());
        }
    }

    pub(crate) fn wake(&self) {
        self.changes.send_replace(());
    }

    pub(crate) fn clean_up(&self) {
        std::fs::remove_dir_all(&self.folder).ok();
    }
}

impl Server {
    /// Whether the client leaves it to us to show what happens.
    pub(crate) fn is_plain(&self) -> bool {
        !self.editor.announced.events
    }

    pub(crate) fn begin_showing(self: &Arc<Self>) {
        if self.is_plain()
            && let Err(error) = self.agent()
        {
            self.message(MessageType::ERROR, &error.to_string());
        }
        for kind in Kind::ALL {
            let (server, mut changes) = (self.clone(), self.screen.changes.subscribe());
            tokio::spawn(async move {
                while changes.changed().await.is_ok() {
                    if server.screen.uri(kind).is_some() {
                        server.screen.rewrite(kind, |old| server.render(kind, old)).await;
                        server.refresh_lenses();
                        tokio::time::sleep(PACE).await;
                    }
                }
            });
        }
        tokio::spawn(marks::publish(self.clone(), self.screen.changes.subscribe()));
        if self.is_plain() {
            tokio::spawn(status::report(self.clone(), self.screen.changes.subscribe()));
        }
    }

    pub(crate) fn show(&self, event: &Event) {
        self.screen.transcript.lock().unwrap().absorb(event);
        self.screen.review.lock().unwrap().absorb(event);
        if self.is_plain() {
            self.tell(event);
        }
        self.screen.wake();
    }

    /// Only ever at the user's request: showing a document moves the focus in some editors.
    pub(crate) fn open(self: &Arc<Self>, kind: Kind) -> Result<()> {
        self.agent()?.announce();
        let path = self.screen.folder.join(kind.file_name());
        let uri = match self.screen.uri(kind) {
            Some(uri) => uri,
            None => {
                write_private(&path, self.render(kind, "").as_bytes())?;
                Url::from_file_path(&path).map_err(|()| "the home folder has no file URI")?
            }
        };
        let is_first = Kind::ALL.into_iter().all(|kind| self.screen.uri(kind).is_none());
        let take_focus = Some(!self.editor.splits_without_focus(is_first));
        let shown = self.editor.request::<ShowDocument>(ShowDocumentParams {
            uri,
            take_focus,
            external: None,
            selection: None,
        });
        let server = self.clone();
        tokio::spawn(async move {
            if !shown.await.is_some_and(|shown| shown.success) {
                server.message(MessageType::INFO, &format!("open {}", path.display()));
            }
        });
        Ok(())
    }

    fn render(&self, kind: Kind, old: &str) -> String {
        match kind {
            Kind::Chat => self.render_chat(old),
            Kind::Review => self.render_review(),
        }
    }
}
