//! One source of one request, fetched and ready to render.

use std::borrow::Cow;

use argosy_model::ApplicationSource;

use super::request::plain_version;
use super::{RenderRequest, Renders, overrides};
use crate::SourceError;
use crate::cache::Key;
use crate::error::Result;
use crate::fetch::{Checkout, Fetcher};
use crate::tools::MAIN;
use crate::tree::{Found, Tree, path};

pub(super) struct Context<'a> {
    pub fetcher: &'a Fetcher<'a>,
    pub request: &'a RenderRequest<'a>,
    /// One for each of the request's sources.
    pub checkouts: &'a [Checkout],
    pub checkout: &'a Checkout,
    /// With the overrides from Git applied.
    pub source: Cow<'a, ApplicationSource>,
    pub folder: Found,
}

/// The cluster that a chart is rendered for.
pub(super) struct Target<'a> {
    pub kube_version: &'a str,
    pub api_versions: Cow<'a, str>,
    pub api_digest: Key,
}

impl<'a> Context<'a> {
    /// `None` for a source that only lends its files to others.
    pub fn new(
        fetcher: &'a Fetcher<'a>,
        request: &'a RenderRequest<'a>,
        checkouts: &'a [Checkout],
        index: usize,
    ) -> Result<Option<Self>> {
        let (source, checkout) = (&request.sources[index], &checkouts[index]);
        let pathless = source.path.is_empty() && source.chart.is_empty();
        let among_many = request.sources.len() > 1 && !source.repo_url.starts_with("oci://");
        if pathless && (among_many || !source.r#ref.is_empty()) {
            return Ok(None);
        }

        let path =
            if source.chart.is_empty() { path::join("", &source.path)? } else { String::new() };
        let missing = || SourceError::file(&source.path, "app path does not exist");
        let folder = checkout.tree.find(&path)?.ok_or_else(missing)?;
        if !folder.node.is_folder() {
            return Err(SourceError::file(&source.path, "app path is not a directory"));
        }

        let source = overrides::apply(source, &checkout.tree, &folder, request.instance_name)?;
        Ok(Some(Self { fetcher, request, checkouts, checkout, source, folder }))
    }

    pub fn tree(&self) -> &Tree {
        &self.checkout.tree
    }

    pub fn renders(&self) -> &Renders {
        &self.fetcher.shared.renders
    }

    /// The source's folder in a tool's workspace.
    pub fn working_folder(&self) -> String {
        path::child(MAIN, &self.folder.path).trim_end_matches('/').into()
    }

    /// Sends what a tool downloads itself through the repository's proxy.
    pub fn proxy_variables(&self) -> std::collections::BTreeMap<String, String> {
        let repository =
            self.fetcher.config.repository(&self.source.repo_url, self.fetcher.project);
        let values = [
            ("http_proxy", &repository.proxy),
            ("https_proxy", &repository.proxy),
            ("no_proxy", &repository.no_proxy),
        ];

        let set = values.into_iter().filter(|_| !repository.proxy.is_empty());
        set.flat_map(|(name, value)| {
            [name.to_owned(), name.to_uppercase()].map(|name| (name, value.clone()))
        })
        .collect()
    }

    /// The destination's capabilities, except where the source gives its own.
    pub fn target<'s>(&'s self, kube_version: &'s str, api_versions: &[String]) -> Target<'s> {
        let known = self.request.capabilities.as_deref();
        let kube_version = match (plain_version(kube_version), known) {
            ("", Some(known)) => &known.kube_version,
            (own, _) => own,
        };

        if let Some(known) = known.filter(|_| api_versions.is_empty()) {
            return Target {
                kube_version,
                api_versions: known.api_versions.as_str().into(),
                api_digest: known.api_digest,
            };
        }

        let joined = api_versions.join(",");
        Target { kube_version, api_digest: Key::of(&joined), api_versions: joined.into() }
    }
}

impl Target<'_> {
    /// The flags that tell Helm of the cluster, each name after `prefix`.
    pub fn flags(&self, prefix: &str) -> impl Iterator<Item = String> {
        let version = (!self.kube_version.is_empty())
            .then(|| format!("--{prefix}kube-version={}", self.kube_version));
        let apis = self.api_versions.split(',').filter(|api| !api.is_empty());
        version.into_iter().chain(apis.map(move |api| format!("--{prefix}api-versions={api}")))
    }
}
