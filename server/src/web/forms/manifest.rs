//! An Application as a person writes it, in fields or as YAML.

use argosy_model::{Application, Resource, patch, yaml};
use serde_json::{Value, json};

use crate::error::{CallError, Code, Outcome};
use crate::json::{Fields, compact, is_zero};
use crate::web::query::Query;

/// The part that is the user's to write.
pub(in crate::web) fn editable(app: &Value) -> Value {
    let kept = ["name", "namespace", "labels", "annotations", "finalizers"];
    let metadata =
        compact(kept.into_iter().map(|field| (field, app["metadata"][field].clone())).collect());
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
pub(super) fn edits(fields: &Query) -> Outcome<Value> {
    let before = yaml::read_value(fields.get("original"))
        .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
    let after = read(fields.get("manifest"))?;
    Ok(patch::merge_diff(&editable(&before), &editable(&after)).unwrap_or_else(|| json!({})))
}

fn read(text: &str) -> Outcome<Value> {
    let documents = yaml::read_documents(text.as_bytes())
        .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
    let [given] = documents.as_slice() else {
        return Err(CallError::invalid(format!(
            "expected one YAML document, found {}",
            documents.len()
        )));
    };

    if given.text("kind") != Application::KIND {
        return Err(CallError::invalid(format!("kind must be Application, not {}", given["kind"])));
    }

    let understood = Application::from_value(given.clone())?.to_value();
    // The API would drop a misspelt field in silence.
    let unknown =
        unknown_field(&given["spec"], &understood["spec"]).map(|path| format!("spec{path}"));

    match unknown.or_else(|| given.as_object()?.keys().find(|key| !is_top_level(key)).cloned()) {
        Some(path) => Err(CallError::invalid(format!("an Application has no field {path}"))),
        None => Ok(editable(given)),
    }
}

fn is_top_level(field: &str) -> bool {
    matches!(field, "apiVersion" | "kind" | "metadata" | "spec" | "status" | "operation")
}

fn unknown_field(given: &Value, understood: &Value) -> Option<String> {
    match given {
        _ if is_zero(given) => None,
        Value::Object(fields) => fields.iter().find_map(|(name, value)| {
            Some(format!(".{name}{}", unknown_field(value, &understood[name])?))
        }),
        Value::Array(items) => {
            let mut items = items.iter().enumerate();
            items.find_map(|(index, item)| {
                Some(format!("[{index}]{}", unknown_field(item, &understood[index])?))
            })
        }
        _ => understood.is_null().then(String::new),
    }
}
