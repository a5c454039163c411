//! From a source's URL and revision to its files.

use std::sync::Arc;
use std::time::Instant;

use argosy_model::{AppProject, ApplicationSource, Config};

use argosy_model::version::{self, Range};

use crate::access::Access;
use crate::address::printable;
use crate::cache::Freshness;
use crate::error::Result;
use crate::git::Revision;
use crate::registry::WantedChart;
use crate::sources::Shared;
use crate::tree::Tree;
use crate::{LocalRepos, SourceError};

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

        if source.tag_prefix.is_empty() || self.local.get(url).is_some() {
            return self.commit(url, revision).await;
        }
        self.commit(url, &Box::pin(self.prefixed(source, revision)).await?).await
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
        let Some(commit) = &checkout.git else { return Ok(()) };
        let rule = project
            .signature_rule(commit.access.url())
            .map_err(|error| SourceError::Invalid(error.to_string()))?;
        let Some(rule) = rule else { return Ok(()) };

        let git = &self.shared.git;
        git.verify(commit, target, &rule.keys, &self.config, self.ages.content).await?;
        if rule.covers_history {
            Box::pin(git.verify_history(commit, &rule.keys, &self.config, self.ages.content))
                .await?;
        }
        Ok(())
    }

    /// The tag that a revision means among those with the source's `tagPrefix`.
    async fn prefixed(&self, source: &ApplicationSource, revision: &str) -> Result<String> {
        let (url, prefix) = (&source.repo_url, &source.tag_prefix);
        let refs = self.shared.git.refs(&self.access(url)?, self.ages.refs).await?;
        let mut versions = refs.tags.iter().filter_map(|tag| tag.strip_prefix(prefix));

        let chosen = match Range::unless_exact(revision) {
            Some(range) => range.highest(versions),
            None if version::parse(revision).is_some() => versions.find(|it| *it == revision),
            None => return Ok(revision.to_owned()),
        };
        let unknown = || SourceError::UnknownRevision {
            url: printable(url),
            revision: format!("{prefix}{revision}"),
        };
        chosen.map(|it| format!("refs/tags/{prefix}{it}")).ok_or_else(unknown)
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
