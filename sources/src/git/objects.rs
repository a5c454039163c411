//! Reads a repository's objects in process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use gix::ObjectId;
use gix::hash::Kind::Sha1;
use gix::objs::tree::EntryKind;
use gix::objs::{Exists, Find, FindHeader, Kind as ObjectKind, TreeRefIter};
use parking_lot::Mutex;

use super::lfs;
use crate::SourceError;
use crate::cache::Lru;
use crate::error::Result;
use crate::limits::{MANIFEST_BYTES, MB, too_large};
use crate::tree::{Entry, Kind, Node, Store};

/// Parsed folders of all repositories. Most of a new commit's folders are those of its parent.
#[derive(Clone)]
pub(crate) struct Listings(Arc<Mutex<Lru<ObjectId, Arc<[Entry]>>>>);

impl Default for Listings {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Lru::new(4 * MB))))
    }
}

pub(crate) struct Objects {
    store: Arc<gix::odb::Store>,
    listings: Listings,
    damaged: AtomicBool,
    /// Tells a mirror that was fetched anew from its predecessor.
    pub serial: u64,
}

impl Objects {
    pub fn open(git_dir: &Path, listings: Listings) -> Result<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let handle = gix::odb::at(git_dir.join("objects"), Sha1).map_err(SourceError::storage)?;
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        Ok(Self { store: handle.store(), listings, damaged: AtomicBool::new(false), serial })
    }

    /// Whether an object that must exist could not be read.
    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Relaxed)
    }

    /// Tells all who still hold these objects to ask the mirror again.
    pub fn retire(&self) {
        self.damaged.store(true, Ordering::Relaxed);
    }

    pub fn contains(&self, id: ObjectId) -> bool {
        self.store.to_handle().exists(&id)
    }

    /// The one object whose id starts with `hex`.
    pub fn expand(&self, hex: &str) -> Option<ObjectId> {
        let prefix = gix::hash::Prefix::from_hex(hex).ok()?;
        self.store.to_handle().lookup_prefix(prefix, None).ok()??.ok()
    }

    /// A commit, tag or tree.
    pub fn object(&self, id: ObjectId) -> Result<(ObjectKind, Vec<u8>)> {
        self.load(id, MANIFEST_BYTES)?
            .ok_or_else(|| too_large(&format!("object {id}"), MANIFEST_BYTES))
    }

    /// The commit that `id` is or tags, and its tree.
    pub fn peel(&self, mut id: ObjectId) -> Result<(ObjectId, ObjectId)> {
        for _ in 0..16 {
            let (kind, bytes) = self.object(id)?;
            // A commit begins with `tree <id>`, a tag with `object <id>`.
            let first = bytes.split(|byte| matches!(byte, b' ' | b'\n')).nth(1);
            match (kind, first.and_then(|hex| ObjectId::from_hex(hex).ok())) {
                (ObjectKind::Commit, Some(tree)) => return Ok((id, tree)),
                (ObjectKind::Tag, Some(target)) => id = target,
                _ => break,
            }
        }

        Err(SourceError::Invalid(format!("{id} is not a commit")))
    }

    fn load(&self, id: ObjectId, limit: usize) -> Result<Option<(ObjectKind, Vec<u8>)>> {
        let damaged = || {
            self.retire();
            SourceError::Storage(format!("Git object {id} is missing or damaged"))
        };
        let handle = self.store.to_handle();

        if handle.try_header(&id).ok().flatten().ok_or_else(damaged)?.size > limit as u64 {
            return Ok(None);
        }

        let mut buffer = Vec::new();
        let object = handle.try_find(&id, &mut buffer).ok().flatten().ok_or_else(damaged)?;
        Ok(Some((object.kind, object.data.to_vec())))
    }

    fn list(&self, id: ObjectId) -> Result<Arc<[Entry]>> {
        if id == ObjectId::empty_tree(Sha1) {
            return Ok(Arc::default());
        }
        if let Some(known) = self.listings.0.lock().get(&id) {
            return Ok(known.clone());
        }

        let (_, bytes) = self.object(id)?;
        let malformed = || SourceError::Invalid(format!("Git tree {id} has an unsafe entry"));
        let entries: Arc<[Entry]> = parse_tree(&bytes).ok_or_else(malformed)?.into();
        self.listings.0.lock().insert(id, entries.clone(), 100 + 2 * bytes.len());
        Ok(entries)
    }
}

/// Refuses what Git refuses to check out: such names would escape a tool's folder.
fn parse_tree(bytes: &[u8]) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in TreeRefIter::from_bytes(bytes, Sha1) {
        let entry = entry.ok()?;
        let name = String::from_utf8_lossy(entry.filename);
        if matches!(&*name, "" | "." | ".." | ".git") || name.contains('/') {
            return None;
        }
        let kind = match entry.mode.kind() {
            EntryKind::Blob => Kind::File,
            EntryKind::BlobExecutable => Kind::Executable,
            EntryKind::Link => Kind::Link,
            EntryKind::Tree => Kind::Folder,
            EntryKind::Commit => Kind::Submodule,
        };
        entries.push(Entry { name: name.into(), kind, id: entry.oid.to_owned() });
    }

    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    entries.windows(2).all(|pair| pair[0].name != pair[1].name).then_some(entries)
}

/// The files of one commit as a checkout would show them.
pub(crate) struct CommitFiles {
    pub objects: Arc<Objects>,
    pub submodules: HashMap<ObjectId, Node>,
    /// The Git folder that holds the large files, where they are enabled.
    pub lfs: Option<PathBuf>,
}

impl CommitFiles {
    pub fn plain(objects: &Arc<Objects>) -> Self {
        Self { objects: objects.clone(), submodules: HashMap::new(), lfs: None }
    }

    pub fn root(self, tree: ObjectId) -> Node {
        Node::stored(Arc::new(self), tree)
    }
}

impl Store for CommitFiles {
    fn list(&self, id: ObjectId) -> Result<Arc<[Entry]>> {
        self.objects.list(id)
    }

    fn read(&self, id: ObjectId, limit: usize) -> Result<Option<Vec<u8>>> {
        let Some((_, bytes)) = self.objects.load(id, limit)? else { return Ok(None) };
        match self.lfs.as_ref().zip(lfs::Pointer::parse(&bytes)) {
            Some((git_dir, pointer)) => {
                pointer.read(git_dir, limit).inspect_err(|_| self.objects.retire())
            }
            None => Ok(Some(bytes)),
        }
    }

    fn submodule(&self, commit: ObjectId) -> Option<Node> {
        self.submodules.get(&commit).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trees_with_escaping_or_repeated_names_are_refused() {
        let tree = |names: &[&str]| {
            let entry = |name: &&str| [b"100644 ", name.as_bytes(), b"\0", &[1; 20]].concat();
            parse_tree(&names.iter().flat_map(entry).collect::<Vec<_>>())
        };
        assert_eq!(tree(&["a", "..b"]).unwrap().len(), 2);

        for names in [&[".."][..], &["a/b"], &[".git"], &["a", "b", "a"]] {
            assert!(tree(names).is_none(), "{names:?}");
        }
    }
}
