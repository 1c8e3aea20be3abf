//! `os.execute` and `io.popen`. Lua's own would hand a program the providers' keys, and the
//! server's standard streams, which are its connection to the client.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use mlua::{
    AnyUserData, Either, Error, IntoLuaMulti, Lua, LuaString, MetaMethod, MultiValue, Result,
    Table, UserData, UserDataMethods, Value, Variadic,
};
use ropewalk_workspace::shell::in_bash;

/// What `file:read` takes: a count of bytes, or a letter.
type Format = Either<u64, String>;

/// Stands in for the file that `io.popen` returns.
struct Program {
    child: Child,
    output: Option<BufReader<ChildStdout>>,
}

/// The programs do not get the variables in `hidden`.
pub fn install(lua: &Lua, hidden: Vec<String>) -> Result<()> {
    let also_hidden = hidden.clone();
    let execute = lua.create_function(move |lua, line: Option<String>| match line {
        Some(line) => Program::start(&line, &hidden, Stdio::null(), Stdio::null())?.close(lua),
        None => true.into_lua_multi(lua),
    })?;
    let popen = lua.create_function(move |_, (line, mode): (String, Option<String>)| match mode
        .as_deref()
    {
        None | Some("r") => Program::start(&line, &also_hidden, Stdio::null(), Stdio::piped()),
        Some("w") => Program::start(&line, &also_hidden, Stdio::piped(), Stdio::null()),
        Some(_) => Err(Error::runtime("the mode must be 'r' or 'w'")),
    })?;
    lua.globals().get::<Table>("os")?.set("execute", execute)?;
    lua.globals().get::<Table>("io")?.set("popen", popen)
}

impl Program {
    fn start(line: &str, hidden: &[String], input: Stdio, output: Stdio) -> Result<Self> {
        let words = in_bash(line)?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(input).stdout(output).stderr(Stdio::null());
        hidden.iter().for_each(|name| _ = command.env_remove(name));
        let mut child = command.spawn()?;
        Ok(Self { output: child.stdout.take().map(BufReader::new), child })
    }

    fn read(&mut self, lua: &Lua, formats: &[Format]) -> Result<MultiValue> {
        let output = self.output.as_mut().ok_or(Error::runtime("it is not open for reading"))?;
        let line = [Either::Right("l".into())];
        let formats = if formats.is_empty() { &line } else { formats };
        formats.iter().map(|format| read(lua, output, format)).collect()
    }

    /// Waits for its end, and tells how that came, as Lua does.
    fn close(&mut self, lua: &Lua) -> Result<MultiValue> {
        self.output = None;
        let status = self.child.wait()?;
        let how = if status.code().is_some() { "exit" } else { "signal" };
        (status.success().then_some(true), how, status.code()).into_lua_multi(lua)
    }
}

fn read(lua: &Lua, output: &mut impl BufRead, format: &Format) -> Result<Value> {
    let mut bytes = Vec::new();
    let letter = format.as_ref().right().and_then(|it| it.trim_start_matches('*').chars().next());
    let count = match (format, letter) {
        (Either::Left(count), _) => output.take(*count).read_to_end(&mut bytes)?,
        (_, Some('a')) => output.read_to_end(&mut bytes)?,
        (_, Some('l' | 'L')) => output.read_until(b'\n', &mut bytes)?,
        (_, Some('n')) => return number(lua, output),
        _ => return Err(Error::runtime("the format must be 'a', 'l', 'L', 'n' or a count")),
    };
    bytes.pop_if(|last| *last == b'\n' && letter == Some('l'));
    let is_over = count == 0 && letter != Some('a');
    Ok(if is_over { Value::Nil } else { Value::String(lua.create_string(bytes)?) })
}

fn number(lua: &Lua, output: &mut impl BufRead) -> Result<Value> {
    let bytes = output.bytes().map_while(|byte| byte.ok()).skip_while(u8::is_ascii_whitespace);
    let word: Vec<_> = bytes.take_while(|byte| !byte.is_ascii_whitespace()).collect();
    lua.globals().get::<mlua::Function>("tonumber")?.call(lua.create_string(word)?)
}

impl UserData for Program {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("read", |lua, it, formats: Variadic<Format>| it.read(lua, &formats));
        methods.add_function("lines", |lua, (it, formats): (AnyUserData, Variadic<Format>)| {
            lua.create_function(move |lua, ()| it.borrow_mut::<Self>()?.read(lua, &formats))
        });
        methods.add_function("write", |_, (it, texts): (AnyUserData, Variadic<LuaString>)| {
            let program = it.borrow::<Self>()?;
            let input = program.child.stdin.as_ref();
            let mut input = input.ok_or(Error::runtime("it is not open for writing"))?;
            texts.iter().try_for_each(|text| input.write_all(&text.as_bytes()))?;
            Ok(it)
        });
        // Writes are not buffered.
        methods.add_function("flush", |_, it: AnyUserData| Ok(it));
        methods.add_method_mut("close", |lua, it, ()| it.close(lua));
        methods.add_meta_method_mut(MetaMethod::Close, |lua, it, ()| it.close(lua));
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.output = None;
        self.child.wait().ok();
    }
}
