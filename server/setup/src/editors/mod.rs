//! Sets each editor up with the files that travel inside the binary, and checks on it.

pub mod helix;
pub mod neovim;
pub mod vscode;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ropewalk_agent::{Finding, Health, Result};
use ropewalk_platform::process;
use ropewalk_workspace::Error;

/// For each editor that is installed.
pub(crate) fn examine() -> Vec<Finding> {
    let mut findings: Vec<_> =
        [helix::examine(), neovim::examine(), vscode::examine()].into_iter().flatten().collect();
    if !findings.is_empty() && which::which("ropewalk").is_err() {
        findings.push(
            Health::Advice.of("Editors", "they look for `ropewalk` on PATH, where it is not."),
        );
    }
    findings
}

fn first_on_path(names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| which::which(name).ok())
}

/// What a program prints, if it succeeds. It gets no terminal.
fn output_of(mut command: Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = process::detach(command);
    let output =
        child.and_then(|child| child.wait_with_output()).map_err(Error::io("run", &program))?;
    if !output.status.success() {
        return Err(format!(
            "{} failed: {}",
            program.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        )
        .into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn scratch() -> Result<tempfile::TempDir> {
    Ok(tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?)
}

fn remove_folder(folder: &Path) -> Result<bool> {
    Ok(folder.exists()
        && std::fs::remove_dir_all(folder).map(|()| true).map_err(Error::io("remove", folder))?)
}
