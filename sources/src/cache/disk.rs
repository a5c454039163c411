//! Files named by their keys, bounded in total. Any of them may vanish at any moment.

use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use tempfile::{NamedTempFile, TempDir};

use super::Key;
use crate::SourceError;
use crate::error::Result;

pub(crate) struct Disk {
    root: PathBuf,
    limit: u64,
    /// Bytes stored since the last sweep.
    added: AtomicU64,
}

impl Disk {
    pub fn open(root: &Path, limit: u64) -> Result<Self> {
        let root = std::path::absolute(root).map_err(SourceError::storage)?;
        // What a killed process left there includes key files.
        let _ = fs::remove_dir_all(root.join("scratch"));
        let disk = Self { root, limit, added: AtomicU64::new(0) };
        disk.folder("scratch")?;
        Ok(disk)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A subfolder that only this user can enter: rendered Secrets and keys lie in them.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join(name);
        let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
        created.map_err(|error| SourceError::Storage(format!("{}: {error}", path.display())))?;
        Ok(path)
    }

    pub fn scratch_folder(&self) -> Result<TempDir> {
        tempfile::tempdir_in(self.folder("scratch")?).map_err(SourceError::storage)
    }

    pub fn scratch_file(&self) -> Result<NamedTempFile> {
        NamedTempFile::new_in(self.folder("scratch")?).map_err(SourceError::storage)
    }

    pub fn get(&self, key: Key) -> Option<File> {
        let file = File::open(self.path(key)).ok()?;
        let _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    /// The file appears whole or not at all.
    pub fn put(&self, key: Key, file: NamedTempFile) -> Result<File> {
        self.folder("files")?;
        let file = file.persist(self.path(key)).map_err(SourceError::storage)?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        if self.added.fetch_add(size, Ordering::Relaxed) + size > self.limit / 4 {
            self.sweep();
        }
        Ok(file)
    }

    pub fn remove(&self, key: Key) {
        let _ = fs::remove_file(self.path(key));
    }

    /// Deletes the least recently used files, leaving room for what may come before the next sweep.
    pub fn sweep(&self) {
        self.added.store(0, Ordering::Relaxed);
        let entries = fs::read_dir(self.root.join("files")).into_iter().flatten().flatten();
        let described = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        let mut files: Vec<_> = described.collect();
        files.sort_unstable();

        let mut kept = 0;
        for (_, size, path) in files.into_iter().rev() {
            kept += size;
            if kept > self.limit / 4 * 3 {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.root.join("files").join(key.to_string())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_folder_stays_within_its_limit_and_survives_deletion() {
        let root = tempfile::tempdir().unwrap();
        let disk = Disk::open(root.path(), 1000).unwrap();
        fs::remove_dir_all(root.path()).unwrap();
        for number in 0..100 {
            let mut file = disk.scratch_file().unwrap();
            file.write_all(&[0; 100]).unwrap();
            disk.put(Key::of([number]), file).unwrap();
            assert!((1..=10).contains(&fs::read_dir(root.path().join("files")).unwrap().count()));
        }
    }
}
