//! Rendering what an Application asks for, and the reasons why that can fail.

use std::sync::Arc;

use argosy_cluster::Discovery;
use argosy_model::sync::{ContentId, RequestedSources, ResolvedSources};
use argosy_model::{ApplicationSpec, Release, Unreadable};
use argosy_sources::{Refresh, RenderRequest, Rendered, SourceError, Sources};
use futures::FutureExt;
use serde_json::Value;

use crate::compare::CompareError;
use crate::desired::Desired;
use crate::live::LiveError;
use crate::object::{Object, digest};
use crate::scope::{Scope, SpecError};
use crate::status::{COMPARISON_ERROR, Condition, INVALID_SPEC_ERROR};

/// Why an Application cannot be compared.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Settings(#[from] Unreadable),
    /// Something that the Application or its operation holds.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("it stays as it runs, since its pin at {revision} can no longer be had: {cause}")]
    LostPin { revision: String, cause: String },
    #[error(transparent)]
    Compare(#[from] CompareError),
}

impl From<LiveError> for Problem {
    fn from(error: LiveError) -> Self {
        Self::Compare(error.into())
    }
}

impl Problem {
    /// Whether it may go away with nothing changed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Spec(_) | Self::Settings(_) | Self::Invalid(_) | Self::LostPin { .. } => false,
            Self::Source(error) => error.is_transient(),
            Self::Compare(error) => error.is_transient(),
        }
    }

    /// Whether something could not be read, as opposed to having been read and found wrong.
    pub(crate) fn is_doubt(&self) -> bool {
        match self {
            Self::Spec(error) => error.is_doubt(),
            Self::Settings(_) => true,
            _ => self.is_transient(),
        }
    }

    pub(crate) fn condition(&self) -> Condition {
        let kind =
            if matches!(self, Self::Spec(_)) { INVALID_SPEC_ERROR } else { COMPARISON_ERROR };
        Condition::new(kind, self.to_string())
    }
}

/// Resolved sources, and their manifests.
pub struct Target {
    pub sources: ResolvedSources,
    rendered: Rendered,
}

impl Target {
    pub async fn render(
        sources: &Sources,
        scope: &Scope,
        requested: RequestedSources,
        refresh: Refresh,
    ) -> Result<Self, Problem> {
        scope.check(&requested.sources)?;
        scope.settings.check()?;
        let rules = scope.app.spec.ignore_differences.iter();
        for expression in rules.flat_map(|rule| &rule.jq_path_expressions) {
            let compiled = scope.settings.jq.compile(expression);
            compiled.map_err(|error| Problem::Invalid(error.to_string()))?;
        }

        let sees_cluster = scope.app.status.source_type != "Directory";
        let discovery = match refresh {
            Refresh::Hard => scope.live.rediscover().await?,
            Refresh::Normal if sees_cluster => scope.live.recent_discovery().await?,
            _ => scope.live.discovery().await?,
        };
        let request = RenderRequest { refresh, ..request(scope, &requested, &discovery) };
        let rendered = sources.render(request).boxed().await;
        let rendered = match scope.pin.as_ref().filter(|_| requested == scope.requested()) {
            Some(pin) => check_pin(&pin.release, &scope.app.spec, rendered)?,
            None => rendered?,
        };

        let revisions: Vec<_> = rendered.sources.iter().map(|it| it.revision.clone()).collect();
        let content =
            rendered.sources.iter().fold(destination_id(scope), |id, it| id.with(it.content));
        Ok(Self { sources: ResolvedSources::new(requested, &revisions, content), rendered })
    }

    /// A digest of what rendering would read. `None` if that cannot be told.
    pub async fn content_key(
        sources: &Sources,
        scope: &Scope,
        requested: &RequestedSources,
        refresh: Refresh,
    ) -> Option<[u8; 32]> {
        scope.check(&requested.sources).ok()?;
        let discovery = scope.live.discovery().await.ok()?;
        let request = RenderRequest { refresh, ..request(scope, requested, &discovery) };
        sources.content_key(request).boxed().await.ok()
    }

    /// Equal for equal content and manifests, whatever their revisions.
    pub fn digest(&self) -> u64 {
        let sources = self.rendered.sources.iter();
        let outputs: Vec<_> = sources.map(|it| (it.manifests.digest(), &it.warnings)).collect();
        digest((self.sources.content, outputs))
    }

    pub fn source_types(&self) -> Vec<String> {
        self.rendered.sources.iter().map(|source| source.source_type.as_str().to_owned()).collect()
    }

    pub async fn desired(&self, scope: &Scope) -> Result<Desired, LiveError> {
        let sources = &self.rendered.sources;
        let mut desired =
            place(sources.iter().flat_map(|source| source.manifests.objects()).collect(), scope)
                .await?;
        let warnings = sources.iter().flat_map(|source| &source.warnings);
        desired.warnings.extend(warnings.map(|warning| Condition::new("SourceWarning", warning)));
        Ok(desired)
    }
}

/// A chart's version or a remote base can be overwritten, and is then no longer what was released.
fn check_pin(
    pin: &Release,
    spec: &ApplicationSpec,
    rendered: Result<Rendered, SourceError>,
) -> Result<Rendered, Problem> {
    let lost = |cause| Problem::LostPin { revision: pin.describe(), cause };
    let rendered = rendered.map_err(|error| {
        if error.is_missing_revision() { lost(error.to_string()) } else { error.into() }
    })?;

    let content = spec.release_content(rendered.sources.iter().map(|source| source.content));
    if pin.content.is_some_and(|pinned| pinned != content) {
        return Err(lost("its sources now hold other content".into()));
    }
    Ok(rendered)
}

/// The part of the content that says where the manifests go.
fn destination_id(scope: &Scope) -> ContentId {
    let metadata = serde_json::json!(scope.managed_namespace_metadata()).to_string();
    ContentId::of(&scope.cluster.server).with(scope.namespace()).with(metadata)
}

fn request<'a>(
    scope: &'a Scope,
    requested: &'a RequestedSources,
    discovery: &Arc<Discovery>,
) -> RenderRequest<'a> {
    RenderRequest {
        app: &scope.app,
        instance_name: &scope.instance,
        project: Some(&scope.project),
        sources: &requested.sources,
        revisions: &requested.revisions,
        capabilities: Some(scope.live.capabilities(discovery)),
        refresh: Refresh::Cached,
    }
}

/// A kind that the cluster did not have when it was last asked may have arrived since.
pub(super) async fn place(objects: Vec<Value>, scope: &Scope) -> Result<Desired, LiveError> {
    let mut discovery = scope.live.discovery().await?;
    if objects.iter().any(|object| {
        discovery.find(object.group(), object.version(), object.text("kind")).is_none()
    }) {
        discovery = scope.live.rediscover().await?;
    }
    Ok(scope.desired(objects, &discovery))
}
