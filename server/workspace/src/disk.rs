//! Reading files, and replacing them so that a crash leaves the old content or the new.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ropewalk_platform::files::{self, make_private_folder};
use ropewalk_platform::{Staged, paths};
use serde::{Deserialize, Serialize};

use crate::text::encoding;
use crate::{Error, Result};

pub(crate) const MAX_FILE: u64 = 64 << 20;

/// Opens a regular file. A pipe or a device could block for ever.
pub(crate) fn open(path: &Path) -> io::Result<(File, u64)> {
    let metadata = fs::metadata(path)?;
    match metadata.file_type() {
        kind if kind.is_file() => Ok((File::open(path)?, metadata.len())),
        kind if kind.is_dir() => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, size) = open(path)?;
    if size > MAX_FILE {
        return Err(io::Error::new(ErrorKind::FileTooLarge, "it is over the limit of 64 MiB"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// The text of a settings file in any encoding, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Error::io("read", path)(error)),
        Ok(bytes) => match encoding::decode(&bytes, None) {
            Some(decoded) => Ok(Some(decoded.text.into())),
            None => Err(Error::Binary(path.display().to_string())),
        },
    }
}

/// Replaces one of Ropewalk's own files, which only the user may read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        make_private_folder(path.parent().unwrap_or(path))?;
        Staged::new(path, bytes, 0o600)?.replace()
    };
    write().map_err(Error::io("write", path))
}

/// Writes a settings file of the user's, keeping its mode and the links that lead to it.
pub fn write_keeping(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || match paths::canonical(path) {
        Ok(real) => replace(&real, bytes, &real.metadata()?),
        Err(_) => {
            make_private_folder(path.parent().unwrap_or(path)).and_then(|()| create(path, bytes))
        }
    };
    write().map_err(Error::io("write", path))
}

/// Never overwrites.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::new(path, bytes, 0o666)?.create()
}

/// Replaces the content of an existing file, and keeps its mode, owner, attributes and links.
/// `seen` is its metadata from before the old content was read.
pub(crate) fn replace(path: &Path, bytes: &[u8], seen: &Metadata) -> io::Result<()> {
    if seen.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let original = File::options().write(true).open(path)?;
    let twin = files::twin(path, bytes, &original, seen)?;
    if identity(&fs::metadata(path)?) != identity(seen) {
        return Err(io::Error::other("another program is writing it; try again"));
    }
    match twin {
        Some(twin) => twin.replace(),
        None => overwrite(&original, bytes, seen.len()),
    }
}

/// The part that needs new space goes first, so a full disk fails before any old byte is touched.
fn overwrite(mut file: &File, bytes: &[u8], old_size: u64) -> io::Result<()> {
    let (inside, beyond) = bytes.split_at(bytes.len().min(old_size as usize));
    file.seek(SeekFrom::Start(old_size))?;
    file.write_all(beyond).inspect_err(|_| drop(file.set_len(old_size)))?;
    file.rewind()?;
    file.write_all(inside)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

/// Changes whenever the file does, as far as the file system's clock can tell.
pub(crate) fn identity(file: &Metadata) -> i64 {
    xxhash_rust::xxh3::xxh3_64(files::stamp(file).map(i64::to_le_bytes).as_flattened()) as i64
}

/// The identity of a file that is old enough for any further write to change it.
pub(crate) fn settled_identity(file: &Metadata) -> Option<i64> {
    let changed = files::changed_at(file);
    let coarse = changed.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() == 0);
    let tick = Duration::from_millis(if coarse { 2000 } else { 20 });
    (changed + tick < SystemTime::now()).then(|| identity(file))
}

/// What a path holds, whole. The journal stores it by position: add variants at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Node {
    Missing,
    /// With the mode that the umask gives.
    Folder,
    Link(PathBuf),
    File {
        mode: u32,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// Something of which there is no copy.
    Unkept,
    FolderWithMode(u32),
}

impl Node {
    pub(crate) fn read(path: &Path, max_size: u64) -> Self {
        match fs::symlink_metadata(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Self::Missing
            }
            Ok(it) if it.is_dir() => Self::FolderWithMode(files::mode(&it)),
            Ok(it) if it.is_symlink() => path
                .read_link()
                .ok()
                .filter(|to| to.to_str().is_some())
                .map_or(Self::Unkept, Self::Link),
            Ok(it) if it.len() <= max_size => read(path)
                .map_or(Self::Unkept, |bytes| Self::File { mode: files::mode(&it), bytes }),
            _ => Self::Unkept,
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder | Self::FolderWithMode(_))
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// Puts this node where `old` is now. A folder gives way only when it is empty.
    pub(crate) fn put(&self, path: &Path, old: &Self) -> io::Result<()> {
        match (old, self) {
            (Self::File { .. }, Self::File { .. }) | (Self::Missing, _) => {}
            (Self::FolderWithMode(_), Self::FolderWithMode(mode)) => {
                return files::set_mode(path, *mode);
            }
            _ if old.is_folder() => fs::remove_dir(path)?,
            _ => files::unlink(path)?,
        }
        if *self != Self::Missing {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
        }
        match self {
            Self::Missing | Self::Unkept => Ok(()),
            Self::Folder => fs::create_dir(path),
            // Its owner must be able to put its files back.
            Self::FolderWithMode(mode) => {
                fs::create_dir(path).and_then(|()| files::set_mode(path, mode | 0o700))
            }
            Self::Link(target) => files::symlink(target, path),
            Self::File { mode, bytes } => {
                match fs::symlink_metadata(path) {
                    Ok(_) if old.bytes() == Some(bytes) => {}
                    Ok(seen) if old.bytes().is_some() && seen.permissions().readonly() => {
                        files::set_mode(path, files::mode(&seen) | 0o200)?;
                        replace(path, bytes, &path.metadata()?)?;
                    }
                    Ok(seen) if old.bytes().is_some() => replace(path, bytes, &seen)?,
                    _ => Staged::new(path, bytes, *mode)?.create()?,
                }
                files::set_mode(path, *mode)
            }
        }
    }
}

/// Never overwrites, except that a name may change its case where the file system ignores case.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let recased = from.as_os_str().eq_ignore_ascii_case(to);
    let inode = |path| fs::symlink_metadata(path).map(|file| files::inode(path, &file));
    match inode(to) {
        Ok(there) if !recased || there != inode(from)? => {
            Err(io::Error::new(ErrorKind::AlreadyExists, "the destination exists"))
        }
        _ => fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to)),
    }
}
