//! Puts a manifest in the form in which applying it does what its author meant.

use argosy_model::names::annotation::LAST_APPLIED;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::object::{Object, strip_server_metadata};

/// Fails with what makes the manifest unusable, in words that hold none of its values.
pub fn normalize(object: &mut Value) -> Result<(), String> {
    strip_nulls(object);
    if let Some(annotations) = object.pointer_mut("/metadata/annotations") {
        annotations.unset(LAST_APPLIED);
    }
    // Empty labels are kept apart from none: the one drops Git's own, the other the whole map.
    let labels = object["metadata"].get("labels").cloned();
    strip_server_metadata(object);
    if let Some(labels) = labels {
        object.child("metadata").set("labels", labels);
    }

    if !may_carry_status(object) {
        object.unset("status");
    }
    if object["kind"] == "Secret" && object.group().is_empty() {
        fold_string_data(object)?;
    }
    Ok(())
}

/// A template that prints nothing leaves a null, which means "unset". In Helm values that are
/// passed on, it means "remove the chart's default", and must stay.
fn strip_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            if !matches!(name.as_str(), "values" | "valuesObject") {
                strip_nulls(field);
            }
            !field.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(strip_nulls),
        _ => {}
    }
}

/// A custom resource without a status subresource takes its status from the manifest.
fn may_carry_status(object: &Value) -> bool {
    let group = object.group();
    let custom = group.contains('.') && !group.ends_with(".k8s.io");
    let ours = group == "argoproj.io" && object["kind"] == "Application";
    custom && !ours && object["status"].as_object().is_some_and(|status| !status.is_empty())
}

/// The server moves `stringData` into `data`, where a key that left Git would never be looked for.
fn fold_string_data(secret: &mut Value) -> Result<(), String> {
    let plain = secret.unset("stringData").unwrap_or_default();
    for (field, entries) in [("data", &secret["data"]), ("stringData", &plain)] {
        if !entries.is_null() && !entries.is_object() {
            return Err(format!("{field} must be a map"));
        }
        let mut entries = entries.as_object().into_iter().flatten();
        if let Some((key, _)) = entries.find(|(_, value)| !value.is_string()) {
            return Err(format!("{field}.{key} must be a string; put it in quotes"));
        }
    }

    if plain.is_object() {
        secret.child("data");
    }
    for (key, value) in plain.as_object().into_iter().flatten() {
        let encoded = BASE64_STANDARD.encode(value.as_str().unwrap_or_default());
        secret.child("data").set(key, encoded);
    }
    Ok(())
}
