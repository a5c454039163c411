//! Argo CD's conditions are written in `expr`. They are translated to Rhai when they are loaded.
//!
//! Times and durations become seconds, as everywhere in Argosy's scripts.

mod functions;
mod lexer;
mod parser;
#[cfg(test)]
mod tests;
mod translate;

pub(crate) use functions::fill;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ExprError {
    pub message: String,
    /// In bytes.
    pub offset: usize,
}

/// Translates a trigger's condition.
pub(crate) fn to_rhai(text: &str) -> Result<String, ExprError> {
    const VARIABLES: [&str; 6] =
        ["app", "appProject", "context", "appset", "previous", "recipient"];

    translate::translate(&parser::parse(text)?, &VARIABLES)
}

/// Whether a condition in `expr` holds for the variables in `data`. One that fails does not.
pub fn expression_holds(text: &str, data: &serde_json::Value) -> bool {
    let variables: Vec<_> = data
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value))
        .collect();
    let names: Vec<_> = variables.iter().map(|(name, _)| *name).collect();

    let rhai = parser::parse(text).and_then(|expr| translate::translate(&expr, &names));
    let script = rhai.ok().and_then(|rhai| crate::language::strict_sandbox().compile(&rhai).ok());
    script.is_some_and(|script| script.test(&variables) == Ok(true))
}
