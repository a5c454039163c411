//! The crate's front door.

use std::sync::Arc;
use std::time::Instant;

use argosy_cluster::Metrics;
use argosy_model::sync::RequestedSources;
use argosy_model::{AppProject, Config, RepoKey, Repository};
use argosy_model::{Application, Release};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;

use crate::SourceType;
use crate::access::{Access, Accesses};
use crate::address::{Scheme, printable};
use crate::cache::{Disk, Key};
use crate::error::Result;
use crate::events::Events;
use crate::fetch::{Ages, Fetcher};
use crate::git::Mirrors;
use crate::metrics::Counters;
use crate::registry::Registries;
use crate::render::{self, Renders};
use crate::{
    CommitMetadata, GitHubApp, LocalRepos, Publication, Refresh, Refs, RenderRequest, Rendered,
    Snapshot, SourceError, SourceEvent, SourcesOptions,
};

/// Clones share their mirrors and caches.
#[derive(Clone)]
pub struct Sources {
    shared: Arc<Shared>,
    local: Arc<LocalRepos>,
}

pub(crate) struct Shared {
    pub config: watch::Receiver<Arc<Config>>,
    pub accesses: Accesses,
    pub git: Mirrors,
    pub registries: Registries,
    pub renders: Renders,
    pub disk: Arc<Disk>,
    pub events: Events,
    pub last_poll: Mutex<Instant>,
    github_app: GitHubApp,
    counters: Counters,
    /// The cache folder of an offline command, removed at the end.
    _temporary: Option<tempfile::TempDir>,
}

impl Sources {
    pub fn new(
        options: SourcesOptions,
        config: watch::Receiver<Arc<Config>>,
        metrics: Option<&Metrics>,
    ) -> Result<Self> {
        Self::build(options, config, Counters::new(metrics), None)
    }

    /// For commands without a cluster. Repositories that are not local are fetched as the user.
    pub fn offline(local: LocalRepos, config: Config) -> Result<Self> {
        Self::offline_with(SourcesOptions { local, ..SourcesOptions::default() }, config)
    }

