//! The watch of one kind on one cluster, in one namespace or all of them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{ApiResource, Client, ListOptions, WatchEvent, watch};
use argosy_model::{ObjectName, error_chain};
use futures::StreamExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch::Sender;
use tokio_util::task::AbortOnDropHandle;

use super::index::{Index, Lookup};
use super::object::Header;
use super::{LiveError, LiveObject, Wake};
use crate::object::Object;
use crate::tracking::Tracking;

/// How long a comparison waits for a list before it says that the list is slow.
const LIST_PATIENCE: Duration = Duration::from_secs(30);
/// How long a watch may fail before idle Applications hear of it.
const FAILURE_PATIENCE: Duration = Duration::from_secs(5);
const RELIST_PAUSE: Duration = Duration::from_secs(10);

/// What all the watches of one cluster share.
pub struct Site {
    pub client: Client,
    pub server: String,
    pub tracking: Tracking,
    pub wake: Arc<dyn Wake>,
}

pub struct KindWatch {
    cache: Arc<Cache>,
    _task: AbortOnDropHandle<()>,
}

struct Cache {
    site: Arc<Site>,
    resource: ApiResource,
    index: Mutex<Index>,
    /// Also signals every change of the index.
    feed: Sender<Feed>,
}

#[derive(Clone)]
enum Feed {
    Listing,
    Current,
    Failing { message: String, gone: bool },
}

impl KindWatch {
    pub fn start(site: Arc<Site>, resource: ApiResource, namespace: String) -> Self {
        let feed = Sender::new(Feed::Listing);
        let cache = Arc::new(Cache { site, resource, index: Mutex::default(), feed });
        let task = AbortOnDropHandle::new(tokio::spawn(cache.clone().follow(namespace)));
        Self { cache, _task: task }
    }

    pub fn resource(&self) -> &ApiResource {
        &self.cache.resource
    }

    pub fn is_current(&self) -> bool {
        matches!(*self.cache.feed.borrow(), Feed::Current)
    }

    /// The API server no longer serves this kind in this version.
    pub fn is_gone(&self) -> bool {
        matches!(*self.cache.feed.borrow(), Feed::Failing { gone: true, .. })
    }

    pub async fn ready(&self) -> Result<(), LiveError> {
        if self.is_current() {
            return Ok(());
        }

        let mut feed = self.cache.feed.subscribe();
        let listed = async { drop(feed.wait_for(|feed| !matches!(feed, Feed::Listing)).await) };
        let _ = tokio::time::timeout(LIST_PATIENCE, listed).await;
        let (message, gone) = match self.cache.feed.borrow().clone() {
            Feed::Current => return Ok(()),
            Feed::Listing => ("the list is not complete yet".to_owned(), false),
            Feed::Failing { message, gone } => (message, gone),
        };

        let (server, kind) = (self.cache.site.server.clone(), self.resource().kind.clone());
        Err(LiveError::Watch { server, kind, message, gone })
    }

    pub fn with_index<T>(&self, work: impl FnOnce(&mut Index) -> T) -> T {
        self.cache.with_index(work)
    }

    /// Takes in the reply to a write, so that the next comparison need not wait for the watch.
    pub fn record(&self, object: Value) -> LiveObject {
        let name = ObjectName::new(object.meta("namespace"), object.meta("name"));
        let mut object = LiveObject::new(object, &self.cache.site.tracking);
        object.written_at = Some(Instant::now());
        self.with_index(|index| index.written(&name, object.clone()));
        self.cache.feed.send_modify(|_| {});
        object
    }

    /// Waits until the object, or its absence, satisfies `done`; false if it has not by `deadline`.
    pub async fn until(
        &self,
        name: &ObjectName,
        deadline: Instant,
        done: impl Fn(Option<&LiveObject>) -> bool,
    ) -> bool {
        let mut changes = self.cache.feed.subscribe();
        loop {
            let satisfied = match self.with_index(|index| index.get(name)) {
                Lookup::Found(object) => done(Some(&object)),
                Lookup::Untracked | Lookup::Absent => done(None),
            };
            if satisfied
                || tokio::time::timeout_at(deadline.into(), changes.changed()).await.is_err()
            {
                return satisfied;
            }
        }
    }
}

