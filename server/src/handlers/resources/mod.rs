//! What an Application has deployed, read from its cluster on demand.

pub(crate) mod actions;
mod children;
pub(crate) mod logs;
mod node;
pub(crate) mod single;
#[cfg(test)]
mod tests;
pub(crate) mod tree;

use std::sync::Arc;

use argosy_cluster::{ApiError, ApiResource, Client, Connection, Discovery};
use argosy_model::{AppProject, Application, Cluster, ObjectKey, error_chain, mask};
use serde_json::Value;

use super::application::{cluster_of, project_of};
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};

/// An Application's cluster, seen through its project's rules.
pub(super) struct Destination {
    pub app: Arc<Application>,
    project: Arc<AppProject>,
    cluster: Arc<Cluster>,
    connection: Arc<Connection>,
    discovery: Arc<Discovery>,
    impersonates: bool,
    enforces_impersonation: bool,
}

impl Destination {
    pub async fn of(call: &Call) -> Outcome<Self> {
        Self::reach(call, Arc::clone(call.application()?)).await
    }

    async fn reach(call: &Call, app: Arc<Application>) -> Outcome<Self> {
        let (project, cluster) = (project_of(call, &app)?, cluster_of(call, &app)?);
        if !project.permits_destination(&cluster, &app.spec.destination.namespace) {
            return Err(CallError::denied().during("the project does not permit the destination"));
        }

        let connection =
            call.hub().connection(&cluster).map_err(|error| Code::Unavailable.caused_by(&error))?;
        let mut discovery = connection.discovery().await?;
        let is_new = |deployed: &argosy_model::ResourceStatus| {
            deployed.status == Some(argosy_model::SyncStatusCode::Synced)
                && discovery.preferred(&deployed.group, &deployed.kind).is_none()
        };

        if app.status.resources.iter().any(is_new) {
            discovery = connection.rediscover().await?;
        }

        let impersonates =
            call.api.config().requires("application.sync.impersonation.enabled", false);
        let enforces_impersonation =
            call.api.config().requires("application.sync.impersonation.enforced", true);
        Ok(Self {
            app,
            project,
            cluster,
            connection,
            discovery,
            impersonates,
            enforces_impersonation,
        })
    }

    pub fn reader(&self) -> &Client {
        self.connection.client()
    }

    /// A change through the API has no more rights than a sync.
    fn writer(&self) -> Outcome<Client> {
        if !self.impersonates {
            return Ok(self.reader().clone());
        }

        let account = self.project.account_to_impersonate(
            &self.cluster,
            &self.app,
            self.enforces_impersonation,
        );
        let account = account.map_err(|error| Code::FailedPrecondition.caused_by(&error))?;

        Ok(account
            .map_or_else(|| self.reader().clone(), |account| self.reader().impersonating(account)))
    }

    /// The given version if the cluster serves it, or else the one that it prefers.
    fn resource(&self, group: &str, version: &str, kind: &str) -> Option<&ApiResource> {
        self.discovery.find(group, version, kind).or_else(|| self.discovery.preferred(group, kind))
    }

    /// Being listed in a status proves nothing: Git can name any object.
    fn permits(&self, resource: &ApiResource, key: &ObjectKey) -> bool {
        let placed = !resource.namespaced
            || (!key.namespace.is_empty()
                && self.project.permits_destination(&self.cluster, &key.namespace));
        placed
            && self.project.permits_resource(&key.group, &key.kind, &key.name, resource.namespaced)
    }
}

/// The API server's complaint about a write can quote a Secret's values.
fn write_failure(error: ApiError, objects: &[&Value]) -> CallError {
    let message = mask::text(&error_chain(&error), objects);
    CallError { message, ..error.into() }
}
