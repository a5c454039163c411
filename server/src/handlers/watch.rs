//! Streams of changes. A stream remembers only which names changed and sends their present
//! state, so a slow reader skips versions, and neither blocks the watch nor builds a backlog.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use argosy_cluster::{Hub, Store, Subscription};
use argosy_model::{ObjectName, Resource};
use futures::stream::{self, StreamExt};
use parking_lot::Mutex;

use tokio::sync::Notify;

use super::edit::InProject;
use super::listing::{Filter, version};
use crate::api::{Call, Streamed};
use crate::messages::Whole;

pub(super) struct Changed {
    pending: Arc<Pending>,
    _subscription: Subscription,
}

#[derive(Default)]
struct Pending {
    names: Mutex<BTreeSet<ObjectName>>,
    signal: Notify,
}

impl Changed {
    pub fn among<T: Resource>(
        store: &Store<T>,
        wanted: impl Fn(&T) -> bool + Send + Sync + 'static,
    ) -> Self {
        let pending = Arc::new(Pending::default());
        let queue = Arc::clone(&pending);
        let subscription = store.subscribe(move |change| {
            if change.old.iter().chain(&change.new).any(|object| wanted(object)) {
                queue.add(change.name.clone());
            }
        });
        Self { pending, _subscription: subscription }
    }

    pub fn of<T: Resource>(store: &Store<T>, object: &T) -> Self {
        let uid = object.metadata().uid.clone();
        Self::among(store, move |other| other.metadata().uid == uid)
    }

    pub async fn next(&self) -> ObjectName {
        loop {
            let first = self.pending.names.lock().pop_first();
            match first {
                Some(name) => return name,
                None => self.pending.signal.notified().await,
            }
        }
    }
}

impl Pending {
    fn add(&self, name: ObjectName) {
        self.names.lock().insert(name);
        self.signal.notify_one();
    }
}

pub(super) struct Watched<T: Resource> {
    pub store: fn(&Hub) -> &Store<T>,
    pub filter: Arc<Filter>,
    pub permits: fn(&Call, &T) -> bool,
}

struct Follower<T: Resource> {
    call: Call,
    watched: Watched<T>,
    changed: Changed,
    /// What the reader has.
    known: HashMap<ObjectName, Arc<T>>,
}

impl<T: InProject> Watched<T> {
    /// Starts with what exists, apart from what a list of the given resourceVersion showed.
    pub fn stream<E: Send + 'static>(
        self,
        call: &Call,
        listed_at: &str,
        event: impl Fn(String, Whole<T>) -> E + Send + 'static,
    ) -> Streamed<E> {
        let store = (self.store)(call.hub());
        let filter = Arc::clone(&self.filter);
        let changed = Changed::among(store, move |object| filter.matches(object));
        let listed = listed_at.parse().ok().filter(|_| self.filter.name.is_empty());
        let mut known = HashMap::new();
        for object in store.list().into_iter().filter(|object| self.filter.matches(&**object)) {
            let name = object.metadata().object_name();
            if listed.is_none_or(|listed| version(&*object) > listed) {
                changed.pending.add(name);
            } else if (self.permits)(call, &object) {
                known.insert(name, object);
            }
        }

        let follower = Follower { call: call.clone(), watched: self, changed, known };
        let updates = stream::unfold(follower, |mut follower| async {
            Some((follower.next().await, follower))
        });
        let events = updates.map(move |(kind, object)| Ok(event(kind.to_owned(), Whole(object))));

        Streamed(events.boxed())
    }
}

impl<T: InProject> Follower<T> {
    async fn next(&mut self) -> (&'static str, Arc<T>) {
        loop {
            let name = self.changed.next().await;
            if let Some(change) = self.change_of(name) {
                return change;
            }
        }
    }

    /// An object that leaves the filter or the caller's rights is deleted, as far as it can tell.
    fn change_of(&mut self, name: ObjectName) -> Option<(&'static str, Arc<T>)> {
        let Watched { store, filter, permits } = &self.watched;
        let now = store(self.call.hub())
            .get(&name)
            .filter(|now| filter.matches(&**now) && permits(&self.call, now));

        match (self.known.remove(&name), now) {
            (None, None) => None,
            (Some(before), None) => Some(("DELETED", before)),
            (Some(before), Some(now)) if before.metadata().uid != now.metadata().uid => {
                self.changed.pending.add(name);
                Some(("DELETED", before))
            }
            (before, Some(now)) => {
                self.known.insert(name, Arc::clone(&now));
                match before {
                    None => Some(("ADDED", now)),
                    Some(before) => {
                        (version(&*before) != version(&*now)).then_some(("MODIFIED", now))
                    }
                }
            }
        }
    }
}
