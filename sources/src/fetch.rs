//! From a source's URL and revision to its files.

use std::sync::Arc;
use std::time::Instant;

use argosy_model::{AppProject, ApplicationSource, Config};

use crate::LocalRepos;
use crate::access::Access;
use crate::cache::Freshness;
use crate::error::Result;
use crate::git::Revision;
use crate::registry::WantedChart;
use crate::sources::Shared;
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refresh {
    /// Uses the ref listing of the last poll or webhook.
    #[default]
    Cached,
    /// As `Cached`, but never by a listing that began before this moment.
    Since(Instant),
    /// Lists refs again and retries what failed. Concurrent callers share one listing.
    Normal,
    /// Also downloads and renders again.
    Hard,
}

/// How old each kind of remembered work may be, for one request.
#[derive(Clone, Copy)]
pub(crate) struct Ages {
    /// Refs, which the poll and webhooks keep current.
    pub refs: Option<Instant>,
    /// What can change unannounced, such as a Helm index: it expires with the poll.
    pub expiring: Freshness,
    /// What follows from content alone.
    pub content: Freshness,
}

impl Ages {
    pub fn new(refresh: Refresh, last_poll: Instant) -> Self {
        let now = (refresh >= Refresh::Normal).then(Instant::now);
        let refs = if let Refresh::Since(since) = refresh { Some(since) } else { now };

        Self {
            refs,
            expiring: Freshness { values: refs.max(Some(last_poll)), failures: now },
            content: Freshness { values: now.filter(|_| refresh == Refresh::Hard), failures: now },
        }
    }

    pub fn and_no_older_than_now(self) -> Self {
        let values = self.expiring.failures.or_else(|| Some(Instant::now()));
        Self { expiring: Freshness { values, ..self.expiring }, ..self }
    }
}

/// A source's files at one revision.
#[derive(Clone)]
pub(crate) struct Checkout {
    /// A commit, a chart version or a digest.
    pub revision: String,
    pub tree: Tree,
    /// Where it came from, if from a Git server.
    pub git: Option<Arc<Revision>>,
}

impl Checkout {
    pub fn detached(revision: String, tree: Tree) -> Self {
        Self { revision, tree, git: None }
    }
}

/// Fetches on behalf of one request.
pub(crate) struct Fetcher<'a> {
    pub shared: &'a Shared,
    pub local: &'a LocalRepos,
    pub config: Arc<Config>,
    pub project: &'a str,
    pub ages: Ages,
    /// Stops short of rendering: each source gives no objects, and its cache key as their digest.
    pub keys_only: bool,
}

impl Fetcher<'_> {
    pub fn access(&self, url: &str) -> Result<Arc<Access>> {
        self.shared.accesses.get(&self.config, url, self.project)
    }

    pub async fn source(&self, source: &ApplicationSource, revision: &str) -> Result<Checkout> {
        let (url, registries) = (&source.repo_url, &self.shared.registries);
        if !source.chart.is_empty() {
            if let Some(local) = self.local_chart(url, &source.chart)? {
                return Ok(local);
            }
            let passes_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials);
            let wanted = WantedChart { name: &source.chart, version: revision, passes_credentials };
            return registries.chart(&self.access(url)?, wanted, &self.config, self.ages).await;
        }

        if url.starts_with("oci://") && self.local.get(url).is_none() {
            return registries.artifact(&self.access(url)?, revision, self.ages).await;
        }
        self.commit(url, revision).await
    }

    pub async fn commit(&self, url: &str, revision: &str) -> Result<Checkout> {
        match self.local.at(url, revision) {
            Some(local) => Ok(local),
            None => {
                self.shared
                    .git
                    .checkout(&self.access(url)?, revision, self.ages.refs, &self.config)
                    .await
            }
        }
    }

    /// Checks a commit's signature, or its tag's, if the project asks for one.
    pub async fn verify(
        &self,
        checkout: &Checkout,
        target: &str,
        project: &AppProject,
    ) -> Result<()> {
        let keys = project.spec.signature_keys.iter();
        let keys: Vec<&str> = keys.map(|key| key.key_id.trim()).collect();
        let Some(commit) = checkout.git.as_ref().filter(|_| !keys.is_empty()) else {
            return Ok(());
        };

        self.shared.git.verify(commit, target, &keys, &self.config, self.ages.content).await
    }

    /// A local folder stands for a Helm repository if it holds the chart. It is the chart itself if
    /// it was given for this very URL.
    fn local_chart(&self, url: &str, chart: &str) -> Result<Option<Checkout>> {
        let Some(local) = self.local.get(url) else { return Ok(None) };
        if local.tree.file(&format!("{chart}/Chart.yaml"))?.is_some() {
            let tree = Tree::new(local.tree.require(chart)?.node, local.tree.scope);
            return Ok(Some(Checkout::detached(local.revision.clone(), tree)));
        }
        Ok(self.local.named(url).cloned())
    }
}
