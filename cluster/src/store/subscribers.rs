//! Those who hear of a store's changes.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Change;

type Subscriber<T> = dyn Fn(&Change<T>) + Send + Sync;

/// The subscriber is called until this is dropped.
#[must_use = "dropping a subscription ends it"]
pub struct Subscription {
    _subscriber: Box<dyn Any + Send + Sync>,
}

pub(super) struct Subscribers<T>(Mutex<Vec<Weak<Subscriber<T>>>>);

impl<T> Default for Subscribers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: 'static> Subscribers<T> {
    pub fn add(&self, subscriber: Arc<Subscriber<T>>) -> Subscription {
        let mut subscribers = self.0.lock();
        subscribers.retain(|subscriber| subscriber.strong_count() > 0);
        subscribers.push(Arc::downgrade(&subscriber));
        Subscription { _subscriber: Box::new(subscriber) }
    }

    pub fn notify(&self, change: &Change<T>) {
        let subscribers: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        for subscriber in subscribers {
            // A panic over one object must not end the watch for all the others.
            if catch_unwind(AssertUnwindSafe(|| subscriber(change))).is_err() {
                tracing::error!(name = %change.name, "a subscriber panicked");
            }
        }
    }
}
