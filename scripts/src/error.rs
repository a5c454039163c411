//! How a script or a template fails.

/// Why a Rhai or Lua script did not compile or did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", .position.map(|(line, column)| format!(" (line {line}, column {column})")).unwrap_or_default())]
pub struct ScriptError {
    pub(crate) message: String,
    pub(crate) position: Option<(usize, usize)>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    MissingField,
    Limit,
    Other,
}

impl ScriptError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None, kind: Kind::Other }
    }

    /// The cause, without the position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Line and column, both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }

    /// Whether the script walked through a field that its input does not have.
    pub fn is_missing_field(&self) -> bool {
        self.kind == Kind::MissingField
    }

    /// Whether a Rhai script was stopped for its operations or its time.
    pub fn is_limit(&self) -> bool {
        self.kind == Kind::Limit
    }
}
