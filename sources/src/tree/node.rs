//! Files and folders, named by their Git object ids.

use std::path::Path;
use std::sync::Arc;

use gix::ObjectId;

use super::folder::OnDisk;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Executable,
    Link,
    Folder,
    /// Only in a [`Store`]'s listing: its node is the folder that it stands for.
    Submodule,
}

pub(crate) struct Entry {
    pub name: Box<str>,
    pub kind: Kind,
    pub id: ObjectId,
}

/// Content that never changes under its id.
pub(crate) trait Store: Send + Sync {
    /// A folder's entries, sorted by name.
    fn list(&self, id: ObjectId) -> Result<Arc<[Entry]>>;
    /// A file's bytes, or `None` if there are more than `limit`.
    fn read(&self, id: ObjectId, limit: usize) -> Result<Option<Vec<u8>>>;
    fn submodule(&self, _commit: ObjectId) -> Option<Node> {
        None
    }
}

#[derive(Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Stored(Arc<dyn Store>, ObjectId),
    Disk(Arc<OnDisk>),
}

impl Node {
    pub fn stored(store: Arc<dyn Store>, folder: ObjectId) -> Self {
        Self { kind: Kind::Folder, place: Place::Stored(store, folder) }
    }

    pub fn on_disk(path: &Path, kind: Kind) -> Self {
        Self { kind, place: Place::Disk(Arc::new(OnDisk::new(path))) }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn id(&self) -> Result<ObjectId> {
        match &self.place {
            Place::Stored(_, id) => Ok(*id),
            Place::Disk(file) => file.id(self.kind),
        }
    }

    /// Tells nodes apart without reading a local folder to its leaves.
    pub(super) fn identity(&self) -> Vec<u8> {
        match &self.place {
            Place::Stored(_, id) => id.as_bytes().to_vec(),
            Place::Disk(file) => file.serial.to_be_bytes().to_vec(),
        }
    }

    pub(super) fn read(&self, limit: usize) -> Result<Option<Vec<u8>>> {
        match &self.place {
            Place::Stored(store, id) => store.read(*id, limit),
            Place::Disk(file) => file.read(self.kind, limit),
        }
    }

    pub fn child(&self, name: &str) -> Result<Option<Node>> {
        match &self.place {
            Place::Disk(folder) => Ok(folder.entries()?.get(name).cloned()),
            Place::Stored(store, id) => {
                let entries = store.list(*id)?;
                let position = entries.binary_search_by(|entry| (*entry.name).cmp(name));
                Ok(position.ok().map(|position| Self::of(store, &entries[position])))
            }
        }
    }

    pub(super) fn children(&self) -> Result<Vec<(String, Node)>> {
        Ok(match &self.place {
            Place::Disk(folder) => folder.entries()?.clone().into_iter().collect(),
            Place::Stored(store, id) => {
                let named = |entry: &Entry| (entry.name.to_string(), Self::of(store, entry));
                store.list(*id)?.iter().map(named).collect()
            }
        })
    }

    fn of(store: &Arc<dyn Store>, entry: &Entry) -> Self {
        let empty = || Self::stored(store.clone(), ObjectId::empty_tree(gix::hash::Kind::Sha1));
        match entry.kind {
            Kind::Submodule => store.submodule(entry.id).unwrap_or_else(empty),
            kind => Self { kind, place: Place::Stored(store.clone(), entry.id) },
        }
    }
}
