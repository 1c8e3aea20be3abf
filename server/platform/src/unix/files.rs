//! Who may read a file, and what the file system knows of it besides its content.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::Staged;

/// Opens for writing. A file that is thereby created gets `mode`, less the umask.
pub fn options(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.write(true).mode(mode);
    options
}

/// Makes a folder, and those above it, for the user alone.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn is_open_to_others(file: &Metadata) -> bool {
    file.mode() & 0o077 != 0
}

pub fn mode(file: &Metadata) -> u32 {
    file.mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// A number that stays with a file when it is moved.
pub fn inode(_: &Path, file: &Metadata) -> i64 {
    file.ino() as i64
}

/// Numbers of which one changes whenever the file does, as far as the clock can tell.
pub fn stamp(file: &Metadata) -> [i64; 5] {
    [file.ino() as i64, file.len() as i64, file.mtime(), file.ctime(), file.ctime_nsec()]
}

pub fn changed_at(file: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

pub fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Removes a file or a link.
pub fn unlink(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// New content with the owner, mode and attributes of `original`, to take its place. `None` where
/// that would lose something, such as a hard link, so that the file must be overwritten.
pub fn twin<'a>(
    path: &'a Path,
    bytes: &[u8],
    original: &File,
    seen: &Metadata,
) -> io::Result<Option<Staged<'a>>> {
    let make = || {
        let staged = Staged::new(path, bytes, 0o600)?;
        std::os::unix::fs::fchown(staged.file(), Some(seen.uid()), Some(seen.gid()))?;
        staged.file().set_permissions(seen.permissions())?;
        copy_attributes(original, staged.file());
        io::Result::Ok(staged)
    };
    match (seen.nlink() == 1).then(make) {
        Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
        staged => staged.transpose(),
    }
}

/// Access lists and labels. Those that only root may set are left to the system's defaults.
fn copy_attributes(from: &File, to: &File) {
    let (mut names, mut value) = ([0; 4096], [0; 4096]);
    let length = rustix::fs::flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        if let Ok(length) = rustix::fs::fgetxattr(from, name, &mut value[..]) {
            rustix::fs::fsetxattr(to, name, &value[..length], rustix::fs::XattrFlags::empty()).ok();
        }
    }
}

/// On Linux, a path that leads to `file` while it is open.
pub(crate) fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Whether other machines may write there too, unseen by this one's locks and watches.
pub fn is_on_network(path: &Path) -> bool {
    let Ok(system) = rustix::fs::statfs(path) else { return false };
    #[cfg(target_os = "linux")]
    {
        // NFS, SMB, SMB2, CIFS, FUSE (sshfs), 9P, AFS, Ceph and Lustre.
        const KINDS: [u32; 9] = [
            0x6969,
            0x517b,
            0xfe53_4d42,
            0xff53_4d42,
            0x6573_5546,
            0x0102_1997,
            0x5346_414f,
            0x00c3_6400,
            0x0bd0_0bd0,
        ];
        KINDS.contains(&(system.f_type as u32))
    }
    #[cfg(not(target_os = "linux"))]
    {
        const MNT_LOCAL: u64 = 0x1000;
        system.f_flags as u64 & MNT_LOCAL == 0
    }
}
