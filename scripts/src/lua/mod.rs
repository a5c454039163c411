//! Lua, for the health checks and actions that users wrote for Argo CD.
//!
//! Argo CD's dialect is 5.1 with `goto`. This is 5.2, with what it dropped put back.
//!
//! Each run gets a new interpreter, so nothing carries over from one object to the next.

mod convert;
mod sandbox;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::Value;

use crate::ScriptError;

#[derive(Clone, Debug)]
pub struct Script {
    text: Arc<str>,
    open_libraries: bool,
}

impl Script {
    /// `open_libraries` adds `string` and `math` to `table` and the clock of `os`.
    pub fn compile(text: &str, open_libraries: bool) -> Result<Self, ScriptError> {
        sandbox::load(&sandbox::new(open_libraries)?, text)?;
        Ok(Self { text: text.into(), open_libraries })
    }

    /// Runs the script with these globals. Lua does not tell an empty list from an empty map, so
    /// the result takes after `model` wherever that has a value.
    pub fn eval(&self, globals: &[(&str, &Value)], model: &Value) -> Result<Value, ScriptError> {
        let lua = sandbox::new(self.open_libraries)?;
        for (name, value) in globals {
            lua.globals().raw_set(*name, convert::to_lua(&lua, value)?)?;
        }
        convert::to_json(&sandbox::load(&lua, &self.text)?.call(())?, model)
    }
}

impl From<mlua::Error> for ScriptError {
    fn from(error: mlua::Error) -> Self {
        match error {
            mlua::Error::CallbackError { cause, .. } => Arc::unwrap_or_clone(cause).into(),
            mlua::Error::MemoryError(_) => {
                Self::new(format!("the script used more than {} MiB", sandbox::MEMORY >> 20))
            }
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => {
                Self::new(message.split("\nstack traceback").next().unwrap_or_default())
            }
            other => Self::new(other.to_string()),
        }
    }
}
