//! The global `ropewalk`. `lua/ropewalk.lua` describes each function.

use std::sync::{Arc, Weak};
use std::time::Duration;

use mlua::{Either, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table, Variadic};
use ropewalk_agent::Agent;
use ropewalk_agent::gate::Subject;
use ropewalk_agent::tools::{self, Call, Plan, Tool, Work};
use serde_json::{Value, json};

use super::buffers::Buffer;
use super::extension::{self, Callback, Extension};
use super::handlers::{EVENTS, Handler, TIMER, new_id};
use super::{keys, worker};

/// One name, or a list of them.
type Names = Either<String, Vec<String>>;

struct Api<'a> {
    lua: &'a Lua,
    root: Table,
    extension: Weak<Extension>,
}

impl Api<'_> {
    /// `path` is a name, or `table.name`.
    fn define<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        path: &str,
        run: impl Fn(&Lua, &Extension, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let extension = self.extension.clone();
        let function = self.lua.create_function(move |lua, arguments| {
            let extension = extension.upgrade().ok_or_else(|| Error::runtime("it was unloaded"))?;
            run(lua, &extension, arguments)
        })?;
        match path.split_once('.') {
            Some((table, name)) => self.root.get::<Table>(table)?.set(name, function),
            None => self.root.set(path, function),
        }
    }
}

pub fn install(lua: &Lua, extension: Weak<Extension>) -> Result<()> {
    let api = Api { lua, root: lua.create_table()?, extension };
    for table in ["buf", "keymap", "timer"] {
        api.root.set(table, lua.create_table()?)?;
    }
    [additions, events, buffers].iter().try_for_each(|part| part(&api))?;
    api.define("print", |_, it, values: Variadic<mlua::Value>| {
        agent(it)?.events.info(worker::printed(&values)?);
        Ok(())
    })?;
    lua.globals().set("print", api.root.get::<Function>("print")?)?;
    api.root.raw_remove("print")?;
    lua.globals().set("ropewalk", api.root)
}

fn additions(api: &Api) -> Result<()> {
    api.define("register_command", |lua, it, (name, summary, run): (String, String, Function)| {
        let callback = it.callback(lua, run)?;
        let ours = callback.clone();
        let command = super::command(&name, &summary, move |text| ours.text(text.into()));
        let command = super::offer(&*agent(it)?, command).map_err(Error::runtime)?;
        it.commands.lock().unwrap().push((command, callback));
        Ok(())
    })?;
    api.define(
        "register_tool",
        |lua, it, (name, description, run, schema): (String, String, Function, Option<Table>)| {
            let registry = &agent(it)?.registry;
            let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            if !is_name || !(1..=64).contains(&name.len()) {
                let why = format!("`{name}` cannot name a tool; use up to 64 of a-z, 0-9, - and _");
                return Err(Error::runtime(why));
            } else if registry.tools.all().iter().any(|tool| tool.name == name) {
                let why = format!("there is a tool `{name}` already; choose another name");
                return Err(Error::runtime(why));
            }
            let schema = parameters(lua, schema)?;
            let tool = Arc::new(tool(&name, &description, schema, it.callback(lua, run)?));
            registry.tools.add(tool.clone());
            it.tools.lock().unwrap().push(tool);
            Ok(())
        },
    )?;
    api.define("notify", |_, it, (text, level): (String, Option<String>)| {
        match level.as_deref() {
            None | Some("info") => agent(it)?.events.info(text),
            Some("warning") => agent(it)?.events.warn(text),
            Some(_) => return Err(Error::runtime("the level must be 'info' or 'warning'")),
        }
        Ok(())
    })?;
    api.define("send", |_, it, text: String| {
        let _runtime = it.shared.runtime.enter();
        agent(it)?.prompt(text.into()).map_err(Error::runtime)
    })?;
    api.define("workspace", |_, it, ()| Ok(agent(it)?.workspace.root().display().to_string()))
}

fn tool(name: &str, description: &str, schema: Value, callback: Callback) -> Tool {
    Tool::new(name, description, schema, move |arguments: Value| {
        let (callback, summary) =
            (callback.clone(), tools::head(&arguments.to_string(), 200).into());
        let subject = Subject::Arguments(arguments.clone());
        let call: Call = Box::new(|cx, _permit| {
            Box::pin(async move {
                // Queued only once the files are noted, so that undo knows how they were.
                let (text, news) = cx.track(async { callback.text(arguments).await }).await?;
                Ok(format!("{}\n{news}", cx.fit(text?)).trim_end().to_owned().into())
            })
        });
        Ok(Plan { summary, work: Work::Call { subject, call } })
    })
}

fn parameters(lua: &Lua, schema: Option<Table>) -> Result<Value> {
    // Lua has one empty table, which comes out as an object where a list is meant.
    fn mend(schema: &mut Value) {
        if let Some(fields) = schema.as_object_mut() {
            fields.retain(|key, value| key != "required" || *value != json!({}));
            fields.values_mut().for_each(mend);
        }
    }
    let given = schema.map(|it| extension::json(lua, mlua::Value::Table(it))).transpose()?;
    let mut schema = given.filter(|it| *it != json!({})).unwrap_or(json!({"type": "object"}));
    if schema["type"] != "object" {
        return Err(Error::runtime("the schema must be {type = 'object', properties = {...}}"));
    } else if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    mend(&mut schema);
    Ok(schema)
}