    /// Like [`Self::offline`]. The cache folder is a temporary one, whatever `options` say.
    pub fn offline_with(options: SourcesOptions, config: Config) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(SourceError::storage)?;
        let options = SourcesOptions { cache_dir: folder.path().into(), as_user: true, ..options };
        Self::build(options, watch::channel(Arc::new(config)).1, Counters::new(None), Some(folder))
    }

    fn build(
        options: SourcesOptions,
        config: watch::Receiver<Arc<Config>>,
        counters: Counters,
        temporary: Option<tempfile::TempDir>,
    ) -> Result<Self> {
        let disk = Arc::new(Disk::open(&options.cache_dir, options.disk_bytes)?);
        let (events, github_app) = (Events::default(), GitHubApp::default());
        let shared = Shared {
            config,
            accesses: Accesses::default(),
            git: Mirrors::new(&options, &disk, &events, &github_app, &counters),
            registries: Registries::new(&options, &disk),
            renders: Renders::new(&options, &disk, &counters),
            last_poll: Mutex::new(Instant::now()),
            disk,
            events,
            github_app,
            counters,
            _temporary: temporary,
        };
        Ok(Self { shared: Arc::new(shared), local: Arc::new(options.local) })
    }

    /// The same caches, with other folders standing for the repositories.
    pub fn with_local(&self, local: LocalRepos) -> Self {
        Self { shared: self.shared.clone(), local: Arc::new(local) }
    }

    /// The manifests of all sources, or the first reason why they are not complete.
    pub async fn render(&self, request: RenderRequest<'_>) -> Result<Rendered> {
        let fetcher = self.fetcher(request.app.spec.project_name(), request.refresh);
        let attempt = || Box::pin(render::application(&fetcher, &request));
        match attempt().await {
            // The first attempt has noticed the damage, so the second fetches again.
            Err(error) if error.is_storage() => {
                self.shared.renders.forget_scans();
                attempt().await
            }
            rendered => rendered,
        }
    }

    /// A digest of all that rendering would read, found without rendering. Equal digests mean equal
    /// manifests, as far as the tools are deterministic.
    pub async fn content_key(&self, request: RenderRequest<'_>) -> Result<[u8; 32]> {
        let fetcher = self.fetcher(request.app.spec.project_name(), request.refresh);
        let fetcher = Fetcher { keys_only: true, ..fetcher };
        let keys = Box::pin(render::application(&fetcher, &request)).await?.sources;
        Ok(keys.iter().fold(Key::of("sources"), |key, each| key.with(each.manifests.digest())).0)
    }

    /// The Application's sources at these revisions, or else at their targets, as a release. It needs
    /// no destination cluster, and what does not render has a content too.
    pub async fn release(
        &self,
        app: &Application,
        revisions: &[String],
        refresh: Refresh,
    ) -> Result<Release> {
        let (requested, instance) = (
            RequestedSources::of_spec(app),
            app.instance_name(self.fetcher("", refresh).config.namespace()),
        );
        let request = RenderRequest {
            instance_name: &instance,
            sources: &requested.sources,
            revisions,
            ..RenderRequest::of(app)
        };
        let fetcher =
            |keys_only| Fetcher { keys_only, ..self.fetcher(app.spec.project_name(), refresh) };
        let mut read = Box::pin(render::application(&fetcher(true), &request)).await?.sources;

        // Only running Kustomize shows whether it reads more than its files name.
        if read.iter().any(|source| source.source_type == SourceType::Kustomize) {
            let resolved: Vec<_> = read.iter().map(|it| it.revision.as_str().to_owned()).collect();
            let request = RenderRequest { revisions: &resolved, ..request };
            match Box::pin(render::application(&fetcher(false), &request)).await {
                Ok(rendered) => read = rendered.sources,
                Err(error) if error.is_transient() => return Err(error),
                Err(_) => {}
            }
        }

        let revisions = read.iter().map(|source| source.revision.as_str().to_owned()).collect();
        let content = app.spec.release_content(read.iter().map(|source| source.content));
        Ok(Release {
            content: Some(content),
            ..Release::of(app, &RequestedSources { revisions, ..requested })
        })
    }

    /// The parameters that each source's plugin announces: none for a source without a plugin.
    pub async fn plugin_parameters(&self, request: RenderRequest<'_>) -> Result<Vec<Vec<Value>>> {
        let fetcher = self.fetcher(request.app.spec.project_name(), request.refresh);
        Box::pin(render::plugin_parameters(&fetcher, &request)).await
    }

    pub async fn snapshot(
        &self,
        repo_url: &str,
        revision: &str,
        project: &str,
        refresh: Refresh,
    ) -> Result<Snapshot> {
        let fetcher = self.fetcher(project, refresh);
        Box::pin(fetcher.commit(repo_url, revision)).await.map(Snapshot)
    }

    /// Checks the snapshot's signature, if the project asks for one.
    pub async fn verify(
        &self,
        snapshot: &Snapshot,
        target: &str,
        project: &AppProject,
    ) -> Result<()> {
        let fetcher = self.fetcher(&project.metadata.name, Refresh::Cached);
        Box::pin(fetcher.verify(&snapshot.0, target, project)).await
    }

    pub async fn commit(
        &self,
        repo_url: &str,
        revision: &str,
        project: &str,
    ) -> Result<CommitMetadata> {
        if let Some(folder) = self.local.folder(repo_url) {
            return crate::working_copy::commit_in(folder, revision);
        }

        let Snapshot(checkout) =
            self.snapshot(repo_url, revision, project, Refresh::Cached).await?;
        let local = || SourceError::Invalid("a local folder has no commit metadata".into());
        checkout.git.ok_or_else(local)?.metadata()
    }

    pub async fn refs(&self, repo_url: &str, project: &str) -> Result<Refs> {
        let fetcher = self.fetcher(project, Refresh::Normal);
        self.shared.git.refs(&fetcher.access(repo_url)?, fetcher.ages.refs).await
    }

    /// Whether these credentials, which need not be stored yet, open the repository.
    pub async fn check_access(&self, repository: &Repository) -> Result<()> {
        let access = Arc::new(Access::new(repository, &self.config())?);
        if repository.kind == "helm" || access.address.scheme == Scheme::Oci {
            Box::pin(self.shared.registries.check(&access)).await
        } else {
            Box::pin(self.shared.git.check(&access)).await
        }
    }

    /// Commits and pushes with the project's write credentials, and returns the branch's tip.
    pub async fn publish(
        &self,
        repo_url: &str,
        project: &str,
        publication: &Publication,
    ) -> Result<String> {
        let config = self.config();
        let Some(repository) = config.write_repository(repo_url, project) else {
            let (url, message) =
                (printable(repo_url), "no repository-write Secret covers it".into());
            return Err(SourceError::Push { url, message });
        };
        Box::pin(self.shared.git.publish(&Access::new(&repository, &config)?, publication)).await
    }

    /// Lists these repositories again, in the background. `Changed` follows for those that moved.
    pub fn announce_push(&self, repositories: &[RepoKey]) {
        for repository in repositories {
            if !self.shared.git.hurry(repository) {
                // Nothing is remembered of it, so whoever asks sees the push.
                self.announce(SourceEvent::Changed(repository.clone()));
            }
        }
    }

    #[expect(clippy::needless_pass_by_value, reason = "events are made to be sent")]
    pub fn announce(&self, event: SourceEvent) {
        self.shared.events.send(&event);
    }

    /// `subscriber` must not block.
    pub fn subscribe(&self, subscriber: impl Fn(&SourceEvent) + Send + Sync + 'static) {
        self.shared.events.subscribe(Arc::new(subscriber));
    }

    /// Polls, retries what failed and evicts what is unused, until it is dropped.
    pub async fn run(self) {
        crate::poll::run(&self.shared).await;
    }

    pub fn github_app(&self) -> &GitHubApp {
        &self.shared.github_app
    }

    /// How often a source was rendered because the cache had no answer.
    pub fn renders(&self) -> u64 {
        self.shared.counters.renders()
    }

    fn config(&self) -> Arc<Config> {
        self.shared.config.borrow().clone()
    }

    pub(crate) fn fetcher<'a>(&'a self, project: &'a str, refresh: Refresh) -> Fetcher<'a> {
        let ages = Ages::new(refresh, *self.shared.last_poll.lock());
        Fetcher {
            shared: &self.shared,
            local: &self.local,
            config: self.config(),
            project,
            ages,
            keys_only: false,
        }
    }
}
