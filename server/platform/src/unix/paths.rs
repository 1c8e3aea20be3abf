//! How paths are spelled, and where editors keep their files.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Whether its usual file system takes `A` for `a`.
pub const IGNORES_CASE: bool = cfg!(target_os = "macos");

/// The reverse of [`OsStr::as_encoded_bytes`].
pub fn from_bytes(bytes: &[u8]) -> Option<&Path> {
    Some(OsStr::from_bytes(bytes).as_ref())
}

/// The one absolute path of something that exists.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Where `path` points for a command that runs in `folder`, by the text alone.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    folder.join(path)
}

/// Whether merely looking at `path` may call a machine other than that of `folder`.
pub fn is_foreign(_path: &Path, _folder: &Path) -> bool {
    false
}

/// Chooses one among the spellings of a path that has no links in it.
pub fn respell(path: PathBuf) -> PathBuf {
    path
}

/// What is left of a name without all that some file system would pass over.
pub fn bare_name(name: &OsStr) -> String {
    name.to_string_lossy().to_ascii_lowercase()
}

pub fn helix_config() -> Option<PathBuf> {
    Some(user_folder("XDG_CONFIG_HOME", ".config")?.join("helix"))
}

pub fn neovim_data(app: &str) -> Option<PathBuf> {
    Some(user_folder("XDG_DATA_HOME", ".local/share")?.join(app))
}

/// A folder that an XDG variable names, or else its usual place in the user's home.
fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(usual)))
}
