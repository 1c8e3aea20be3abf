//! A new file takes its folder's access list, and those in a user's profile admit no other user.
//! Of a mode, only whether the file may be written has a meaning.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::Staged;

const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;

pub fn options(_mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    options
}

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Metadata does not tell.
pub fn is_open_to_others(_: &Metadata) -> bool {
    false
}

pub fn mode(file: &Metadata) -> u32 {
    if file.permissions().readonly() { 0o444 } else { 0o666 }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Only an open file tells its number. The time of its making is the next best.
pub fn inode(path: &Path, file: &Metadata) -> i64 {
    let folders_and_links = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let opened = File::options().access_mode(0).custom_flags(folders_and_links).open(path);
    let known = opened.and_then(winapi_util::file::information);
    known.map_or(file.creation_time(), |it| it.file_index()) as i64
}

pub fn stamp(file: &Metadata) -> [i64; 4] {
    [file.creation_time(), file.len(), file.last_write_time(), mode(file).into()]
        .map(|it| it as i64)
}

/// A copy keeps the time at which its original was written.
pub fn changed_at(file: &Metadata) -> SystemTime {
    file.modified().ok().max(file.created().ok()).unwrap_or(UNIX_EPOCH)
}

pub fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    if path.with_file_name(target).is_dir() {
        symlink_dir(target, path)
    } else {
        symlink_file(target, path)
    }
}

pub fn unlink(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() {
        fs::remove_dir(path)
    } else {
        fs::remove_file(path)
    }
}

/// A rename would lose the file's access list and streams, and fails while most programs read it.
pub fn twin<'a>(_: &'a Path, _: &[u8], _: &File, _: &Metadata) -> io::Result<Option<Staged<'a>>> {
    Ok(None)
}

/// The canonical path of a mapped drive names its server.
pub fn is_on_network(path: &Path) -> bool {
    super::paths::canonical(path).is_ok_and(|path| !super::paths::is_on_drive(&path))
}
