//! The resource tree: what the Application deploys, and what that owns in turn.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use argosy_cluster::{ApiResource, ListOptions};
use argosy_model::{Application, GroupKind, ObjectKey};
use futures::stream::{self, StreamExt, TryStreamExt};
use serde_json::Value;

use super::children::kinds_under;
use super::{Destination, node};
use crate::api::{Call, Streamed};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::watch::Changed;
use crate::json::Fields;
use crate::messages::{ApplicationTree, ResourcesQuery};

const MAX_NODES: usize = 20_000;
const PARALLEL_READS: usize = 8;
/// From this many objects of a kind in a namespace, one list is cheaper than getting each.
const LIST_FROM: usize = 5;
/// Pods change without a change to their Application.
const WATCH_INTERVAL: Duration = Duration::from_secs(5);

pub async fn get(call: Call, _: ResourcesQuery) -> Outcome<ApplicationTree> {
    tree(&call, &Destination::of(&call).await?).await
}

pub async fn watch(call: Call, _: ResourcesQuery) -> Outcome<Streamed<ApplicationTree>> {
    let changed = Changed::of(call.hub().applications(), &**call.application()?);
    let first = tree(&call, &Destination::of(&call).await?).await?;
    let later =
        stream::try_unfold((call, changed, first.clone()), |(call, changed, last)| async move {
            let next = next_tree(&call, &changed, &last).await?;
            Ok(next.map(|next| (next.clone(), (call, changed, next))))
        });
    Ok(Streamed(stream::iter([Ok(first)]).chain(later).boxed()))
}

/// None once the Application is gone.
async fn next_tree(
    call: &Call,
    changed: &Changed,
    last: &ApplicationTree,
) -> Outcome<Option<ApplicationTree>> {
    let granted = call.application()?;
    loop {
        drop(tokio::time::timeout(WATCH_INTERVAL, changed.next()).await);
        let now = call.hub().applications().get(&granted.metadata.object_name());
        let Some(now) = now.filter(|now| call.rights().allow_application("get", now)) else {
            return Ok(None);
        };
        let next = tree(call, &Destination::reach(call, now).await?).await?;
        if next != *last {
            return Ok(Some(next));
        }
    }
}

async fn tree(call: &Call, destination: &Destination) -> Outcome<ApplicationTree> {
    let (reconciler, app) = (&call.api.backend().reconciler, &destination.app);
    let members = members(destination).await?;
    let present: HashSet<_> = members.iter().map(ObjectKey::of).collect();
    let mut nodes: Vec<_> =
        members.iter().map(|object| node::of(object, reconciler.health(object))).collect();
    let absent = app
        .status
        .resources
        .iter()
        .filter(|listed| !listed.hook && !present.contains(&listed.key()));

    nodes.extend(absent.map(node::missing));
    let mut orphaned = Vec::new();
    if destination.project.spec.orphaned_resources.is_some() {
        let keys =
            reconciler.orphans(app).await.map_err(|error| Code::Unavailable.caused_by(&error))?;
        let orphans =
            fetch_all(destination, keys.into_iter().map(|key| (key, String::new())).collect())
                .await?;
        orphaned.extend(orphans.iter().map(|object| node::of(object, reconciler.health(object))));
    }

    Ok(ApplicationTree { nodes, orphaned_nodes: orphaned })
}

/// The objects that the Application lists, each with its version. Hooks are in the last result.
pub(super) fn listed(app: &Application) -> BTreeMap<ObjectKey, String> {
    let result = app.status.operation_state.as_ref().and_then(|state| state.sync_result.as_ref());
    let hooks = result
        .into_iter()
        .flat_map(|result| &result.resources)
        .filter(|one| !one.hook_type.is_empty());
    let resources = app.status.resources.iter().map(|one| (one.key(), one.version.clone()));
    hooks.map(|hook| (hook.key(), hook.version.clone())).chain(resources).collect()
}

