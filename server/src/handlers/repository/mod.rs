//! Repositories and credential templates, for reading and for writing: four kinds of labelled
//! Secret with one set of calls.

pub(crate) mod browse;
mod fields;
mod state;
mod write;

use std::sync::Arc;

use argosy_model::Secret;
use futures::stream::{self, StreamExt};
use serde_json::Value;

use super::cluster::scoped;
use crate::api::{Call, Reply};
use crate::error::{CallError, Outcome};
use crate::names::without_password;
use crate::rbac::{REPOSITORIES, WRITE_REPOSITORIES};

pub(super) use state::States;

const PARALLEL_PROBES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shelf {
    Repositories,
    WriteRepositories,
    Templates,
    WriteTemplates,
}

#[derive(Clone)]
struct Entry(Arc<Secret>);

fn requested_url(call: &Call) -> &str {
    call.first_text(&["repo.repo", "creds.url", "repo", "url"]).trim()
}

fn requested_project(call: &Call) -> &str {
    call.first_text(&["repo.project", "project", "appProject"])
}

/// The repository or template in the request, as policies name it.
pub fn requested(call: &Call) -> Outcome<String> {
    match requested_url(call) {
        "" => Err(CallError::invalid("the URL is missing")),
        url => Ok(scoped(requested_project(call), url)),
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

impl Shelf {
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

    fn resource(self) -> &'static str {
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
    fn find(self, call: &Call) -> Outcome<Option<Entry>> {
        let (url, project) = (requested_url(call), requested_project(call));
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

    fn named(self, call: &Call) -> Outcome<Entry> {
        self.find(call)?.ok_or_else(|| {
            CallError::not_found(self.label(), &without_password(requested_url(call)))
        })
    }

    /// The stored repository that the request names, as policies name it.
    pub fn addressed(self, call: &Call) -> Outcome<String> {
        self.find(call)?.map_or_else(|| requested(call), |entry| Ok(entry.object()))
    }

    pub async fn list(self, call: Call) -> Outcome<Reply> {
        let (mut entries, url) = (self.visible(&call), requested_url(&call));
        entries.retain(|entry| url.is_empty() || entry.has_url(url));
        let shown: Vec<_> = entries.iter().map(|entry| self.with_state(&call, entry)).collect();
        Ok(Reply::items(stream::iter(shown).buffered(PARALLEL_PROBES).collect().await))
    }

    pub async fn get(self, call: Call) -> Outcome<Reply> {
        Ok(self.with_state(&call, &self.named(&call)?).await.into())
    }

    pub(super) fn scoped_to(self, call: &Call, project: &str) -> Vec<Value> {
        let entries =
            self.visible(call).into_iter().filter(|entry| entry.text("project") == project);
        entries.map(|entry| fields::shown(self, &entry.0)).collect()
    }

    async fn with_state(self, call: &Call, entry: &Entry) -> Value {
        let mut shown = fields::shown(self, &entry.0);
        if !self.has_templates() {
            let repository = self.resolve(call, &entry.0);
            if repository.as_ref().is_ok_and(|repository| repository.inherited_creds) {
                shown["inheritedCreds"] = true.into();
            }
            shown["connectionState"] = state::of(call, repository).await;
        }
        shown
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
