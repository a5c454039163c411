//! Health checks as scripts: the user's, and the built-in ones for other projects' resources.

#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::LazyLock;

use argosy_model::{HealthStatus, HealthStatusCode};
use include_dir::{Dir, include_dir};
use serde_json::Value;
pub(crate) use vocabulary::SANDBOX;

use crate::customizations::Customization;
use crate::kinds::{ByKind, kind_of};
use crate::library::Library;
use crate::{Customizations, ScriptError, lua, rhai};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/health");
static BUILT_IN: LazyLock<Library> = LazyLock::new(|| Library::new(&FILES));

/// What a script said about an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// None if the script returned nothing. A script that fails gives Unknown and its error.
    pub health: Option<HealthStatus>,
    /// The rule is built in, for a kind that has no health under Argo CD.
    pub advisory: bool,
}

/// The user's checks, compiled.
pub struct HealthScripts {
    layers: Vec<ByKind<Result<Check, ScriptError>>>,
    problems: Vec<String>,
}

enum Check {
    Lua(lua::Script),
    Rhai(rhai::Script),
}

impl HealthScripts {
    /// An earlier layer wins.
    pub fn new(layers: &[&Customizations]) -> Self {
        let mut problems: Vec<_> =
            layers.iter().flat_map(|layer| layer.problems()).cloned().collect();
        let mut compile = |kind: &str, entry: &Customization| {
            let check = Check::compile(entry)?;
            problems.extend(
                check.as_ref().err().map(|error| format!("the health check of {kind}: {error}")),
            );
            Some(check)
        };

        let layers = layers.iter().map(|layer| layer.index(&mut compile)).collect();
        Self { layers, problems }
    }

    /// Settings that could not be read, and scripts that do not compile.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// None if the user has no check for the object's kind.
    pub fn assess(&self, object: &Value) -> Option<Verdict> {
        let kind = kind_of(object);
        let result = match self.layers.iter().find_map(|layer| layer.get(&kind))? {
            Ok(Check::Lua(script)) => script.eval(&[("obj", object)], &Value::Null),
            Ok(Check::Rhai(script)) => script.eval(&[("obj", object)]),
            Err(error) => Err(error.clone()),
        };

        let waiting = |error: &ScriptError| format!("Waiting for a status: {error}");
        Some(Verdict { health: interpret(result, waiting), advisory: false })
    }
}

/// None if no built-in script covers the object's kind.
pub fn assess_built_in(object: &Value) -> Option<Verdict> {
    let entry = BUILT_IN.get(&kind_of(object))?;
    let result = entry.script(&SANDBOX).and_then(|script| script.eval(&[("obj", object)]));
    let health = interpret(result, |_| vocabulary::WAITING.to_owned());
    Some(Verdict { health, advisory: entry.advisory })
}

impl Check {
    fn compile(entry: &Customization) -> Option<Result<Self, ScriptError>> {
        let is_written = |text: &&str| !text.trim().is_empty();
        if let Some(text) = entry.rhai_health.as_deref().filter(is_written) {
            return Some(SANDBOX.compile(text).map(Self::Rhai));
        }
        let text = entry.lua_health.as_deref().filter(is_written)?;
        Some(lua::Script::compile(text, entry.open_libraries).map(Self::Lua))
    }
}

/// A Rhai rule that walks through a missing field came before the controller wrote it.
fn interpret(
    result: Result<Value, ScriptError>,
    waiting: impl Fn(&ScriptError) -> String,
) -> Option<HealthStatus> {
    let (status, message) = match result.and_then(|answer| read_answer(&answer)) {
        Ok(answer) => answer?,
        Err(error) if error.is_missing_field() => (HealthStatusCode::Progressing, waiting(&error)),
        Err(error) => (HealthStatusCode::Unknown, format!("the health check failed: {error}")),
    };
    Some(HealthStatus { status, message, last_transition_time: None })
}

fn read_answer(answer: &Value) -> Result<Option<(HealthStatusCode, String)>, ScriptError> {
    if answer.is_null() || answer.as_object().is_some_and(serde_json::Map::is_empty) {
        return Ok(None);
    }

    let word = answer["status"].as_str().unwrap_or_default();
    let status = word.parse().ok().filter(|status: &HealthStatusCode| status.as_str() == word);
    let status = status.ok_or_else(|| {
        ScriptError::new("it must return a `status` of Healthy, Suspended, Progressing, Missing, Degraded or Unknown")
    })?;
    let message = match &answer["message"] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    Ok(Some((status, message)))
}