/// Every live object of the tree that the project permits, parents before their children.
pub(in crate::handlers) async fn members(destination: &Destination) -> Outcome<Vec<Value>> {
    let mut members = fetch_all(destination, listed(&destination.app)).await?;
    let mut search = Search { destination, asked: HashSet::new(), by_owner: HashMap::new() };
    let mut seen: HashSet<_> =
        members.iter().map(|object| object.text("metadata.uid").to_owned()).collect();
    let mut searched = 0;
    while searched < members.len() {
        let parents = members.split_at(searched).1;
        let mut children = search.children_of(parents).await?;
        children.retain(|child| seen.insert(child.text("metadata.uid").to_owned()));
        searched = members.len();
        members.append(&mut children);
        if members.len() > MAX_NODES {
            return Err(
                Code::FailedPrecondition.because(format!("the tree has over {MAX_NODES} objects"))
            );
        }
    }
    Ok(members)
}

async fn fetch_all(
    destination: &Destination,
    wanted: BTreeMap<ObjectKey, String>,
) -> Outcome<Vec<Value>> {
    let mut groups: BTreeMap<(GroupKind, String), (ApiResource, Vec<String>)> = BTreeMap::new();
    for (key, version) in wanted {
        let resource = destination.resource(&key.group, &version, &key.kind);
        if let Some(resource) = resource.filter(|resource| destination.permits(resource, &key)) {
            let group = groups.entry((key.group_kind(), key.namespace));
            group.or_insert_with(|| (resource.clone(), Vec::new())).1.push(key.name);
        }
    }

    let reads = groups
        .into_iter()
        .map(|((_, namespace), (resource, names))| fetch(destination, resource, namespace, names));
    stream::iter(reads.collect::<Vec<_>>()).buffered(PARALLEL_READS).try_concat().await
}

async fn fetch(
    destination: &Destination,
    resource: ApiResource,
    namespace: String,
    names: Vec<String>,
) -> Outcome<Vec<Value>> {
    if names.len() >= LIST_FROM {
        let names: HashSet<_> = names.iter().map(String::as_str).collect();
        let mut objects = list(destination, resource, namespace).await?;
        objects.retain(|object| names.contains(object.text("metadata.name")));
        return Ok(objects);
    }

    let mut objects = Vec::new();
    for name in names {
        objects.extend(destination.reader().get(&resource, &namespace, &name).await?);
    }
    Ok(objects)
}

/// A kind that the operator may not list, or that has just been removed, has no members.
async fn list(
    destination: &Destination,
    resource: ApiResource,
    namespace: String,
) -> Outcome<Vec<Value>> {
    let metadata_only =
        resource.group.is_empty() && matches!(resource.kind.as_str(), "ConfigMap" | "Secret");
    let options = ListOptions { metadata_only, ..ListOptions::default() };
    match destination.reader().list(&resource, &namespace, &options).await {
        Err(error) if matches!(error.code(), Some(403..=405)) => Ok(Vec::new()),
        listed => {
            let mut objects = listed.map_err(CallError::from)?;
            objects.retain(|object| destination.permits(&resource, &ObjectKey::of(object)));
            Ok(objects)
        }
    }
}

struct Search<'a> {
    destination: &'a Destination,
    asked: HashSet<(GroupKind, String)>,
    by_owner: HashMap<String, Vec<Value>>,
}

impl Search<'_> {
    async fn children_of(&mut self, parents: &[Value]) -> Outcome<Vec<Value>> {
        let destination = self.destination;
        let mut reads = Vec::new();
        for key in parents.iter().map(ObjectKey::of) {
            for resource in kinds_under(&key.group, &key.kind, &destination.discovery) {
                // What a cluster object owns in namespaces is looked for in the Application's own.
                let namespace = match (resource.namespaced, key.namespace.as_str()) {
                    (true, "") if !destination.app.spec.destination.namespace.is_empty() => {
                        &destination.app.spec.destination.namespace
                    }
                    (true, "") => continue,
                    (false, "") | (true, _) => &key.namespace,
                    (false, _) => continue,
                };
                if self.asked.insert((resource.group_kind(), namespace.clone())) {
                    reads.push(list(destination, resource.clone(), namespace.clone()));
                }
            }
        }

        let found: Vec<Value> = stream::iter(reads).buffered(PARALLEL_READS).try_concat().await?;
        for object in found {
            for owner in object.items("metadata.ownerReferences") {
                self.by_owner.entry(owner.text("uid").to_owned()).or_default().push(object.clone());
            }
        }

        let owned =
            parents.iter().filter_map(|parent| self.by_owner.remove(parent.text("metadata.uid")));
        Ok(owned.flatten().collect())
    }
}
