//! Merges two sources of one truth, the watch and the replies to our own requests, of which
//! either may be ahead. No object ever goes back to an older version, or returns from deletion.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use argosy_model::{ObjectMeta, ObjectName, Resource};

use super::Change;
use super::packed::{Packed, Packer};
use crate::head::Head;

pub(super) enum Content<T> {
    Readable(Arc<T>),
    Packed(Arc<Packed>),
    Unreadable(Box<(ObjectMeta, String)>),
    /// A reply showed that it is deleted, and the watch has yet to say so.
    Gone,
}

impl<T: Resource> Content<T> {
    /// A cheap copy of what is readable, to unpack once the mirror's lock is released.
    pub fn copy(&self) -> Option<Self> {
        match self {
            Self::Readable(object) => Some(Self::Readable(object.clone())),
            Self::Packed(packed) => Some(Self::Packed(packed.clone())),
            Self::Unreadable(_) | Self::Gone => None,
        }
    }

    pub fn object(&self) -> Option<Arc<T>> {
        match self {
            Self::Readable(object) => Some(object.clone()),
            Self::Packed(packed) => packed.unpack(),
            Self::Unreadable(_) | Self::Gone => None,
        }
    }

    pub fn unreadable(&self) -> Option<&(ObjectMeta, String)> {
        if let Self::Unreadable(problem) = self { Some(problem) } else { None }
    }
}

struct Entry<T> {
    uid: Box<str>,
    version: u64,
    content: Content<T>,
}

/// The progress of the watch on one namespace, or on all (`""`).
#[derive(Default)]
struct Progress {
    /// The mirror reflects every change up to this version.
    reached: u64,
    /// The names so far of a list that is being read.
    listed: Option<HashSet<ObjectName>>,
}

pub(super) struct Mirror<T> {
    entries: BTreeMap<ObjectName, Entry<T>>,
    watches: HashMap<String, Progress>,
    pub packer: Option<Packer<T>>,
    pub readable: usize,
    pub found_unreadable: bool,
}

impl<T> Default for Mirror<T> {
    fn default() -> Self {
        Self {
            entries: BTreeMap::new(),
            watches: HashMap::new(),
            packer: None,
            readable: 0,
            found_unreadable: false,
        }
    }
}

impl<T: Resource> Mirror<T> {
    pub fn get(&self, name: &ObjectName) -> Option<&Content<T>> {
        self.entries.get(name).map(|entry| &entry.content)
    }

    pub fn uid(&self, name: &ObjectName) -> Option<String> {
        self.entries.get(name).map(|entry| entry.uid.to_string())
    }

    pub fn contents(&self) -> impl Iterator<Item = (&ObjectName, &Content<T>)> {
        self.entries.iter().map(|(name, entry)| (name, &entry.content))
    }

    /// Packs or unpacks an object, as the packer has it now.
    pub fn repack(&mut self, name: &ObjectName) {
        let content =
            self.get(name).and_then(Content::object).map(|object| self.stored_form(object));

        if let Some((entry, content)) = self.entries.get_mut(name).zip(content) {
            entry.content = content;
        }
    }

    fn stored_form(&self, object: Arc<T>) -> Content<T> {
        let packed = self.packer.as_ref().and_then(|pack| pack(&object));

        packed.map_or(Content::Readable(object), |packed| Content::Packed(Arc::new(packed)))
    }

    pub fn begin_list(&mut self, scope: &str, version: u64) {
        let progress = self.watches.entry(scope.into()).or_default();
        progress.listed = Some(HashSet::new());
        // The cluster was restored from a backup, so our versions mean nothing any more.
        if version < progress.reached {
            progress.reached = 0;
            for (_, entry) in self.entries.iter_mut().filter(|(name, _)| covers(scope, name)) {
                (entry.version, entry.uid) = (0, Box::default());
            }
        }
    }

