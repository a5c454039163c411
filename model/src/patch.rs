//! JSON merge patches (RFC 7386).

use serde_json::{Map, Value};

/// The patch that turns `before` into `after`, or `None` when there is nothing to change.
///
/// A merge patch cannot store `null`, so a null field of `after` counts as an absent one.
pub fn merge_diff(before: &Value, after: &Value) -> Option<Value> {
    let (Value::Object(before), Value::Object(after)) = (before, after) else {
        return (before != after).then(|| after.clone());
    };

    let removed = before.iter().filter(|(key, old)| !old.is_null() && !after.contains_key(*key));
    let removed = removed.map(|(key, _)| (key.clone(), Value::Null));
    let changed = after.iter().filter_map(|(key, new)| {
        let change = merge_diff(before.get(key).unwrap_or(&Value::Null), new)?;
        Some((key.clone(), change))
    });
    let patch: Map<_, _> = removed.chain(changed).collect();
    (!patch.is_empty()).then_some(Value::Object(patch))
}

/// Makes a JSON patch that replaces the spec carry the `unknown` fields of the old one over, wherever
/// the new one still has a place for them.
pub fn keeping_unknown(unknown: &[String], steps: Vec<Value>) -> Value {
    let spec = steps.iter().find(|step| step["path"] == "/spec").map(|step| &step["value"]);
    let has_place = |pointer: &&String| {
        let parent = pointer.rsplit_once('/').and_then(|(parent, _)| parent.strip_prefix("/spec"));
        spec.zip(parent)
            .and_then(|(spec, parent)| spec.pointer(parent))
            .is_some_and(Value::is_object)
    };

    let kept: Vec<_> = unknown
        .iter()
        .filter(has_place)
        .enumerate()
        .map(|(number, pointer)| (pointer, format!("/kept{number}")))
        .collect();
    let aside = kept
        .iter()
        .map(|(pointer, aside)| serde_json::json!({"op": "copy", "from": pointer, "path": aside}));
    let back = kept
        .iter()
        .map(|(pointer, aside)| serde_json::json!({"op": "move", "from": aside, "path": pointer}));
    aside.chain(steps).chain(back).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::arbitrary;

    #[test]
    fn a_patch_holds_only_what_changed() {
        let before = json!({"same": 1, "gone": 1, "map": {"same": 1, "list": [1, 2]}});
        let after = json!({"same": 1, "new": {}, "map": {"same": 1, "list": [1]}});
        assert_eq!(
            merge_diff(&before, &after),
            Some(json!({"gone": null, "new": {}, "map": {"list": [1]}}))
        );
        assert_eq!(merge_diff(&before, &before), None);
    }

    proptest! {
        #![proptest_config(arbitrary::seeded())]

        #[test]
        fn applying_the_patch_gives_the_new_value(
            mut value in arbitrary::json("[ab]"),
            after in arbitrary::json("[ab]"),
        ) {
            if let Some(patch) = merge_diff(&value, &after) {
                json_patch::merge(&mut value, &patch);
            }
            prop_assert_eq!(value, after);
        }
    }
}
