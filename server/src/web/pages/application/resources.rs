//! One of an Application's resources, and the ones that have logs.

use argosy_model::{Application, ObjectKey};
use serde_json::{Value, json};

use crate::error::Outcome;
use crate::json::Fields;
use crate::messages::{
    ApplicationResourceEventsQuery, ApplicationResourceRequest, ApplicationResourceResponse,
    ApplicationTree, NamesObject, ResourceActionsListResponse, ResourceNode, ResourcesQuery,
};
use crate::web::view::{diff, events, parse_resource_id, resource_id};
use crate::web::visit::Visit;

const WITH_LOGS: [&str; 7] =
    ["Deployment", "StatefulSet", "DaemonSet", "Rollout", "Job", "ReplicaSet", "Pod"];
const MAX_LOG_SOURCES: usize = 500;

fn request(visit: &Visit, key: &ObjectKey, version: &str) -> ApplicationResourceRequest {
    let ObjectKey { group, kind, namespace, name: resource_name } = key.clone();
    ApplicationResourceRequest {
        group,
        kind,
        namespace,
        resource_name,
        version: version.to_owned(),
        ..visit.about()
    }
}

pub(super) async fn one(visit: &Visit, app: &Application) -> Outcome<Value> {
    let key = parse_resource_id(visit.query.get("id"))?;
    let request = request(visit, &key, visit.query.get("version"));
    let found: ApplicationResourceResponse =
        visit.call_application("GetResource", &request).await?;
    let object: Value = serde_json::from_str(&found.manifest).unwrap_or_default();

    let its_events = ApplicationResourceEventsQuery {
        resource_namespace: key.namespace.clone(),
        resource_name: key.name.clone(),
        resource_uid: object.text("metadata.uid").to_owned(),
        ..visit.about()
    };
    let events = async {
        Ok(events::newest_first(&visit.call_application("ListResourceEvents", &its_events).await?))
    };
    let actions =
        visit.call_application::<ResourceActionsListResponse>("ListResourceActions", &request);
    let (events, actions) = tokio::join!(visit.part(events), actions);

    let rights = visit.rights();
    let may = |action: String| rights.allow_application(&action, app);
    let offered = actions.iter().flat_map(|list| &list.actions);
    let offered =
        offered.filter(|action| may(format!("action/{}/{}/{}", key.group, key.kind, action.name)));

    Ok(json!({
        "id": resource_id(&key), "kind": key.kind, "namespace": key.namespace, "name": key.name,
        "created": object.at("metadata.creationTimestamp"),
        "yaml": diff::readable(&found.manifest),
        "health": visit.api.backend().reconciler.health(&object),
        "events": events,
        "actions": offered.collect::<Vec<_>>(),
        "actions_error": actions.as_ref().err().map(|error| &error.message),
        "has_logs": WITH_LOGS.contains(&key.kind.as_str()),
        "may_delete": may(format!("delete/{key}")),
    }))
}

/// What there is to choose from. The lines themselves go from the API straight to `logs.js`.
pub(super) async fn log_sources(visit: &Visit) -> Outcome<Value> {
    let tree: ApplicationTree =
        visit.call_application("ResourceTree", &visit.about::<ResourcesQuery>()).await?;
    let rank = |node: &ResourceNode| WITH_LOGS.iter().position(|kind| *kind == node.kind);
    let mut nodes: Vec<_> = tree.nodes.iter().filter(|node| rank(node).is_some()).collect();
    nodes.sort_by_key(|node| (rank(node), &node.name));

    let asked = nodes.iter().find(|node| resource_id(&node.key()) == visit.query.get("id"));
    let Some(chosen) = asked.or(nodes.first()).copied() else { return Ok(json!({"sources": []})) };
    let listed = nodes
        .iter()
        .filter(|node| node.kind != "ReplicaSet" || **node == chosen)
        .take(MAX_LOG_SOURCES);
    let sources: Value = listed
        .map(|node| json!({"id": resource_id(&node.key()), "kind": node.kind, "name": node.name}))
        .collect();

    let key = chosen.key();
    let found: ApplicationResourceResponse =
        visit.call_application("GetResource", &request(visit, &key, &chosen.version)).await?;
    Ok(json!({
        "sources": sources,
        "containers": containers(&serde_json::from_str(&found.manifest).unwrap_or_default()),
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
