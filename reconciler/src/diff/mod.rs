//! Pure comparison of a manifest with a live object.
//!
//! [`merge`] gives what a sync writes, so the comparison and the sync cannot disagree. A result
//! equal to the live object proves it Synced. Any other is only a suspicion, as the server may
//! fill in defaults or respell values, and its dry run of that same write settles it.

mod delegated;
mod differences;
mod fields;
mod ignore;
mod known_types;
mod layout;
mod merge;
mod ownership;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::delegated::{keep_delegated, obstacle};
pub use self::differences::{Difference, differences};
use self::fields::Fields;
pub use self::ignore::Ignored;
pub use self::known_types::KnownField;
pub use self::layout::{ListLayout, Place};
use self::merge::Merge;
pub use self::ownership::{Method, Migration, Ownership};
use crate::desired::Manifest;
use crate::object::{Object, strip_server_metadata};

/// The live object with the manifest merged in, and what Git has dropped taken out. `respected`
/// places keep their live values.
pub fn merge(
    manifest: &Manifest,
    respected: &Ignored<'_>,
    live: &Value,
    method: Method<'_>,
) -> Value {
    let (ownership, place) = (Ownership::of(live, method), Place::root(&manifest.key));
    let (desired, foreign) = (respected.align(&manifest.body, live), ownership.foreign());

    let unrecorded = if ownership.has_record() { &Value::Null } else { &foreign };
    let merge = Merge { place, foreign: Fields::new(unrecorded) };
    let mut merged = merge.value(&ownership.previous(place), &desired, live);

    let is_scaled = Fields::new(&foreign).field("spec").field("replicas").is_present();
    keep_delegated(&mut merged, manifest, live, is_scaled);
    merged
}

/// Whether the live object tells that Git names just what the manifest does. If not, a field that
/// Git drops later would be taken for somebody else's.
pub fn is_recorded(
    manifest: &Manifest,
    respected: &Ignored<'_>,
    live: &Value,
    method: Method<'_>,
) -> bool {
    let ownership = Ownership::of(live, method);
    match ownership.record() {
        Some(record) => record == manifest.body,
        None => ownership.owns_all_of(&respected.align(&manifest.body, live)),
    }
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
