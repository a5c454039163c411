//! All mirrors, and the way from a revision to a commit's files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::{Config, RepoKey};
use futures::future::BoxFuture;
use gix::ObjectId;
use parking_lot::Mutex;

use super::commit::Revision;
use super::mirror::{Fetched, Mirror, create_bare};
use super::objects::{CommitFiles, Listings};
use super::transport::Transport;
use super::{Refs, submodules};
use crate::access::Access;
use crate::cache::{Disk, Freshness, Key, Memo};
use crate::error::Result;
use crate::events::Events;
use crate::fetch::Checkout;
use crate::lanes::ServerLanes;
use crate::limits::{MB, NESTED_REPOSITORIES};
use crate::metrics::Counters;
use crate::tree::Tree;
use crate::{GitHubApp, SourceError, SourcesOptions};

pub(crate) struct Mirrors {
    pub(super) common: Arc<Common>,
    by_scope: Mutex<HashMap<Key, Arc<Mirror>>>,
    checkouts: Memo<Checkout>,
    pub(super) signatures: Memo<()>,
    submodules: bool,
    opened: Instant,
}

pub(super) struct Common {
    pub transport: Transport,
    pub lanes: ServerLanes,
    pub listings: Listings,
    pub events: Events,
    pub counters: Counters,
}

/// What a submodule is fetched under.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    config: &'a Config,
    depth: usize,
}

impl Mirrors {
    pub fn new(
        options: &SourcesOptions,
        disk: &Arc<Disk>,
        events: &Events,
        github_app: &GitHubApp,
        counters: &Counters,
    ) -> Self {
        let transport = Transport {
            disk: disk.clone(),
            github_app: github_app.clone(),
            search_path: options.search_path.clone(),
            as_user: options.as_user,
        };

        let common = Common {
            transport,
            lanes: ServerLanes::default(),
            listings: Listings::default(),
            events: events.clone(),
            counters: counters.clone(),
        };

        Self {
            common: Arc::new(common),
            by_scope: Mutex::default(),
            checkouts: Memo::new(2 * MB, |_| 500),
            signatures: Memo::new(MB, |()| 0),
            submodules: options.submodules,
            opened: Instant::now(),
        }
    }

    pub async fn checkout(
        &self,
        access: &Arc<Access>,
        revision: &str,
        since: Option<Instant>,
        config: &Config,
    ) -> Result<Checkout> {
        self.checkout_nested(access, revision, since, Nesting { config, depth: 0 }).await
    }

    pub async fn refs(&self, access: &Arc<Access>, since: Option<Instant>) -> Result<Refs> {
        Ok(self.mirror(access).listing(access, since).await?.listing.names())
    }

    pub async fn check(&self, access: &Access) -> Result<()> {
        let transport = &self.common.transport;
        let folder = transport.disk.scratch_folder()?;
        let git_dir = folder.path().join("git");
        create_bare(&git_dir).map_err(SourceError::storage)?;
        let session = transport.open(access).await?;
        let listed = session.git(&git_dir, &["ls-remote", "origin", "HEAD"], &[]);
        self.common.lanes.run(access, listed).await.map(drop).map_err(|error| access.failed(&error))
    }

    /// Fetches every mirror of the repository. False if there is none.
    pub fn hurry(&self, repository: &RepoKey) -> bool {
        let mut mirrors = self.all();
        mirrors.retain(|mirror| mirror.repository == *repository);
        for mirror in &mirrors {
            mirror.hurry(None);
        }
        !mirrors.is_empty()
    }

    pub fn all(&self) -> Vec<Arc<Mirror>> {
        self.by_scope.lock().values().cloned().collect()
    }

    /// Forgets the mirrors that nobody has asked for, and returns the folders to delete.
    pub fn evict(&self, unused_for: Duration) -> Vec<PathBuf> {
        let mut mirrors = self.by_scope.lock();
        mirrors.retain(|_, mirror| mirror.unused_for() < unused_for);
        if self.opened.elapsed() < unused_for {
            // An earlier process's mirrors may yet be asked for.
            return Vec::new();
        }

        let kept: std::collections::HashSet<_> =
            mirrors.values().map(|mirror| &mirror.folder).collect();
        let folders = std::fs::read_dir(self.common.transport.disk.root().join("git"));
        let folders = folders.into_iter().flatten().flatten().map(|entry| entry.path());
        folders.filter(|folder| !kept.contains(folder)).collect()
    }

    pub(super) fn mirror(&self, access: &Arc<Access>) -> Arc<Mirror> {
        let mut mirrors = self.by_scope.lock();
        let mirror = mirrors.entry(access.scope).or_insert_with(|| {
            let folder =
                self.common.transport.disk.root().join("git").join(access.scope.to_string());
            Arc::new(Mirror::new(self.common.clone(), access, folder))
        });

        mirror.touch();
        mirror.clone()
    }

