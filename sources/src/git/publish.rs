//! Commits files to a branch and pushes it, for the hydrator.
//!
//! The work happens in a scratch repository, so that write credentials meet no mirror and no
//! renderer. A push is never forced: a rejected one is made again on the branch's new tip.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use argosy_model::yaml;

use super::Mirrors;
use super::listing::is_ref_name;
use super::mirror::create_bare;
use super::transport::Session;
use crate::SourceError;
use crate::access::Access;
use crate::error::Result;
use crate::tree::path;

const TRIES: usize = 5;
const NOTES: &str = "refs/notes/hydrator.metadata";

/// Files by their paths.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Publication {
    pub branch: String,
    /// The branch that a new `branch` starts from, so that it can be merged into it.
    pub forked_from: Option<String>,
    /// `Name <address>`.
    pub author: String,
    pub message: String,
    /// Each replaces its folder whole, unless the folder already has the same manifests.
    pub folders: BTreeMap<String, Files>,
    /// Written along with any commit.
    pub root: Files,
    /// Attached to the tip, whether or not a commit was needed.
    pub note: String,
}

impl Publication {
    /// The file of a folder that decides whether it has changed.
    pub const MANIFESTS: &str = "manifest.yaml";

    /// The plain spelling of a folder that may be replaced.
    pub fn folder(spelled: &str) -> Result<String> {
        let folder = path::join_rooted("", spelled)?;
        let is_odd =
            |name: &str| name.eq_ignore_ascii_case(".git") || name.contains(char::is_control);
        if folder.is_empty() || folder.split('/').any(is_odd) {
            let message = format!("{spelled:?} is not a folder below the repository's root");
            return Err(SourceError::Invalid(message));
        }
        Ok(folder)
    }
}

impl Mirrors {
    /// Returns the branch's tip.
    pub async fn publish(&self, access: &Access, publication: &Publication) -> Result<String> {
        let mut branches = publication.forked_from.iter().chain([&publication.branch]);
        if let Some(odd) = branches.find(|branch| !is_ref_name(branch)) {
            return Err(SourceError::Invalid(format!("{odd:?} is not a branch name")));
        }

        let transport = &self.common.transport;
        let folder = transport.disk.scratch_folder()?;
        let session = transport.open(access).await?;
        let draft = Draft { session, access, publication, git_dir: folder.path().join("git") };
        create_bare(&draft.git_dir).map_err(SourceError::storage)?;

        let mut seen = draft.fetch().await?;
        for _ in 1..TRIES {
            let Err(error) = draft.push_onto(&seen).await else { return draft.tip().await };
            let now = draft.fetch().await?;
            if now == seen {
                return Err(error);
            }
            seen = now;
        }

        draft.push_onto(&seen).await?;
        draft.tip().await
    }
}

/// The server's refs that matter, and their commits.
type Tips = HashMap<String, String>;

struct Draft<'a> {
    session: Session<'a>,
    access: &'a Access,
    publication: &'a Publication,
    git_dir: PathBuf,
}

