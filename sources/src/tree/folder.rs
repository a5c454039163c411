//! A local folder, read lazily. Its ids are those that Git would give it, so a working tree shares
//! cached renders with the commits around it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use gix::ObjectId;

use super::{Kind, Node};
use crate::SourceError;
use crate::error::Result;
use crate::git::encode;
use crate::limits::{FILE_BYTES, too_large};

pub(super) struct OnDisk {
    path: PathBuf,
    pub serial: u64,
    id: OnceLock<Result<ObjectId>>,
    entries: OnceLock<Result<BTreeMap<String, Node>>>,
}

impl OnDisk {
    pub fn new(path: &Path) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        Self { path: path.into(), serial, id: OnceLock::new(), entries: OnceLock::new() }
    }

    pub fn entries(&self) -> Result<&BTreeMap<String, Node>> {
        let listed = self.entries.get_or_init(|| self.list().map_err(|error| self.failed(&error)));
        listed.as_ref().map_err(Clone::clone)
    }

    pub fn read(&self, kind: Kind, limit: usize) -> Result<Option<Vec<u8>>> {
        let read = || match kind {
            Kind::Link => Ok(Some(fs::read_link(&self.path)?.into_os_string().into_vec())),
            _ if fs::metadata(&self.path)?.len() > limit as u64 => Ok(None),
            _ => fs::read(&self.path).map(Some),
        };
        read().map_err(|error| self.failed(&error))
    }

    pub fn id(&self, kind: Kind) -> Result<ObjectId> {
        self.id.get_or_init(|| self.hash(kind)).clone()
    }

    fn hash(&self, kind: Kind) -> Result<ObjectId> {
        if kind != Kind::Folder {
            let refused = || too_large(&self.path.to_string_lossy(), FILE_BYTES);
            return encode::blob_id(&self.read(kind, FILE_BYTES)?.ok_or_else(refused)?);
        }
        let entries = self.entries()?.iter();
        let entries = entries.map(|(name, node)| Ok((name.as_str(), node.kind, node.id()?)));
        encode::tree_id(entries.collect::<Result<_>>()?)
    }

    fn list(&self) -> std::io::Result<BTreeMap<String, Node>> {
        let mut entries = BTreeMap::new();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(kind) = kind_of(&entry.metadata()?).filter(|_| name != ".git") {
                entries.insert(name, Node::on_disk(&entry.path(), kind));
            }
        }

        Ok(entries)
    }

    fn failed(&self, error: &std::io::Error) -> SourceError {
        SourceError::file(self.path.display(), error)
    }
}

/// Git stores no pipes, sockets or devices either.
fn kind_of(metadata: &fs::Metadata) -> Option<Kind> {
    match metadata.file_type() {
        kind if kind.is_symlink() => Some(Kind::Link),
        kind if kind.is_dir() => Some(Kind::Folder),
        kind if !kind.is_file() => None,
        _ if metadata.permissions().mode() & 0o100 == 0 => Some(Kind::File),
        _ => Some(Kind::Executable),
    }
}
