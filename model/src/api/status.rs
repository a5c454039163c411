//! What was last observed of an Application.

use super::{
    ApplicationDestination, ApplicationSource, HealthStatusCode, ObjectKey, OperationInitiator,
    OperationState, ResourceIgnoreDifferences, SourceHydratorStatus, SyncStatusCode, Time,
};

api_types! {
    pub struct ApplicationStatus {
        /// Whether the cluster matches the sources.
        sync: SyncStatus [Always],
        /// The worst health among the Application's objects.
        health: HealthStatus [Always],
        /// The objects that the Application manages.
        resources: Vec<ResourceStatus>,
        /// Errors and warnings.
        conditions: Vec<ApplicationCondition>,
        /// The running or the last operation.
        operation_state: Option<Box<OperationState>> [Opaque],
        /// Completed syncs, oldest first.
        history: Vec<RevisionHistory>,
        summary: ApplicationSummary [Opaque],
        /// When a comparison last changed the status or answered a refresh.
        reconciled_at: Option<Time>,
        /// No longer written.
        observed_at: Option<Time>,
        /// Directory, Helm, Kustomize or Plugin.
        source_type: String,
        /// The type of each of several sources.
        source_types: Vec<String>,
        /// Empty when each object's health is listed in `resources`.
        resource_health_source: String,
        /// The namespace of the operator that manages the Application.
        controller_namespace: String,
        source_hydrator: SourceHydratorStatus,
    }

    pub struct SyncStatus {
        /// Synced, OutOfSync or Unknown.
        status: SyncStatusCode [Required],
        /// The resolved revision that was compared.
        revision: String,
        /// The resolved revision of each of several sources.
        revisions: Vec<String>,
        /// The part of the spec that was compared.
        compared_to: ComparedTo [Opaque],
    }

    pub struct ComparedTo {
        source: ApplicationSource,
        sources: Vec<ApplicationSource>,
        destination: ApplicationDestination [Required],
        ignore_differences: Vec<ResourceIgnoreDifferences>,
    }

    pub struct HealthStatus {
        /// Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
        status: HealthStatusCode [Always],
        message: String,
        last_transition_time: Option<Time>,
    }

    pub struct ResourceStatus {
        group: String,
        version: String,
        kind: String,
        namespace: String,
        name: String,
        status: Option<SyncStatusCode>,
        health: Option<HealthStatus>,
        hook: bool,
        /// The object is in the cluster but no longer in the sources.
        requires_pruning: bool,
        /// Deleting the object waits for someone's approval.
        requires_deletion_confirmation: bool,
        sync_wave: i64,
    }

    pub struct ApplicationCondition {
        /// A name that ends in Error or Warning, such as ComparisonError.
        kind: String as "type" [Required],
        message: String [Required],
        last_transition_time: Option<Time>,
    }

    pub struct RevisionHistory {
        /// Counts up from 0. A rollback names it.
        id: i64 [Required],
        revision: String,
        revisions: Vec<String>,
        source: ApplicationSource [Opaque],
        sources: Vec<ApplicationSource>,
        deploy_started_at: Option<Time>,
        deployed_at: Option<Time> [Required],
        initiated_by: OperationInitiator,
    }

    pub struct ApplicationSummary {
        external_urls: Vec<String> as "externalURLs",
        images: Vec<String>,
        is_app_of_apps: bool,
    }
}

impl HealthStatus {
    pub fn new(status: HealthStatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), last_transition_time: None }
    }
}

impl ResourceStatus {
    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(&self.group, &self.kind, &self.namespace, &self.name)
    }
}