impl Cache {
    async fn follow(self: Arc<Self>, namespace: String) {
        let start = || {
            let (client, resource) = (self.site.client.clone(), self.resource.clone());
            watch(client, resource, namespace.clone(), ListOptions::default())
        };

        let mut events = start();
        let (mut failing_since, mut announced) = (None, false);
        while let Some(event) = events.next().await {
            // An object that cannot be read is not absent: the list is void, and is made again.
            let feed = self.take(event).unwrap_or_else(|error| {
                let pause = futures::stream::once(tokio::time::sleep(RELIST_PAUSE));
                let again = start();
                events = pause.filter_map(|()| async { None }).chain(again).boxed();
                let message = format!("one of its objects cannot be read: {error}");
                Some(Feed::Failing { message, gone: false })
            });
            let announce = match &feed {
                Some(Feed::Failing { gone, .. }) => {
                    let lasting =
                        failing_since.get_or_insert_with(Instant::now).elapsed() > FAILURE_PATIENCE;
                    (lasting || *gone) && !std::mem::replace(&mut announced, true)
                }
                Some(Feed::Current) => {
                    announced = false;
                    failing_since.take().is_some()
                }
                Some(Feed::Listing) | None => false,
            };
            self.feed.send_modify(|current| {
                if let Some(feed) = feed {
                    *current = feed;
                }
            });
            if announce {
                self.site.wake.cluster(&self.site.server);
            }
        }
    }

    /// Applies one event, and returns the state that it puts the feed in.
    fn take(&self, event: WatchEvent) -> serde_json::Result<Option<Feed>> {
        match event {
            WatchEvent::Relisting => {
                // A list that follows a failure is likely to fail too: keep showing why.
                if matches!(*self.feed.borrow(), Feed::Current) {
                    self.feed.send_replace(Feed::Listing);
                }
                self.with_index(Index::begin_list);
            }
            WatchEvent::Listed(json) | WatchEvent::Applied(json) => self.upsert(&json)?,
            WatchEvent::Deleted(json) => {
                let Header { metadata } = serde_json::from_slice(&json)?;
                self.with_index(|index| {
                    index.leaves(&metadata.object_name(), metadata.resource_version());
                });
            }
            WatchEvent::Synced => {
                self.with_index(Index::end_list);
                return Ok(Some(Feed::Current));
            }
            WatchEvent::Resumed => return Ok(Some(Feed::Current)),
            WatchEvent::Failed(error) => {
                let (message, gone) = (error_chain(&error), error.is_not_found());
                return Ok(Some(Feed::Failing { message, gone }));
            }
        }

        Ok(None)
    }

    fn upsert(&self, json: &[u8]) -> serde_json::Result<()> {
        let Header { metadata } = serde_json::from_slice(json)?;
        let name = metadata.object_name();
        let tracked = metadata.owner(&self.resource, &self.site.tracking).is_some();
        self.with_index(|index| {
            if index.arrives(&name, metadata.resource_version(), tracked) {
                let mut object: Value = serde_json::from_slice(json)?;
                object.set("apiVersion", self.resource.api_version());
                object.set("kind", &*self.resource.kind);
                index.store(&name, LiveObject::new(object, &self.site.tracking));
            }
            Ok(())
        })
    }

    fn with_index<T>(&self, work: impl FnOnce(&mut Index) -> T) -> T {
        let mut index = self.index.lock();
        let outcome = work(&mut index);
        let (mut affected, status_changes) = (index.take_affected(), index.take_status_changes());
        drop(index);
        for (instance, change) in status_changes {
            self.site.wake.status(&instance, change);
        }
        affected.dedup();

        for instance in affected {
            self.site.wake.instance(&instance);
        }
        outcome
    }
}
