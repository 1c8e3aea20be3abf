//! The command line. Each option is defined once, with its help: here, or beside the code of its subcommand.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use ropewalk_agent::config::{Flags, Sources};
use ropewalk_protocol::Mode;
use ropewalk_protocol::method::OpenSession;

use crate::console::Format;

/// A local-first coding agent that works on the text in your editor, saved or not.
///
/// With no command, it opens the terminal client.
#[derive(Parser)]
#[command(name = "ropewalk", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Run as a language server
    #[arg(long, conflicts_with = "Resume")]
    pub stdio: bool,
    #[command(flatten)]
    pub resume: Resume,
    #[command(flatten)]
    pub settings: Overrides,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Overrides {
    /// Read this config file too
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Use this provider
    #[arg(long, global = true, value_name = "ID", value_parser = not_blank)]
    provider: Option<String>,
    /// Use this model
    #[arg(long, global = true, value_name = "ID", value_parser = not_blank)]
    model: Option<String>,
    /// How much happens unasked: plan, suggest, auto-edit or full-auto
    #[arg(long, global = true)]
    mode: Option<Mode>,
    /// Load no Lua extensions
    #[arg(long, global = true)]
    no_extensions: bool,
}

#[derive(Args, Default)]
#[group(multiple = false)]
pub struct Resume {
    /// Go on with this folder's latest session
    #[arg(long)]
    resume: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID", value_parser = not_blank)]
    session: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the terminal client
    Chat(Resume),
    /// Run one turn: the reply goes to stdout, and activity to stderr
    #[command(
        after_help = "Exit status: 0 done, 1 failed, 2 wrong usage, 3 a request had nobody to answer it, 130 interrupted."
    )]
    Prompt(Prompt),
    /// Make, list, show and delete sessions
    #[command(subcommand)]
    Session(crate::sessions::SessionCommand),
    /// List the tools, or run one yourself
    #[command(subcommand)]
    Tool(crate::tools::ToolCommand),
    /// List, show and find specialists
    #[command(subcommand)]
    Agent(crate::agents::AgentCommand),
    /// Ask the gate about a command
    #[command(subcommand)]
    Permission(PermissionCommand),
    /// Trust this project's settings, as they are now
    Trust {
        /// End the trust
        #[arg(long)]
        revoke: bool,
    },
    /// Take back the last turn's changes to files in this folder
    Undo,
    /// Bring back what was undone
    Redo,
    /// List, show and check skills
    #[command(subcommand)]
    Skill(crate::skills::SkillCommand),
    /// Add, update and check Lua extensions
    #[command(subcommand)]
    Extension(crate::extensions::ExtensionCommand),
    /// Show or check the settings
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Set up an editor, or with none named, a model
    Setup(Setup),
    /// Sign in to a provider, or store its key. A key can be piped in
    Login { provider: Option<String> },
    /// Forget a provider's sign-in or key
    Logout { provider: Option<String> },
    /// Check the set-up, and say how to mend it
    Doctor,
    /// Time this machine, and write benchmarks.md
    #[command(long_flag = "benchmarks")]
    Benchmarks,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Manual,
    /// Bring the session database to the latest format, as any use of it also does
    Migrate,
    /// Print the version
    Version,
}

#[derive(Args)]
pub struct Prompt {
    /// What to do, or a slash command. Piped input is added to it
    pub message: Vec<String>,
    #[command(flatten)]
    pub resume: Resume,
    /// Give the new session a name
    #[arg(long, conflicts_with = "Resume", value_parser = not_blank)]
    pub name: Option<String>,
    /// Print every event as a line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Setup {
    pub editor: Option<Editor>,
    /// Take Ropewalk out of the editor again
    #[arg(long, requires = "editor")]
    pub remove: bool,
    /// Have Helix save by itself, so that commands need not wait for you
    #[arg(long, requires = "editor", conflicts_with = "remove")]
    pub auto_save: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Editor {
    Helix,
    Neovim,
    Vscode,
}

#[derive(Subcommand)]
pub enum PermissionCommand {
    /// Print allow, ask or deny, and then why. Nothing is run
    Check {
        /// The whole command line, in quotes
        #[arg(allow_hyphen_values = true)]
        command: String,
    },
}

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Print the settings in force
    Show(Format),
    /// Check every source of settings
    Validate,
    /// Print the JSON schema of a config file
    Schema,
    /// Take over the settings of librecode and LocalCode
    Import,
}

impl Arguments {
    /// Exits on wrong usage, which includes the options that a subcommand would leave without effect.
    pub fn read() -> Self {
        let arguments = Self::parse();
        let Resume { resume, session } = &arguments.resume;
        let misplaced = match arguments.command {
            Some(_) if arguments.stdio => "--stdio takes no command",
            Some(_) if *resume || session.is_some() => {
                "--resume and --session go after `chat` or `prompt`, and with no other command"
            }
            _ => return arguments,
        };
        Self::command().error(ErrorKind::ArgumentConflict, misplaced).exit()
    }
}

/// A script's unset variable would otherwise match any session, since an id's start is enough.
pub fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.into()) }
}

impl Overrides {
    pub fn sources(self) -> Sources {
        let Self { config, provider, model, mode, no_extensions } = self;
        Sources::new(config, Flags { provider, model, mode, no_extensions })
    }
}

/// The options that give a server of our own the same `sources`.
pub fn spell(sources: &Sources) -> impl Iterator<Item = OsString> {
    let Flags { provider, model, mode, no_extensions } = sources.flags.clone();
    let options = [
        ("--config", sources.file.clone().map(OsString::from)),
        ("--provider", provider.map(Into::into)),
        ("--model", model.map(Into::into)),
        ("--mode", mode.map(|mode| mode.name().into())),
    ];
    let given = options.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
    given.flatten().chain(no_extensions.then(|| "--no-extensions".into()))
}

impl Resume {
    pub fn session(self, name: Option<String>) -> OpenSession {
        match self.session {
            Some(id) => OpenSession::Id { id },
            None if self.resume => OpenSession::Latest,
            None => OpenSession::New { name },
        }
    }
}
