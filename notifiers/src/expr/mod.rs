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

pub(crate) fn to_rhai(text: &str) -> Result<String, ExprError> {
    translate::translate(&parser::parse(text)?)
}

/// Whether a condition in `expr` holds for the variables in `data`. One that fails does not.
pub fn expression_holds(text: &str, data: &serde_json::Value) -> bool {
    let variables: Vec<_> = data
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value))
        .collect();

    let script =
        to_rhai(text).ok().and_then(|rhai| crate::language::strict_sandbox().compile(&rhai).ok());
    script.is_some_and(|script| script.test(&variables) == Ok(true))
}
