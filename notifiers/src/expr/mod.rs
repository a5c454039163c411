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
