//! Tells which paths may have changed, so that a large tree is not scanned around each command.
//!
//! Linux queues an event before the call that caused it returns, so reading the queue after a
//! command misses nothing. Other systems make no such promise, and are scanned.

#[cfg(target_os = "linux")]
pub use linux::Watch;
#[cfg(not(target_os = "linux"))]
pub use none::Watch;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeMap, HashMap};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    pub struct Watch {
        queue: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Watch {
        pub fn new() -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, folders: HashMap::new() })
        }

        /// False when the system's limit on watches is reached.
        pub fn add(&mut self, folder: &Path) -> bool {
            let written = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
            let flags = written | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            match inotify::add_watch(&self.queue, folder, flags) {
                Ok(id) => {
                    self.folders.insert(id, folder.into());
                    true
                }
                Err(error) => matches!(error, Errno::NOENT | Errno::ACCESS),
            }
        }

        /// The paths with events since the last call, each with whether a file was there before
        /// them. `None` if some events were lost.
        pub fn touched(&mut self) -> Option<BTreeMap<PathBuf, bool>> {
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut events = inotify::Reader::new(&self.queue, &mut buffer);
            let (mut touched, mut complete) = (BTreeMap::new(), true);
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(error) => return (complete && error == Errno::AGAIN).then_some(touched),
                };
                complete &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                if event.events().contains(ReadFlags::IGNORED) {
                    self.folders.remove(&event.wd());
                } else if let (Some(folder), Some(name)) =
                    (self.folders.get(&event.wd()), event.file_name())
                {
                    let no_file = ReadFlags::CREATE | ReadFlags::MOVED_TO | ReadFlags::ISDIR;
                    let path = folder.join(OsStr::from_bytes(name.to_bytes()));
                    touched.entry(path).or_insert(!event.events().intersects(no_file));
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod none {
    use std::collections::BTreeMap;
    use std::path::{Path, PathBuf};

    pub enum Watch {}

    impl Watch {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn add(&mut self, _: &Path) -> bool {
            match *self {}
        }

        pub fn touched(&mut self) -> Option<BTreeMap<PathBuf, bool>> {
            match *self {}
        }
    }
}
