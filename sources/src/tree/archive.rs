//! Charts and OCI layers. An archive is never unpacked into a folder: its files are read in place,
//! so no entry can be written anywhere.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gix::ObjectId;
use tar::EntryType;

use super::{Entry, Kind, Node, Store, Tree, path};
use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::git::encode;
use crate::limits::{FILE_BYTES, TREE_DEPTH, TREE_ENTRIES, too_large};

/// An archive's files, and roughly the memory that their index takes.
#[derive(Clone)]
pub(crate) struct Archive {
    pub tree: Tree,
    pub bytes: usize,
}

/// Writes the plain tar within `packed`, which may be gzipped, to `plain`.
pub fn inflate(name: &str, packed: impl Read, plain: &mut impl Write, limit: usize) -> Result<()> {
    let mut packed = BufReader::new(packed);
    let gzipped = packed.fill_buf().map_err(SourceError::storage)?.starts_with(&[0x1f, 0x8b]);
    let most = limit as u64 + 1;
    let copied = if gzipped {
        io::copy(&mut flate2::bufread::MultiGzDecoder::new(packed).take(most), plain)
    } else {
        io::copy(&mut packed.take(most), plain)
    };

    match copied.map_err(|error| unreadable(name, &error))? {
        size if size == most => Err(too_large(&format!("{name}, unpacked,"), limit)),
        _ => Ok(()),
    }
}

impl Archive {
    /// With `chart`, the root is the one folder that a chart's archive holds.
    pub fn open(name: &str, tar: File, chart: bool, scope: Key) -> Result<Self> {
        let mut store = Tar { file: tar, folders: HashMap::new(), files: HashMap::new() };
        let mut root = store.index(name)?;
        if chart {
            let is_chart = |folder: &Folder| folder.files.contains_key("Chart.yaml");
            let found = root.folders.into_values().find(is_chart);
            root = found.ok_or_else(|| SourceError::file(name, "it holds no Chart.yaml"))?;
        }

        let id = store.seal(root)?;
        let bytes = 150 * (store.files.len() + store.folders.len());
        Ok(Self { tree: Tree::new(Node::stored(Arc::new(store), id), scope), bytes })
    }
}

fn unreadable(name: &str, error: &io::Error) -> SourceError {
    SourceError::file(name, format!("it is not a readable tar archive: {error}"))
}

struct Tar {
    file: File,
    folders: HashMap<ObjectId, Arc<[Entry]>>,
    files: HashMap<ObjectId, Content>,
}

enum Content {
    At { offset: u64, size: usize },
    Target(Vec<u8>),
}

#[derive(Default)]
struct Folder {
    folders: BTreeMap<String, Folder>,
    files: BTreeMap<String, (Kind, ObjectId)>,
}

impl Folder {
    fn at(&mut self, path: &str) -> &mut Self {
        path::segments(path)
            .fold(self, |folder, name| folder.folders.entry(name.into()).or_default())
    }
}

impl Tar {
    fn index(&mut self, name: &str) -> Result<Folder> {
        let broken = |error| unreadable(name, &error);
        let mut file = self.file.try_clone().map_err(SourceError::storage)?;
        file.rewind().map_err(SourceError::storage)?;

        let (mut archive, mut root) = (tar::Archive::new(BufReader::new(file)), Folder::default());
        for (count, entry) in archive.entries().map_err(broken)?.enumerate() {
            let mut entry = entry.map_err(broken)?;
            let path = path::join("", &String::from_utf8_lossy(&entry.path_bytes()))?;
            if count >= TREE_ENTRIES || path::segments(&path).count() > TREE_DEPTH {
                return Err(SourceError::Limit(format!("{name} has too many files or levels")));
            }
            if entry.header().entry_type().is_dir() {
                root.at(&path);
            } else if let Some(file) = self.index_file(&path, &mut entry, &mut root)? {
                let name = path.rsplit('/').next().unwrap_or_default();
                root.at(path::parent(&path)).files.insert(name.into(), file);
            }
        }

        Ok(root)
    }

    fn index_file(
        &mut self,
        path: &str,
        entry: &mut tar::Entry<impl Read>,
        root: &mut Folder,
    ) -> Result<Option<(Kind, ObjectId)>> {
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let (kind, id, content) = match entry.header().entry_type() {
            _ if path.is_empty() => return Ok(None),
            EntryType::Symlink => (Kind::Link, encode::blob_id(&target)?, Content::Target(target)),
            EntryType::Link => {
                let target = path::join("", &String::from_utf8_lossy(&target))?;
                let name = target.rsplit('/').next().unwrap_or_default();
                let file = root.at(path::parent(&target)).files.get(name).copied();
                return file.map(Some).ok_or(SourceError::NotFound { path: target });
            }
            EntryType::Regular | EntryType::Continuous => regular_file(path, entry)?,
            _ => return Ok(None),
        };

        self.files.insert(id, content);
        Ok(Some((kind, id)))
    }

    fn seal(&mut self, folder: Folder) -> Result<ObjectId> {
        let mut all = folder.files;
        for (name, inner) in folder.folders {
            all.insert(name, (Kind::Folder, self.seal(inner)?));
        }

        let id = encode::tree_id(all.iter().map(|(name, (k, id))| (&**name, *k, *id)).collect())?;
        let entries =
            all.into_iter().map(|(name, (kind, id))| Entry { name: name.into(), kind, id });
        self.folders.insert(id, entries.collect());
        Ok(id)
    }
}

fn regular_file(
    path: &str,
    entry: &mut tar::Entry<impl Read>,
) -> Result<(Kind, ObjectId, Content)> {
    if entry.size() > FILE_BYTES as u64 {
        return Err(too_large(path, FILE_BYTES));
    }

    let (offset, mut bytes) = (entry.raw_file_position(), Vec::new());
    if entry.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))? as u64
        != entry.size()
    {
        return Err(SourceError::file(path, "the archive ends in the middle of this file"));
    }

    let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
    let kind = if executable { Kind::Executable } else { Kind::File };
    Ok((kind, encode::blob_id(&bytes)?, Content::At { offset, size: bytes.len() }))
}

impl Store for Tar {
    fn list(&self, id: ObjectId) -> Result<Arc<[Entry]>> {
        self.folders.get(&id).cloned().ok_or_else(|| SourceError::storage("no such folder"))
    }

    fn read(&self, id: ObjectId, limit: usize) -> Result<Option<Vec<u8>>> {
        match self.files.get(&id).ok_or_else(|| SourceError::storage("no such file"))? {
            Content::Target(target) => Ok(Some(target.clone())),
            Content::At { size, .. } if *size > limit => Ok(None),
            Content::At { offset, size } => {
                let mut bytes = vec![0; *size];
                self.file.read_exact_at(&mut bytes, *offset).map_err(SourceError::storage)?;
                Ok(Some(bytes))
            }
        }
    }
}
