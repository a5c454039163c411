//! "Could not read", as a value of its own.

use std::fmt::Display;

/// Something exists and cannot be read. It is never taken for absent, empty or false: whoever gets
/// it must not delete, prune, ship or drop a finalizer on the strength of what it might say.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{what}: {why}")]
pub struct Unreadable {
    what: String,
    why: String,
}

impl Unreadable {
    pub fn new(what: impl Display, why: impl Display) -> Self {
        Self { what: what.to_string(), why: why.to_string() }
    }
}
