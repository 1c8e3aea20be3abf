//! Installs the plugin as a package that Neovim loads by itself.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use ropewalk_agent::Health::{Advice, Well};
use ropewalk_agent::{Finding, Result};
use ropewalk_workspace::Error;

use super::{first_on_path, remove_folder};

static PLUGIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../editors/neovim");

const LOADER: &str = include_str!("../../../../editors/neovim/loader.lua");

fn site() -> Result<PathBuf> {
    let app = std::env::var("NVIM_APPNAME").unwrap_or_else(|_| "nvim".into());
    let data = ropewalk_platform::paths::neovim_data(&app).ok_or("there is no home folder")?;
    Ok(data.join("site"))
}

fn folder() -> Result<PathBuf> {
    Ok(site()?.join("pack/ropewalk/start/ropewalk"))
}

fn loader() -> Result<PathBuf> {
    Ok(site()?.join("plugin/ropewalk-loader.lua"))
}

pub fn install() -> Result<String> {
    let folder = folder()?;
    remove_folder(&folder)?;
    std::fs::create_dir_all(&folder)
        .and_then(|()| PLUGIN.extract(&folder))
        .map_err(Error::io("write", &folder))?;
    ropewalk_workspace::write_keeping(&loader()?, LOADER.as_bytes())?;
    Ok(format!(
        "The plugin is in {}. Start Neovim, and try :Ropewalk or :help ropewalk.",
        folder.display()
    ))
}

pub fn remove() -> Result<String> {
    let loader = loader()?;
    if loader.exists() {
        std::fs::remove_file(&loader).map_err(Error::io("remove", &loader))?;
    }
    Ok(if remove_folder(&folder()?)? {
        "The plugin is removed."
    } else {
        "The plugin was not installed."
    }
    .into())
}

pub(super) fn examine() -> Option<Finding> {
    first_on_path(&["nvim"])?;
    let folder = folder().ok()?;
    Some(match () {
        () if !folder.exists() => Advice
            .of("Neovim", "run `ropewalk setup neovim`, unless a plugin manager has the plugin."),
        () if !is_current(&PLUGIN, &folder) => {
            Advice.of("Neovim", "the plugin is from another version; run `ropewalk setup neovim`.")
        }
        () => Well.of("Neovim", "the plugin is installed."),
    })
}

fn is_current(ours: &Dir, folder: &std::path::Path) -> bool {
    ours.files()
        .all(|file| std::fs::read(folder.join(file.path())).is_ok_and(|it| it == file.contents()))
        && ours.dirs().all(|below| is_current(below, folder))
}
