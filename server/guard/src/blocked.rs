//! The commands that are denied in every mode, under any rule.

use std::path::Path;

use ropewalk_platform::{paths, slashed};

use crate::Policy;
use crate::folders::{Folders, normalize};
use crate::options::{self, lists};
use crate::syntax::Word;

pub const DOWNLOAD_RUN: &str = "always denied: it runs a download in a shell";
pub const FORK_BOMB: &str = "always denied: it is a fork bomb";
pub const DEVICE: &str = "always denied: it writes onto a device";
const REMOVAL: &str = "always denied: it removes the root or the home";
const FORMAT: &str = "always denied: it formats a disk";
const POWER: &str = "always denied: it shuts the machine down or restarts it";

/// Programs, the subcommands that are meant (all, if none is given) and the reason.
const PROGRAMS: &[(&str, &str, &str)] = &[
    ("mkfs mke2fs mkdosfs mkntfs newfs", "", FORMAT),
    ("diskutil", "eraseDisk eraseVolume zeroDisk", FORMAT),
    ("shutdown reboot halt poweroff", "", POWER),
    ("init telinit", "0 6", POWER),
    ("systemctl loginctl launchctl", "reboot soft-reboot poweroff halt kexec", POWER),
];

/// What lies in `/dev` and holds nothing that a write could destroy.
const HARMLESS_DEVICES: &str =
    "null zero full random urandom stdin stdout stderr tty pts fd shm tcp udp";

pub fn reason(words: &[Word], folders: &Folders, policy: &Policy) -> Option<&'static str> {
    let (name, arguments) = words.split_first()?;
    let is_vital = |word: &Word| is_root_or_home(word, folders, policy);
    match name.program() {
        "rm" => {
            let recursive = options::find(arguments, "-r -R --recursive").is_some();
            (recursive && arguments.iter().any(is_vital)).then_some(REMOVAL)
        }
        "find" => {
            let selects = |word: &Word| {
                word.text.starts_with('-') && !lists("-delete -depth -mindepth -xdev", &word.text)
            };
            let removes_all =
                options::find(arguments, "-delete").is_some() && !arguments.iter().any(selects);
            (removes_all && arguments.iter().any(is_vital)).then_some(REMOVAL)
        }
        "dd" => {
            let mut outputs = arguments.iter().filter_map(|word| word.text.strip_prefix("of="));
            outputs.any(|path| is_device(path, folders)).then_some(DEVICE)
        }
        program => {
            let is_variant = program.starts_with("mkfs.") || program.starts_with("newfs_");
            let family = if is_variant { "mkfs" } else { program };
            let &(_, subcommands, why) = PROGRAMS.iter().find(|row| lists(row.0, family))?;
            let first = options::before_subcommand(program, arguments).1.first();
            let meant = first.is_some_and(|word| lists(subcommands, &word.text));
            (subcommands.is_empty() || meant).then_some(why)
        }
    }
}

pub fn is_device(path: &str, folders: &Folders) -> bool {
    folders.paths(path).iter().any(|path| {
        let path = normalize(path);
        let device = path.strip_prefix("/dev/").and_then(|rest| rest.split('/').next());
        device.is_some_and(|device| !lists(HARMLESS_DEVICES, device))
    })
}

/// Whether `word` names the home, a folder above it, or everything in one of those.
fn is_root_or_home(word: &Word, folders: &Folders, policy: &Policy) -> bool {
    let Policy { home, folder, .. } = policy;
    let user = home.file_name().unwrap_or_default().to_string_lossy();
    let names_everything = |part: &str| word.glob && lists("* ** .* .[!.]*", part);
    !word.text.is_empty()
        && folders.paths(&word.path()).iter().any(|path| {
            let (first, rest) = path.split_once('/').unwrap_or((path, ""));
            let from_home = first.strip_prefix('~').is_some_and(|to| to.is_empty() || to == user);
            let (start, path) =
                if from_home { (home, rest.trim_start_matches('/')) } else { (folder, &**path) };
            let path = normalize(&comparable(&paths::join(start, path.as_ref())));
            let mut path = path.as_str();
            while let Some((parent, _)) = path.rsplit_once('/').filter(|p| names_everything(p.1)) {
                path = if parent.is_empty() { "/" } else { parent };
            }
            Path::new(&comparable(home)).starts_with(path)
        })
}

fn comparable(path: &Path) -> String {
    let text = slashed(path);
    if paths::IGNORES_CASE { text.to_lowercase() } else { text }
}
