//! Tells which of a buffer and its file has moved on. LSP does not say.

use std::path::Path;

use ropey::Rope;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::disk;
use crate::text::encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The file changed and the editor has not reloaded it, so the disk is the truth.
    Stale,
    Clean,
    Unsaved,
    /// Both changed.
    Diverged,
}

impl Standing {
    pub fn is_unsaved(self) -> bool {
        self >= Self::Unsaved
    }
}

/// What is known of a buffer's file. A digest is `None` where there is no text file.
pub(super) struct Saved {
    pub agreed: Agreed,
    disk: Disk,
    /// Of the buffer, until it or the file changes.
    buffer: Option<u64>,
}

/// The digests of the buffer and the file when they last agreed. They differ where the editor
/// reads a legacy encoding in its own way.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Agreed {
    buffer: Option<u64>,
    disk: Option<u64>,
}

struct Disk {
    identity: Option<i64>,
    digest: Option<u64>,
    /// Of its ASCII alone, if that is all that editors read alike: as we read it, and byte by
    /// byte, since some encodings use such bytes inside other characters.
    ascii: Option<[u64; 2]>,
}

impl Disk {
    fn read(path: &Path) -> Self {
        let identity = path.metadata().ok().as_ref().and_then(disk::settled_identity);
        let bytes = disk::read(path).ok();
        let decoded = bytes.as_deref().and_then(|bytes| encoding::decode(bytes, None));
        let legacy = decoded.as_ref().filter(|decoded| !decoded.is_unicode());
        let ascii = legacy.zip(bytes.as_deref()).map(|(decoded, bytes)| {
            [&decoded.text, &String::from_utf8_lossy(bytes)].map(|text| digest(ascii_of(text)))
        });
        Self { identity, digest: decoded.map(|it| digest([&*it.text])), ascii }
    }

    /// Whether `text` may be an editor's reading of this legacy file.
    fn resembles(&self, text: &Rope) -> bool {
        self.ascii.is_some_and(|ascii| ascii.contains(&digest(text.chunks().flat_map(ascii_of))))
    }
}

impl Saved {
    /// For a buffer that has just been opened or saved.
    pub(super) fn read(path: &Path, text: &Rope) -> Self {
        let disk = Disk::read(path);
        let buffer = if disk.resembles(text) { Some(digest(text.chunks())) } else { disk.digest };
        Self { agreed: Agreed { buffer, disk: disk.digest }, disk, buffer: None }
    }

    /// Notices a reload or an unannounced save before further typing hides it. While the file
    /// stays as it is, this costs one look at its metadata.
    pub(super) fn follow(&mut self, path: &Path, text: &Rope) {
        self.buffer = None;
        self.refresh(path);
        if self.disk.digest != self.agreed.disk {
            self.compare(path, text);
        }
    }

    pub(super) fn compare(&mut self, path: &Path, text: &Rope) -> Standing {
        self.refresh(path);
        self.buffer.get_or_insert_with(|| digest(text.chunks()));
        let disk = self.disk.digest;
        // An empty buffer that never had a file holds nothing to save.
        let buffer = self
            .buffer
            .filter(|&it| self.agreed.disk.is_some() || disk == Some(it) || it != digest([]));
        let both_moved = buffer != self.agreed.buffer && disk != self.agreed.disk;
        if buffer == disk || (both_moved && self.disk.resembles(text)) {
            self.agreed = Agreed { buffer, disk };
        }
        match (buffer == self.agreed.buffer, disk == self.agreed.disk) {
            (true, true) => Standing::Clean,
            (true, false) => Standing::Stale,
            (false, true) => Standing::Unsaved,
            (false, false) => Standing::Diverged,
        }
    }

    fn refresh(&mut self, path: &Path) {
        let now = path.metadata().ok().as_ref().map(disk::identity);
        if now.is_none() || now != self.disk.identity {
            (self.disk, self.buffer) = (Disk::read(path), None);
        }
    }
}

/// Blind to what editors change on the way in: carriage returns, and a final line feed.
fn digest<'a>(chunks: impl IntoIterator<Item = &'a str>) -> u64 {
    let (mut hasher, mut ended) = (Xxh3Default::new(), false);
    for chunk in chunks.into_iter().filter(|chunk| !chunk.is_empty()) {
        chunk.split('\r').for_each(|part| hasher.update(part.as_bytes()));
        ended = chunk.ends_with('\n');
    }
    if !ended {
        hasher.update(b"\n");
    }
    hasher.digest()
}

fn ascii_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii())
}
