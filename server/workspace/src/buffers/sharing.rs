//! Buffers across a link: ours, told to guests, and a host's, borrowed.

use std::path::PathBuf;
use std::sync::Arc;

use ropey::Rope;
use tokio::sync::mpsc::UnboundedSender;

use super::{Agreed, Buffer, Buffers, Editor};
use crate::link::Told;

pub(super) struct Guest {
    root: PathBuf,
    outbox: UnboundedSender<Told>,
}

impl Guest {
    /// Returns whether it is still there.
    fn tell(&self, buffer: &Buffer, told: impl FnOnce() -> Told) -> bool {
        if !buffer.borrowed && buffer.path.starts_with(&self.root) && buffer.path.to_str().is_some()
        {
            self.outbox.send(told()).ok();
        }
        !self.outbox.is_closed()
    }
}

impl Buffer {
    pub(super) fn opened(&self, name: &str) -> Told {
        let (path, text, agreed) =
            (self.path.clone(), self.text.to_string(), Some(self.saved.agreed));
        Told::Opened {
            name: name.into(),
            path,
            version: self.version,
            text,
            quirks: self.editor.quirks(),
            agreed,
        }
    }
}

impl Buffers {
    /// Tells a guest of our own buffers below `root`, now and as they change.
    pub(crate) fn share(&self, root: PathBuf, outbox: UnboundedSender<Told>) {
        let (guest, open) = (Guest { root, outbox }, self.open.lock().unwrap());
        for (name, buffer) in open.iter() {
            guest.tell(buffer, || buffer.opened(name));
        }
        guest.outbox.send(Told::Ready).ok();
        self.guests.lock().unwrap().push(guest);
    }

    pub(super) fn tell_guests(&self, buffer: &Buffer, told: impl Fn() -> Told) {
        self.guests.lock().unwrap().retain(|guest| guest.tell(buffer, &told));
    }

    /// Opens a host's buffer. `agreed` is what the host knows of its last save.
    pub(crate) fn borrow(
        &self,
        editor: Arc<dyn Editor>,
        name: &str,
        path: PathBuf,
        version: i32,
        text: &str,
        agreed: Option<Agreed>,
    ) {
        let mut buffer = Buffer::new(editor, path, version, text);
        (buffer.borrowed, buffer.saved.agreed) = (true, agreed.unwrap_or(buffer.saved.agreed));
        self.insert(name, buffer);
    }

    /// The editor, text and version of one of our own buffers.
    pub(crate) fn own(&self, name: &str) -> Option<(Arc<dyn Editor>, Rope, i32)> {
        self.with(name, |it| {
            (!it.borrowed).then(|| (it.editor.clone(), it.text.clone(), it.version))
        })?
    }
}
