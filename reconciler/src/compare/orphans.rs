//! Orphans: top-level objects in the destination namespace that belong to no Application.

use argosy_cluster::{Discovery, Hub};
use argosy_model::{ObjectKey, OrphanedResourceKey, glob};

use crate::live::OrphanGuard;
use crate::scope::Scope;
use crate::tracking::application_of;

/// None unless the project monitors orphans.
pub fn watch_orphans(scope: &Scope, discovery: &Discovery) -> Option<OrphanGuard> {
    scope.project.spec.orphaned_resources.as_ref().filter(|_| !scope.namespace().is_empty())?;
    Some(scope.live.watch_orphans(discovery, scope.namespace(), &scope.instance, |resource| {
        let (group, kind) = (&resource.group, &resource.kind);
        // Endpoints belong to the Service of their name without saying so.
        kind != "Endpoints" && !scope.settings.filter.excludes(group, kind, &scope.cluster.server)
    }))
}

pub async fn find_orphans(scope: &Scope, watch_guard: &OrphanGuard, hub: &Hub) -> Vec<ObjectKey> {
    let roots = watch_guard.roots().await;
    let ignored = scope.project.spec.orphaned_resources.iter().flat_map(|monitor| &monitor.ignore);
    let exists = |instance: &str| {
        hub.applications().get(&application_of(instance, hub.namespace())).is_some()
    };
    let sets: Vec<&str> = roots
        .iter()
        .filter(|(key, _)| key.kind == "StatefulSet")
        .map(|(key, _)| &*key.name)
        .collect();

    let unowned =
        roots.iter().filter(|(_, owner)| !owner.as_deref().is_some_and(exists)).map(|(key, _)| key);
    let mut orphans: Vec<ObjectKey> = unowned
        .filter(|key| {
            !is_made_by_kubernetes(key, &sets)
                && !scope.is_self(key)
                && scope.prohibition(key).is_none()
        })
        .filter(|key| !ignored.clone().any(|rule| names(rule, key)))
        .cloned()
        .collect();

    orphans.sort();
    orphans
}

fn is_made_by_kubernetes(key: &ObjectKey, stateful_sets: &[&str]) -> bool {
    match (&*key.group, &*key.kind, &*key.name) {
        ("", "ServiceAccount", "default") | ("", "ConfigMap", "kube-root-ca.crt") => true,
        ("", "Service", "kubernetes") => key.namespace == "default",
        ("", "PersistentVolumeClaim", name) => {
            name.rsplit_once('-').is_some_and(|(stem, ordinal)| {
                let of_set = |set: &&str| {
                    stem.strip_suffix(set).is_some_and(|template| template.ends_with('-'))
                };
                ordinal.parse::<u32>().is_ok() && stateful_sets.iter().any(of_set)
            })
        }
        _ => false,
    }
}

fn names(rule: &OrphanedResourceKey, key: &ObjectKey) -> bool {
    let covers = |pattern: &str, text: &str| pattern.is_empty() || glob::matches(pattern, text);
    glob::matches(&rule.group, &key.group)
        && covers(&rule.kind, &key.kind)
        && covers(&rule.name, &key.name)
}
