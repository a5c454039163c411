//! Rhai, with limits and without any way out of the process.

mod convert;
mod engine;
mod failure;
mod helpers;
mod limits;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, LazyLock};

pub use ::rhai::{self, AST, Dynamic, Engine};
pub use convert::{from_dynamic, to_dynamic};
use serde_json::Value;

pub use crate::ScriptError;

/// Compiles scripts. Clones share one engine.
#[derive(Clone)]
pub struct Sandbox {
    engine: Arc<Engine>,
}

impl Sandbox {
    pub fn new() -> Self {
        static PLAIN: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::with(|_| ()));
        PLAIN.clone()
    }

    /// A sandbox with further functions or modules.
    pub fn with(extend: impl FnOnce(&mut Engine)) -> Self {
        let mut engine = engine::sandboxed();
        extend(&mut engine);
        Self { engine: Arc::new(engine) }
    }

    pub fn compile(&self, text: &str) -> Result<Script, ScriptError> {
        self.compile_with(&[], text)
    }

    /// Compiles `text` so that it can call the functions that `library` defines.
    pub fn compile_with(&self, library: &[Script], text: &str) -> Result<Script, ScriptError> {
        let own = limits::guarded(|| self.engine.compile(text))?;
        let mut ast = AST::empty();
        for script in library {
            ast.combine(script.ast.clone_functions_only());
        }
        ast.combine(own);
        Ok(Script { engine: Arc::clone(&self.engine), ast: Arc::new(ast) })
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

/// A script's inputs, converted once. Each run gets its own copy.
#[derive(Clone, Default)]
pub struct Variables(Vec<(::rhai::ImmutableString, Dynamic)>);

impl Variables {
    pub fn new(variables: &[(&str, &Value)]) -> Self {
        let mut converted = Self::default();
        for (name, value) in variables {
            converted.set(name, value);
        }
        converted
    }

    /// Adds a variable, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: &Value) {
        self.0.retain(|(other, _)| other != name);
        self.0.push((name.into(), engine::as_input(to_dynamic(value))));
    }
}

#[derive(Clone)]
pub struct Script {
    engine: Arc<Engine>,
    ast: Arc<AST>,
}

impl Script {
    pub fn eval(&self, variables: &[(&str, &Value)]) -> Result<Value, ScriptError> {
        self.run(Variables::new(variables))
    }

    pub fn eval_in(&self, variables: &Variables) -> Result<Value, ScriptError> {
        self.run(variables.clone())
    }

    /// Runs the script as a condition, which is false if it walks through a missing field.
    pub fn test(&self, variables: &[(&str, &Value)]) -> Result<bool, ScriptError> {
        verdict(self.eval(variables))
    }

    pub fn test_in(&self, variables: &Variables) -> Result<bool, ScriptError> {
        verdict(self.eval_in(variables))
    }

    pub fn ast(&self) -> &AST {
        &self.ast
    }

    fn run(&self, variables: Variables) -> Result<Value, ScriptError> {
        limits::guarded(|| {
            let mut scope = ::rhai::Scope::new();
            for (name, value) in variables.0 {
                scope.push_dynamic(name, value);
            }
            from_dynamic(&self.engine.eval_ast_with_scope(&mut scope, &self.ast)?)
        })
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Script").finish_non_exhaustive()
    }
}

fn verdict(result: Result<Value, ScriptError>) -> Result<bool, ScriptError> {
    match result {
        Ok(Value::Bool(holds)) => Ok(holds),
        Ok(Value::Null) => Ok(false),
        Ok(other) => Err(ScriptError::new(format!(
            "a condition must give true or false, but this one gave {:.60}",
            other.to_string()
        ))),
        Err(error) if error.is_missing_field() => Ok(false),
        Err(error) => Err(error),
    }
}
