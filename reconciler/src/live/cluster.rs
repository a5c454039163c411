//! The watches of one cluster, and an Application's view through them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use argosy_cluster::{ApiError, ApiResource, Client, Connection, Discovery};
use argosy_model::{ObjectKey, ObjectName, error_chain};
use argosy_sources::Capabilities;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::index::Lookup;
use super::inventory::Inventory;
use super::kind::{KindWatch, Site};
use super::namespaces::Namespaces;
use super::orphans::{OrphanGuard, OrphanWatches};
use super::{LiveError, LiveObject, Wake};
use crate::tracking::Tracking;

/// Applications that work on one cluster at once.
const TURNS: usize = 64;
const REDISCOVERY_INTERVAL: Duration = Duration::from_mins(10);
/// Refreshes of many Applications share one discovery.
const RECENT: Duration = Duration::from_secs(3);
const LONGEST_TURN: Duration = Duration::from_secs(5);

pub struct LiveCluster {
    connection: Arc<Connection>,
    site: Arc<Site>,
    /// Empty if the whole cluster is ours to watch.
    namespaces: Vec<String>,
    watches: Mutex<HashMap<WatchKey, Weak<KindWatch>>>,
    capabilities: Mutex<Option<(Arc<Discovery>, Arc<Capabilities>)>>,
    orphans: OrphanWatches,
    inventory: Inventory,
    existing: Namespaces,
    pub operands: super::operands::Operands,
    turns: Semaphore,
    _rediscovery: tokio_util::task::AbortOnDropHandle<()>,
}

/// The key of an object without its name, and without its namespace if one watch covers all.
type WatchKey = ObjectKey;

pub struct Address<'a> {
    pub key: ObjectKey,
    pub version: &'a str,
}

/// What an Application needs to see.
pub struct Interest<'a> {
    /// Objects to show whoever owns them.
    pub objects: Vec<Address<'a>>,
    /// Objects that it has had, whose kinds may hold more of its own.
    pub former: Vec<Address<'a>>,
}

/// An Application's objects as complete, current watches show them: one that is not here does not
/// exist, or is not the Application's.
pub struct Live {
    pub objects: BTreeMap<ObjectKey, Arc<LiveObject>>,
    pub discovery: Arc<Discovery>,
}

/// Keeps watches running, and their changes coming to one Application.
pub struct WatchGuard {
    instance: String,
    watches: Vec<Arc<KindWatch>>,
    wants: Vec<(Arc<KindWatch>, ObjectName)>,
}

impl Drop for WatchGuard {
    fn drop(&mut self) {
        for (watch, name) in &self.wants {
            watch.with_index(|index| index.unwant(name, &self.instance));
        }
    }
}

impl WatchGuard {
    pub fn new(instance: &str) -> Self {
        Self { instance: instance.to_owned(), watches: Vec::new(), wants: Vec::new() }
    }

    fn has(&self, watch: &Arc<KindWatch>) -> bool {
        self.watches.iter().any(|held| Arc::ptr_eq(held, watch))
    }

    fn keep(&mut self, watch: &Arc<KindWatch>) {
        if !self.has(watch) {
            self.watches.push(watch.clone());
        }
    }
}

/// A chart may render otherwise once the cluster is upgraded or has a new API.
async fn follow_discovery(connection: Arc<Connection>, site: Arc<Site>) {
    let mut known = None;
    loop {
        tokio::time::sleep(REDISCOVERY_INTERVAL / 2).await;
        known = known.or_else(|| connection.cached_discovery());

        if let Ok(current) = Box::pin(connection.discovery_within(REDISCOVERY_INTERVAL)).await
            && known.replace(current.clone()).is_some_and(|before| !Arc::ptr_eq(&before, &current))
        {
            site.wake.cluster(&site.server);
        }
    }
}

impl LiveCluster {
    pub(super) fn new(
        connection: Arc<Connection>,
        namespaces: &[String],
        tracking: &Tracking,
        wake: Arc<dyn Wake>,
    ) -> Self {
        let (client, server) = (connection.client().clone(), connection.cluster().server.clone());
        let site = Arc::new(Site { client, server, tracking: tracking.clone(), wake });
        let rediscovery = tokio::spawn(follow_discovery(connection.clone(), site.clone()));

        Self {
            _rediscovery: tokio_util::task::AbortOnDropHandle::new(rediscovery),
            site,
            connection,
            namespaces: namespaces.to_vec(),
            watches: Mutex::default(),
            capabilities: Mutex::default(),
            orphans: OrphanWatches::default(),
            inventory: Inventory::default(),
            existing: Namespaces::default(),
            operands: super::operands::Operands::default(),
            turns: Semaphore::new(TURNS),
        }
    }

    pub(super) fn is_for(
        &self,
        connection: &Arc<Connection>,
        namespaces: &[String],
        tracking: &Tracking,
    ) -> bool {
        Arc::ptr_eq(&self.connection, connection)
            && self.namespaces == namespaces
            && self.site.tracking == *tracking
    }

