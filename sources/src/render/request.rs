//! What a caller asks for, and what it gets.

use std::sync::Arc;

use argosy_model::sync::{ContentId, Revision};
use argosy_model::{AppProject, Application, ApplicationSource};

use crate::cache::Key;
use crate::{Manifests, Refresh};

#[derive(Clone)]
pub struct RenderRequest<'a> {
    pub app: &'a Application,
    /// The Application's name, with its namespace in front if that is not the operator's.
    pub instance_name: &'a str,
    /// Without one, no repository is refused and no signature required.
    pub project: Option<&'a AppProject>,
    pub sources: &'a [ApplicationSource],
    /// For each source, what to render in place of its target revision. Empty or missing: nothing.
    pub revisions: &'a [String],
    /// The destination's. Without them, Helm uses its defaults.
    pub capabilities: Option<Arc<Capabilities>>,
    pub refresh: Refresh,
}

impl<'a> RenderRequest<'a> {
    /// An Application's own sources, with no project and no destination to ask.
    pub fn of(app: &'a Application) -> Self {
        Self {
            app,
            instance_name: &app.metadata.name,
            project: None,
            sources: app.spec.sources(),
            revisions: &[],
            capabilities: None,
            refresh: Refresh::Cached,
        }
    }
}

/// What a cluster offers.
#[derive(Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub(crate) kube_version: String,
    /// Sorted, with commas between.
    pub(crate) api_versions: String,
    pub(crate) api_digest: Key,
}

impl Capabilities {
    #[expect(clippy::needless_pass_by_value, reason = "both come fresh from discovery")]
    pub fn new(kube_version: String, mut api_versions: Vec<String>) -> Self {
        api_versions.sort_unstable();
        api_versions.dedup();
        let api_versions = api_versions.join(",");
        Self {
            kube_version: plain_version(&kube_version).into(),
            api_digest: Key::of(&api_versions),
            api_versions,
        }
    }
}

/// `v1.34.3-eks-1` as `1.34.3`: a chart's `kubeVersion` would refuse the vendor's part as a
/// pre-release.
pub(crate) fn plain_version(version: &str) -> &str {
    version.trim().trim_start_matches('v').split(['-', '+']).next().unwrap_or_default()
}

/// Exists only if every source rendered completely.
#[derive(Clone, Debug)]
pub struct Rendered {
    pub sources: Vec<RenderedSource>,
}

#[derive(Clone, Debug)]
pub struct RenderedSource {
    pub revision: Revision,
    pub content: ContentId,
    pub source_type: SourceType,
    pub manifests: Arc<Manifests>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceType {
    Directory,
    Helm,
    Kustomize,
    Plugin,
}

impl SourceType {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Directory => "Directory",
            Self::Helm => "Helm",
            Self::Kustomize => "Kustomize",
            Self::Plugin => "Plugin",
        }
    }
}
