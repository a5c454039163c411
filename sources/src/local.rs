//! Local folders and checkouts that stand for repositories, for the offline commands.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use argosy_model::RepoKey;
use gix::ObjectId;

use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::fetch::Checkout;
use crate::git::{CommitFiles, Listings, Objects, submodules};
use crate::tree::{Kind, Node, Tree};

/// Whatever revision a source asks for, it gets the folder or commit given here.
#[derive(Clone, Default)]
pub struct LocalRepos {
    named: HashMap<RepoKey, Checkout>,
    for_all: Option<Checkout>,
}

impl LocalRepos {
    /// Reads arguments of the form `[URL=]DIR`.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        arguments.iter().try_fold(Self::default(), |repos, argument| {
            match argument.split_once('=').filter(|_| !Path::new(argument).is_dir()) {
                Some((url, folder)) => repos.with_folder(Some(url), folder),
                None if repos.for_all.is_some() => Err(SourceError::Invalid(format!(
                    "{argument}: only one folder can stand for every repository; use URL=DIR"
                ))),
                None => repos.with_folder(None, argument),
            }
        })
    }

    /// Lets `folder`, as it is on disk, stand for `url` or else for every repository.
    pub fn with_folder(self, url: Option<&str>, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        std::fs::read_dir(folder).map_err(|error| SourceError::file(folder.display(), error))?;
        let head = folder.join(".git").exists().then(|| rev_parse(folder, "HEAD").ok()).flatten();
        let revision = head.unwrap_or_else(|| "0".repeat(40));
        Ok(self.with(url, revision, Node::on_disk(folder, Kind::Folder)))
    }

    /// Lets a commit of the Git checkout in `folder` stand for `url` or else for every repository.
    pub fn with_commit(
        self,
        url: Option<&str>,
        folder: impl AsRef<Path>,
        revision: &str,
    ) -> Result<Self> {
        let folder = folder.as_ref();
        let unknown = || SourceError::UnknownRevision {
            url: folder.display().to_string(),
            revision: revision.into(),
        };
        if revision.starts_with('-') {
            return Err(unknown());
        }
        let commit = rev_parse(folder, &format!("{revision}^{{commit}}")).map_err(|_| unknown())?;
        let id = ObjectId::from_hex(commit.as_bytes()).map_err(|_| unknown())?;
        Ok(self.with(url, commit, commit_files(folder, id)?))
    }

    fn with(mut self, url: Option<&str>, revision: String, root: Node) -> Self {
        let checkout = Checkout::detached(revision, Tree::new(root, Key::of("local")));
        match url {
            Some(url) => drop(self.named.insert(RepoKey::new(url), checkout)),
            None => self.for_all = Some(checkout),
        }
        self
    }

    pub(crate) fn named(&self, url: &str) -> Option<&Checkout> {
        if self.named.is_empty() { None } else { self.named.get(&RepoKey::new(url)) }
    }

    pub(crate) fn get(&self, url: &str) -> Option<&Checkout> {
        self.named(url).or(self.for_all.as_ref())
    }
}

/// Submodules that are not checked out stay empty, as they do in the working tree.
fn commit_files(folder: &Path, commit: ObjectId) -> Result<Node> {
    let git_dir = folder.join(rev_parse(folder, "--git-common-dir")?);
    let objects = Arc::new(Objects::open(&git_dir, Listings::default())?);
    let (_, tree) = objects.peel(commit)?;
    let mut files = CommitFiles::plain(&objects);
    for submodule in submodules::declared(&objects, tree)? {
        let inner = folder.join(&submodule.path);
        if inner.join(".git").exists() {
            files.submodules.insert(submodule.commit, commit_files(&inner, submodule.commit)?);
        }
    }
    Ok(files.root(tree))
}

fn rev_parse(folder: &Path, what: &str) -> Result<String> {
    let output = Command::new("git").arg("-C").arg(folder).args(["rev-parse", what]).output();
    let output = output.map_err(|error| SourceError::tool("git", error))?;
    if !output.status.success() {
        return Err(SourceError::tool("git", String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
