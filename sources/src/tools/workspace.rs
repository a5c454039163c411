//! The files that a tool is given.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use tar::{EntryType, Header};

use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::limits::{UNPACKED_BYTES, too_large};
use crate::tree::{Inputs, Tree, Visit, path};

/// The folder of the source's own repository. Other repositories lie beside it.
pub(crate) const MAIN: &str = "repo";

#[derive(Clone)]
pub(crate) struct Mount {
    pub at: String,
    pub tree: Tree,
    pub inputs: Arc<Inputs>,
}

#[derive(Clone, Default)]
pub(crate) struct Workspace {
    pub mounts: Vec<Mount>,
    /// Each is packed as a chart archive, at the path of its mount.
    pub packages: Vec<Mount>,
    /// Generated files, which replace any of the same path.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Generated links, with their targets' paths in the workspace.
    pub links: BTreeMap<String, String>,
}

type Sink<'a> = &'a mut dyn FnMut(&str, Visit) -> io::Result<()>;

impl Workspace {
    pub fn of(mount: Mount) -> Self {
        Self { mounts: vec![mount], ..Self::default() }
    }

    /// For the cache: what it holds, and who may see that.
    pub fn key(&self) -> Key {
        self.digest_by(|inputs| inputs.digest)
    }

    /// What it holds, whoever reads it.
    pub fn content(&self) -> Key {
        self.digest_by(|inputs| inputs.content)
    }

    fn digest_by(&self, digest: fn(&Inputs) -> Key) -> Key {
        let mounts = self.mounts.iter().chain(&self.packages);
        let key = mounts.fold(Key::of("workspace"), |key, mount| {
            key.with(&mount.at).with(digest(&mount.inputs))
        });
        let key = self.files.iter().fold(key, |key, (path, bytes)| key.with(path).with(bytes));
        key.with_json(&self.links)
    }

    pub fn write_to(&self, root: &Path, modes: bool) -> Result<()> {
        self.visit(&mut |path, entry| write_entry(&root.join(path), &entry, modes))
    }

    pub fn write_tar(&self, out: impl Write) -> Result<()> {
        let mut tar = tar::Builder::new(out);
        self.visit(&mut |path, entry| append(&mut tar, path, &entry))?;
        tar.into_inner().and_then(|mut out| out.flush()).map_err(SourceError::storage)
    }

    fn visit(&self, sink: Sink) -> Result<()> {
        let mut size = 0;
        let mut put = |path: &str, entry: Visit| {
            size += if let Visit::File { bytes, .. } = entry { bytes.len() } else { 0 };
            if size > UNPACKED_BYTES {
                return Err(too_large("what the render reads", UNPACKED_BYTES));
            }
            sink(path, entry).map_err(|error| SourceError::Storage(format!("{path}: {error}")))
        };

        for mount in &self.mounts {
            put(&mount.at, Visit::Folder)?;
            mount.inputs.visit(&mut |path, entry| match format!("{}/{path}", mount.at) {
                path if self.files.contains_key(&path) => Ok(()),
                path => put(&path, entry),
            })?;
        }

        let mut generate = |path: &str, entry: Visit| {
            put(path::parent(path), Visit::Folder).and_then(|()| put(path, entry))
        };
        for package in &self.packages {
            generate(
                &package.at,
                Visit::File { bytes: &pack(&package.inputs)?, executable: false },
            )?;
        }

        for (path, bytes) in &self.files {
            generate(path, Visit::File { bytes, executable: false })?;
        }

        self.links.iter().try_for_each(|(path, target)| {
            generate(path, Visit::Link(&path::relative(path::parent(path), target)))
        })
    }
}

fn pack(chart: &Inputs) -> Result<Vec<u8>> {
    let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let mut tar = tar::Builder::new(packer);
    chart.visit(&mut |path, entry| match entry {
        Visit::File { .. } => {
            append(&mut tar, &format!("chart/{path}"), &entry).map_err(SourceError::storage)
        }
        _ => Ok(()),
    })?;
    tar.into_inner().and_then(flate2::write::GzEncoder::finish).map_err(SourceError::storage)
}

fn append(tar: &mut tar::Builder<impl Write>, path: &str, entry: &Visit) -> io::Result<()> {
    let (kind, mode, bytes) = match *entry {
        Visit::Folder if path.is_empty() => return Ok(()),
        Visit::Folder => (EntryType::Directory, 0o755, &[][..]),
        Visit::Link(_) => (EntryType::Symlink, 0o777, &[][..]),
        Visit::File { bytes, executable } => (EntryType::Regular, mode(executable), bytes),
    };

    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(bytes.len() as u64);

    match entry {
        Visit::Link(target) => tar.append_link(&mut header, path, target),
        _ => tar.append_data(&mut header, path, bytes),
    }
}

/// Makes no missing parent, so a workspace that is deleted midway fails instead of lacking files.
fn write_entry(path: &Path, entry: &Visit, modes: bool) -> io::Result<()> {
    match *entry {
        Visit::Folder => {
            fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
        }
        Visit::Link(target) => std::os::unix::fs::symlink(target, path),
        Visit::File { bytes, executable } => {
            let mut options = fs::File::options();
            options.write(true).create_new(true).mode(mode(executable && modes));
            options.open(path)?.write_all(bytes)
        }
    }
}

/// The sidecar's counterpart of [`Workspace::write_to`].
pub(super) fn read_tar(input: impl io::Read, root: &Path, modes: bool) -> io::Result<()> {
    let mut archive = tar::Archive::new(input);
    archive.set_preserve_mtime(false);
    for entry in archive.entries()? {
        let mut entry = entry?;
        if !modes && entry.header().entry_type().is_file() {
            entry.set_mask(0o111);
        }
        entry.unpack_in(root)?;
    }

    Ok(())
}

fn mode(executable: bool) -> u32 {
    if executable { 0o755 } else { 0o644 }
}
