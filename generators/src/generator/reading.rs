//! One reading of a leaf generator, which notes what it looks at.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use argosy_cluster::{ApiResource, Hub};
use argosy_model::{ConfigMap, Secret};

use super::{
    Evaluation, Input, Outside, clusters, decisions, git,
    memo::Trace,
    plugin,
    scan::{self, Subject},
};
use crate::{element::Elements, error::GeneratorError, params::Shape};

/// Why a leaf is read, in rising order of urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// Its interval has passed.
    Due,
    /// One of its inputs changed.
    Announced,
    /// It is new, it failed, or somebody asked for a refresh: trust no cache.
    Asked,
}

pub(crate) struct Reading<'a> {
    pub(crate) evaluation: &'a Evaluation<'a>,
    pub(super) reason: Reason,
    pub(super) interval: Option<Duration>,
    pub(super) trace: Trace,
    /// Set for a scan that is to confirm another, and so may use none of its answers.
    pub(super) rescan_since: Option<Instant>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(
        evaluation: &'a Evaluation<'a>,
        reason: Reason,
        interval: Option<Duration>,
        last: &Trace,
    ) -> Self {
        let mut trace = last.clone();
        trace.inputs.clear();
        Self { evaluation, reason, interval, trace, rescan_since: None }
    }

    /// `None` when the elements are known to be those of the last reading.
    pub(super) async fn read(
        &mut self,
        generator: Outside<'_>,
    ) -> Result<Option<Elements>, GeneratorError> {
        match generator {
            Outside::Git(spec) => return git::generate(self, spec).await,
            Outside::Clusters(spec) => clusters::generate(self, spec),
            Outside::Decisions(spec) => decisions::generate(self, spec).await,
            Outside::Plugin(spec) => plugin::generate(self, spec).await,
            Outside::PullRequests(spec) => scan::confirmed(self, Subject::PullRequests(spec)).await,
            Outside::Repositories(spec) => scan::confirmed(self, Subject::Repositories(spec)).await,
        }
        .map(Some)
    }

    pub(super) fn shape(&self) -> Shape {
        self.evaluation.language.shape()
    }

    pub(super) fn depend_on(&mut self, input: Input) {
        self.trace.inputs.insert(input);
    }

    /// The age limit on an answer that another set fetched.
    pub(crate) fn not_before(&self) -> Instant {
        let started = self.evaluation.started;
        let slack = self.interval.filter(|_| self.reason == Reason::Due).unwrap_or_default() / 2;
        self.rescan_since.or(started.checked_sub(slack)).unwrap_or(started)
    }

    pub(super) fn hub(&self, wanted: &'static str) -> Result<&'a Hub, GeneratorError> {
        self.evaluation.expander.hub.as_ref().ok_or(GeneratorError::Offline(wanted))
    }

    /// Whether the set lives outside the control namespace, whose authors are administrators.
    pub(crate) fn is_tenant(&self) -> bool {
        self.evaluation.expander.hub.is_some()
            && self.evaluation.set.metadata.namespace != self.evaluation.config.namespace()
    }

    pub(crate) fn control_config_map(
        &mut self,
        name: &str,
    ) -> Result<Arc<ConfigMap>, GeneratorError> {
        self.depend_on(Input::ConfigMap(name.to_owned()));
        let config = self.evaluation.config;
        config
            .config_map(name)
            .cloned()
            .ok_or_else(|| missing("ConfigMap", config.namespace(), name))
    }

    pub(crate) fn control_secret(&mut self, name: &str) -> Result<Arc<Secret>, GeneratorError> {
        self.depend_on(Input::Secret(name.to_owned()));
        let config = self.evaluation.config;
        config.secret(name).cloned().ok_or_else(|| missing("Secret", config.namespace(), name))
    }

    /// A ConfigMap in the set's own namespace.
    pub(crate) async fn own_config_map(
        &mut self,
        name: &str,
    ) -> Result<Arc<ConfigMap>, GeneratorError> {
        if !self.is_tenant() {
            return self.control_config_map(name);
        }
        let object = self.tenant_object(&ApiResource::config_maps(), name).await?;
        Ok(ConfigMap::from_value(&object).into())
    }

    /// A Secret in the set's own namespace.
    pub(crate) async fn own_secret(&mut self, name: &str) -> Result<Arc<Secret>, GeneratorError> {
        if !self.is_tenant() {
            return self.control_secret(name);
        }
        let object = self.tenant_object(&ApiResource::secrets(), name).await?;
        Ok(Secret::from_value(&object).into())
    }

    async fn tenant_object(
        &self,
        resource: &ApiResource,
        name: &str,
    ) -> Result<serde_json::Value, GeneratorError> {
        let namespace = &self.evaluation.set.metadata.namespace;
        // The name goes into a URL, where `../` would leave the namespace.
        let found = if crate::decide::is_object_name(name) {
            self.hub("another namespace")?.client().get(resource, namespace, name).await?
        } else {
            None
        };
        found.ok_or_else(|| missing(&resource.kind, namespace, name))
    }
}

fn missing(kind: &str, namespace: &str, name: &str) -> GeneratorError {
    GeneratorError::invalid(format!("there is no {kind} {name:?} in the namespace {namespace}"))
}