    /// Whatever a complete list lacks is gone, unless it was created after the list.
    pub fn end_list(&mut self, scope: &str, version: u64) -> Vec<Change<T>> {
        let progress = self.watches.entry(scope.into()).or_default();
        let Some(listed) = progress.listed.take() else { return Vec::new() };
        progress.reached = version;

        let missing = self.entries.iter().filter(|(name, entry)| {
            covers(scope, name) && entry.version <= version && !listed.contains(name)
        });
        let missing: Vec<_> = missing.map(|(name, _)| name.clone()).collect();
        missing.into_iter().filter_map(|name| self.set(name, None)).collect()
    }

    /// Notes that the watch has delivered an object. Returns whether it is worth parsing.
    pub fn observe(&mut self, scope: &str, head: &Head) -> bool {
        let is_news = self.is_news(head);
        match self.watches.get_mut(scope) {
            Some(Progress { listed: Some(listed), .. }) => drop(listed.insert(head.object_name())),
            Some(progress) if !is_news => progress.reached = head.version(),
            _ => {}
        }
        is_news
    }

    /// Takes an object from the watch.
    pub fn put(&mut self, head: &Head, content: Content<T>) -> Option<Change<T>> {
        if let Some(progress) = self.progress(head).filter(|progress| progress.listed.is_none()) {
            progress.reached = head.version();
        }
        self.put_if_news(head, content)
    }

    /// Takes an object from a reply, unless the watch is already past it.
    pub fn put_reply(&mut self, head: &Head, object: Arc<T>) -> Option<Change<T>> {
        if self.progress(head).is_some_and(|progress| head.version() <= progress.reached) {
            return None;
        }
        self.put_if_news(head, Content::Readable(object))
    }

    /// Takes a deletion from the watch.
    pub fn remove(&mut self, scope: &str, head: &Head) -> Option<Change<T>> {
        self.watches.get_mut(scope)?.reached = head.version();
        let name = head.object_name();
        let recreated = self.entries.get(&name)?.version > head.version();
        if recreated { None } else { self.set(name, None) }
    }

    /// Takes a deletion from a reply.
    pub fn mark_deleted(&mut self, name: &ObjectName, uid: &str) -> Option<Change<T>> {
        let version = self.entries.get(name).filter(|entry| &*entry.uid == uid)?.version;
        self.set(name.clone(), Some(Entry { uid: uid.into(), version, content: Content::Gone }))
    }

    fn progress(&mut self, head: &Head) -> Option<&mut Progress> {
        let scope = if self.watches.contains_key("") { "" } else { head.namespace.as_str() };
        self.watches.get_mut(scope)
    }

    fn is_news(&self, head: &Head) -> bool {
        self.entries.get(&head.object_name()).is_none_or(|entry| {
            let deleted = matches!(entry.content, Content::Gone) && *entry.uid == head.uid;
            entry.version < head.version() && !deleted
        })
    }

    fn put_if_news(&mut self, head: &Head, content: Content<T>) -> Option<Change<T>> {
        if !self.is_news(head) {
            return None;
        }
        self.found_unreadable |= content.unreadable().is_some();
        let entry = Entry { uid: head.uid.as_str().into(), version: head.version(), content };
        self.set(head.object_name(), Some(entry))
    }

    fn set(&mut self, name: ObjectName, mut entry: Option<Entry<T>>) -> Option<Change<T>> {
        let new = entry.as_ref().and_then(|entry| entry.content.object());
        if let Some((entry, object)) = entry.as_mut().zip(new.clone()) {
            entry.content = self.stored_form(object);
        }

        let replaced = match entry {
            Some(entry) => self.entries.insert(name.clone(), entry),
            None => self.entries.remove(&name),
        };
        let old = replaced.and_then(|entry| entry.content.object());
        self.readable = self.readable + usize::from(new.is_some()) - usize::from(old.is_some());
        (old.is_some() || new.is_some()).then_some(Change { name, old, new })
    }
}

fn covers(scope: &str, name: &ObjectName) -> bool {
    scope.is_empty() || scope == name.namespace
}
