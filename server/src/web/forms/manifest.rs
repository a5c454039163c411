//! An Application as a person writes it, in fields or as YAML.

use argosy_model::names::annotation;
use argosy_model::{Application, Resource, crds, patch, yaml};
use serde_json::{Value, json};

use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact};
use crate::web::query::Query;

/// Annotations that programs write for themselves.
const BOOKKEEPING: [&str; 5] = [
    annotation::LAST_APPLIED,
    annotation::RECENT_OPERATIONS,
    annotation::SYNC_RECORD,
    annotation::NOTIFIED,
    annotation::NOTIFIED_THROUGH,
];

/// The part that is the user's to write.
pub(in crate::web) fn editable(app: &Value) -> Value {
    let kept = ["name", "namespace", "labels", "annotations", "finalizers"];
    let mut metadata: Value =
        kept.into_iter().map(|field| (field, app["metadata"][field].clone())).collect();

    if let Some(annotations) = metadata["annotations"].as_object_mut() {
        annotations.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    }
    // An empty map stays, or removing the last annotation would remove the hidden ones with it.
    let annotations = Some(metadata["annotations"].take()).filter(Value::is_object);
    let mut metadata = compact(metadata);
    metadata["annotations"] = annotations.unwrap_or_else(|| json!({}));

    json!({"apiVersion": app["apiVersion"], "kind": app["kind"], "metadata": metadata, "spec": app["spec"]})
}

pub(super) fn new_application(fields: &Query) -> Outcome<Value> {
    if fields.has("manifest") {
        return read(fields.get("manifest"));
    }

    let text = |field| fields.get(field).trim();
    let source = json!({
        "repoURL": text("repository"), "targetRevision": text("revision"),
        "path": text("path"), "chart": text("chart"),
    });
    let automated = json!({"prune": fields.has("prune"), "selfHeal": fields.has("self_heal")});
    let spec = json!({
        "project": text("project"),
        "source": compact(source),
        "destination": {"server": text("server"), "namespace": text("namespace")},
        "syncPolicy": {
            "automated": fields.has("automated").then_some(automated),
            "syncOptions": fields.has("create_namespace").then_some(["CreateNamespace=true"]),
        },
    });
    Ok(json!({"metadata": {"name": text("name")}, "spec": spec}))
}

/// Only what was edited, as a merge patch, so that what others changed meanwhile is kept.
pub(super) fn edits(fields: &Query, current: &Value) -> Outcome<Value> {
    let before = yaml::read_value(fields.get("original"))
        .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
    let after = read(fields.get("manifest"))?;
    let edits =
        patch::merge_diff(&editable(&before), &editable(&after)).unwrap_or_else(|| json!({}));

    match conflict(&edits, &editable(&before), &editable(current)) {
        Some(path) => Err(Code::Aborted.because(format!(
            "somebody else has changed {} since you opened it; copy your text and reload",
            path.trim_start_matches('.')
        ))),
        None => Ok(edits),
    }
}

/// A field that the edits replace, and that no longer is what the editor showed.
fn conflict(edits: &Value, shown: &Value, current: &Value) -> Option<String> {
    match edits {
        Value::Object(fields) => fields.iter().find_map(|(name, edit)| {
            Some(format!(".{name}{}", conflict(edit, &shown[name], &current[name])?))
        }),
        _ => (current != shown && current != edits).then(String::new),
    }
}

fn read(text: &str) -> Outcome<Value> {
    let documents =
        yaml::read_typed(text).map_err(|error| Code::InvalidArgument.caused_by(&error))?;
    let [given] = documents.as_slice() else {
        return Err(CallError::invalid(format!(
            "expected one YAML document, found {}",
            documents.len()
        )));
    };

    if given.text("kind") != Application::KIND {
        return Err(CallError::invalid(format!("kind must be Application, not {}", given["kind"])));
    }

    Application::from_value(given.clone())?;

    // The API would drop a misspelt field in silence.
    let [schema, ..] = crds::outlines();
    let mut unknown = unknown_fields(given, &schema, "");
    unknown.retain(|path| {
        !["apiVersion", "kind", "metadata.managedFields"].contains(&path.as_str())
            && !path.starts_with("status.")
    });
    if !unknown.is_empty() {
        return Err(CallError::invalid(format!(
            "an Application has no field {}",
            unknown.join(", ")
        )));
    }

    Ok(editable(given))
}

fn unknown_fields(given: &Value, schema: &Value, path: &str) -> Vec<String> {
    match (given, schema["properties"].as_object()) {
        (Value::Object(fields), Some(known)) => fields
            .iter()
            .flat_map(|(name, value)| {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                match known.get(name) {
                    Some(schema) => unknown_fields(value, schema, &path),
                    None => vec![path],
                }
            })
            .collect(),
        (Value::Array(items), _) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| {
                unknown_fields(item, &schema["items"], &format!("{path}[{index}]"))
            })
            .collect(),
        _ => Vec::new(),
    }
}
