//! A user's Git checkout, read without changing it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gix::ObjectId;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::CommitMetadata;
use crate::cache::Key;
use crate::error::Result;
use crate::fetch::Checkout;
use crate::git::{CommitFiles, Listings, Objects, create_bare, submodules};
use crate::tree::{Node, Tree};
use crate::{Snapshot, SourceError};

const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

pub struct WorkingCopy {
    root: PathBuf,
    /// The target revisions that a change merged into the base will reach.
    followers: Vec<String>,
    at_revision: Mutex<HashMap<String, Option<Checkout>>>,
    /// Takes the objects of uncommitted files.
    scratch: TempDir,
}

impl WorkingCopy {
    /// The checkout that holds `folder`, in which a change is to be merged into `base`.
    pub fn open(folder: &Path, base: &str) -> Result<Arc<Self>> {
        let root = PathBuf::from(rev_parse(folder, "--show-toplevel")?);
        let scratch = tempfile::tempdir().map_err(SourceError::storage)?;
        let followers = followers(&root, base);
        Ok(Arc::new(Self { root, followers, at_revision: Mutex::default(), scratch }))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The URLs of its remotes.
    pub fn remotes(&self) -> Vec<String> {
        let listed = output(git(&self.root).args(["config", "--get-regexp", r"^remote\..*\.url$"]));
        let listed = listed.unwrap_or_default();
        listed.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
    }

    /// The files of a commit, or else those of the working tree.
    pub fn snapshot(&self, revision: Option<&str>) -> Result<Snapshot> {
        revision.map_or_else(|| self.uncommitted(), |commit| self.committed(commit)).map(Snapshot)
    }

    pub(crate) fn is_followed_by(&self, revision: &str) -> bool {
        let name = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        self.followers.iter().any(|follower| follower == name)
    }

    /// Another branch, a tag or a commit, if the checkout has it.
    pub(crate) fn at_revision(&self, revision: &str) -> Option<Checkout> {
        let find = || {
            self.committed(&format!("refs/remotes/origin/{revision}"))
                .or_else(|_| self.committed(revision))
                .ok()
        };
        self.at_revision.lock().entry(revision.to_owned()).or_insert_with(find).clone()
    }

    fn committed(&self, revision: &str) -> Result<Checkout> {
        let commit =
            commit_id(&self.root, revision).ok_or_else(|| SourceError::UnknownRevision {
                url: self.root.display().to_string(),
                revision: revision.into(),
            })?;
        Ok(checkout(commit, commit_files(&self.root, commit)?))
    }

    /// What `git add --all` and a commit would record: no ignored files, and Git's line ends.
    fn uncommitted(&self) -> Result<Checkout> {
        let (scratch, root) = (self.scratch.path().join("git"), &self.root);
        let own =
            |name: &str| Ok(root.join(output(git(root).args(["rev-parse", "--git-path", name]))?));
        let (objects, index): (Result<PathBuf>, Result<PathBuf>) = (own("objects"), own("index"));
        let (objects, index) = (objects?, index?);
        create_bare(&scratch)
            .and_then(|()| {
                fs::write(
                    scratch.join("objects/info/alternates"),
                    objects.as_os_str().as_encoded_bytes(),
                )
            })
            .and_then(|()| copy_with_time(&index, &scratch.join("index")))
            .map_err(SourceError::storage)?;

        let aside = |arguments: &[&str]| {
            let mut git = git(root);
            git.env("GIT_INDEX_FILE", scratch.join("index"));
            output(git.env("GIT_OBJECT_DIRECTORY", scratch.join("objects")).args(arguments))
        };
        aside(&["add", "--all"])?;

        let tree =
            ObjectId::from_hex(aside(&["write-tree"])?.as_bytes()).map_err(SourceError::storage)?;
        let objects = Arc::new(Objects::open(&scratch, Listings::default())?);
        Ok(checkout(commit_id(root, "HEAD").unwrap_or(tree), tree_files(root, &objects, tree)?))
    }
}

/// Git tells by the index's own time which of its entries may be stale.
fn copy_with_time(index: &Path, copy: &Path) -> std::io::Result<()> {
    let Ok(original) = index.metadata() else { return Ok(()) };
    fs::copy(index, copy)?;
    fs::File::options().write(true).open(copy)?.set_modified(original.modified()?)
}

fn checkout(commit: ObjectId, root: Node) -> Checkout {
    Checkout::detached(commit.to_string(), Tree::new(root, Key::of("local")))
}

/// The base's branch, and `HEAD` if that is the default one. A base that names no branch stands
/// for the default branch and the current one.
fn followers(root: &Path, base: &str) -> Vec<String> {
    let branch = |revision: &str| {
        commit_id(root, revision)?;
        let full = output(git(root).args(["rev-parse", "--symbolic-full-name", revision])).ok()?;
        let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        full.strip_prefix("refs/heads/").or_else(remote).map(str::to_owned)
    };

    let usual = || USUAL_DEFAULTS.map(String::from).into();
    let defaults: Vec<String> = branch("origin/HEAD").map_or_else(usual, |name| vec![name]);
    let mut names = match branch(base).filter(|_| base != "HEAD") {
        Some(name) => vec![name],
        None => defaults.iter().cloned().chain(branch("HEAD")).collect(),
    };

    if names.iter().any(|name| defaults.contains(name)) {
        names.extend([String::new(), "HEAD".to_owned()]);
    }
    names
}

fn commit_id(folder: &Path, revision: &str) -> Option<ObjectId> {
    let peeled = (!revision.starts_with('-')).then(|| format!("{revision}^{{commit}}"))?;
    ObjectId::from_hex(rev_parse(folder, &peeled).ok()?.as_bytes()).ok()
}

fn commit_files(folder: &Path, commit: ObjectId) -> Result<Node> {
    let git_dir = folder.join(rev_parse(folder, "--git-common-dir")?);
    let objects = Arc::new(Objects::open(&git_dir, Listings::default())?);
    tree_files(folder, &objects, objects.peel(commit)?.1)
}

/// Submodules that are not checked out stay empty, as they do in the working tree.
fn tree_files(folder: &Path, objects: &Arc<Objects>, tree: ObjectId) -> Result<Node> {
    let mut files = CommitFiles::plain(objects);
    for submodule in submodules::declared(objects, tree)? {
        let inner = folder.join(&submodule.path);
        if inner.join(".git").exists() {
            files.submodules.insert(submodule.commit, commit_files(&inner, submodule.commit)?);
        }
    }

    Ok(files.root(tree))
}

pub(crate) fn rev_parse(folder: &Path, what: &str) -> Result<String> {
    output(git(folder).args(["rev-parse", what]))
}

pub(crate) fn commit_in(folder: &Path, revision: &str) -> Result<CommitMetadata> {
    let format = "--format=%an <%ae>%n%at%n%B";
    let shown = output(git(folder).args([
        "log",
        "-1",
        "--no-show-signature",
        format,
        "--end-of-options",
        revision,
        "--",
    ]))?;
    let tags = output(git(folder).arg("tag").arg(format!("--points-at={revision}")))?;

    let mut lines = shown.splitn(3, '\n');
    let [author, seconds, message] = [(); 3].map(|()| lines.next().unwrap_or_default());

    Ok(CommitMetadata {
        author: author.into(),
        date: chrono::DateTime::from_timestamp(seconds.parse().unwrap_or(0), 0).unwrap_or_default(),
        message: message.trim().into(),
        tags: tags.lines().map(String::from).collect(),
    })
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder);
    command
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| SourceError::tool("git", error))?;
    if !output.status.success() {
        return Err(SourceError::tool("git", String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
