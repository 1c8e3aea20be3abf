//! Tracks the folders that the shell may be in, and locates paths from there.

use std::path::{Component, Path};

use crate::syntax::Word;
use crate::{Place, Policy};

/// Past these the folder counts as unknown, which keeps the cost of a line linear.
const MAX_FOLDERS: usize = 16;
const MAX_PATH: usize = 1024;

/// There can be several, because a `cd` may fail or be skipped.
#[derive(Clone, PartialEq)]
pub struct Folders {
    /// Written as `Policy::place` takes them; the workspace's root is empty.
    known: Vec<String>,
    /// It may also be in a folder that the line does not tell.
    lost: bool,
}

pub enum Location {
    Inside,
    /// The path and why it is protected.
    Protected(String),
    Unknown,
}

fn is_absolute(path: &str) -> bool {
    path == "~" || path.starts_with("~/") || is_rooted(path)
}

/// On Windows, a drive or a backslash is a root too.
fn is_rooted(path: &str) -> bool {
    matches!(Path::new(path).components().next(), Some(Component::Prefix(_) | Component::RootDir))
}

/// Drops `.` and resolves `..` by the text alone.
pub fn normalize(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if rooted => {}
            ("..", Some(&last)) if last != ".." && last != "~" => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let in_folder_named_tilde = !is_absolute(path) && parts.first() == Some(&"~");
    let start = if rooted { "/" } else { ["", "./"][usize::from(in_folder_named_tilde)] };
    format!("{start}{}", parts.join("/"))
}

impl Folders {
    pub fn root() -> Self {
        Self { known: vec![String::new()], lost: false }
    }

    pub fn unknown() -> Self {
        Self { known: Vec::new(), lost: true }
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.lost |= other.lost;
        other.known.iter().for_each(|folder| self.add(folder));
        self
    }

    fn add(&mut self, folder: &str) {
        if self.known.iter().any(|known| known == folder) {
        } else if self.known.len() < MAX_FOLDERS && folder.len() <= MAX_PATH {
            self.known.push(folder.into());
        } else {
            self.lost = true;
        }
    }

    /// Where a successful `cd` to `target` ends.
    pub fn enter(&self, target: &Word) -> Self {
        if !target.is_known() {
            return Self::unknown();
        }
        let path = target.path();
        let mut entered = Self { known: Vec::new(), lost: self.lost && !is_absolute(&path) };
        for folder in self.paths(&path) {
            // Bash resolves `..` by the text first, and through links if that fails.
            entered.add(&normalize(&folder));
            entered.add(&folder);
        }
        entered
    }

    /// What `path` may be, as seen from the workspace's root.
    pub fn paths(&self, path: &str) -> Vec<String> {
        if is_absolute(path) {
            return vec![path.into()];
        }
        let from = |folder: &String| match folder.as_str() {
            "" => path.into(),
            _ => format!("{}/{path}", folder.trim_end_matches('/')),
        };
        self.known.iter().map(from).collect()
    }

    pub fn locate(&self, word: &Word, policy: &Policy) -> Location {
        if !word.is_known() {
            return Location::Unknown;
        }
        let written = word.path();
        for path in self.paths(&written) {
            if let Place::Protected(why) = (policy.place)(&path) {
                return Location::Protected(format!("`{path}`: {why}"));
            }
        }
        if self.lost && !is_absolute(&written) { Location::Unknown } else { Location::Inside }
    }
}
