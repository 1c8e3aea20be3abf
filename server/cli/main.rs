//! The `ropewalk` binary: it reads the command line and hands the work on.

mod agents;
mod arguments;
mod ask;
mod console;
mod extensions;
mod printer;
mod prompt;
mod sessions;
mod setup;
mod skills;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::CommandFactory;
use ropewalk_agent::config::{Config, Project, Settings};
use ropewalk_agent::gate::Policy;
use ropewalk_agent::{Agent, Events, Registry, commands};
use ropewalk_lsp::Options;
use ropewalk_platform::{signals, stdio};
use ropewalk_workspace::{Direction, Paths, Workspace};

use arguments::{Arguments, Command, ConfigCommand, PermissionCommand, Resume};
use console::{Exit, say};

fn main() {
    let arguments = Arguments::read();
    // One thread keeps handlers in wire order, and starts fastest. Slow work goes to others.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(run(arguments));
        // A thread may be waiting on stdin for ever.
        std::mem::forget(runtime);
        outcome
    });
    std::process::exit(outcome.unwrap_or_else(|error| console::report(&error)) as i32);
}

async fn run(arguments: Arguments) -> Result<Exit> {
    let options = Options { home: home()?, sources: arguments.settings.sources(), registry };
    console::log_to(options.home.join("logs/ropewalk.log"));
    let here = Path::new(".");
    match arguments.command {
        None if arguments.stdio => {
            let stop = signals::ending()?;
            let orderly = ropewalk_lsp::serve(stdio::input(), stdio::output(), options, stop).await;
            return Ok(if orderly { Exit::Done } else { Exit::Failed });
        }
        None => chat(&options, arguments.resume).await?,
        Some(Command::Chat(resume)) => chat(&options, resume).await?,
        Some(Command::Prompt(prompt)) => return prompt::run(options, prompt).await,
        Some(Command::Session(command)) => sessions::run(&*agent(&options, here)?, command)?,
        Some(Command::Agent(command)) => agents::run(&*agent(&options, here)?, command).await?,
        Some(Command::Tool(command)) => return tools::run(&options, command).await,
        Some(Command::Permission(PermissionCommand::Check { command })) => {
            let (verdict, reason) = Policy::new(&*agent(&options, here)?).explain(command);
            say(format_args!("{verdict}\n{reason}"))?;
        }
        Some(Command::Trust { revoke }) => {
            say(Project::new(&Paths::new(here, &options.home)?).set_trust(!revoke)?)?
        }
        Some(Command::Undo) => revert(&options, Direction::Undo).await?,
        Some(Command::Redo) => revert(&options, Direction::Redo).await?,
        Some(Command::Skill(command)) => skills::run(&Paths::new(here, &options.home)?, command)?,
        Some(Command::Extension(command)) => return extensions::run(&options, command).await,
        Some(Command::Config(command)) => config(&options, command).await?,
        Some(Command::Setup(setup)) => return setup::run(options, setup).await,
        Some(Command::Login { provider }) => return setup::login(options, provider).await,
        Some(Command::Logout { provider }) => {
            return prompt::command(options, format!("/logout {}", provider.unwrap_or_default()))
                .await;
        }
        Some(Command::Doctor) => return prompt::command(options, "/doctor".into()).await,
        Some(Command::Benchmarks) => return prompt::command(options, "/benchmarks".into()).await,
        Some(Command::Completions { shell }) => {
            print(|out| clap_complete::generate(shell, &mut Arguments::command(), "ropewalk", out))?
        }
        Some(Command::Manual) => {
            print(|out| drop(clap_mangen::Man::new(Arguments::command()).render(out)))?
        }
        Some(Command::Migrate) => {
            let store = &agent(&options, here)?.store;
            let version = store.migrate()?;
            store.take_warning().into_iter().for_each(console::warn);
            say(format_args!(
                "{} is at format {version}, the latest.",
                store.path_on_disk().display()
            ))?;
        }
        Some(Command::Version) => say(concat!("ropewalk ", env!("CARGO_PKG_VERSION")))?,
    }
    Ok(Exit::Done)
}

fn registry() -> Registry {
    let registry = Registry::default();
    ropewalk_setup::plug(&registry);
    ropewalk_extend::plug(&registry);
    registry
}

fn home() -> Result<PathBuf> {
    let chosen =
        std::env::var_os("ROPEWALK_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    chosen
        .or_else(|| Some(std::env::home_dir()?.join(".ropewalk")))
        .context("there is no home folder; set ROPEWALK_HOME")
}

/// An agent with no client. Its notices go to stderr.
fn agent(options: &Options, root: &Path) -> Result<Arc<Agent>> {
    let (events, received) = Events::channel();
    tokio::spawn(console::show_notices(received));
    Ok(Agent::new(
        Arc::new(Workspace::new(root, &options.home)?),
        options.sources.clone(),
        registry(),
        events,
    )?)
}

async fn chat(options: &Options, resume: Resume) -> Result<()> {
    let paths = Paths::new(Path::new("."), &options.home)?;
    let Config { ui, history, .. } = Settings::load(&options.sources, &paths)?.config;
    let program = std::env::current_exe().context("cannot find Ropewalk's own program")?;
    Ok(ropewalk_tui::run(ropewalk_tui::Options {
        server: [program.into(), "--stdio".into()]
            .into_iter()
            .chain(arguments::spell(&options.sources))
            .collect(),
        root: paths.root().into(),
        session: resume.session(None),
        theme: format!("{:?}", ui.theme).to_lowercase(),
        loader_text: ui.loader_text,
        history_file: paths.home().join("history.jsonl"),
        history_limit: history.max_entries,
    })
    .await?)
}

async fn revert(options: &Options, direction: Direction) -> Result<()> {
    say(commands::revert(
        &Arc::new(Workspace::new(Path::new("."), &options.home)?),
        direction,
        None,
    )
    .await?)
}

/// For generators that would panic at a closed pipe.
fn print(generate: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
    let mut text = Vec::new();
    generate(&mut text);
    say(String::from_utf8(text)?)
}

async fn config(options: &Options, command: ConfigCommand) -> Result<()> {
    let load = || {
        let settings =
            Settings::load(&options.sources, &Paths::new(Path::new("."), &options.home)?)?;
        settings.untrusted_note().into_iter().for_each(console::warn);
        anyhow::Ok(settings)
    };
    match command {
        ConfigCommand::Show(format) => format.show(&load()?.config, Config::to_yaml),
        ConfigCommand::Validate => {
            load()?.selection().check()?;
            say("The settings are valid.")
        }
        ConfigCommand::Import => {
            say(ropewalk_setup::import::run(&Paths::new(Path::new("."), &options.home)?).await?)
        }
        ConfigCommand::Schema => say(format_args!("{:#}", Config::schema())),
    }
}
