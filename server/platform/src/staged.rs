//! A file's new content, complete on disk before it takes the file's name.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::files;

const PREFIX: &str = ".ropewalk-";

pub struct Staged<'a> {
    path: &'a Path,
    content: Content,
}

enum Content {
    /// Nothing of it is left if the process is killed. Only Linux has these.
    #[cfg(target_os = "linux")]
    Nameless(File),
    Named(NamedTempFile),
}

impl<'a> Staged<'a> {
    /// The umask applies to `mode`.
    pub fn new(path: &'a Path, bytes: &[u8], mode: u32) -> io::Result<Self> {
        let staged = Self { path, content: Content::new(folder_of(path), mode)? };
        staged.file().write_all(bytes)?;
        staged.file().sync_data()?;
        Ok(staged)
    }

    pub(crate) fn file(&self) -> &File {
        match &self.content {
            #[cfg(target_os = "linux")]
            Content::Nameless(file) => file,
            Content::Named(named) => named.as_file(),
        }
    }

    /// Never overwrites.
    pub fn create(self) -> io::Result<()> {
        match self.content {
            #[cfg(target_os = "linux")]
            Content::Nameless(file) => nameless::link(&file, self.path),
            Content::Named(named) => Ok(named.persist_noclobber(self.path).map(drop)?),
        }
    }

    pub fn replace(self) -> io::Result<()> {
        let named = match self.content {
            // Only a rename can take the place of another file, so it needs a name for a moment.
            #[cfg(target_os = "linux")]
            Content::Nameless(file) => Builder::new()
                .prefix(PREFIX)
                .make_in(folder_of(self.path), |name| nameless::link(&file, name))?
                .into_temp_path(),
            Content::Named(named) => named.into_temp_path(),
        };
        Ok(named.persist(self.path)?)
    }
}

impl Content {
    fn new(folder: &Path, mode: u32) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = nameless::open(folder, mode) {
            return Ok(Self::Nameless(file));
        }
        let open = |name: &Path| files::options(mode).create_new(true).open(name);
        Builder::new().prefix(PREFIX).make_in(folder, open).map(Self::Named)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, OFlags};

    use crate::files::{options, path_of};

    /// `None` where the file system has no such files, or `/proc` is not there to name one by.
    pub fn open(folder: &Path, mode: u32) -> Option<File> {
        let file = options(mode).custom_flags(OFlags::TMPFILE.bits() as i32).open(folder).ok()?;
        path_of(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, path_of(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
