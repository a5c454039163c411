//! Local folders and checkouts that stand for repositories, for the offline commands.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use argosy_model::RepoKey;

use crate::cache::Key;
use crate::error::Result;
use crate::fetch::Checkout;
use crate::tree::{Kind, Node, Tree};
use crate::working_copy::{WorkingCopy, rev_parse};
use crate::{Snapshot, SourceError};

/// A plain folder stands for every revision of its repository.
#[derive(Clone, Default)]
pub struct LocalRepos {
    named: HashMap<RepoKey, Checkout>,
    for_all: Option<Checkout>,
    /// By repository, or without one for all.
    folders: HashMap<Option<RepoKey>, PathBuf>,
    /// Answers for the revisions that do not follow it.
    history: Option<Arc<WorkingCopy>>,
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
    pub fn with_folder(mut self, url: Option<&str>, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        std::fs::read_dir(folder).map_err(|error| SourceError::file(folder.display(), error))?;
        let head = folder.join(".git").exists().then(|| rev_parse(folder, "HEAD").ok()).flatten();
        let revision = head.unwrap_or_else(|| "0".repeat(40));
        self.folders.insert(url.map(RepoKey::new), folder.to_owned());

        Ok(self.with(url, revision, Node::on_disk(folder, Kind::Folder)))
    }

    /// Lets a working copy stand for `urls`, or for every repository if there are none. Sources
    /// that follow it get `files`.
    pub fn of_snapshot(copy: &Arc<WorkingCopy>, files: &Snapshot, urls: &[String]) -> Self {
        let checkout = files.0.clone();
        Self {
            named: urls.iter().map(|url| (RepoKey::new(url), checkout.clone())).collect(),
            for_all: urls.is_empty().then_some(checkout),
            folders: HashMap::new(),
            history: Some(copy.clone()),
        }
    }

    /// The files for a revision. `None` means that they must be fetched.
    pub(crate) fn at(&self, url: &str, revision: &str) -> Option<Checkout> {
        let local = self.get(url)?;
        match &self.history {
            Some(copy) if !copy.is_followed_by(revision) => copy.at_revision(revision),
            _ => Some(local.clone()),
        }
    }

    fn with(mut self, url: Option<&str>, revision: String, root: Node) -> Self {
        let checkout = Checkout::detached(revision, Tree::new(root, Key::of("local")));
        match url {
            Some(url) => drop(self.named.insert(RepoKey::new(url), checkout)),
            None => self.for_all = Some(checkout),
        }
        self
    }

    pub(crate) fn folder(&self, url: &str) -> Option<&Path> {
        self.folders.get(&Some(RepoKey::new(url))).or(self.folders.get(&None)).map(PathBuf::as_path)
    }

    pub(crate) fn named(&self, url: &str) -> Option<&Checkout> {
        if self.named.is_empty() { None } else { self.named.get(&RepoKey::new(url)) }
    }

    pub(crate) fn get(&self, url: &str) -> Option<&Checkout> {
        self.named(url).or(self.for_all.as_ref())
    }
}
