//! One read-only view of files, whether they lie in a Git commit, an archive or a local folder.
//!
//! Everything that a render reads goes through a [`Tree`], so this is the one place where paths and
//! symlinks are kept inside their source.

pub(crate) mod archive;
mod folder;
mod inputs;
mod node;
pub(crate) mod path;
#[cfg(test)]
mod tests;

pub(crate) use inputs::{Inputs, Selection, Visit};
pub(crate) use node::{Entry, Kind, Node, Store};

use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::limits::{LINK_HOPS, TREE_DEPTH, TREE_ENTRIES};

#[derive(Clone)]
pub(crate) struct Tree {
    root: Node,
    /// Who may see this content. Cached work is never shared across scopes.
    pub scope: Key,
    /// Equal for two trees only if their scope and content are.
    pub identity: Key,
}

/// A file or folder, under its path with all links resolved.
#[derive(Clone)]
pub(crate) struct Found {
    pub path: String,
    pub node: Node,
}

impl Tree {
    pub fn new(root: Node, scope: Key) -> Self {
        Self { identity: scope.with(root.identity()), root, scope }
    }

    pub fn find(&self, path: &str) -> Result<Option<Found>> {
        self.trace(path, &mut |_, _| {})
    }

    pub fn require(&self, path: &str) -> Result<Found> {
        self.find(path)?.ok_or_else(|| SourceError::NotFound { path: path.into() })
    }

    pub fn file(&self, path: &str) -> Result<Option<Found>> {
        Ok(self.find(path)?.filter(|found| !found.node.is_folder()))
    }

    /// Resolves `path` as the kernel would, and reports each folder and link on the way.
    fn trace(&self, path: &str, passed: &mut dyn FnMut(&str, &Node)) -> Result<Option<Found>> {
        let outside = || SourceError::Outside { path: path.into() };
        let root = Found { path: String::new(), node: self.root.clone() };
        let (mut parents, mut here, mut hops) = (Vec::new(), root, 0);
        let mut ahead: Vec<String> = path::segments(path).rev().map(String::from).collect();
        while let Some(name) = ahead.pop() {
            if !here.node.is_folder() {
                return Ok(None);
            }
            passed(&here.path, &here.node);
            if name == ".." {
                here = parents.pop().ok_or_else(outside)?;
                continue;
            }
            let Some(node) = here.node.child(&name)? else { return Ok(None) };
            let next = Found { path: path::child(&here.path, &name), node };
            if next.node.kind != Kind::Link {
                parents.push(std::mem::replace(&mut here, next));
                continue;
            }
            hops += 1;
            let target = next.link_target(hops)?;
            if target.starts_with('/') {
                return Err(outside());
            }
            passed(&next.path, &next.node);
            ahead.extend(path::segments(&target).rev().map(String::from));
        }

        Ok(Some(here))
    }
}

impl Found {
    pub fn read(&self, limit: usize) -> Result<Vec<u8>> {
        if self.node.is_folder() {
            return Err(SourceError::file(&self.path, "it is a folder, not a file"));
        }
        self.node.read(limit)?.ok_or_else(|| crate::limits::too_large(&self.path, limit))
    }

    /// Visits what lies below, by name, a folder before its content. Links are not followed.
    /// `visit` says whether to enter a folder.
    pub fn walk(&self, visit: &mut dyn FnMut(&Found) -> Result<bool>) -> Result<()> {
        let mut pending: Vec<_> = self.children()?.rev().map(|found| (found, 1)).collect();
        let mut seen = 0;
        while let Some((found, depth)) = pending.pop() {
            seen += 1;
            if seen > TREE_ENTRIES || depth > TREE_DEPTH {
                return Err(SourceError::Limit(format!(
                    "the source has more than {TREE_ENTRIES} files or {TREE_DEPTH} levels of folders"
                )));
            }
            if visit(&found)? && found.node.is_folder() {
                pending.extend(found.children()?.rev().map(|child| (child, depth + 1)));
            }
        }

        Ok(())
    }

    pub fn children(&self) -> Result<impl DoubleEndedIterator<Item = Found>> {
        let children = self.node.children()?.into_iter();
        Ok(children.map(|(name, node)| Found { path: path::child(&self.path, &name), node }))
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn link_target(&self, hops: usize) -> Result<String> {
        if hops > LINK_HOPS {
            return Err(SourceError::file(&self.path, "too many levels of symbolic links"));
        }
        String::from_utf8(self.read(4096)?).map_err(|error| SourceError::file(&self.path, error))
    }
}
