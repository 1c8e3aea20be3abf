//! What the home remembers of one project: its trust, its "always" rules and its pins.

use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256, digest};
use ropewalk_workspace::{Paths, read_text, write_private};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Permissions;
use crate::Result;

/// What runs code.
const PROGRAMS: [&str; 3] = [".ropewalk/hooks.json", ".ropewalk/plugins", ".mcp.json"];
/// What can loosen the gate, redirect requests, or run once something names it.
const SETTINGS: [&str; 5] = [
    ".ropewalk/config.yaml",
    ".ropewalk/extensions",
    ".ropewalk/hooks",
    ".ropewalk/agents",
    ".claude/agents",
];
/// These change with use, so only their being there counts.
const STORES: [&str; 2] = [".ropewalk/auth.json", ".ropewalk/ropewalk.db"];

/// In a project, and in the user's folder. The first wins.
pub const SKILL_ROOTS: [&str; 3] = [".ropewalk/skills", ".agents/skills", ".claude/skills"];
pub const COMMAND_ROOTS: [&str; 2] = [".ropewalk/commands", ".claude/commands"];
/// How far below its root a skill's or a command's file may lie.
pub const MAX_DEPTH: usize = 4;
/// Trust covers a skill or a command only if its text has this key.
pub const ALLOWED_TOOLS: &str = "allowed-tools";

pub struct Project<'a> {
    paths: &'a Paths,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// For whoever opens the file.
    folder: String,
    /// The digest of the covered files when the user trusted them.
    trusted: Option<String>,
    /// The skills and commands among those files, so that a start need not read all the others.
    allowing: Option<Vec<PathBuf>>,
    pub granted: Permissions,
    pub pins: Vec<String>,
}

impl<'a> Project<'a> {
    pub fn new(paths: &'a Paths) -> Self {
        Self { paths }
    }

    /// A file in the project's `.ropewalk/`, unless that folder is the home itself.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let folder = self.paths.resolve_from(self.paths.root(), ".ropewalk");
        (folder != self.paths.home()).then(|| folder.join(name))
    }

    /// The names of the project's files that would run code.
    pub(super) fn programs(&self) -> impl Iterator<Item = String> {
        PROGRAMS.into_iter().filter(|name| self.own(name).is_some()).map(Into::into)
    }

    /// The place of `name`, if it exists and is not the home's.
    fn own(&self, name: &str) -> Option<PathBuf> {
        let path = Some(self.paths.root().join(name)).filter(|it| it.exists())?;
        (!name.starts_with(".ropewalk") || self.file("").is_some()).then_some(path)
    }

    /// The files at or below `names`, relative to the project.
    fn below(&self, names: &[&str], depth: usize) -> Vec<PathBuf> {
        let walk = |start| WalkDir::new(start).follow_links(true).max_depth(depth);
        let entries = names.iter().filter_map(|name| self.own(name)).flat_map(walk).flatten();
        let files = entries.filter(|it| it.file_type().is_file());
        files
            .filter_map(|it| Some(it.path().strip_prefix(self.paths.root()).ok()?.into()))
            .collect()
    }

    /// The skills and commands that allow tools: among `listed`, or else among all there are.
    fn allowing(&self, listed: Option<Vec<PathBuf>>) -> Vec<PathBuf> {
        let allows = |name: &PathBuf| {
            let text = read_text(&self.paths.root().join(name)).ok().flatten();
            text.is_some_and(|text| text.contains(ALLOWED_TOOLS))
        };
        let mut files = listed.unwrap_or_else(|| {
            let mut files = self.below(&SKILL_ROOTS, MAX_DEPTH);
            files.retain(|it| it.ends_with("SKILL.md"));
            [files, self.below(&COMMAND_ROOTS, MAX_DEPTH)].concat()
        });
        files.retain(allows);
        files
    }

    /// The files that trust covers, relative to the project.
    fn covered(&self, allowing: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut files = self.below(&[&PROGRAMS[..], &SETTINGS, &STORES].concat(), usize::MAX);
        files.extend(allowing);
        files.extend(super::extensions::covered(self.paths));
        files.sort();
        files.dedup();
        files
    }

    /// Returns what to tell the user.
    pub fn set_trust(&self, trust: bool) -> Result<String> {
        let allowing = self.allowing(None);
        let (root, files) = (self.paths.root().display(), self.covered(allowing.clone()));
        let digest = trust.then(|| self.digest(&files)).transpose()?;
        self.update(|memory| {
            (memory.trusted, memory.allowing) = (digest, trust.then_some(allowing))
        })?;
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
        Ok(match files.join(", ") {
            _ if !trust => format!("{root} is not trusted."),
            files if files.is_empty() => {
                format!("{root} is trusted. It has no settings yet; adding some ends the trust.")
            }
            files => format!("{root} is trusted until these change: {files}."),
        })
    }

    pub(crate) fn is_trusted(&self, memory: &Memory) -> Result<bool> {
        let Some(trusted) = &memory.trusted else { return Ok(false) };
        Ok(*trusted == self.digest(&self.covered(self.allowing(memory.allowing.clone())))?)
    }

    /// Whether the user has trusted the `allowed-tools` of the file at `real`, as it is now.
    pub fn trusts_allowed_tools(&self, real: &Path) -> Result<bool> {
        let memory = self.recall()?;
        let is_it = |name: &PathBuf| self.paths.resolve_from(self.paths.root(), name) == real;
        Ok(self.allowing(memory.allowing.clone()).iter().any(is_it) && self.is_trusted(&memory)?)
    }

    pub(crate) fn recall(&self) -> Result<Memory> {
        let path = self.memory_file();
        let parse = |text: String| {
            let broken =
                |error| format!("{} is damaged ({error}); mend or delete it", path.display());
            Ok(serde_json::from_str(&text).map_err(broken)?)
        };
        read_text(&path)?.map_or_else(|| Ok(Memory::default()), parse)
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Memory)) -> Result<()> {
        let mut memory =
            Memory { folder: self.paths.root().display().to_string(), ..self.recall()? };
        change(&mut memory);
        let text = serde_json::to_vec_pretty(&memory).map_err(|error| error.to_string())?;
        Ok(write_private(&self.memory_file(), &text)?)
    }

    fn memory_file(&self) -> PathBuf {
        let name =
            hex(&digest(&SHA256, self.paths.root().as_os_str().as_encoded_bytes()).as_ref()[..16]);
        self.paths.home().join(format!("projects/{name}.json"))
    }

    fn digest(&self, files: &[PathBuf]) -> Result<String> {
        let mut all = Context::new(&SHA256);
        for name in files {
            let path = self.paths.root().join(name);
            let bytes = match STORES.iter().any(|store| name == Path::new(store)) {
                true => Vec::new(),
                false => {
                    std::fs::read(&path).map_err(ropewalk_workspace::Error::io("read", &path))?
                }
            };
            all.update(digest(&SHA256, name.as_os_str().as_encoded_bytes()).as_ref());
            all.update(digest(&SHA256, &bytes).as_ref());
        }
        Ok(hex(all.finish().as_ref()))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
