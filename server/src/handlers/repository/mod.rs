//! Repositories and credential templates, for reading and for writing: four kinds of labelled
//! Secret with one set of calls.

pub(crate) mod browse;
mod fields;
mod state;
mod write;

use std::sync::Arc;

use argosy_model::Secret;
use futures::stream::{self, StreamExt, TryStreamExt};

use super::cluster::scoped;
use crate::api::{Call, List};
use crate::error::{CallError, Outcome};
use crate::messages::{Address, NamesRepository, RepoCreds, RepoCredsQuery, RepoQuery, Repository};
use crate::names::without_password;
use crate::rbac::{REPOSITORIES, WRITE_REPOSITORIES};

pub(super) use state::States;

const PARALLEL_PROBES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RepositoryKind {
    Repositories,
    WriteRepositories,
    Templates,
    WriteTemplates,
}

#[derive(Clone)]
struct Entry(Arc<Secret>);

/// The repository or template in the request, as policies name it.
pub fn requested(address: Address<'_>) -> Outcome<String> {
    match address.url {
        "" => Err(CallError::invalid("the URL is missing")),
        url => Ok(scoped(address.project, url)),
    }
}

impl Entry {
    fn text(&self, key: &str) -> &str {
        self.0.get(key).unwrap_or_default().trim()
    }

    fn object(&self) -> String {
        scoped(self.text("project"), self.text("url"))
    }

    /// Also by the URL that a list showed, whose password was masked.
    fn has_url(&self, url: &str) -> bool {
        let plain = |url: &str| url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
        [self.text("url"), &without_password(self.text("url"))]
            .iter()
            .any(|own| plain(own) == plain(url))
    }
}

impl RepositoryKind {
    fn label(self) -> &'static str {
        match self {
            Self::Repositories => "repository",
            Self::WriteRepositories => "repository-write",
            Self::Templates => "repo-creds",
            Self::WriteTemplates => "repo-write-creds",
        }
    }

    fn is_for_writing(self) -> bool {
        matches!(self, Self::WriteRepositories | Self::WriteTemplates)
    }

    fn has_templates(self) -> bool {
        matches!(self, Self::Templates | Self::WriteTemplates)
    }

    pub fn resource(self) -> &'static str {
        if self.is_for_writing() { WRITE_REPOSITORIES } else { REPOSITORIES }
    }

    fn entries(self, call: &Call) -> Vec<Entry> {
        let config = call.api.config();
        let labelled = config.secrets().filter(|secret| secret.secret_type() == Some(self.label()));
        let mut entries: Vec<_> = labelled.cloned().map(Entry).collect();
        entries.sort_by_key(Entry::object);
        entries
    }

    fn visible(self, call: &Call) -> Vec<Entry> {
        let (mut entries, rights) = (self.entries(call), call.rights());
        entries.retain(|entry| rights.allow(self.resource(), "get", &entry.object()));
        entries
    }

    /// Looks only among what the caller may see, so that the rest is as good as missing.
    fn find(self, call: &Call, Address { url, project }: Address<'_>) -> Outcome<Option<Entry>> {
        let mut found = self.visible(call);
        found.retain(|entry| {
            entry.has_url(url) && (project.is_empty() || entry.text("project") == project)
        });

        match (found.iter().find(|entry| entry.text("project") == project), &found[..]) {
            (Some(exact), _) | (None, [exact]) => Ok(Some(exact.clone())),
            (None, []) => Ok(None),
            (None, _) => Err(CallError::invalid("several projects have that repository; name one")),
        }
    }

    fn named(self, call: &Call, address: Address<'_>) -> Outcome<Entry> {
        let missing = || CallError::not_found(self.label(), &without_password(address.url));
        self.find(call, address)?.ok_or_else(missing)
    }

    /// The stored repository that the request names, as policies name it.
    pub fn addressed(self, call: &Call, address: Address<'_>) -> Outcome<String> {
        self.find(call, address)?.map_or_else(|| requested(address), |entry| Ok(entry.object()))
    }

    fn listed(self, call: &Call, url: &str) -> Vec<Entry> {
        let mut entries = self.visible(call);
        entries.retain(|entry| url.is_empty() || entry.has_url(url));
        entries
    }

    pub async fn list(self, call: Call, query: RepoQuery) -> Outcome<List<Repository>> {
        let entries = self.listed(&call, query.address().url);
        let shown: Vec<_> = entries
            .iter()
            .map(|entry| self.with_state(&call, entry, query.force_refresh))
            .collect();

        let shown: Vec<_> = stream::iter(shown).buffered(PARALLEL_PROBES).try_collect().await?;
        Ok(shown.into_iter().collect())
    }

    pub fn list_templates(self, call: &Call, query: &RepoCredsQuery) -> Outcome<List<RepoCreds>> {
        self.listed(call, query.address().url)
            .iter()
            .map(|entry| fields::shown(self, &entry.0))
            .collect()
    }

    pub async fn get(self, call: Call, query: RepoQuery) -> Outcome<Repository> {
        self.with_state(&call, &self.named(&call, query.address())?, query.force_refresh).await
    }

    pub(super) fn scoped_to(self, call: &Call, project: &str) -> Outcome<Vec<Repository>> {
        let entries =
            self.visible(call).into_iter().filter(|entry| entry.text("project") == project);
        entries.map(|entry| fields::shown(self, &entry.0)).collect()
    }

    async fn with_state(self, call: &Call, entry: &Entry, refresh: bool) -> Outcome<Repository> {
        let resolved = self.resolve(call, &entry.0);
        Ok(Repository {
            inherited_creds: resolved.as_ref().is_ok_and(|it| it.inherited_creds),
            connection_state: state::of(call, resolved, refresh).await,
            ..fields::shown(self, &entry.0)?
        })
    }

    /// The repository as the operator would use it, with credentials from a template.
    fn resolve(self, call: &Call, secret: &Arc<Secret>) -> Outcome<argosy_model::Repository> {
        let own = argosy_model::Repository::from_secret(secret).map_err(CallError::invalid)?;
        let templates = if self.is_for_writing() { Self::WriteTemplates } else { Self::Templates };
        let secrets =
            templates.entries(call).into_iter().map(|entry| entry.0).chain([Arc::clone(secret)]);
        let alone = argosy_model::Config::new(call.hub().namespace(), [], secrets);

        Ok(if self.is_for_writing() {
            alone.write_repository(&own.url, &own.project).unwrap_or(own)
        } else {
            alone.repository(&own.url, &own.project)
        })
    }
}
