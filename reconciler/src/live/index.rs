//! The objects of one watch, by name and by owner. Replies to our own writes arrive beside the
//! watch's events, in any order, and the newer always wins.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use argosy_model::ObjectName;

use super::{LiveObject, StatusChange};
use crate::object::digest;

#[derive(Default)]
pub struct Index {
    objects: HashMap<ObjectName, Arc<LiveObject>>,
    by_owner: HashMap<Box<str>, BTreeSet<ObjectName>>,
    untracked: HashSet<u64>,
    /// Who waits on an object that is not marked as theirs. An entry is one [`super::WatchGuard`]'s.
    wanted: HashMap<ObjectName, Vec<Box<str>>>,
    /// During a list: the objects that it has yet to confirm.
    unconfirmed: HashSet<ObjectName>,
    /// The watch has delivered everything up to this resourceVersion.
    delivered: u64,
    /// The instances whose objects changed, until [`Self::take_affected`].
    affected: Vec<Box<str>>,
    status_changes: Vec<(Box<str>, StatusChange)>,
}

pub enum Lookup {
    Found(Arc<LiveObject>),
    /// It exists, but was dropped on arrival.
    Untracked,
    Absent,
}

impl Index {
    pub fn get(&self, name: &ObjectName) -> Lookup {
        match self.objects.get(name) {
            Some(object) => Lookup::Found(object.clone()),
            None if self.untracked.contains(&digest(name)) => Lookup::Untracked,
            None => Lookup::Absent,
        }
    }

    pub fn owned_by(
        &self,
        instance: &str,
    ) -> impl Iterator<Item = (&ObjectName, &Arc<LiveObject>)> {
        let names = self.by_owner.get(instance).into_iter().flatten();
        names.filter_map(|name| self.objects.get_key_value(name))
    }

    pub fn take_affected(&mut self) -> Vec<Box<str>> {
        std::mem::take(&mut self.affected)
    }

    pub fn take_status_changes(&mut self) -> Vec<(Box<str>, StatusChange)> {
        std::mem::take(&mut self.status_changes)
    }

    pub fn begin_list(&mut self) {
        self.unconfirmed = self.objects.keys().cloned().collect();
        self.untracked = HashSet::new();
        self.delivered = 0;
    }

    pub fn end_list(&mut self) {
        for name in std::mem::take(&mut self.unconfirmed) {
            self.replace(&name, None);
        }
    }

    /// Notes an object from the watch, and says whether it must be parsed and [`Self::store`]d.
    pub fn arrives(&mut self, name: &ObjectName, version: u64, tracked: bool) -> bool {
        self.delivered = self.delivered.max(version);
        // A list overrides any version: the cluster may have been restored or rebuilt.
        let listed = self.unconfirmed.remove(name);
        let known = self.objects.get(name).map_or(0, |object| object.resource_version);
        if version != 0 && known >= version && !listed {
            return false;
        }

        let keep = tracked || self.wanted.contains_key(name);
        if !keep {
            self.replace(name, None);
            self.untracked.insert(digest(name));
        }
        keep
    }

    pub fn leaves(&mut self, name: &ObjectName, version: u64) {
        self.delivered = self.delivered.max(version);
        let recreated = self
            .objects
            .get(name)
            .is_some_and(|known| version != 0 && known.resource_version > version);

        if !recreated {
            self.untracked.remove(&digest(name));
            self.replace(name, None);
        }
    }

    pub fn store(&mut self, name: &ObjectName, object: LiveObject) {
        self.untracked.remove(&digest(name));
        self.replace(name, Some(Arc::new(object)));
    }

    /// The reply to a write. If the watch is past it, the object may have been deleted since.
    pub fn written(&mut self, name: &ObjectName, object: LiveObject) {
        let known = self.objects.get(name).map_or(0, |known| known.resource_version);
        let version = object.resource_version;
        if version == 0 || version == known || version > known.max(self.delivered) {
            self.unconfirmed.remove(name);
            self.store(name, object);
        }
    }

    /// The reply to a look at an untracked object, unless the watch has had news of it meanwhile.
    pub fn fetched(&mut self, name: &ObjectName, object: LiveObject) {
        if self.untracked.remove(&digest(name)) {
            let affected = self.affected.len();
            self.store(name, object);
            self.affected.truncate(affected);
        }
    }

    pub fn want(&mut self, name: &ObjectName, instance: &str) {
        self.wanted.entry(name.clone()).or_default().push(instance.into());
    }

    pub fn unwant(&mut self, name: &ObjectName, instance: &str) {
        let Some(instances) = self.wanted.get_mut(name) else { return };
        if let Some(at) = instances.iter().position(|other| **other == *instance) {
            instances.swap_remove(at);
        }

        if instances.is_empty() {
            self.wanted.remove(name);
            if self.objects.get(name).is_some_and(|object| object.owner.is_none()) {
                self.objects.remove(name);
                self.untracked.insert(digest(name));
            }
        }
    }

