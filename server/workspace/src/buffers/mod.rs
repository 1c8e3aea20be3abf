//! The editors' open documents, mirrored as ropes. A rope changes only when its editor says so.

mod delivery;
mod editor;
mod sharing;
mod standing;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use ropey::Rope;
use tokio::sync::watch;
use tokio::time::timeout;

pub use editor::{BufferEdit, Editor, Problem, Quirks};
pub(crate) use standing::Agreed;
pub use standing::Standing;

use crate::link::Told;
use delivery::Echo;
use sharing::Guest;
use standing::Saved;

#[derive(Default)]
pub struct Buffers {
    /// By the name that the editor uses, since two names can lead to one file.
    open: Mutex<BTreeMap<String, Buffer>>,
    /// When each file was last saved. It outlasts the buffer.
    saves: Mutex<BTreeMap<PathBuf, Instant>>,
    guests: Mutex<Vec<Guest>>,
    activity: watch::Sender<()>,
}

struct Buffer {
    path: PathBuf,
    editor: Arc<dyn Editor>,
    /// It belongs to the editor of another server.
    borrowed: bool,
    text: Rope,
    version: i32,
    saved: Saved,
    /// Whether some of the unsaved changes are the user's.
    typed: bool,
    /// Held while an edit is in flight.
    flight: Arc<tokio::sync::Mutex<()>>,
    echo: Option<Echo>,
}

/// A buffer at one moment.
#[derive(Clone)]
pub struct BufferView {
    pub name: String,
    pub path: PathBuf,
    pub text: Rope,
    pub standing: Standing,
    pub quirks: Quirks,
    /// Whether some of its unsaved changes are the user's.
    pub typed: bool,
    borrowed: bool,
}

impl Buffers {
    /// `path` is the resolved path of the document that the editor calls `name`.
    pub fn open(
        &self,
        editor: Arc<dyn Editor>,
        name: &str,
        path: PathBuf,
        version: i32,
        text: &str,
    ) {
        self.insert(name, Buffer::new(editor, path, version, text));
    }

    fn insert(&self, name: &str, buffer: Buffer) {
        self.tell_guests(&buffer, || buffer.opened(name));
        self.open.lock().unwrap().insert(name.into(), buffer);
        self.activity.send_replace(());
    }

    /// Makes all the `changes` that lead to `version`, as one. For each, `locate` gives bytes of
    /// the rope as it then is, and their new text.
    pub fn change<C>(
        &self,
        name: &str,
        version: i32,
        changes: Vec<C>,
        locate: impl Fn(&Rope, C) -> (Range<usize>, String),
    ) {
        self.with(name, |buffer| {
            buffer.saved.follow(&buffer.path, &buffer.text);
            let mut replacements = Vec::new();
            for change in changes {
                let (bytes, text) = locate(&buffer.text, change);
                let [start, end] = [bytes.start, bytes.end].map(|at| buffer.text.byte_to_char(at));
                buffer.text.remove(start..end);
                buffer.text.insert(start, &text);
                buffer.echo.iter_mut().for_each(|echo| echo.listen(&buffer.text));
                replacements.push((bytes, text));
            }
            (buffer.version, buffer.typed) = (version, true);
            buffer.saved.follow(&buffer.path, &buffer.text);
            self.tell_guests(buffer, || Told::Changed {
                name: name.into(),
                version,
                replacements: replacements.clone(),
            });
        });
        self.activity.send_replace(());
    }

    pub fn saved(&self, name: &str) {
        self.with(name, |buffer| {
            self.saves.lock().unwrap().insert(buffer.path.clone(), Instant::now());
            buffer.saved = Saved::read(&buffer.path, &buffer.text);
            buffer.standing();
            self.tell_guests(buffer, || Told::Saved { name: name.into() });
        });
        self.activity.send_replace(());
    }

    pub(crate) fn was_saved_since(&self, path: &Path, moment: Instant) -> bool {
        self.saves.lock().unwrap().get(path).is_some_and(|&saved| saved > moment)
    }

    pub fn close(&self, name: &str) {
        if let Some(buffer) = self.open.lock().unwrap().remove(name) {
            self.tell_guests(&buffer, || Told::Closed { name: name.into() });
        }
        self.activity.send_replace(());
    }

    /// The file and text of the document called `name`, without a look at the disk.
    pub fn document(&self, name: &str) -> Option<(PathBuf, Rope)> {
        self.with(name, |buffer| (buffer.path.clone(), buffer.text.clone()))
    }

    /// The names under which `path` is open in our own editor.
    pub fn names_of(&self, path: &Path) -> Vec<String> {
        let open = self.open.lock().unwrap();
        open.iter()
            .filter(|(_, buffer)| buffer.path == path && !buffer.borrowed)
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The buffer that stands for `path`: of several, the one furthest from the disk, and
    /// then our own.
    pub fn find(&self, path: &Path) -> Option<BufferView> {
        self.matching(|it| it == path).into_iter().max_by_key(|it| (it.standing, !it.borrowed))
    }

    pub fn matching(&self, wanted: impl Fn(&Path) -> bool) -> Vec<BufferView> {
        let mut open = self.open.lock().unwrap();
        let view = |(name, buffer): (&String, &mut Buffer)| BufferView {
            standing: buffer.standing(),
            name: name.clone(),
            path: buffer.path.clone(),
            text: buffer.text.clone(),
            quirks: buffer.editor.quirks(),
            typed: buffer.typed,
            borrowed: buffer.borrowed,
        };
        open.iter_mut().filter(|(_, buffer)| wanted(&buffer.path)).map(view).collect()
    }

    /// The files among `wanted` whose buffers hold text that the disk lacks.
    pub fn unsaved(&self, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let unsaved = self.matching(wanted).into_iter().filter(|it| it.standing.is_unsaved());
        unsaved.map(|buffer| buffer.path).collect()
    }

    /// Asks the editors that can be asked to save these buffers.
    pub async fn save(&self, buffers: &[BufferView]) {
        let able = buffers.iter().filter(|buffer| buffer.quirks.saves);
        let saves: Vec<_> =
            able.filter_map(|it| self.with(&it.name, |ours| ours.editor.save(&it.name))).collect();
        timeout(delivery::PATIENCE, futures::future::join_all(saves)).await.ok();
    }

    /// The errors in a buffer's current text, or `None` if its editor cannot tell in time.
    pub async fn problems(&self, name: &str) -> Option<Vec<Problem>> {
        let reply = self.with(name, |buffer| buffer.editor.problems(name, buffer.version))?;
        timeout(delivery::PATIENCE, reply).await.ok()?
    }

    /// Wakes whenever any buffer is opened, changed, saved or closed.
    pub fn activity(&self) -> watch::Receiver<()> {
        self.activity.subscribe()
    }

    fn with<T>(&self, name: &str, work: impl FnOnce(&mut Buffer) -> T) -> Option<T> {
        self.open.lock().unwrap().get_mut(name).map(work)
    }
}

impl Buffer {
    fn new(editor: Arc<dyn Editor>, path: PathBuf, version: i32, text: &str) -> Self {
        let text = Rope::from_str(text);
        let saved = Saved::read(&path, &text);
        let (borrowed, flight, echo) = Default::default();
        Self { path, editor, borrowed, text, version, saved, typed: true, flight, echo }
    }

    fn standing(&mut self) -> Standing {
        let standing = self.saved.compare(&self.path, &self.text);
        self.typed &= standing != Standing::Clean;
        standing
    }
}
