//! The bodies of client-side writes.

use argosy_model::names::annotation::LAST_APPLIED;
use serde_json::{Map, Value, json};

use crate::object::Object;

/// Kubernetes' limit on the keys and values of an object's annotations together.
const ANNOTATION_BYTES: usize = 256 << 10;

/// The object with `manifest` as its last-applied annotation, or with none if that does not fit.
pub(super) fn with_record(mut object: Value, manifest: &Value) -> Value {
    let mut record = manifest.clone();
    // Without the map, kubectl would take dropping it for a wish to remove everyone's annotations.
    record.child("metadata").child("annotations");
    object.annotate(LAST_APPLIED, &format!("{record}\n"));

    let annotations = object.child("metadata").child("annotations");
    let entries = annotations.as_object().into_iter().flatten();
    let size: usize =
        entries.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    if size > ANNOTATION_BYTES {
        annotations.unset(LAST_APPLIED);
    }
    object
}

/// A JSON patch that makes `live` into `merged`, or conflicts if the object has changed since.
///
/// Unlike an update it needs only the right to patch, and unlike a merge patch it can write a null.
/// No step can fail on a newer object, which would hide the conflict behind another error.
pub(super) fn between(live: &Value, mut merged: Value) -> Value {
    let version = live.meta("resourceVersion");
    let mut steps =
        vec![json!({"op": "add", "path": "/metadata/resourceVersion", "value": version})];

    let metadata = merged.unset("metadata").unwrap_or_default();
    add_steps(&mut steps, "/metadata", &live["metadata"], metadata);
    add_steps(&mut steps, "", live, merged);
    steps.into()
}

fn add_steps(steps: &mut Vec<Value>, parent: &str, live: &Value, merged: Value) {
    let pointer = |name: &str| format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"));
    let merged = if let Value::Object(fields) = merged { fields } else { Map::new() };

    let names = live.as_object().into_iter().flat_map(Map::keys);
    for name in names.filter(|name| *name != "metadata" && !merged.contains_key(*name)) {
        steps.push(json!({"op": "add", "path": pointer(name), "value": {}}));
        steps.push(json!({"op": "remove", "path": pointer(name)}));
    }

    for (name, value) in merged.into_iter().filter(|(name, value)| live.get(name) != Some(value)) {
        steps.push(json!({"op": "add", "path": pointer(&name), "value": value}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_does_not_fit_takes_the_old_one_away() {
        let mut live = json!({});
        live.annotate(LAST_APPLIED, "{}");

        for (size, is_recorded) in [(100, true), (ANNOTATION_BYTES, false)] {
            let written = with_record(live.clone(), &json!({"data": "x".repeat(size)}));
            assert_eq!(written.annotation(LAST_APPLIED).is_some(), is_recorded);
        }
    }

    #[test]
    fn a_patch_names_what_differs_and_the_version_that_it_is_for() {
        let live =
            json!({"metadata": {"resourceVersion": "7", "labels": {}}, "same": 1, "spec": 1});
        let merged = json!({"metadata": {"resourceVersion": "7"}, "same": 1, "spec": {"a": null}});

        let expected = json!([
            {"op": "add", "path": "/metadata/resourceVersion", "value": "7"},
            {"op": "add", "path": "/metadata/labels", "value": {}},
            {"op": "remove", "path": "/metadata/labels"},
            {"op": "add", "path": "/spec", "value": {"a": null}},
        ]);
        assert_eq!(between(&live, merged), expected);
    }
}
