//! From the entries of `extensions.use` to the scripts that they stand for.

use std::path::{Path, PathBuf};

use ropewalk_agent::Health::{Advice, Broken};
use ropewalk_agent::config::extensions::{Listed, modules, scripts};
use ropewalk_agent::config::{Extensions, Project};
use ropewalk_agent::{Agent, Health, Result};
use ropewalk_workspace::{Paths, read_text};

use super::lock::{Lock, Repository};

/// Embeds a folder of `lua/` that is laid out as any extension is.
macro_rules! bundle {
    ($name:literal: $($module:literal),*) => {
        Bundle {
            name: $name,
            code: include_str!(concat!("../../lua/", $name, "/", $name, ".lua")),
            modules: &[$((
                concat!($module, ".lua"),
                include_str!(concat!("../../lua/", $name, "/lua/", $module, ".lua")),
            )),*],
        }
    };
}

const OFFICIAL: [Bundle; 1] =
    [bundle!("vim-mode": "draft", "edits", "history", "keys", "motions", "visual", "words")];

#[derive(Clone, Copy, PartialEq)]
pub struct Bundle {
    name: &'static str,
    code: &'static str,
    /// Each one's file and code.
    modules: &'static [(&'static str, &'static str)],
}

pub enum Source {
    Path(PathBuf),
    Official(Bundle),
    /// With a folder in it.
    Github(Repository, PathBuf),
}

/// One extension, or why an entry gives none.
#[derive(Clone, PartialEq)]
pub struct Script {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    Bundled(Bundle),
    /// `place` is the folder that was listed, or the file again.
    File {
        file: PathBuf,
        place: PathBuf,
    },
    Withheld(Health, String),
}

pub struct Code {
    pub file: String,
    pub text: String,
}

impl Source {
    pub fn parse(listed: &Listed, paths: &Paths) -> Result<Self> {
        let (kind, rest) = listed.source().split_once(':').unwrap_or_default();
        match (kind, listed.place(paths)) {
            ("github", _) => {
                let (name, folder) = rest.split_once("//").unwrap_or((rest, ""));
                if folder.starts_with('/') || folder.split('/').any(|part| part == "..") {
                    return Err("its folder must be inside the repository".into());
                }
                Ok(Self::Github(Repository::new(name, listed.version())?, folder.into()))
            }
            ("path" | "official", _) if listed.version().is_some() => {
                Err("only a github: source has versions".into())
            }
            ("official", _) => match OFFICIAL.into_iter().find(|bundle| bundle.name == rest) {
                Some(bundle) => Ok(Self::Official(bundle)),
                None => {
                    let known = OFFICIAL.map(|bundle| bundle.name).join(", ");
                    Err(format!("there is no such official extension; there is {known}").into())
                }
            },
            (_, Some(place)) => Ok(Self::Path(place)),
            _ => Err("a source is path:P, official:NAME or github:OWNER/REPO[//DIR]".into()),
        }
    }
}

/// All that the settings ask for. With the default settings, it costs a few `stat`s.
pub fn wanted(agent: &Agent) -> Vec<Script> {
    let (settings, mut all) = (agent.settings(), Vec::<Script>::new());
    let Extensions { enabled, r#use } = &settings.config.extensions;
    for script in r#use.iter().filter(|_| *enabled).flat_map(|listed| of(agent, listed)) {
        if !all.iter().any(|it| it.name == script.name) {
            all.push(script);
        }
    }
    all
}

pub fn of(agent: &Agent, listed: &Listed) -> Vec<Script> {
    let one = |origin| vec![Script { name: listed.source().into(), origin }];
    let paths = &agent.workspace.paths;
    let (place, label) = match Source::parse(listed, paths) {
        Err(error) => return one(Origin::Withheld(Broken, error.to_string())),
        Ok(Source::Official(bundle)) => return one(Origin::Bundled(bundle)),
        Ok(Source::Path(place)) => (place, None),
        Ok(Source::Github(repository, folder)) => {
            match Lock::read(paths).and_then(|lock| lock.installed(&repository)) {
                Ok(root) => (root.join(folder), Some(listed.source())),
                Err(error) => return one(Origin::Withheld(Broken, error.to_string())),
            }
        }
    };
    let files = scripts(&place);
    if files.is_empty() {
        let is_default = Extensions::default().r#use.contains(listed);
        let why = format!("there is no Lua file at {}", place.display());
        return if is_default { Vec::new() } else { one(Origin::Withheld(Broken, why)) };
    } else if let Some(why) = withheld(agent, listed, &place) {
        return one(Origin::Withheld(Advice, why.into()));
    }
    let script = |file: PathBuf| Script {
        name: label.map_or_else(
            || super::shown(paths, &file),
            |it| format!("{it} ({})", file_name(&file)),
        ),
        origin: Origin::File { file, place: place.clone() },
    };
    files.into_iter().map(script).collect()
}

fn withheld(agent: &Agent, listed: &Listed, place: &Path) -> Option<&'static str> {
    let paths = &agent.workspace.paths;
    // In the user's home folder, `.ropewalk/` is their own.
    let is_own = Project::new(paths).file("").is_none() && place.starts_with(paths.home());
    if !listed.is_relative() || is_own {
        None
    } else if !Listed::under_trust(paths).contains(listed) {
        Some("trust cannot cover it, as no config.yaml lists it; give its absolute path.")
    } else {
        (!agent.settings().trusted).then_some(super::UNTRUSTED)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

impl Script {
    /// Its code and that of its modules. All are read now, while they are as they were trusted.
    pub fn read(&self) -> Result<(Code, Vec<Code>)> {
        let read = |path: &Path, file| -> Result<_> {
            Ok(Code { file, text: read_text(path)?.unwrap_or_default() })
        };
        match &self.origin {
            Origin::Withheld(_, why) => Err(why.clone().into()),
            Origin::Bundled(bundle) => {
                let code =
                    |&(file, text): &(&str, &str)| Code { file: file.into(), text: text.into() };
                Ok((code(&(&self.name, bundle.code)), bundle.modules.iter().map(code).collect()))
            }
            Origin::File { file, place } => {
                let module = |path: &PathBuf| {
                    let within = path.strip_prefix(place.join("lua")).unwrap_or(path);
                    read(path, ropewalk_workspace::slashed(within))
                };
                let modules = modules(place).iter().map(module).collect::<Result<_>>()?;
                Ok((read(file, file_name(file))?, modules))
            }
        }
    }
}