fn events(api: &Api) -> Result<()> {
    api.define("on", |lua, it, (events, run, options): (Names, Function, Option<Table>)| {
        Ok(bind(it, handler(lua, it, known(events)?, run, options)?))
    })?;
    api.define("create_autocmd", |lua, it, (events, options): (Names, Table)| {
        let missing = |_| Error::runtime("an autocmd needs a function as its `callback`");
        let run = options.get("callback").map_err(missing)?;
        Ok(bind(it, handler(lua, it, known(events)?, run, Some(options))?))
    })?;
    api.define("exec_autocmds", |lua, it, (pattern, data): (String, mlua::Value)| {
        let (data, _runtime) = (extension::json(lua, data)?, it.shared.runtime.enter());
        it.shared.handlers.tell("user", &pattern, || json!({"pattern": pattern, "data": data}));
        Ok(())
    })?;
    api.define("keymap.set", |lua, it, (keys, run, options): (Names, Function, Option<Table>)| {
        let (handler, patterns) = (handler(lua, it, vec!["key"], run, options)?, key_names(keys)?);
        it.shared.handlers.unmap(it.id, &patterns);
        Ok(bind(it, Handler { patterns, is_keymap: true, ..handler }))
    })?;
    api.define("keymap.del", |_, it, keys: Names| {
        key_names(keys).map(|keys| it.shared.handlers.unmap(it.id, &keys))
    })?;
    for (name, once) in [("timer.defer", true), ("timer.interval", false)] {
        api.define(name, move |lua, it, (ms, run, options): (u64, Function, Option<Table>)| {
            let handler = handler(lua, it, vec![TIMER], run, options)?;
            let id = bind(it, Handler { once, patterns: Vec::new(), ..handler });
            it.shared.runtime.spawn(it.shared.handlers.clone().tick(id, Duration::from_millis(ms)));
            Ok(id)
        })?;
    }
    for name in ["off", "timer.stop"] {
        api.define(name, |_, it, id: u64| {
            it.shared.handlers.remove(|handler| handler.id == id);
            Ok(())
        })?;
    }
    let namespaces = api.lua.create_table()?;
    api.define("create_namespace", move |_, _, name: String| {
        let id = namespaces.get::<Option<u64>>(&*name)?.unwrap_or_else(new_id);
        namespaces.set(name, id).map(|()| id)
    })?;
    api.define("clear_namespace", |_, it, id: u64| {
        it.shared.handlers.remove(|handler| handler.namespace == Some(id));
        Ok(())
    })
}

fn handler(
    lua: &Lua,
    extension: &Extension,
    events: Vec<&'static str>,
    run: Function,
    options: Option<Table>,
) -> Result<Handler> {
    let options = options.map_or_else(|| lua.create_table(), Ok)?;
    let patterns = match options.get::<Option<Names>>("pattern")? {
        Some(keys) if events.contains(&"key") => key_names(keys)?,
        names => names.map(list).unwrap_or_default(),
    };
    Ok(Handler {
        id: new_id(),
        priority: options.get::<Option<_>>("priority")?.unwrap_or_default(),
        namespace: options.get("namespace")?,
        once: options.get("once")?,
        is_keymap: false,
        callback: extension.callback(lua, run)?,
        events,
        patterns,
    })
}

fn bind(extension: &Extension, handler: Handler) -> u64 {
    let id = handler.id;
    extension.shared.handlers.add(Arc::new(handler));
    id
}

fn list(names: Names) -> Vec<String> {
    match names {
        Either::Left(one) => vec![one],
        Either::Right(many) => many,
    }
}

fn known(events: Names) -> Result<Vec<&'static str>> {
    let find = |name: &String| {
        let unknown = || format!("there is no event `{name}`; use one of {}", EVENTS.join(", "));
        let found = EVENTS.into_iter().find(|it| it.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::runtime(unknown()))
    };
    list(events).iter().map(find).collect()
}

fn key_names(keys: Names) -> Result<Vec<String>> {
    match list(keys) {
        keys if keys.is_empty() => Err(Error::runtime("the list of keys is empty")),
        keys => keys.iter().map(|key| keys::name(key).map_err(Error::runtime)).collect(),
    }
}

fn buffers(api: &Api) -> Result<()> {
    fn named(name: &str, extension: &Extension) -> Result<Buffer> {
        Buffer::named(name, extension.id).map_err(Error::runtime)
    }
    api.define("buf.get_text", |_, it, name: String| {
        Ok(it.shared.buffers.text(named(&name, it)?))
    })?;
    for (name, append) in [("buf.set_text", false), ("buf.append", true)] {
        api.define(name, move |_, it, (name, text): (String, mlua::LuaString)| {
            it.shared.buffers.write(named(&name, it)?, text.to_string_lossy(), append);
            Ok(())
        })?;
    }
    api.define("buf.get_cursor", |_, it, ()| Ok(it.shared.buffers.cursor()))?;
    api.define("buf.set_selection", |_, it, (from, to): (Option<usize>, Option<usize>)| {
        it.shared.buffers.compose(|draft| draft.selection = from.zip(to).map(Into::into));
        Ok(())
    })?;
    api.define("buf.set_cursor", |_, it, cursor: i64| {
        it.shared.buffers.compose(|draft| draft.cursor = cursor.try_into().unwrap_or(0));
        Ok(())
    })
}

fn agent(extension: &Extension) -> Result<Arc<Agent>> {
    extension.shared.agent.upgrade().ok_or_else(|| Error::runtime("Ropewalk is ending"))
}