impl Draft<'_> {
    async fn git(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let output = self.session.git(&self.git_dir, arguments, input.as_bytes()).await;
        output.map_err(|error| SourceError::Push {
            url: self.access.url().into(),
            message: self.access.redact(&error),
        })
    }

    async fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(arguments, "").await?).trim().to_owned())
    }

    fn branch(&self) -> String {
        format!("refs/heads/{}", self.publication.branch)
    }

    fn fork_point(&self) -> Option<String> {
        self.publication.forked_from.as_ref().map(|branch| format!("refs/heads/{branch}"))
    }

    async fn tip(&self) -> Result<String> {
        self.text(&["rev-parse", &self.branch()]).await
    }

    /// Makes the scratch repository's refs those of the server.
    async fn fetch(&self) -> Result<Tips> {
        let wanted: Vec<_> =
            [self.branch(), NOTES.into()].into_iter().chain(self.fork_point()).collect();
        let mut list = vec!["ls-remote", "origin"];
        list.extend(wanted.iter().map(String::as_str));

        let listed = self.text(&list).await?;
        let tips: Tips = (listed.lines().filter_map(|line| line.split_once('\t')))
            .filter(|(_, name)| wanted.iter().any(|wanted| wanted == name))
            .map(|(commit, name)| (name.to_owned(), commit.to_owned()))
            .collect();
        create_bare(&self.git_dir).map_err(SourceError::storage)?;

        if !tips.is_empty() {
            let refspecs: Vec<_> = tips.keys().map(|name| format!("{name}:{name}")).collect();
            let mut fetch = vec!["fetch", "--quiet", "--depth=1", "--no-tags", "origin"];
            fetch.extend(refspecs.iter().map(String::as_str));
            self.git(&fetch, "").await?;
        }

        Ok(tips)
    }

    async fn push_onto(&self, tips: &Tips) -> Result<()> {
        let (branch, mut pushed) = (self.branch(), Vec::new());
        let mut parent = tips.contains_key(&branch).then(|| branch.clone());
        if let (None, Some(fork_point)) = (&parent, self.fork_point()) {
            if !tips.contains_key(&fork_point) {
                self.import(&self.commit(&fork_point, None, "Start the branch")).await?;
                pushed.push(fork_point.clone());
            }
            self.git(&["update-ref", &branch, &fork_point], "").await?;
            pushed.push(branch.clone());
            parent = Some(fork_point);
        }

        let changes = self.changes(parent.as_deref()).await?;
        if !changes.is_empty() {
            let commit = self.commit(&branch, parent.as_deref(), &self.publication.message);
            self.import(&[commit, changes].concat()).await?;
            pushed.push(branch);
        }

        pushed.dedup();
        self.push(&pushed).await?;
        self.annotate(tips.contains_key(NOTES)).await
    }

    async fn push(&self, refs: &[String]) -> Result<()> {
        if refs.is_empty() {
            return Ok(());
        }
        let mut push = vec!["push", "--quiet", "origin"];
        push.extend(refs.iter().map(String::as_str));
        self.git(&push, "").await.map(drop)
    }

    async fn annotate(&self, has_notes: bool) -> Result<()> {
        let (tip, note) = (self.tip().await?, &self.publication.note);
        let stored = self.text(&["notes", "--ref", NOTES, "show", &tip]).await;
        if stored.is_ok_and(|stored| stored == *note) {
            return Ok(());
        }

        let commit = self.commit(NOTES, has_notes.then_some(NOTES), "Record the dry commit");
        self.import(&format!("{commit}N inline {tip}\n{}", data(note))).await?;
        self.push(&[NOTES.into()]).await
    }

    /// The edits of a commit in `git fast-import`'s language. Empty if no manifest differs.
    async fn changes(&self, parent: Option<&str>) -> Result<String> {
        let Publication { folders, root, .. } = self.publication;
        let stored = match parent {
            Some(parent) => self.stored_manifests(parent).await?,
            None => vec![None; folders.len()],
        };
        let mut edits = Vec::new();
        for ((folder, files), stored) in folders.iter().zip(stored) {
            let new = files.get(Publication::MANIFESTS).map_or("", String::as_str);
            if stored.is_none_or(|old| !same_manifests(&old, new.as_bytes())) {
                edits.push(format!("D {}\n", quoted(folder)));
                edits
                    .extend(files.iter().map(|(name, text)| put(&path::child(folder, name), text)));
            }
        }

        if !edits.is_empty() {
            edits.extend(root.iter().map(|(name, text)| put(name, text)));
        }
        Ok(edits.concat())
    }

    async fn stored_manifests(&self, commit: &str) -> Result<Vec<Option<Vec<u8>>>> {
        let folders = self.publication.folders.keys();
        let names =
            folders.clone().map(|folder| format!("{commit}:{folder}/{}\n", Publication::MANIFESTS));
        let output = self
            .git(&["cat-file", "--batch=%(objectsize)"], &names.collect::<Vec<_>>().concat())
            .await?;
        let mut rest = output.as_slice();
        Ok(folders.map(|_| next_in_batch(&mut rest).map(<[u8]>::to_vec)).collect())
    }

    fn commit(&self, name: &str, parent: Option<&str>, message: &str) -> String {
        let from = parent.map(|parent| format!("from {parent}^0\n")).unwrap_or_default();
        format!("commit {name}\ncommitter {} now\n{}{from}", self.publication.author, data(message))
    }

    async fn import(&self, stream: &str) -> Result<()> {
        self.git(&["fast-import", "--quiet", "--date-format=now"], stream).await.map(drop)
    }
}

/// An answer is a size and that many bytes, or a line that says the object is missing.
fn next_in_batch<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header = rest.split_off(..=rest.iter().position(|byte| *byte == b'\n')?)?;
    let size: usize = str::from_utf8(header).ok()?.trim().parse().ok()?;
    rest.split_off(..=size)?.get(..size)
}

/// Another writer's layout or order of the same objects is no reason for a commit.
fn same_manifests(old: &[u8], new: &[u8]) -> bool {
    let objects = |bytes| {
        let mut objects: Vec<_> =
            yaml::read_documents(bytes).ok()?.iter().map(ToString::to_string).collect();
        objects.sort();
        Some(objects)
    };
    old == new || objects(old).is_some_and(|old| Some(old) == objects(new))
}

fn put(path: &str, text: &str) -> String {
    format!("M 100644 inline {}\n{}", quoted(path), data(text))
}

fn data(text: &str) -> String {
    format!("data {}\n{text}\n", text.len())
}

fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', r"\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_below_the_root_may_be_replaced() {
        assert_eq!(Publication::folder("./envs//prod/").unwrap(), "envs/prod");
        for spelled in ["", ".", "/", "a/..", "../a", ".git", "a/.GIT/hooks", "a\nD b"] {
            assert!(Publication::folder(spelled).is_err(), "{spelled:?}");
        }
    }

    #[test]
    fn layout_and_order_do_not_make_manifests_differ() {
        assert!(same_manifests(b"a: 1\n---\nb: [2]\n", b"b:\n- 2\n---\n{a: 1}\n"));
        assert!(!same_manifests(b"a: 1\n", b"a: '1'\n"));
        assert!(!same_manifests(b"a: [", b"b: ["));
    }
}
