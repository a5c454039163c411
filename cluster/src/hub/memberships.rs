//! Which gated sets have all their Applications as generated.
//!
//! A set's Applications are written one by one. A release made halfway could hold a change for
//! prod and none for dev, and so pass dev at once. One replica both generates and releases a set,
//! so it can tell itself without a write.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use argosy_model::ObjectName;
use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Debug, Default, PartialEq)]
pub struct Membership {
    /// Members that are no longer generated, and may be deleted once that is released.
    pub leaving: BTreeSet<String>,
}

#[derive(Default)]
pub struct Memberships {
    settled: Mutex<HashMap<ObjectName, Arc<Membership>>>,
    changes: watch::Sender<()>,
}

impl Memberships {
    /// The same `Arc` for as long as no member is written.
    pub fn of(&self, set: &ObjectName) -> Option<Arc<Membership>> {
        self.settled.lock().get(set).cloned()
    }

    pub fn unsettle(&self, set: &ObjectName) {
        self.settled.lock().remove(set);
    }

    pub fn settle(&self, set: ObjectName, membership: Membership) {
        self.settled.lock().insert(set, Arc::new(membership));
        self.changes.send_replace(());
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }
}
