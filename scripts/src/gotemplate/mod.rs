//! Go's `text/template`, with the Sprig functions and those that Argo CD adds.
//!
//! ```text
//!   text ──lex──► pieces ──parse──► syntax ──eval──► text
//!                                             │
//!                             functions, methods, printf ◄── value (Go's types)
//! ```
//!
//! Existing templates depend on Go's quirks, so values keep their Go types: `1000000.0` prints
//! as `1e+06`, an `int64` does not pass for an `int`, and maps are shared and mutable.

mod budget;
mod eval;
mod float;
mod functions;
mod json;
mod layout;
mod lex;
mod literal;
mod parse;
pub(crate) mod patterns;
mod print;
mod printf;
pub mod syntax;
#[cfg(test)]
mod tests;
mod time;
mod value;
mod version;

use std::sync::Arc;

pub(crate) use functions::query_escape;
pub use functions::{normalize, slugify};
pub use time::Time;
pub use value::{List, Map, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub missing_key: MissingKey,
    pub dialect: Dialect,
}

/// What `.key` gives when the map has no such key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MissingKey {
    /// Nothing, printed as `<no value>`.
    #[default]
    Invalid,
    /// The zero value of the map's elements.
    Zero,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Sprig, and `normalize`, `slugify`, `toYaml`, `fromYaml` and `fromYamlArray`.
    #[default]
    ApplicationSet,
    /// Sprig alone.
    Notifications,
}

impl Options {
    /// Reads an ApplicationSet's `goTemplateOptions`. The last one wins.
    pub fn from_go_options(options: &[String]) -> Result<Self, TemplateError> {
        let mut missing_key = MissingKey::default();
        for option in options {
            missing_key = match option.as_str() {
                "missingkey=default" | "missingkey=invalid" => MissingKey::Invalid,
                "missingkey=zero" => MissingKey::Zero,
                "missingkey=error" => MissingKey::Error,
                _ => return Err(TemplateError::UnknownOption(option.clone())),
            };
        }

        Ok(Self { missing_key, dialect: Dialect::ApplicationSet })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error("unknown template option {0:?}: use missingkey=default, =zero or =error")]
    UnknownOption(String),
    #[error("{message} (line {line}, column {column})")]
    Syntax { message: String, line: usize, column: usize },
    #[error("{message} (line {line}, column {column})")]
    Render { message: String, line: usize, column: usize },
}

impl TemplateError {
    /// Line and column, both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        match self {
            Self::UnknownOption(_) => None,
            Self::Syntax { line, column, .. } | Self::Render { line, column, .. } => {
                Some((*line, *column))
            }
        }
    }
}

/// A failure at a byte offset of the template.
struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    fn line_and_column(&self, text: &str) -> (usize, usize) {
        let before = text.get(..self.offset).unwrap_or(text);
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, last_line.chars().count() + 1)
    }
}

#[derive(Clone, Debug)]
pub struct Template {
    text: Arc<str>,
    tree: Arc<syntax::Tree>,
    missing_key: MissingKey,
}

impl Template {
    pub fn parse(text: &str, options: &Options) -> Result<Self, TemplateError> {
        let pieces = lex::pieces(text);
        let tree =
            pieces.and_then(|pieces| parse::tree(pieces, options.dialect)).map_err(|fault| {
                let (line, column) = fault.line_and_column(text);
                TemplateError::Syntax { message: fault.message, line, column }
            })?;
        Ok(Self { text: text.into(), tree: Arc::new(tree), missing_key: options.missing_key })
    }

    /// The parsed form, for tools that translate a template.
    pub fn tree(&self) -> &syntax::Tree {
        &self.tree
    }

    /// JSON integers are Go's `int64`, other numbers its `float64`.
    pub fn render(&self, data: &serde_json::Value) -> Result<String, TemplateError> {
        self.render_with(&data.into())
    }

    /// As in Go, `set` and `merge` change the maps of `data` for later renders too.
    pub fn render_with(&self, data: &Value) -> Result<String, TemplateError> {
        self.run(data, false)
    }

    /// For a JSON document: what is printed inside one of its strings is escaped.
    pub fn render_json(&self, data: &Value) -> Result<String, TemplateError> {
        self.run(data, true)
    }

    fn run(&self, data: &Value, is_json: bool) -> Result<String, TemplateError> {
        eval::render(&self.tree, data, self.missing_key, is_json).map_err(|fault| {
            let (line, column) = fault.line_and_column(&self.text);
            TemplateError::Render { message: fault.message, line, column }
        })
    }
}
