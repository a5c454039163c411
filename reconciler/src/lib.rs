//! Compares and syncs Argosy's Applications.
//!
//! ```text
//!  sources ─► desired ─┐                      ┌─► status   one writer, which skips no-ops
//!                      ├─► compare ◄─► diff ──┤
//!  watches ─► live ────┘      │               └─► sync     a state machine kept in the status
//!                             └──── dry runs ─► apply ◄────┘
//! ```
//!
//! `desired`, `diff`, `status` and the planning in `sync` are pure. `controller` decides when to
//! look at an Application, and takes it through one pass; `scope` is the Application with its
//! project and cluster resolved, and stands between every other part and the cluster.

mod apply;
mod cluster_labels;
mod compare;
mod controller;
mod desired;
mod diff;
#[cfg(test)]
mod fixtures;
pub mod health;
mod hydrator;
mod inspect;
mod live;
mod managers;
mod metrics;
mod object;
mod scope;
mod settings;
mod status;
mod sync;
mod tracking;

use std::sync::Arc;

use argosy_cluster::Hub;
use argosy_model::sync::RequestedSources;
use argosy_model::{Application, HealthStatus, ObjectKey};
use argosy_sources::Sources;
use futures::FutureExt;
use serde_json::Value;

pub use self::compare::images;
use self::controller::Engine;
pub use self::controller::{Problem, ReconcilerOptions};
pub use self::desired::{Consent, Desired, Manifest, Options, Phase, Placement, Role};
pub use self::diff::{Difference, ListLayout, Place, differences};
pub use self::hydrator::Hydrator;
pub use self::inspect::ResourceView;
pub use self::settings::Settings;

#[derive(Clone)]
pub struct Reconciler(Arc<Engine>);

impl Reconciler {
    pub fn new(hub: Hub, sources: Sources, options: ReconcilerOptions) -> Self {
        Self(Arc::new(Engine::new(hub, sources, options)))
    }

    /// Reconciles this replica's Applications until it is dropped.
    pub async fn run(self) {
        controller::run(self.0).boxed().await;
    }

    /// A revision that changed nothing for an Application may not be in its stored status yet.
    pub fn with_true_revision(&self, app: Arc<Application>) -> Arc<Application> {
        self.0.with_true_revision(app)
    }

    /// The objects as they would be applied, with Secrets masked. An empty revision, or none, is
    /// that source's target.
    pub async fn manifests(
        &self,
        app: &Application,
        revisions: &[String],
    ) -> Result<Vec<Value>, Problem> {
        inspect::manifests(&self.0, app, revisions).boxed().await
    }

    /// Each object as Git has it and as the cluster has it, with Secrets masked.
    pub async fn inspect(
        &self,
        app: &Application,
        revisions: &[String],
    ) -> Result<Vec<ResourceView>, Problem> {
        inspect::resources(&self.0, app, revisions).boxed().await
    }

    /// What a sync with pruning would delete: one to these sources, or else to the target.
    pub async fn prunable(
        &self,
        app: &Application,
        sources: Option<RequestedSources>,
    ) -> Result<Vec<ObjectKey>, Problem> {
        inspect::prunable(&self.0, app, sources).boxed().await
    }

    /// The objects in the destination namespace that belong to no Application, if the project
    /// monitors them.
    pub async fn orphans(&self, app: &Application) -> Result<Vec<ObjectKey>, Problem> {
        inspect::orphans(&self.0, app).boxed().await
    }

    /// Where a comparison now differs from the status that another controller has stored.
    pub async fn disagreements(&self, app: &Application) -> Result<Vec<String>, Problem> {
        inspect::disagreements(&self.0, app).boxed().await
    }

    pub fn health(&self, object: &Value) -> Option<HealthStatus> {
        Some(self.0.settings().health.assess(object)?.health)
    }
}
