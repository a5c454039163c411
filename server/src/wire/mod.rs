//! The API's messages, described once for every protocol.
//!
//! The description turns protobuf into JSON and back, checks JSON bodies, gives query parameters
//! their types, and becomes the OpenAPI document's schemas.
//!
//! Requests and replies describe themselves, in `messages`. The model's types know nothing of
//! protobuf, so their field numbers are in `schema/*.wire`. There a message's name starts a line, and its fields follow, indented:
//!
//! | Field | Meaning |
//! |---|---|
//! | `1=name` | Field 1 is the text `name` |
//! | `2=limit:int` | Also `bool`, `bytes`, `time`, `json`, `int-or-text`, or a message's name |
//! | `3=items:[T]`, `4=labels:{T}` | A list, and a map with text keys |
//! | `5=prune?:bool` | The zero value differs from absence |
//! | `6=..:T` | In JSON, the fields of `T` are this message's own |
//!
//! No message contains itself, so the description bounds the depth of every walk over it.

mod conform;
mod decode;
mod encode;
mod schema;
#[cfg(test)]
mod tests;
mod typed;

pub(crate) use encode::encode_field;
pub use schema::{Field, Kind, Message, Shape};
pub(crate) use typed::{WireType, describe_messages};

/// A request that does not fit its message.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{problem}", path.join("."), if path.is_empty() { "" } else { ": " })]
pub struct Malformed {
    path: Vec<&'static str>,
    problem: String,
}

impl Malformed {
    fn new(problem: impl Into<String>) -> Self {
        Self { path: Vec::new(), problem: problem.into() }
    }

    fn inside(mut self, field: &Field) -> Self {
        if !field.is_inline() {
            self.path.insert(0, field.name);
        }
        self
    }
}

impl From<prost::DecodeError> for Malformed {
    fn from(error: prost::DecodeError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Malformed> for crate::error::CallError {
    fn from(error: Malformed) -> Self {
        Self::invalid(error.to_string())
    }
}
