//! Pure comparison of a manifest with a live object.
//!
//! No OpenAPI schema is loaded: a live object's `managedFields` already say which of its lists
//! are keyed, which values are atomic, and what we set last time. From that, [`merge`] predicts
//! what a sync would leave. A prediction equal to the live object proves it Synced; any other is
//! only a suspicion, which the API server's dry run settles.

mod differences;
mod fields;
mod ignore;
mod known_types;
mod merge;
mod ownership;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::differences::{Difference, differences};
pub use self::ignore::Ignored;
pub use self::known_types::KnownField;
pub use self::ownership::{Ownership, Predecessors};
use crate::object::{Object, strip_server_metadata};

/// The live object with the manifest merged in, and what we set before and Git dropped taken out.
pub fn merge(desired: &Value, live: &Value, ownership: &Ownership<'_>) -> Value {
    let (all, foreign) = (ownership.all(), ownership.foreign());
    let layout =
        merge::Layout { all: fields::Fields::new(&all), foreign: fields::Fields::new(&foreign) };
    merge::three_way(&ownership.previous(), desired, live, layout)
}

/// The part of an object that a manifest has a say in.
pub fn content(mut object: Value, with_status: bool) -> Value {
    if let Some(annotations) = object.pointer_mut("/metadata/annotations") {
        annotations.unset(argosy_model::names::annotation::LAST_APPLIED);
    }
    strip_server_metadata(&mut object);
    if !with_status {
        object.unset("status");
    }
    object
}
