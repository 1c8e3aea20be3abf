//! One loaded extension. Dropping it takes back all that it registered.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use mlua::serde::{de, ser};
use mlua::{Function, Lua, LuaSerdeExt, RegistryKey, StdLib};
use ropewalk_agent::Agent;
use ropewalk_agent::commands::Command;
use ropewalk_agent::tools::Tool;
use serde_json::Value;
use tokio::runtime::Handle;

use super::buffers::{Buffer, Buffers};
use super::handlers::{Handlers, new_id};
use super::sources::Script;
use super::worker::{self, Failure, LOADING, Worker, within};
use super::{api, programs};

const STREAMS: &str = include_str!("../../lua/streams.lua");

/// What all extensions share.
pub struct Shared {
    pub agent: Weak<Agent>,
    pub runtime: Handle,
    pub handlers: Arc<Handlers>,
    pub buffers: Buffers,
}

pub struct Extension {
    pub id: u64,
    pub name: Arc<str>,
    pub shared: Arc<Shared>,
    pub worker: Worker,
    pub commands: Mutex<Vec<(Arc<Command>, Callback)>>,
    pub tools: Mutex<Vec<Arc<Tool>>>,
}

/// A Lua function that can be called from any thread.
#[derive(Clone)]
pub struct Callback {
    /// The extension's id.
    pub owner: u64,
    pub name: Arc<str>,
    worker: Worker,
    function: Arc<RegistryKey>,
}

impl Shared {
    pub fn new(agent: &Arc<Agent>) -> Arc<Self> {
        Arc::new(Self {
            agent: Arc::downgrade(agent),
            runtime: Handle::current(),
            handlers: Arc::new(Handlers::new(agent.events.clone())),
            buffers: Buffers::new(agent.events.clone()),
        })
    }
}

impl Extension {
    /// The programs that it starts do not get the variables in `hidden`.
    pub async fn load(
        shared: &Arc<Shared>,
        script: &Script,
        hidden: Vec<String>,
    ) -> ropewalk_agent::Result<Arc<Self>> {
        let (main, modules) = script.read()?;
        let extension = Arc::new(Self {
            id: new_id(),
            name: script.name.as_str().into(),
            shared: shared.clone(),
            worker: Worker::start(StdLib::ALL_SAFE)?,
            commands: Mutex::default(),
            tools: Mutex::default(),
        });
        let ours = Arc::downgrade(&extension);
        let loading = extension.worker.run(LOADING, move |lua| {
            api::install(lua, ours)?;
            programs::install(lua, hidden)?;
            worker::compile(lua, "streams.lua", STREAMS)?.call::<()>(())?;
            let preload: mlua::Table =
                lua.globals().get::<mlua::Table>("package")?.get("preload")?;
            for module in modules {
                let name = module.file.trim_end_matches(".lua").trim_end_matches("/init");
                let code = worker::compile(lua, &module.file, &module.text)?;
                preload.set(name.replace('/', "."), code)?;
            }
            worker::compile(lua, &main.file, &main.text)?.call::<()>(())
        });
        within(LOADING, loading).await?;
        Ok(extension)
    }

    pub fn callback(&self, lua: &Lua, function: Function) -> mlua::Result<Callback> {
        let function = Arc::new(lua.create_registry_value(function)?);
        Ok(Callback {
            owner: self.id,
            name: self.name.clone(),
            worker: self.worker.clone(),
            function,
        })
    }

    /// What it has added.
    pub fn describe(&self) -> String {
        let (commands, tools) = (self.commands.lock().unwrap(), self.tools.lock().unwrap());
        let commands = commands.iter().map(|(command, _)| format!("/{}", command.name));
        let added = commands.chain(tools.iter().map(|tool| format!("the tool `{}`", tool.name)));
        match Vec::from_iter(added).join(", ") {
            added if added.is_empty() => "loaded.".into(),
            added => format!("adds {added}."),
        }
    }
}

impl Drop for Extension {
    fn drop(&mut self) {
        self.shared.handlers.remove(|it| it.callback.owner == self.id);
        self.shared.buffers.write(Buffer::Status(self.id), String::new(), false);
        if let Some(agent) = self.shared.agent.upgrade() {
            self.commands.get_mut().unwrap().iter().for_each(|it| super::withdraw(&agent, &it.0));
            let tools = self.tools.get_mut().unwrap();
            agent.registry.tools.remove(|it| tools.iter().any(|ours| std::ptr::eq(it, &**ours)));
        }
    }
}

impl Callback {
    pub fn call(
        &self,
        limit: Duration,
        argument: Value,
    ) -> impl Future<Output = Result<Value, Failure>> + use<> {
        let function = self.function.clone();
        self.worker.run(limit, move |lua| {
            let nulls = ser::Options::new().serialize_none_to_null(false);
            let argument = lua.to_value_with(&argument, nulls.serialize_unit_to_null(false))?;
            json(lua, lua.registry_value::<Function>(&function)?.call(argument)?)
        })
    }

    /// For a command or a tool, which runs until it ends or is cancelled. A table comes as JSON.
    pub fn text(
        &self,
        argument: Value,
    ) -> impl Future<Output = ropewalk_agent::Result<String>> + use<> {
        let ran = self.call(Duration::MAX, argument);
        async {
            Ok(match ran.await? {
                Value::Null => String::new(),
                Value::String(text) => text,
                other => other.to_string(),
            })
        }
    }
}

pub fn json(lua: &Lua, value: mlua::Value) -> mlua::Result<Value> {
    match value {
        mlua::Value::String(text) => Ok(text.to_string_lossy().into()),
        value => {
            let options = de::Options::new().deny_unsupported_types(false).sort_keys(true);
            lua.from_value_with(value, options)
        }
    }
}