    /// Runs `work` when few enough other Applications are busy with this cluster. Work that drags
    /// on, as behind a webhook that times out, gives up its place and goes on.
    pub async fn in_turn<'a, T>(&self, work: impl FnOnce() -> BoxFuture<'a, T>) -> T {
        // A pass on a far cluster mostly waits, so more of them fit.
        let weight = u32::try_from(TURNS.div_ceil(self.client().parallel_requests())).unwrap_or(1);
        let turn = self.turns.acquire_many(weight).await;

        let mut work = work();
        if let Ok(outcome) = tokio::time::timeout(LONGEST_TURN, &mut work).await {
            return outcome;
        }
        drop(turn);
        work.await
    }

    pub fn client(&self) -> &Client {
        &self.site.client
    }

    pub async fn namespace(&self, name: &str, is_in_use: bool) -> Result<Option<Value>, ApiError> {
        Box::pin(self.existing.get(self.client(), name, is_in_use)).await
    }

    pub async fn discovery(&self) -> Result<Arc<Discovery>, LiveError> {
        Box::pin(self.connection.discovery()).await.map_err(|error| self.unreachable(&error))
    }

    pub async fn rediscover(&self) -> Result<Arc<Discovery>, LiveError> {
        Box::pin(self.connection.rediscover()).await.map_err(|error| self.unreachable(&error))
    }

    pub async fn recent_discovery(&self) -> Result<Arc<Discovery>, LiveError> {
        Box::pin(self.connection.discovery_within(RECENT))
            .await
            .map_err(|error| self.unreachable(&error))
    }

    /// What charts are told about this cluster.
    pub fn capabilities(&self, discovery: &Arc<Discovery>) -> Arc<Capabilities> {
        let mut known = self.capabilities.lock();
        known.take_if(|(of, _)| !Arc::ptr_eq(of, discovery));
        let describe =
            || Capabilities::new(discovery.server_version().to_owned(), discovery.api_versions());
        known.get_or_insert_with(|| (discovery.clone(), Arc::new(describe()))).1.clone()
    }

    pub fn watch_orphans(
        &self,
        discovery: &Discovery,
        namespace: &str,
        instance: &str,
        watched: impl Fn(&ApiResource) -> bool,
    ) -> OrphanGuard {
        let scope = if self.namespaces.is_empty() { "" } else { namespace };
        let resources =
            discovery.resources().filter(|resource| resource.namespaced && watched(resource));
        self.orphans.watch(&self.site, resources, scope, namespace, instance)
    }

    /// One of the instance's objects of each kind in each namespace, as of `since` or later.
    pub async fn inventory(
        &self,
        instance: &str,
        since: Instant,
        is_managed: impl Fn(&ApiResource) -> bool,
    ) -> Result<Vec<ObjectKey>, LiveError> {
        let (discovery, everywhere) = (self.discovery().await?, [String::new()]);
        let mut places = Vec::new();
        for resource in discovery.resources().filter(|it| it.supports("watch") && is_managed(it)) {
            let is_confined = resource.namespaced && !self.namespaces.is_empty();
            let namespaces = if is_confined { &self.namespaces[..] } else { &everywhere };
            places.extend(namespaces.iter().map(|namespace| (resource.clone(), namespace.clone())));
        }

        Ok(self.inventory.samples(&self.site, instance, since, places).await)
    }

    /// Fills `watch_guard` even when it fails, so that a failing watch keeps trying.
    pub async fn view(
        &self,
        interest: &Interest<'_>,
        watch_guard: &mut WatchGuard,
    ) -> Result<Live, LiveError> {
        match self.view_through(self.discovery().await?, interest, watch_guard).await {
            Err(LiveError::Watch { gone: true, .. } | LiveError::GroupUnavailable { .. }) => {
                watch_guard.watches.retain(|watch| !watch.is_gone());
                self.view_through(self.rediscover().await?, interest, watch_guard).await
            }
            outcome => outcome,
        }
    }

    async fn view_through(
        &self,
        discovery: Arc<Discovery>,
        interest: &Interest<'_>,
        watch_guard: &mut WatchGuard,
    ) -> Result<Live, LiveError> {
        let mut watches = Vec::new();
        for address in interest.objects.iter().chain(&interest.former) {
            let watch = self.start_watch(address, &discovery)?;
            if let Some(watch) = &watch {
                watch_guard.keep(watch);
            }
            watches.push(watch);
        }

        for watch in &watch_guard.watches {
            watch.ready().await?;
        }

        let mut objects = self.owned(watch_guard);
        for (address, watch) in interest.objects.iter().zip(&watches) {
            if let Some(watch) = watch
                && !address.key.name.is_empty()
                && !objects.contains_key(&address.key)
                && let Some(object) = self.look(watch, &address.key, watch_guard).await?
            {
                objects.insert(address.key.clone(), object);
            }
        }

        Ok(Live { objects, discovery })
    }

    /// The Application's objects in every current watch, whoever started it.
    fn owned(&self, watch_guard: &mut WatchGuard) -> BTreeMap<ObjectKey, Arc<LiveObject>> {
        let watches: Vec<_> = self.watches.lock().values().filter_map(Weak::upgrade).collect();
        let mut objects = BTreeMap::new();
        for watch in watches {
            if !watch_guard.has(&watch) && !watch.is_current() {
                continue;
            }
            let (ApiResource { group, kind, .. }, before) = (watch.resource(), objects.len());
            watch.with_index(|index| {
                objects.extend(index.owned_by(&watch_guard.instance).map(|(name, object)| {
                    (ObjectKey::new(group, kind, &name.namespace, &name.name), object.clone())
                }));
            });
            if objects.len() > before {
                watch_guard.keep(&watch);
            }
        }

        objects
    }

    /// An object that is not the Application's yet: absent, untracked, or another's.
    async fn look(
        &self,
        watch: &Arc<KindWatch>,
        key: &ObjectKey,
        watch_guard: &mut WatchGuard,
    ) -> Result<Option<Arc<LiveObject>>, LiveError> {
        let name = ObjectName::new(&key.namespace, &key.name);
        let lookup = watch.with_index(|index| {
            index.want(&name, &watch_guard.instance);
            index.get(&name)
        });
        watch_guard.wants.push((watch.clone(), name.clone()));

        match lookup {
            Lookup::Found(object) => Ok(Some(object)),
            Lookup::Absent => Ok(None),
            Lookup::Untracked => {
                let found =
                    Box::pin(self.client().get(watch.resource(), &key.namespace, &key.name)).await;
                let found = found.map_err(|error| self.unreachable(&error))?;
                let object = found.map(|object| LiveObject::new(object, &self.site.tracking));
                Ok(object.map(|object| {
                    watch.with_index(|index| index.fetched(&name, object.clone()));
                    Arc::new(object)
                }))
            }
        }
    }

    /// None if the cluster has no such kind, and so no such objects.
    fn start_watch(
        &self,
        address: &Address<'_>,
        discovery: &Discovery,
    ) -> Result<Option<Arc<KindWatch>>, LiveError> {
        let ObjectKey { group, kind, namespace, .. } = &address.key;
        let resource = discovery
            .find(group, address.version, kind)
            .or_else(|| discovery.preferred(group, kind));
        let Some(resource) = resource.filter(|resource| resource.supports("watch")) else {
            if discovery.is_unavailable(group) {
                return Err(LiveError::GroupUnavailable {
                    server: self.site.server.clone(),
                    group: group.clone(),
                });
            }
            return Ok(None);
        };

        if resource.namespaced == namespace.is_empty() {
            return Ok(None);
        }

        let key = self.watch_key(&address.key);
        let mut watches = self.watches.lock();
        let running = watches.get(&key).and_then(Weak::upgrade).filter(|watch| !watch.is_gone());
        Ok(Some(running.unwrap_or_else(|| {
            let watch = Arc::new(KindWatch::start(
                self.site.clone(),
                resource.clone(),
                key.namespace.clone(),
            ));
            watches.retain(|_, watch| watch.strong_count() > 0);
            watches.insert(key, Arc::downgrade(&watch));
            watch
        })))
    }

    fn watch_key(&self, key: &ObjectKey) -> WatchKey {
        let namespace = if self.namespaces.is_empty() { "" } else { &key.namespace };
        ObjectKey::new(&key.group, &key.kind, namespace, "")
    }

    fn watch_of(&self, key: &ObjectKey) -> Option<Arc<KindWatch>> {
        self.watches.lock().get(&self.watch_key(key))?.upgrade()
    }

    /// A digest of the kind's CRD, if an Application deploys that too.
    pub fn definition_digest(&self, resource: &ApiResource) -> Option<u64> {
        let ApiResource { group, plural, .. } = resource;
        let key = group
            .contains('.')
            .then(|| ObjectKey::new("apiextensions.k8s.io", "CustomResourceDefinition", "", ""))?;

        match self
            .watch_of(&key)?
            .with_index(|index| index.get(&ObjectName::new("", format!("{plural}.{group}"))))
        {
            Lookup::Found(definition) => Some(definition.substance),
            Lookup::Untracked | Lookup::Absent => None,
        }
    }

    /// Takes in the reply to a write.
    pub fn record(&self, object: Value) -> Option<LiveObject> {
        Some(self.watch_of(&ObjectKey::of(&object))?.record(object))
    }

    /// Waits until the object, or its absence, satisfies `done`; false if it has not by `deadline`.
    pub async fn until(
        &self,
        key: &ObjectKey,
        deadline: Instant,
        done: impl Fn(Option<&LiveObject>) -> bool,
    ) -> bool {
        let Some(watch) = self.watch_of(key) else { return done(None) };
        watch.until(&ObjectName::new(&key.namespace, &key.name), deadline, done).await
    }

    /// Waits until the object of this UID no longer exists.
    pub async fn until_gone(&self, key: &ObjectKey, uid: &str, deadline: Instant) -> bool {
        self.until(key, deadline, |object| object.is_none_or(|object| *object.uid != *uid)).await
    }

    fn unreachable(&self, error: &ApiError) -> LiveError {
        LiveError::Unreachable { server: self.site.server.clone(), message: error_chain(error) }
    }
}
