//! `ropewalk tool`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use ropewalk_agent::tools::{Tool, builtin};
use ropewalk_lsp::Options;
use ropewalk_platform::signals;
use tokio_util::sync::CancellationToken;

use crate::console::{self, Exit, Format};

#[derive(Subcommand)]
pub enum ToolCommand {
    /// List the tools
    List(Format),
    /// Run a tool. Blocked commands and path limits still hold
    Run {
        name: String,
        /// The arguments, or - to read them from stdin
        #[arg(default_value = "{}")]
        json: String,
        /// The workspace
        #[arg(long, value_name = "DIR", default_value = ".")]
        cwd: PathBuf,
    },
}

pub async fn run(options: &Options, command: ToolCommand) -> Result<Exit> {
    let (name, json, folder) = match command {
        ToolCommand::Run { name, json, cwd } => (name, json, cwd),
        ToolCommand::List(format) => {
            let specs: Vec<_> = builtin().iter().map(Tool::spec).collect();
            format.show(&specs, |_| {
                builtin()
                    .iter()
                    .map(|it| format!("{}\n    {}\n", it.usage(), it.description))
                    .collect()
            })?;
            return Ok(Exit::Done);
        }
    };
    let json = if json == "-" { console::read_stdin()? } else { json };
    let (agent, cancel) = (crate::agent(options, &folder)?, CancellationToken::new());
    let (interrupted, ours) = (signals::ending()?, cancel.clone());
    tokio::spawn(async move {
        interrupted.await;
        ours.cancel();
    });
    let output = ropewalk_agent::run_tool(&agent, &name, &json, cancel.clone()).await;
    agent.shut_down().await;
    // Lets the last notices out.
    tokio::task::yield_now().await;
    match output {
        Err(_) if cancel.is_cancelled() => Ok(Exit::Interrupted),
        output => console::say(output?).map(|()| Exit::Done),
    }
}
