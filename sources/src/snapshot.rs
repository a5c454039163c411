//! The files of one commit, for generators.

use crate::error::Result;
use crate::fetch::Checkout;
use crate::limits::MANIFEST_BYTES;
use crate::tree::{Found, Kind, path};

#[derive(Clone)]
pub struct Snapshot(pub(crate) Checkout);

impl Snapshot {
    pub fn revision(&self) -> &str {
        &self.0.revision
    }

    /// Every folder but the root, hidden ones too, each before its content.
    pub fn directories(&self) -> Result<Vec<String>> {
        self.paths(|found| found.node.is_folder())
    }

    /// Every file, and every link that leads to a file of the repository.
    pub fn files(&self) -> Result<Vec<String>> {
        self.paths(|found| match found.node.kind {
            Kind::Link => matches!(self.0.tree.file(&found.path), Ok(Some(_))),
            _ => !found.node.is_folder(),
        })
    }

    /// Whether the file or folder at `path` is not the same in both. One that cannot be read differs.
    pub fn differs_at(&self, other: &Self, path: &str) -> bool {
        let id = |snapshot: &Self| {
            snapshot.0.tree.require(&path::join("", path).ok()?).ok()?.node.id().ok()
        };

        id(self).is_none_or(|ours| Some(ours) != id(other))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.0.tree.require(&path::join_rooted("", path)?)?.read(MANIFEST_BYTES)
    }

    fn paths(&self, wanted: impl Fn(&Found) -> bool) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        self.0.tree.require("")?.walk(&mut |found| {
            paths.extend(wanted(found).then(|| found.path.clone()));
            Ok(true)
        })?;
        Ok(paths)
    }
}
