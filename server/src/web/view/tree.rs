//! An Application's resources, each above those that it owns.

use std::collections::{BTreeMap, HashMap, HashSet};

use argosy_model::{Application, ObjectKey, ResourceStatus, SyncStatusCode};
use serde_json::{Value, json};

use super::{resource_id, resource_query};
use crate::json::Fields;
use crate::web::query::Query;

const PAGE_SIZE: usize = 100;
const MAX_CHILDREN: usize = 30;
const MAX_DEPTH: usize = 6;

struct Forest<'a> {
    /// By the owner's uid.
    children: HashMap<&'a str, Vec<&'a Value>>,
    /// Owner references can form a cycle, or give a resource several owners.
    placed: HashSet<&'a str>,
}

/// `tree` is the API's resource tree. It lacks what is in the source but not in the cluster.
pub fn grow(app: &Application, tree: &Value, query: &Query) -> Value {
    let nodes = tree.items("nodes");
    let live: HashMap<_, _> = nodes.iter().map(|node| (key_of(node), node)).collect();
    let mut forest = Forest::new(nodes);
    let mut roots: BTreeMap<_, _> = nodes
        .iter()
        .filter(|node| node.items("parentRefs").is_empty())
        .map(|node| (key_of(node), None))
        .collect();
    roots.extend(app.status.resources.iter().map(|resource| (resource.key(), Some(resource))));
    let mut roots: Vec<_> =
        roots.into_iter().filter(|(key, _)| query.finds(&[&key.kind, &key.name])).collect();
    roots.sort_by_key(|(key, status)| {
        (status.is_none_or(is_quiet), !forest.has_children(live.get(key).copied()))
    });
    let pager = query.keep_page(&mut roots, PAGE_SIZE);
    let roots =
        roots.iter().map(|(key, status)| forest.branch(key, live.get(key).copied(), *status, 0));
    let orphans = tree
        .items("orphanedNodes")
        .iter()
        .take(PAGE_SIZE)
        .map(|node| json!({"kind": node["kind"], "name": node["name"]}));
    json!({"roots": roots.collect::<Value>(), "pager": pager, "orphans": orphans.collect::<Value>()})
}

pub fn key_of(node: &Value) -> ObjectKey {
    ObjectKey::new(node.text("group"), node.text("kind"), node.text("namespace"), node.text("name"))
}

fn is_quiet(resource: &ResourceStatus) -> bool {
    let healthy = resource.health.as_ref().is_none_or(|health| health.status.as_str() == "Healthy");
    healthy && resource.status != Some(SyncStatusCode::OutOfSync)
}

impl<'a> Forest<'a> {
    fn new(nodes: &'a [Value]) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for node in nodes {
            for parent in node.items("parentRefs") {
                children.entry(parent.text("uid")).or_default().push(node);
            }
        }
        Self { children, placed: HashSet::new() }
    }

    fn has_children(&self, node: Option<&Value>) -> bool {
        node.is_some_and(|node| self.children.contains_key(node.text("uid")))
    }

    fn branch(
        &mut self,
        key: &ObjectKey,
        live: Option<&'a Value>,
        status: Option<&ResourceStatus>,
        depth: usize,
    ) -> Value {
        let mut children = live
            .filter(|_| depth < MAX_DEPTH)
            .map(|node| self.take_children(node))
            .unwrap_or_default();
        let mut branch = describe(key, live, status);
        branch["hidden"] = children.len().saturating_sub(MAX_CHILDREN).into();
        children.truncate(MAX_CHILDREN);
        branch["children"] = children
            .into_iter()
            .map(|child| self.branch(&key_of(child), Some(child), None, depth + 1))
            .collect();
        branch
    }

    /// The unhealthy first, so that a cut list still has them.
    fn take_children(&mut self, node: &'a Value) -> Vec<&'a Value> {
        self.placed.insert(node.text("uid"));
        let mut children = self.children.get(node.text("uid")).cloned().unwrap_or_default();
        children.retain(|child| self.placed.insert(child.text("uid")));
        children.sort_by_key(|child| {
            (
                matches!(child.text("health.status"), "Healthy" | ""),
                !self.has_children(Some(child)),
                child.text("name"),
            )
        });
        children
    }
}

fn describe(key: &ObjectKey, live: Option<&Value>, status: Option<&ResourceStatus>) -> Value {
    let node = live.unwrap_or(&Value::Null);
    let recorded = json!(status.and_then(|status| status.health.as_ref()));
    let health = if node["health"].is_null() { &recorded } else { &node["health"] };
    let notes = node
        .items("info")
        .iter()
        .filter(|item| matches!(item.text("name"), "Status Reason" | "Revision" | "Containers"));
    json!({
        "id": resource_id(key), "kind": key.kind, "name": key.name,
        "link": live.map(|node| resource_query(key, node.text("version"))),
        "health": health.text("status"), "message": health.text("message"),
        "sync": status.and_then(|status| status.status),
        "prune": status.is_some_and(|status| status.requires_pruning),
        "hook": status.is_some_and(|status| status.hook),
        "notes": notes.map(|item| item.text("value")).collect::<Value>(),
    })
}
