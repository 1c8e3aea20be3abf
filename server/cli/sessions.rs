//! `ropewalk session`.

use anyhow::Result;
use clap::Subcommand;
use ropewalk_agent::Agent;
use ropewalk_agent::session::Session;
use ropewalk_protocol::method::{OpenSession, SessionInfo};
use serde_json::json;

use crate::arguments::not_blank;
use crate::console::{Format, say, warn};

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Make an empty session, and print its id
    New {
        #[arg(value_parser = not_blank)]
        name: Option<String>,
    },
    /// List all sessions, latest first
    List(Format),
    /// Print a conversation
    Show {
        /// An id, its start, or a name
        #[arg(value_parser = not_blank)]
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Delete a session for good
    Delete {
        /// An id, its start, or a name
        #[arg(value_parser = not_blank)]
        id: String,
    },
}

pub fn run(agent: &Agent, command: SessionCommand) -> Result<()> {
    let store = &agent.store;
    store.migrate()?;
    store.take_warning().into_iter().for_each(warn);
    match command {
        SessionCommand::New { name } => {
            agent.open_session(OpenSession::New { name })?;
            let session = agent.session();
            session.save()?;
            say(&session.id)
        }
        SessionCommand::List(format) => {
            let row = |it: &SessionInfo| format!("{} {}  ({})\n", it.id, it.label(), it.folder);
            format.show(&store.list(None)?, |all| all.iter().map(row).collect())
        }
        SessionCommand::Show { id, format } => {
            let (mut shown, session) =
                (json!(store.find(&id)?), Session::open(store.clone(), &id)?);
            if !format.json {
                return say(session.markdown()?);
            }
            shown["events"] = json!(session.retell()?);
            say(format_args!("{shown:#}"))
        }
        SessionCommand::Delete { id } => {
            let id = store.find(&id)?.id;
            store.delete(&id)?;
            say(format_args!("Deleted {id}."))
        }
    }
}
