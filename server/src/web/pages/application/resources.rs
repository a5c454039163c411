//! One of an Application's resources, and the ones that have logs.

use argosy_model::Application;
use serde_json::{Value, json};

use crate::error::Outcome;
use crate::json::Fields;
use crate::web::view::tree::key_of;
use crate::web::view::{diff, events, parse_resource_id, resource_id, resource_request};
use crate::web::visit::Visit;

const WITH_LOGS: [&str; 7] =
    ["Deployment", "StatefulSet", "DaemonSet", "Rollout", "Job", "ReplicaSet", "Pod"];
const MAX_LOG_SOURCES: usize = 500;

pub(super) async fn one(visit: &Visit, app: &Application) -> Outcome<Value> {
    let (key, request) =
        (parse_resource_id(visit.query.get("id"))?, resource_request(&visit.query)?);
    let found = visit.call_application("GetResource", request.clone()).await?;
    let object: Value = serde_json::from_str(found.text("manifest")).unwrap_or_default();
    let about = json!({"resourceNamespace": key.namespace, "resourceName": key.name, "resourceUID": object.text("metadata.uid")});
    let events = async {
        Ok(events::newest_first(&visit.call_application("ListResourceEvents", about).await?))
    };
    let (events, actions) =
        tokio::join!(visit.part(events), visit.call_application("ListResourceActions", request));
    let rights = visit.rights();
    let may = |action: String| rights.allow_application(&action, app);
    let offered = actions.iter().flat_map(|actions| actions.items("actions"));
    let offered = offered
        .filter(|action| may(format!("action/{}/{}/{}", key.group, key.kind, action.text("name"))));
    Ok(json!({
        "id": resource_id(&key), "kind": key.kind, "namespace": key.namespace, "name": key.name,
        "created": object.at("metadata.creationTimestamp"), "yaml": diff::readable(found.text("manifest")),
        "health": visit.api.backend().reconciler.health(&object), "events": events,
        "actions": offered.cloned().collect::<Value>(), "actions_error": actions.as_ref().err().map(|error| &error.message),
        "has_logs": WITH_LOGS.contains(&key.kind.as_str()), "may_delete": may(format!("delete/{}", resource_id(&key))),
    }))
}

/// What there is to choose from. The lines themselves go from the API straight to `logs.js`.
pub(super) async fn log_sources(visit: &Visit) -> Outcome<Value> {
    let tree = visit.call_application("ResourceTree", json!({})).await?;
    let rank = |node: &Value| WITH_LOGS.iter().position(|kind| *kind == node.text("kind"));
    let mut nodes: Vec<_> =
        tree.items("nodes").iter().filter(|node| rank(node).is_some()).collect();
    nodes.sort_by_key(|node| (rank(node), node.text("name")));
    let asked = nodes.iter().find(|node| resource_id(&key_of(node)) == visit.query.get("id"));
    let Some(chosen) = asked.or(nodes.first()).copied() else { return Ok(json!({"sources": []})) };
    let listed = nodes
        .iter()
        .filter(|node| node.text("kind") != "ReplicaSet" || **node == chosen)
        .take(MAX_LOG_SOURCES);
    let sources = listed.map(|node| json!({"id": resource_id(&key_of(node)), "kind": node["kind"], "name": node["name"]}));
    let (key, sources) = (key_of(chosen), sources.collect::<Value>());
    let request = json!({"group": key.group, "version": chosen["version"], "kind": key.kind, "namespace": key.namespace, "resourceName": key.name});
    let found = visit.call_application("GetResource", request).await?;
    Ok(json!({
        "sources": sources, "containers": containers(&serde_json::from_str(found.text("manifest")).unwrap_or_default()),
        "chosen": {"id": resource_id(&key), "group": key.group, "kind": key.kind, "namespace": key.namespace, "name": key.name},
    }))
}

fn containers(object: &Value) -> Value {
    let pod = if object.text("kind") == "Pod" {
        object.at("spec")
    } else {
        object.at("spec.template.spec")
    };
    pod.items("containers")
        .iter()
        .chain(pod.items("initContainers"))
        .map(|container| container.text("name"))
        .collect()
}
