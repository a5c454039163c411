//! The two ways in which a template is overridden: by a generator's template, and by
//! `templatePatch`.

use serde_json::{Map, Value};

const DIRECTIVE: &str = "$patch";

/// Lays a generator's template over the set's. What it leaves empty, it leaves alone.
pub(super) fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                match base.get_mut(&key) {
                    Some(below) if key != "valuesObject" => overlay(below, value),
                    _ => drop(base.insert(key, value)),
                }
            }
        }
        (_, Value::String(text)) if text.is_empty() => {}
        (base, top) => *base = top,
    }
}

/// Applies a rendered `templatePatch`: maps merge, `null` removes, and lists are replaced, except
/// for the finalizers, which add up.
pub(super) fn apply(application: &mut Value, mut patch: Value) {
    let existing = application.pointer("/metadata/finalizers").and_then(Value::as_array);
    if let Some(Value::Array(added)) = patch.pointer_mut("/metadata/finalizers") {
        let kept: Vec<_> =
            existing.into_iter().flatten().filter(|name| !added.contains(name)).cloned().collect();
        added.extend(kept);
    }
    merge(application, patch, false);
}

fn merge(target: &mut Value, patch: Value, in_helm_values: bool) {
    let Value::Object(mut patch) = patch else {
        *target = patch;
        return;
    };
    let directive = patch.remove(DIRECTIVE);
    let directive = directive.as_ref().and_then(Value::as_str);

    if directive == Some("delete") {
        patch.clear();
    }

    let mut merged = match target.take() {
        Value::Object(existing) if !matches!(directive, Some("replace" | "delete")) => existing,
        _ => Map::new(),
    };

    for (key, value) in patch {
        // To Helm a null is a value: it removes one of the chart's defaults.
        let in_helm_values = in_helm_values || (key == "valuesObject" && merged.contains_key(&key));
        if value.is_null() && (!in_helm_values || key == "valuesObject") {
            merged.remove(&key);
        } else {
            merge(merged.entry(key).or_insert(Value::Null), value, in_helm_values);
        }
    }

    *target = merged.into();
}
