//! An interpreter with limits, and without any way out of the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use mlua::chunk::ChunkMode;
use mlua::{
    Error, Function, HookTriggers, Lua, LuaOptions, MultiValue, Result, StdLib, Table, Value,
    VmState,
};

pub(super) const MEMORY: usize = 32 << 20;
const INSTRUCTIONS: u32 = 10_000_000;
const INSTRUCTIONS_PER_CHECK: u32 = 500;
const TIME: Duration = Duration::from_secs(5);

/// These read files, load bytecode, or run code where the instruction count does not.
const REMOVED: [&str; 6] = ["coroutine", "dofile", "load", "loadfile", "loadstring", "newproxy"];
const CLOCK: [&str; 4] = ["clock", "date", "difftime", "time"];

/// A finalizer would run where instructions are not counted, and 5.1 has none for tables.
const AS_IN_5_1: &str = "
    unpack = table.unpack
    table.getn = function(list) return #list end
    if math then math.mod = math.fmod end
    local set, get, put = setmetatable, rawget, rawset
    setmetatable = function(value, meta)
        if meta and get(meta, '__gc') ~= nil then put(meta, '__gc', nil) end
        return set(value, meta)
    end";

pub(super) fn new(open_libraries: bool) -> Result<Lua> {
    let optional = if open_libraries { StdLib::STRING | StdLib::MATH } else { StdLib::NONE };
    let lua = Lua::new_with(StdLib::TABLE | StdLib::OS | optional, LuaOptions::new())?;
    lua.set_memory_limit(MEMORY)?;
    restrict_globals(&lua)?;
    limit_instructions(&lua)?;
    load(&lua, AS_IN_5_1)?.call::<()>(())?;

    if open_libraries {
        format_any_value(&lua)?;
    }
    Ok(lua)
}

pub(super) fn load(lua: &Lua, text: &str) -> Result<Function> {
    let compile =
        |text: &str| lua.load(text).set_name("=script").set_mode(ChunkMode::Text).into_function();

    match compile(text) {
        Err(error) if error.to_string().contains("invalid escape sequence") => {
            compile(&without_idle_backslashes(text))
        }
        outcome => outcome,
    }
}

/// In Lua 5.1, `"\."` is a dot.
fn without_idle_backslashes(text: &str) -> String {
    let is_escape = |next: char| next.is_ascii_digit() || "abfnrtv\"'\r\n".contains(next);
    let parts = text.split(r"\\").map(|part| {
        let mut pieces = part.split('\\');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| {
            done + if piece.starts_with(is_escape) { "\\" } else { "" } + piece
        })
    });
    parts.collect::<Vec<_>>().join(r"\\")
}

fn restrict_globals(lua: &Lua) -> Result<()> {
    let globals = lua.globals();
    for name in REMOVED {
        globals.raw_set(name, Value::Nil)?;
    }

    let (os, clock): (Table, _) = (globals.get("os")?, lua.create_table()?);
    for name in CLOCK {
        clock.raw_set(name, os.get::<Function>(name)?)?;
    }

    globals.raw_set("os", clock)?;
    globals.raw_set("print", lua.create_function(|_, _: MultiValue| Ok(()))?)?;
    let require = lua.create_function(|lua, name: String| {
        let library: Option<Table> = lua.globals().get(name.as_str())?;
        library.ok_or_else(|| Error::runtime(format!("library {name:?} is not available")))
    })?;
    globals.raw_set("require", require)
}

#[derive(Clone)]
struct Allowance {
    spent: Arc<AtomicU32>,
    deadline: Instant,
}

impl Allowance {
    fn spend(&self, instructions: u32) -> Result<()> {
        if self.spent.fetch_add(instructions, Ordering::Relaxed) >= INSTRUCTIONS {
            Err(Error::runtime(format!("the script was stopped after {INSTRUCTIONS} instructions")))
        } else if Instant::now() > self.deadline {
            Err(Error::runtime(format!("the script ran for more than {} s", TIME.as_secs())))
        } else {
            Ok(())
        }
    }
}

fn limit_instructions(lua: &Lua) -> Result<()> {
    let allowance = Allowance { spent: Arc::default(), deadline: Instant::now() + TIME };
    let counted = allowance.clone();
    lua.set_hook(
        HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK),
        move |_, _| counted.spend(INSTRUCTIONS_PER_CHECK).map(|()| VmState::Continue),
    )?;

    // Lua's own `pcall` would swallow the error that stops a script, and its `xpcall` would run
    // the handler uncounted.
    let protected: Function = lua.globals().get("pcall")?;
    let pcall = lua.create_function(move |_, arguments: MultiValue| {
        let results: MultiValue = protected.call(arguments)?;
        allowance.spend(0).map(|()| results)
    })?;
    lua.globals().raw_set("pcall", &pcall)?;
    let xpcall = lua.create_function(move |_, (body, handler): (Value, Function)| {
        let mut results: MultiValue = pcall.call(body)?;
        if let [Value::Boolean(false), error] = results.make_contiguous() {
            *error = handler.call(&*error)?;
        }
        Ok(results)
    })?;
    lua.globals().raw_set("xpcall", xpcall)
}

/// Argo CD's interpreter formats nil and booleans with `%s`, where Lua 5.1 refuses them.
fn format_any_value(lua: &Lua) -> Result<()> {
    let string: Table = lua.globals().get("string")?;
    let strict: Function = string.get("format")?;
    let lenient = lua.create_function(move |lua, mut arguments: MultiValue| {
        for argument in arguments.iter_mut().skip(1).filter(|value| !value.is_string()) {
            if !argument.is_number() && !argument.is_integer() {
                *argument = Value::String(lua.create_string(argument.to_string()?)?);
            }
        }
        strict.call::<Value>(arguments)
    })?;
    string.raw_set("format", lenient)
}
