//! The allow rules that ship: commands that only read, while they stay in the workspace.

use crate::Policy;
use crate::folders::{Folders, Location};
use crate::options::{self, lists};
use crate::syntax::Word;

enum Takes {
    /// Text, which it never opens.
    Text,
    /// Paths, and any option but these, which reach files that the line does not name.
    PathsWithout(&'static str),
    /// Nothing but these options.
    Only(&'static str),
    /// This word alone; without it, the command writes.
    Just(&'static str),
}
use Takes::{Just, Only, PathsWithout, Text};

/// Programs, their subcommands if they have any, and what they may be given.
const READERS: &[(&str, &str, Takes)] = &[
    ("echo pwd true false : exit basename dirname which", "", Text),
    ("cd cat head tail", "", PathsWithout("")),
    ("ls", "", PathsWithout("-L --dereference")),
    ("wc", "", PathsWithout("--files0-from")),
    ("grep", "", PathsWithout("-r -R -d -f --recursive --dereference-recursive --directories")),
    ("find", "", PathsWithout("-L -follow -files0-from")),
    ("git", "status rev-parse describe merge-base ls-tree show-ref", PathsWithout("")),
    ("git", "diff log show shortlog rev-list", PathsWithout("-O --no-index")),
    ("git", "blame", PathsWithout("-S")),
    ("git", "ls-files", PathsWithout("-X")),
    ("git", "branch", Only("-a -r -v -vv --all --remotes --list --show-current")),
    ("git", "remote", Only("-v")),
    ("git", "tag", Only("-l -n --list")),
    ("git", "reflog", Only("show")),
    ("git", "stash worktree", Just("list")),
];

pub enum Reading {
    /// No shipped rule is about this command.
    No,
    Harmless,
    /// It reads what it may not read unasked. The reason may be empty.
    Beyond(String),
}

/// `arguments` start at the subcommand, if there is one.
pub fn judge(program: &str, arguments: &[Word], folders: &Folders, policy: &Policy) -> Reading {
    let first = arguments.first().map_or("", |word| &word.text);
    let found = READERS.iter().find(|(programs, subcommands, _)| {
        lists(programs, program) && (subcommands.is_empty() || lists(subcommands, first))
    });
    let Some((_, subcommands, takes)) = found else { return Reading::No };
    let arguments = &arguments[usize::from(!subcommands.is_empty())..];
    let harmless_if = |fine, otherwise| if fine { Reading::Harmless } else { otherwise };
    match takes {
        Text => {
            // The exit status is the one variable that cannot hold a secret.
            let is_open = |word: &Word| {
                word.is_known() || !word.glob && !word.text.replace("$?", "").contains(['$', '~'])
            };
            harmless_if(arguments.iter().all(is_open), Reading::Beyond(String::new()))
        }
        Only(allowed) if arguments.iter().all(|word| lists(allowed, &word.text)) => {
            stays_inside(&[], folders, policy)
        }
        Just(allowed) if matches!(arguments, [word] if word.text == *allowed) => {
            stays_inside(&[], folders, policy)
        }
        Only(_) | Just(_) => Reading::No,
        PathsWithout(refused) if options::find(arguments, refused).is_some() => {
            Reading::Beyond(String::new())
        }
        PathsWithout(_) => stays_inside(arguments, folders, policy),
    }
}

/// Any argument may be a path, and so may the end of `--file=path` or `HEAD:path`.
fn stays_inside(arguments: &[Word], folders: &Folders, policy: &Policy) -> Reading {
    let ends = arguments.iter().flat_map(|word| {
        let ends =
            [word.text.split_once('='), word.text.split_once(':'), word.text.rsplit_once(':')];
        ends.into_iter().flatten().map(|(_, end)| Word { home: true, ..Word::literal(end) })
    });
    let paths = [Word::literal(".")].into_iter().chain(arguments.iter().cloned()).chain(ends);
    for path in paths.filter(|path| !path.text.is_empty() || !path.is_known()) {
        match folders.locate(&path, policy) {
            Location::Inside => {}
            Location::Protected(why) => return Reading::Beyond(format!("it reads {why}")),
            Location::Unknown => return Reading::Beyond("it reads a computed path".into()),
        }
    }
    Reading::Harmless
}
