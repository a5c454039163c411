//! Metadata watches of every namespaced kind, for projects that monitor orphaned resources.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use argosy_cluster::{ApiResource, ListOptions, WatchEvent, watch};
use argosy_model::names::annotation;
use argosy_model::{GroupKind, ObjectKey, ObjectName};
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::sync::watch::Sender;
use tokio_util::task::AbortOnDropHandle;

use super::kind::Site;
use super::object::Header;

const LIST_PATIENCE: Duration = Duration::from_secs(10);

/// Objects that no other object owns, with the instance that each is marked for.
type Roots = BTreeMap<ObjectName, Option<Box<str>>>;
/// The instances to wake for a change in each namespace.
type Listeners = Arc<Mutex<HashMap<String, Vec<Box<str>>>>>;

#[derive(Default)]
pub struct OrphanWatches {
    watches: Mutex<HashMap<(GroupKind, String), Weak<RootWatch>>>,
    listeners: Listeners,
}

struct RootWatch {
    kind: GroupKind,
    /// None until the first list has ended, or failed: a kind we may not list has no orphans.
    roots: Sender<Option<Roots>>,
    _task: AbortOnDropHandle<()>,
}

/// Keeps the watches running, and one Application told of changes in its namespace.
pub struct OrphanGuard {
    watches: Vec<Arc<RootWatch>>,
    listeners: Listeners,
    namespace: String,
    instance: Box<str>,
}

impl OrphanWatches {
    pub(super) fn watch<'a>(
        &self,
        site: &Arc<Site>,
        resources: impl Iterator<Item = &'a ApiResource>,
        scope: &str,
        namespace: &str,
        instance: &str,
    ) -> OrphanGuard {
        let mut running = self.watches.lock();
        let watches = resources.filter(|resource| resource.supports("watch")).map(|resource| {
            let slot = running.entry((resource.group_kind(), scope.to_owned())).or_default();
            slot.upgrade().unwrap_or_else(|| {
                let watch = Arc::new(self.start(site, resource, scope));
                *slot = Arc::downgrade(&watch);
                watch
            })
        });

        let watches = watches.collect();
        self.listeners.lock().entry(namespace.to_owned()).or_default().push(instance.into());
        let (listeners, namespace) = (self.listeners.clone(), namespace.to_owned());
        OrphanGuard { watches, listeners, namespace, instance: instance.into() }
    }

    fn start(&self, site: &Arc<Site>, resource: &ApiResource, scope: &str) -> RootWatch {
        let roots = Sender::new(None);
        let follower = Follower {
            site: site.clone(),
            resource: resource.clone(),
            roots: roots.clone(),
            listeners: self.listeners.clone(),
        };

        let task = AbortOnDropHandle::new(tokio::spawn(follower.follow(scope.to_owned())));
        RootWatch { kind: resource.group_kind(), roots, _task: task }
    }
}

impl OrphanGuard {
    /// The top-level objects of the namespace, each with the instance that it is marked for.
    pub async fn roots(&self) -> Vec<(ObjectKey, Option<Box<str>>)> {
        let deadline = tokio::time::Instant::now() + LIST_PATIENCE;
        let mut found = Vec::new();
        for watch in &self.watches {
            let mut roots = watch.roots.subscribe();
            let listed = async { drop(roots.wait_for(Option::is_some).await) };
            let _ = tokio::time::timeout_at(deadline, listed).await;
            let roots = watch.roots.borrow();
            let from_here =
                roots.iter().flat_map(|roots| roots.range(ObjectName::new(&self.namespace, "")..));
            found.extend(from_here.take_while(|(name, _)| name.namespace == self.namespace).map(
                |(name, owner)| {
                    (
                        ObjectKey::new(
                            &watch.kind.group,
                            &watch.kind.kind,
                            &name.namespace,
                            &name.name,
                        ),
                        owner.clone(),
                    )
                },
            ));
        }

        found
    }
}

impl Drop for OrphanGuard {
    fn drop(&mut self) {
        let mut listeners = self.listeners.lock();
        let Some(instances) = listeners.get_mut(&self.namespace) else { return };
        if let Some(at) = instances.iter().position(|other| *other == self.instance) {
            instances.swap_remove(at);
        }

        if instances.is_empty() {
            listeners.remove(&self.namespace);
        }
    }
}

struct Follower {
    site: Arc<Site>,
    resource: ApiResource,
    roots: Sender<Option<Roots>>,
    listeners: Listeners,
}

/// A top-level object, by the instance that it is marked for.
struct Root(Option<Box<str>>);

impl Follower {
    async fn follow(self, scope: String) {
        let options = ListOptions { metadata_only: true, ..ListOptions::default() };
        let mut events = watch(self.site.client.clone(), self.resource.clone(), scope, options);
        let mut listed = Roots::new();
        while let Some(event) = events.next().await {
            match event {
                WatchEvent::Relisting => listed.clear(),
                WatchEvent::Listed(json) => {
                    listed.extend(self.read(&json).and_then(|(name, root)| Some((name, root?.0))));
                }
                WatchEvent::Synced => self.replace(std::mem::take(&mut listed)),
                WatchEvent::Applied(json) => self.update(&json, true),
                WatchEvent::Deleted(json) => self.update(&json, false),
                WatchEvent::Failed(_) => self.roots.send_modify(|roots| {
                    roots.get_or_insert_default();
                }),
                WatchEvent::Resumed => {}
            }
        }
    }

    fn replace(&self, roots: Roots) {
        let old = self.roots.send_replace(Some(roots));
        if old.is_some() && old != *self.roots.borrow() {
            self.site.wake.cluster(&self.site.server);
        }
    }

    fn update(&self, json: &[u8], exists: bool) {
        let Some((name, root)) = self.read(json) else { return };
        let changed = self.roots.send_if_modified(|roots| {
            let roots = roots.get_or_insert_default();
            match root.filter(|_| exists) {
                Some(Root(owner)) => roots.insert(name.clone(), owner.clone()) != Some(owner),
                None => roots.remove(&name).is_some(),
            }
        });

        if changed {
            let instances = self.listeners.lock().get(&name.namespace).cloned();
            instances.iter().flatten().for_each(|instance| self.site.wake.instance(instance));
        }
    }

    fn read(&self, json: &[u8]) -> Option<(ObjectName, Option<Root>)> {
        let Header { metadata } = serde_json::from_slice(json).ok()?;
        let account_token = metadata.annotation(annotation::SERVICE_ACCOUNT_NAME).is_some();
        let owner = || Root(metadata.owner(&self.resource, &self.site.tracking).map(Box::from));
        Some((metadata.object_name(), (!metadata.is_dependent() && !account_token).then(owner)))
    }
}