    fn replace(&mut self, name: &ObjectName, new: Option<Arc<LiveObject>>) {
        if let Some((known, new)) = self.objects.get_mut(name).zip(new.as_ref())
            && (known.substance, &known.owner) == (new.substance, &new.owner)
        {
            let change = StatusChange { former: known.incarnation(), object: new.clone() };
            let waiting = self.wanted.get(name).into_iter().flatten();
            let instances: BTreeSet<_> = new.owner.iter().chain(waiting).collect();

            self.status_changes
                .extend(instances.into_iter().map(|it| (it.clone(), change.clone())));
            return known.clone_from(new);
        }

        let owner = new.as_ref().map(|object| object.owner.clone());
        let old = match new {
            Some(object) => self.objects.insert(name.clone(), object),
            None => self.objects.remove(name),
        };
        if old.is_none() && owner.is_none() {
            return;
        }

        if let Some(former) = old.and_then(|old| old.owner.clone()) {
            if self
                .by_owner
                .get_mut(&former)
                .is_some_and(|names| names.remove(name) && names.is_empty())
            {
                self.by_owner.remove(&former);
            }
            self.affected.push(former);
        }

        if let Some(owner) = owner.flatten() {
            self.by_owner.entry(owner.clone()).or_default().insert(name.clone());
            self.affected.push(owner);
        }
        self.affected.extend(self.wanted.get(name).into_iter().flatten().cloned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{config_map, desired};
    use crate::tracking::Tracking;

    fn name() -> ObjectName {
        ObjectName::new("shop", "a")
    }

    fn tracked(version: u64) -> LiveObject {
        let manifest = desired(vec![config_map("a")]).resources.into_values().next().unwrap();
        let mut object = LiveObject::new(manifest.body, &Tracking::default());
        object.resource_version = version;
        object
    }

    fn untracked(version: u64) -> LiveObject {
        let mut object = tracked(version);
        object.owner = None;
        object.substance = version;
        object
    }

    fn deliver(index: &mut Index, object: LiveObject) {
        if index.arrives(&name(), object.resource_version, object.owner.is_some()) {
            index.store(&name(), object);
        }
    }

    fn version(index: &Index) -> Option<u64> {
        index.owned_by("cart").next().map(|(_, object)| object.resource_version)
    }

    #[test]
    fn a_change_of_status_alone_is_told_apart() {
        let mut index = Index::default();
        deliver(&mut index, tracked(1));
        index.take_affected();

        deliver(&mut index, tracked(2));
        assert_eq!((index.take_affected().len(), index.take_status_changes().len()), (0, 1));

        let mut edited = tracked(3);
        edited.substance += 1;
        deliver(&mut index, edited);
        assert_eq!(
            (index.take_affected().is_empty(), index.take_status_changes().len()),
            (false, 0)
        );
    }

    #[test]
    fn a_late_event_does_not_undo_a_write() {
        let mut index = Index::default();
        index.written(&name(), tracked(7));
        deliver(&mut index, tracked(5));
        index.leaves(&name(), 6);
        assert_eq!(version(&index), Some(7));
    }

    #[test]
    fn a_late_reply_does_not_bring_back_a_deleted_object() {
        let mut index = Index::default();
        deliver(&mut index, tracked(5));
        index.leaves(&name(), 6);
        index.written(&name(), tracked(5));
        assert_eq!(version(&index), None);
    }

    #[test]
    fn a_new_list_drops_what_vanished_and_tells_its_owner() {
        let mut index = Index::default();
        deliver(&mut index, tracked(9));
        index.begin_list();
        deliver(&mut index, tracked(4));
        index.end_list();
        assert_eq!(version(&index), Some(4), "a restored etcd has lower versions");

        index.take_affected();
        index.begin_list();
        index.end_list();
        assert_eq!(version(&index), None);
        assert_eq!(index.take_affected(), [Box::<str>::from("cart")]);
    }

    #[test]
    fn an_untracked_object_is_kept_only_while_it_is_wanted() {
        let mut index = Index::default();
        deliver(&mut index, untracked(1));
        assert!(matches!(index.get(&name()), Lookup::Untracked));

        index.want(&name(), "cart");
        deliver(&mut index, untracked(2));
        assert!(matches!(index.get(&name()), Lookup::Found(_)));
        assert_eq!(index.take_affected(), [Box::<str>::from("cart")]);

        index.unwant(&name(), "cart");
        assert!(matches!(index.get(&name()), Lookup::Untracked));
    }
}
