//! The part of a tree that one render reads. Its digest keys the cache, and it is all that the tool
//! gets to see: an input that was overlooked fails the render instead of going stale.

use std::collections::{BTreeMap, BTreeSet};

use super::{Found, Kind, Node, Tree, path};
use crate::cache::Key;
use crate::error::Result;
use crate::limits::FILE_BYTES;

/// [`Inputs`] in the making.
pub(crate) struct Selection<'a> {
    tree: &'a Tree,
    nodes: BTreeMap<String, Node>,
    /// Folders that are only passed through.
    passed: BTreeSet<String>,
    dangling: BTreeSet<String>,
}

pub(crate) struct Inputs {
    /// Files, links and whole folders, none within another.
    nodes: Vec<Found>,
    passed: BTreeSet<String>,
    dangling: BTreeSet<String>,
    /// The same whoever reads it.
    pub content: Key,
    /// The content, and who may see it.
    pub digest: Key,
}

pub(crate) enum Visit<'a> {
    Folder,
    File { bytes: &'a [u8], executable: bool },
    Link(&'a str),
}

impl<'a> Selection<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, nodes: BTreeMap::new(), passed: BTreeSet::new(), dangling: BTreeSet::new() }
    }

    /// Takes the way to `path`, with its links, but not what it leads to.
    pub fn reach(&mut self, path: &str) -> Result<Option<Found>> {
        let mut links = Vec::new();
        let found = self.tree.trace(path, &mut |path, node| match node.kind {
            Kind::Link => links.push((path.to_owned(), node.clone())),
            _ => drop(self.passed.insert(path.into())),
        })?;

        if let Some(folder) = found.as_ref().filter(|found| found.node.is_folder()) {
            self.passed.insert(folder.path.clone());
        }

        if found.is_none() {
            for (path, _) in &links {
                if self.tree.find(path)?.is_none() {
                    self.dangling.insert(path.clone());
                }
            }
        }

        self.nodes.extend(links);
        Ok(found)
    }

    /// Takes a file, or a folder with all in it and all that its links lead to.
    pub fn add(&mut self, path: &str) -> Result<Option<Found>> {
        let first = self.reach(path)?;
        let mut pending: Vec<_> = first.iter().cloned().collect();
        while let Some(found) = pending.pop() {
            let is_new = self.nodes.insert(found.path.clone(), found.node.clone()).is_none();
            if is_new && found.node.is_folder() {
                found.walk(&mut |inner| {
                    if inner.node.kind == Kind::Link {
                        pending.extend(self.reach(&inner.path)?);
                    }
                    Ok(true)
                })?;
            }
        }

        Ok(first)
    }

    pub fn finish(self) -> Result<Inputs> {
        let covered = |mut path: &str| {
            while !path.is_empty() {
                path = path::parent(path);
                if self.nodes.get(path).is_some_and(Node::is_folder) {
                    return true;
                }
            }
            false
        };
        let mut content = Key::of("inputs").with_json(&self.passed);
        let mut nodes = Vec::new();
        for (path, node) in self.nodes.iter().filter(|(path, _)| !covered(path)) {
            content = content.with(path).with([node.kind as u8]).with(node.id()?.as_bytes());
            nodes.push(Found { path: path.clone(), node: node.clone() });
        }

        let digest = self.tree.scope.with(content);
        Ok(Inputs { nodes, passed: self.passed, dangling: self.dangling, content, digest })
    }
}

impl Inputs {
    pub fn whole(tree: &Tree) -> Result<Self> {
        let mut selection = Selection::new(tree);
        selection.add("")?;
        selection.finish()
    }

    pub fn bytes(&self) -> usize {
        150 * (1 + self.nodes.len() + self.passed.len())
    }

    /// Reads everything, each folder before its content.
    pub fn visit(&self, visit: &mut dyn FnMut(&str, Visit) -> Result<()>) -> Result<()> {
        self.passed.iter().try_for_each(|folder| visit(folder, Visit::Folder))?;
        for found in &self.nodes {
            self.visit_one(found, visit)?;
            if found.node.is_folder() {
                found.walk(&mut |inner| self.visit_one(inner, visit).map(|()| true))?;
            }
        }

        Ok(())
    }

    fn visit_one(
        &self,
        found: &Found,
        visit: &mut dyn FnMut(&str, Visit) -> Result<()>,
    ) -> Result<()> {
        match found.node.kind {
            Kind::Folder | Kind::Submodule => visit(&found.path, Visit::Folder),
            // Where such a link would lead once its missing part exists was never checked.
            Kind::Link if self.dangling.contains(&found.path) => {
                visit(&found.path, Visit::Link(".git/missing"))
            }
            Kind::Link => visit(&found.path, Visit::Link(&found.link_target(0)?)),
            Kind::File | Kind::Executable => {
                let executable = found.node.kind == Kind::Executable;
                visit(&found.path, Visit::File { bytes: &found.read(FILE_BYTES)?, executable })
            }
        }
    }
}