    async fn checkout_nested(
        &self,
        access: &Arc<Access>,
        revision: &str,
        since: Option<Instant>,
        nesting: Nesting<'_>,
    ) -> Result<Checkout> {
        let mirror = self.mirror(access);
        let (fetched, id) = resolve(&mirror, access, revision, since).await?;
        let key = access
            .fingerprint
            .with([id.as_bytes(), &fetched.objects.serial.to_be_bytes()].concat());
        let freshness = Freshness { values: None, failures: since };
        self.checkouts.get(key, freshness, || self.open(mirror, access, fetched, id, nesting)).await
    }

    fn open<'a>(
        &'a self,
        mirror: Arc<Mirror>,
        access: &'a Arc<Access>,
        fetched: Fetched,
        id: ObjectId,
        nesting: Nesting<'a>,
    ) -> BoxFuture<'a, Result<Checkout>> {
        Box::pin(async move {
            if !fetched.objects.contains(id) {
                fetch_by_id(&mirror, access, &fetched, id).await?;
            }
            let (commit, tree) = fetched.objects.peel(id)?;
            let mut files = CommitFiles::plain(&fetched.objects);
            if access.repository.enable_lfs {
                mirror.git(access, &["lfs", "fetch", "origin", &commit.to_string()]).await?;
                files.lfs = Some(mirror.folder.clone());
            }
            if self.submodules {
                self.add_submodules(&mut files, access, tree, nesting).await?;
            }
            let git = Revision {
                access: access.clone(),
                mirror,
                objects: fetched.objects,
                named: id,
                commit,
            };
            let tree = Tree::new(files.root(tree), access.scope);
            Ok(Checkout { revision: commit.to_string(), tree, git: Some(Arc::new(git)) })
        })
    }

    async fn add_submodules(
        &self,
        files: &mut CommitFiles,
        access: &Arc<Access>,
        tree: ObjectId,
        nesting: Nesting<'_>,
    ) -> Result<()> {
        for submodule in submodules::declared(&files.objects, tree)? {
            if nesting.depth >= NESTED_REPOSITORIES {
                let message = format!("submodules are nested more than {NESTED_REPOSITORIES} deep");
                return Err(SourceError::Limit(message));
            }
            let inner = access.lend_to(&submodule.absolute_url(access.url()), nesting.config)?;
            let commit = submodule.commit.to_string();
            let checkout = self
                .checkout_nested(
                    &inner,
                    &commit,
                    None,
                    Nesting { depth: nesting.depth + 1, ..nesting },
                )
                .await?;
            files.submodules.insert(submodule.commit, checkout.tree.require("")?.node);
        }

        Ok(())
    }
}

async fn resolve(
    mirror: &Arc<Mirror>,
    access: &Arc<Access>,
    revision: &str,
    since: Option<Instant>,
) -> Result<(Fetched, ObjectId)> {
    if let Ok(id) = ObjectId::from_hex(revision.as_bytes()) {
        return match mirror.last_good(access) {
            Some(fetched) => Ok((fetched, id)),
            None => Ok((mirror.listing(access, since).await?, id)),
        };
    }
    let asked = Instant::now();
    let mut fetched = mirror.listing(access, since).await?;
    let plain = fetched.listing.has_branch_or_tag(revision);
    // It may be a ref that is not mirrored yet, or a branch that is newer than the last poll.
    if !plain && mirror.want(revision) {
        let since = if revision.contains('/') { Instant::now() } else { asked };
        fetched = mirror.listing(access, Some(since)).await?;
    }
    if fetched.listing.is_ambiguous(revision) {
        let (url, revision) = (access.url().into(), revision.into());
        return Err(SourceError::AmbiguousRevision { url, revision });
    }

    let abbreviated = || (revision.len() >= 7).then(|| fetched.objects.expand(revision)).flatten();
    let id = fetched.listing.resolve(revision).or_else(abbreviated);
    let unknown =
        || SourceError::UnknownRevision { url: access.url().into(), revision: revision.into() };
    Ok((fetched.clone(), id.ok_or_else(unknown)?))
}

/// A commit that is newer than the last poll, or on no branch.
async fn fetch_by_id(
    mirror: &Arc<Mirror>,
    access: &Arc<Access>,
    fetched: &Fetched,
    id: ObjectId,
) -> Result<()> {
    let now = mirror.listing(access, Some(Instant::now())).await?;
    if fetched.objects.is_damaged() || now.listing.contains(id) && !now.objects.contains(id) {
        fetched.objects.retire();
        return Err(SourceError::storage("a mirror has lost its objects"));
    }
    if now.objects.contains(id) {
        return Ok(());
    }

    let revision = id.to_string();
    let depth = mirror.depth_flag(access);
    let mut arguments = vec!["fetch", "--quiet", "--no-tags", "--no-auto-gc", "origin", &revision];
    arguments.splice(1..1, depth.as_deref());
    mirror.git(access, &arguments).await.map_err(|error| {
        let message = error.to_string();
        if ["not our ref", "unadvertised object"].iter().any(|sign| message.contains(sign)) {
            return SourceError::UnknownRevision {
                url: access.url().into(),
                revision: revision.clone(),
            };
        }
        error
    })
}
