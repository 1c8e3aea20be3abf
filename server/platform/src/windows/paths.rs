//! One file has many paths here: in any case, by its short name, with dots, spaces or a stream
//! after its name, behind `\\?\`, and as Git Bash writes it.

use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

pub const IGNORES_CASE: bool = true;

pub fn from_bytes(bytes: &[u8]) -> Option<&Path> {
    str::from_utf8(bytes).ok().map(Path::new)
}

pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(plain)
}

pub fn join(folder: &Path, path: &Path) -> PathBuf {
    let joined = plain(from_git_bash(path).unwrap_or_else(|| folder.join(path)));
    // Windows drops `..`, and the dots and spaces that end a name, before it looks at the disk.
    std::path::absolute(&joined).unwrap_or(joined)
}

/// Windows offers the user's credentials to any server that a path names.
pub fn is_foreign(path: &Path, folder: &Path) -> bool {
    let share = |path: &Path| path.iter().next().map(OsStr::to_ascii_lowercase);
    !is_on_drive(path) && share(path) != share(folder)
}

/// As the disk spells it, as far as it exists.
pub fn respell(path: PathBuf) -> PathBuf {
    let from = |start: &Path| {
        let mut whole = canonical(start).ok()?;
        whole.extend(path.strip_prefix(start).ok()?);
        Some(whole)
    };
    path.ancestors().find_map(from).unwrap_or(path)
}

pub fn bare_name(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']).to_ascii_lowercase()
}

pub fn helix_config() -> Option<PathBuf> {
    Some(Path::new(&std::env::var_os("APPDATA")?).join("helix"))
}

pub fn neovim_data(app: &str) -> Option<PathBuf> {
    let data = ["XDG_DATA_HOME", "LOCALAPPDATA"].into_iter().find_map(std::env::var_os)?;
    Some(Path::new(&data).join(format!("{app}-data")))
}

pub(super) fn is_on_drive(path: &Path) -> bool {
    matches!(prefix(path), Some(Prefix::Disk(_)))
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// Without `\\?\`, which few programs take. The standard library adds it to a long path itself.
fn plain(path: PathBuf) -> PathBuf {
    match (prefix(&path), path.to_str()) {
        (Some(Prefix::VerbatimDisk(_)), Some(text)) => text[r"\\?\".len()..].into(),
        (Some(Prefix::VerbatimUNC(..)), Some(text)) => {
            format!(r"\\{}", &text[r"\\?\UNC\".len()..]).into()
        }
        _ => path,
    }
}

/// `/c/Users` is `C:\Users`.
fn from_git_bash(path: &Path) -> Option<PathBuf> {
    let path = path.to_str()?.strip_prefix('/')?;
    let (drive, rest) = path.split_once('/').unwrap_or((path, ""));
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    is_drive.then(|| format!("{}:/{rest}", drive.to_ascii_uppercase()).into())
}
