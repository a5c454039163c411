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
