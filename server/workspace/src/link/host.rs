//! The side of a link that has the editor.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use ropewalk_platform::files;
use ropewalk_platform::link::{Listener, Reader, Writer};

use super::{Asked, Call, Reply, Told, mailboxes};
use crate::buffers::BufferEdit;
use crate::{Error, Result, Workspace};

impl Workspace {
    /// Offers this server's buffers to the user's others. Later calls do nothing.
    pub fn host(self: &Arc<Self>) -> Result<()> {
        let socket = self.links.folder.join(format!("{}.sock", std::process::id()));
        if self.links.hosting.set(socket.clone()).is_err() {
            return Ok(());
        }
        let listen = || {
            files::make_private_folder(&self.links.folder)?;
            // It gets its name once it listens: a socket that refuses is taken for a dead one.
            let unready = socket.with_extension("new");
            let listener = Listener::bind(&unready)?;
            std::fs::rename(unready, &socket).map(|()| listener)
        };
        let (mut listener, workspace) =
            (listen().map_err(Error::io("listen on", &socket))?, self.clone());
        tokio::spawn(async move {
            while let Ok(stream) = listener.accept().await {
                tokio::spawn(workspace.clone().serve_guest(stream));
            }
        });
        Ok(())
    }

    async fn serve_guest(self: Arc<Self>, stream: (Reader, Writer)) {
        let (mut inbox, outbox) = mailboxes(stream);
        while let Some(asked) = inbox.next().await {
            match asked {
                Asked::Join { root } => self.buffers.share(root, outbox.clone()),
                Asked::Call { id, name, call } => {
                    let (reply, outbox) = (self.pass_on(name, call), outbox.clone());
                    tokio::spawn(async move {
                        let reply =
                            futures::future::OptionFuture::from(reply).await.unwrap_or_default();
                        outbox.send(Told::Reply { id, reply }).ok();
                    });
                }
            }
        }
    }

    /// `None` where the document is no longer what the guest took it for.
    fn pass_on(&self, name: String, call: Call) -> Option<BoxFuture<'static, Reply>> {
        let (editor, base, current) = self.buffers.own(&name)?;
        Some(match call {
            Call::Apply { version, length, replacements }
                if version == current && length == base.len_bytes() =>
            {
                let applied = editor.apply(&BufferEdit { name, version, base, replacements });
                applied.map(|applied| Reply { applied, problems: None }).boxed()
            }
            Call::Apply { .. } => return None,
            Call::Save => editor.save(&name).map(|()| Reply::default()).boxed(),
            Call::Problems { version } => editor
                .problems(&name, version)
                .map(|problems| Reply { applied: false, problems })
                .boxed(),
        })
    }
}
