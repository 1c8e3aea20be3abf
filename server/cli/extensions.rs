//! `ropewalk extension`.

use std::path::Path;

use anyhow::Result;
use clap::Subcommand;
use ropewalk_agent::Health;
use ropewalk_extend::lua::manage::{self, Row};
use ropewalk_lsp::Options;

use crate::console::{self, Exit, Format};

#[derive(Subcommand)]
pub enum ExtensionCommand {
    /// List the sources in `extensions.use`. No Lua is run
    List(Format),
    /// Fetch a source, and load it from now on. It runs with all your rights
    Add {
        /// path:P, official:NAME or github:OWNER/REPO[//DIR]
        source: String,
        /// A tag, branch or commit of a github: source
        #[arg(long, value_name = "V")]
        version: Option<String>,
    },
    /// Stop loading a source
    Remove { source: String },
    /// Fetch what is missing, at the commits in the lock file
    Install,
    /// Move the lock file to the latest commit of each version
    Update,
    /// Delete what is no longer listed
    Tidy,
    /// Load each extension, and say what is wrong
    Doctor,
    /// Run an extension's command
    Run {
        command: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

pub async fn run(options: &Options, command: ExtensionCommand) -> Result<Exit> {
    let agent = crate::agent(options, Path::new("."))?;
    agent.settings().untrusted_note().into_iter().for_each(console::warn);
    let mut exit = Exit::Done;
    let report = match command {
        ExtensionCommand::List(format) => {
            format.show(&manage::list(&agent)?, |rows| rows.iter().map(line).collect())?;
            return Ok(exit);
        }
        ExtensionCommand::Add { source, version } => manage::add(&agent, &source, version),
        ExtensionCommand::Remove { source } => manage::remove(&agent, &source),
        ExtensionCommand::Install => manage::install(&agent, false),
        ExtensionCommand::Update => manage::install(&agent, true),
        ExtensionCommand::Tidy => manage::tidy(&agent),
        ExtensionCommand::Doctor => {
            let findings = manage::doctor(&agent).await;
            if findings.iter().any(|it| it.health == Health::Broken) {
                exit = Exit::Failed;
            }
            let lines = findings.iter().map(|finding| format!("{finding}\n"));
            Ok(if findings.is_empty() {
                "There are no extensions.".into()
            } else {
                lines.collect()
            })
        }
        ExtensionCommand::Run { command, args } => {
            manage::run(&agent, &command, args.join(" ")).await
        }
    };
    // Lets the last notices out.
    tokio::task::yield_now().await;
    Some(report?).filter(|it| !it.is_empty()).map_or(Ok(()), console::say)?;
    Ok(exit)
}

fn line(Row { source, version, commit, state }: &Row) -> String {
    let version = version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let commit = commit.as_ref().map(|it| format!(" at {it:.7}")).unwrap_or_default();
    format!("{source}{version}{commit}: {state}\n")
}
