//! Turns the control namespace's ConfigMaps and Secrets into `Config` snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Config, ConfigMap, Secret};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Notify, watch};

use super::start::Watches;
use crate::head::Head;
use crate::{ApiResource, ListOptions, WatchEvent};

/// Registering a thousand clusters should not build a thousand snapshots.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Settings {
    namespace: String,
    config_maps: Mutex<Collection<ConfigMap>>,
    secrets: Mutex<Collection<Secret>>,
    changed: Notify,
    snapshots: watch::Sender<Arc<Config>>,
}

impl Settings {
    pub fn start(
        namespace: &str,
        watches: &mut Watches,
    ) -> (Arc<Self>, watch::Receiver<Arc<Config>>) {
        let (snapshots, config) = watch::channel(Arc::default());
        let settings = Arc::new(Self {
            namespace: namespace.into(),
            config_maps: Mutex::new(Collection::new(ConfigMap::from_value)),
            secrets: Mutex::new(Collection::new(Secret::from_value)),
            changed: Notify::new(),
            snapshots,
        });

        let not_state = ListOptions::labelled("!argosy.dev/state");
        let nor_releases =
            ListOptions { field_selector: "type!=helm.sh/release.v1".into(), ..not_state.clone() };
        settings.follow(watches, ApiResource::config_maps(), not_state, |all| &all.config_maps);
        settings.follow(watches, ApiResource::secrets(), nor_releases, |all| &all.secrets);
        watches.tasks.spawn(settings.clone().publish_changes());
        (settings, config)
    }

    fn follow<T: 'static>(
        self: &Arc<Self>,
        watches: &mut Watches,
        resource: ApiResource,
        options: ListOptions,
        collection: fn(&Self) -> &Mutex<Collection<T>>,
    ) {
        let settings = self.clone();
        let absorb = move |event: &WatchEvent, _: &str| {
            collection(&settings).lock().absorb(event);
            settings.changed.notify_one();
        };
        watches.follow(resource, self.namespace.clone(), options, Box::new(absorb));
    }

    async fn publish_changes(self: Arc<Self>) {
        loop {
            self.changed.notified().await;
            self.publish();
            tokio::time::sleep(SNAPSHOT_INTERVAL).await;
        }
    }

    pub fn publish(&self) {
        let (mut config_maps, mut secrets) = (self.config_maps.lock(), self.secrets.lock());
        if !(std::mem::take(&mut config_maps.changed) | std::mem::take(&mut secrets.changed)) {
            return;
        }

        let config = Config::new(self.namespace.as_str(), config_maps.objects(), secrets.objects());
        let previous = self.snapshots.borrow().clone();
        for problem in config.problems().iter().filter(|new| !previous.problems().contains(new)) {
            tracing::warn!("{problem}");
        }
        self.snapshots.send_replace(Arc::new(config));
    }
}

/// By name, with the resourceVersion.
type Objects<T> = BTreeMap<String, (String, Arc<T>)>;

struct Collection<T> {
    parse: fn(&Value) -> T,
    current: Objects<T>,
    /// Replaces `current` once it is complete: half a list would read as clusters removed.
    listing: Objects<T>,
    changed: bool,
}

impl<T> Collection<T> {
    fn new(parse: fn(&Value) -> T) -> Self {
        Self { parse, current: Objects::new(), listing: Objects::new(), changed: true }
    }

    fn objects(&self) -> impl Iterator<Item = Arc<T>> {
        self.current.values().map(|(_, object)| object.clone())
    }

    fn absorb(&mut self, event: &WatchEvent) {
        match event {
            WatchEvent::Relisting => self.listing.clear(),
            WatchEvent::Listed(raw) => self.listing.extend(self.read(raw)),
            WatchEvent::Synced => {
                let listed = std::mem::take(&mut self.listing);
                self.changed |= !versions(&listed).eq(versions(&self.current));
                self.current = listed;
            }
            WatchEvent::Applied(raw) => {
                self.current.extend(self.read(raw));
                self.changed = true;
            }
            WatchEvent::Deleted(raw) => {
                self.changed |=
                    Head::of(raw).is_ok_and(|head| self.current.remove(&head.name).is_some());
            }
            WatchEvent::Failed(_) | WatchEvent::Resumed => {}
        }
    }

    /// An unchanged object keeps its `Arc`, by which its readers know not to parse it again.
    fn read(&self, raw: &[u8]) -> Option<(String, (String, Arc<T>))> {
        let head = Head::of(raw).ok()?;
        let object = match self.current.get(&head.name) {
            Some((version, object)) if *version == head.resource_version => object.clone(),
            _ => Arc::new((self.parse)(&serde_json::from_slice(raw).ok()?)),
        };
        Some((head.name, (head.resource_version, object)))
    }
}

fn versions<T>(objects: &Objects<T>) -> impl Iterator<Item = (&String, &String)> {
    objects.iter().map(|(name, (version, _))| (name, version))
}
