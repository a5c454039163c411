//! Turns a form about an Application into the API's request.

use argosy_model::{ObjectName, Time};
use serde_json::{Value, json};

use super::manifest;
use crate::error::{CallError, Outcome};
use crate::web::query::Query;
use crate::web::view::{application_path, parse_resource_id, resource_request};

const DELETION_APPROVED: &str = "argocd.argoproj.io/deletion-approved";
const PARAMETER: &str = "parameter.";

#[derive(Debug)]
pub(super) struct Change {
    pub method: &'static str,
    pub request: Value,
    pub message: &'static str,
    pub leads_to: Option<String>,
}

pub(super) fn change(verb: &str, app: &ObjectName, fields: &Query) -> Outcome<Change> {
    let tab = |tab: &str| Some(format!("{}?tab={tab}", application_path(app)));
    let (method, request, message, leads_to) = match verb {
        "sync" if fields.has("dry_run") => {
            ("Sync", sync(fields)?, "Dry run started", tab("operation"))
        }
        "sync" => ("Sync", sync(fields)?, "Sync started", tab("operation")),
        "rollback" => ("Rollback", rollback(fields)?, "Rollback started", tab("operation")),
        "terminate" => ("TerminateOperation", json!({}), "Terminating the operation", None),
        "refresh" => ("Get", refresh(fields), "Refreshed", None),
        "edit" => ("Patch", merge_patch(&manifest::edits(fields)?), "Saved", tab("manifest")),
        "confirm-deletion" => ("Patch", deletion_approval(), "Deletion confirmed", None),
        "delete" => {
            ("Delete", delete(app, fields)?, "Deletion started", Some("/applications".to_owned()))
        }
        "action" => ("RunResourceActionV2", action(fields)?, "The action has run", None),
        "delete-resource" => {
            ("DeleteResource", resource_request(fields)?, "Deletion started", tab("tree"))
        }
        _ => return Err(CallError::not_found("form", verb)),
    };
    Ok(Change { method, request, message, leads_to })
}

fn sync(fields: &Query) -> Outcome<Value> {
    let ticked = fields.pairs().filter(|(field, _)| fields.has("partial") && *field == "resource");
    let resources = ticked.map(|(_, id)| {
        let key = parse_resource_id(id)?;
        Ok(json!({"group": key.group, "kind": key.kind, "namespace": key.namespace, "name": key.name}))
    });
    let resources = resources.collect::<Outcome<Vec<_>>>()?;
    // To the API, no resources means all of them.
    if fields.has("partial") && resources.is_empty() {
        return Err(CallError::invalid("select at least one resource"));
    }
    Ok(
        json!({"prune": fields.has("prune"), "dryRun": fields.has("dry_run"), "resources": resources}),
    )
}

fn rollback(fields: &Query) -> Outcome<Value> {
    let id: i64 =
        fields.get("id").parse().map_err(|_| CallError::invalid("id must be a number"))?;
    Ok(json!({"id": id, "prune": fields.has("prune")}))
}

fn refresh(fields: &Query) -> Value {
    json!({"refresh": if fields.has("hard") { "hard" } else { "normal" }})
}

fn merge_patch(patch: &Value) -> Value {
    json!({"patchType": "merge", "patch": patch.to_string()})
}

fn deletion_approval() -> Value {
    merge_patch(&json!({"metadata": {"annotations": {DELETION_APPROVED: Time::now()}}}))
}

fn delete(app: &ObjectName, fields: &Query) -> Outcome<Value> {
    if fields.get("confirm").trim() != app.name {
        return Err(CallError::invalid(format!("type {} to confirm", app.name)));
    }
    match fields.get("resources") {
        "delete" => Ok(json!({"cascade": true})),
        "keep" => Ok(json!({"cascade": false})),
        _ => Err(CallError::invalid("choose whether to delete or keep the resources")),
    }
}

fn action(fields: &Query) -> Outcome<Value> {
    let parameters = fields.pairs().filter_map(|(field, value)| {
        Some(json!({"name": field.strip_prefix(PARAMETER)?, "value": value}))
    });
    let mut request = resource_request(fields)?;
    request["action"] = fields.get("action").into();
    request["resourceActionParameters"] = parameters.collect();
    Ok(request)
}
