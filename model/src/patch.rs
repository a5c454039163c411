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
