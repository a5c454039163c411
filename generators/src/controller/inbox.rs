//! What has happened to each set since its last pass, and which Applications are its own.

use std::collections::{BTreeSet, HashMap, HashSet};

use argosy_model::ObjectName;
use parking_lot::Mutex;

use crate::generator::Input;

#[derive(Default)]
pub(super) struct Inboxes(Mutex<HashMap<ObjectName, Inbox>>);

#[derive(Default)]
pub(super) struct Inbox {
    pub(super) members: BTreeSet<String>,
    pub(super) news: News,
    /// Whether the set reacts to every turn of its Applications' syncs.
    pub(super) rolling: bool,
}

#[derive(Default)]
pub(super) struct News {
    pub(super) inputs: HashSet<Input>,
    /// Applications that were created, deleted or edited, whether by us or not.
    pub(super) touched: HashSet<String>,
    /// A project or a cluster changed, which may have been why an Application was refused.
    pub(super) rules_changed: bool,
    /// A hold or a pin changed.
    pub(super) gates_changed: bool,
}

impl Inboxes {
    pub(super) fn with<T>(&self, set: &ObjectName, visit: impl FnOnce(&mut Inbox) -> T) -> T {
        let mut inboxes = self.0.lock();
        match inboxes.get_mut(set) {
            Some(inbox) => visit(inbox),
            None => visit(inboxes.entry(set.clone()).or_default()),
        }
    }

    /// Tells every set, and returns their names.
    pub(super) fn broadcast(&self, tell: impl Fn(&mut News)) -> Vec<ObjectName> {
        let mut inboxes = self.0.lock();
        inboxes.values_mut().for_each(|inbox| tell(&mut inbox.news));
        inboxes.keys().cloned().collect()
    }

    pub(super) fn take_news(&self, set: &ObjectName) -> News {
        self.with(set, |inbox| std::mem::take(&mut inbox.news))
    }

    /// Forgets a set that is gone, once its Applications are too.
    pub(super) fn close(&self, set: &ObjectName) {
        let mut inboxes = self.0.lock();
        if inboxes.get(set).is_some_and(|inbox| inbox.members.is_empty()) {
            inboxes.remove(set);
        }
    }
}
