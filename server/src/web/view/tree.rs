//! An Application's resources, each above those that it owns.

use std::collections::{BTreeMap, HashMap, HashSet};

use argosy_model::{Application, HealthStatusCode, ObjectKey, ResourceStatus, SyncStatusCode};
use serde_json::{Value, json};

use super::{resource_id, resource_query};
use crate::messages::{ApplicationTree, NamesObject, ResourceNode};
use crate::web::query::Query;

const PAGE_SIZE: usize = 100;
const MAX_CHILDREN: usize = 30;
const MAX_DEPTH: usize = 6;

struct Forest<'a> {
    /// By the owner's uid.
    children: HashMap<&'a str, Vec<&'a ResourceNode>>,
    /// Owner references can form a cycle, or give a resource several owners.
    placed: HashSet<&'a str>,
}

/// `tree` is the API's resource tree. It lacks what is in the source but not in the cluster.
pub fn grow(app: &Application, tree: &ApplicationTree, query: &Query) -> Value {
    let nodes = &tree.nodes;
    let live: HashMap<_, _> = nodes.iter().map(|node| (node.key(), node)).collect();
    let mut forest = Forest::new(nodes);
    let mut roots: BTreeMap<_, _> = nodes
        .iter()
        .filter(|node| node.parent_refs.is_empty())
        .map(|node| (node.key(), None))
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
        .orphaned_nodes
        .iter()
        .take(PAGE_SIZE)
        .map(|node| json!({"kind": node.kind, "name": node.name}));
    json!({"roots": roots.collect::<Value>(), "pager": pager, "orphans": orphans.collect::<Value>()})
}

fn is_quiet(resource: &ResourceStatus) -> bool {
    let healthy =
        resource.health.as_ref().is_none_or(|health| health.status == HealthStatusCode::Healthy);
    healthy && resource.status != Some(SyncStatusCode::OutOfSync)
}

impl<'a> Forest<'a> {
    fn new(nodes: &'a [ResourceNode]) -> Self {
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for node in nodes {
            for parent in &node.parent_refs {
                children.entry(parent.uid.as_str()).or_default().push(node);
            }
        }
        Self { children, placed: HashSet::new() }
    }

    fn has_children(&self, node: Option<&ResourceNode>) -> bool {
        node.is_some_and(|node| self.children.contains_key(node.uid.as_str()))
    }

    fn branch(
        &mut self,
        key: &ObjectKey,
        live: Option<&'a ResourceNode>,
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
            .map(|child| self.branch(&child.key(), Some(child), None, depth + 1))
            .collect();
        branch
    }

    /// The unhealthy first, so that a cut list still has them.
    fn take_children(&mut self, node: &'a ResourceNode) -> Vec<&'a ResourceNode> {
        self.placed.insert(node.uid.as_str());
        let mut children = self.children.get(node.uid.as_str()).cloned().unwrap_or_default();
        children.retain(|child| self.placed.insert(child.uid.as_str()));
        children.sort_by_key(|child| {
            (
                child
                    .health
                    .as_ref()
                    .is_none_or(|health| health.status == HealthStatusCode::Healthy),
                !self.has_children(Some(child)),
                &child.name,
            )
        });
        children
    }
}

fn describe(
    key: &ObjectKey,
    live: Option<&ResourceNode>,
    status: Option<&ResourceStatus>,
) -> Value {
    let recorded = status.and_then(|status| status.health.as_ref());
    let health = live.and_then(|node| node.health.as_ref()).or(recorded);
    let notes = live.iter().flat_map(|node| &node.info);
    let notes = notes
        .filter(|item| matches!(item.name.as_str(), "Status Reason" | "Revision" | "Containers"));

    json!({
        "id": resource_id(key), "kind": key.kind, "namespace": key.namespace, "name": key.name, "link": live.filter(|node| !node.uid.is_empty()).map(|node| resource_query(key, &node.version)),
        "health": health.map_or("", |health| health.status.as_str()),
        "message": health.map_or("", |health| &health.message),
        "sync": status.and_then(|status| status.status),
        "prune": status.is_some_and(|status| status.requires_pruning),
        "hook": status.is_some_and(|status| status.hook),
        "notes": notes.map(|item| item.value.as_str()).collect::<Value>(),
    })
}
