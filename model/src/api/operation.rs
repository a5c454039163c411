//! A request to sync, and the record of how it went.

use super::{
    ApplicationSource, Info, ManagedNamespaceMetadata, ObjectKey, OperationPhase, ResultCode, Time,
};

api_types! {
    pub struct Operation {
        sync: Option<SyncOperation>,
        initiated_by: OperationInitiator,
        /// Notes to keep with the operation.
        info: Vec<Info>,
        retry: RetryStrategy,
    }

    pub struct OperationInitiator {
        username: String,
        /// True when the sync policy started it.
        automated: bool,
    }

    pub struct RetryStrategy {
        /// How many times to retry. A negative number means without end.
        limit: i64,
        backoff: Option<Backoff>,
        /// Retries with the newest revision in place of the one that failed.
        refresh: bool,
    }

    pub struct Backoff {
        /// The first wait, in seconds or as a duration such as `2m`.
        duration: String,
        /// What each wait is multiplied by.
        factor: Option<i64>,
        /// The longest wait.
        max_duration: String,
    }

    pub struct SyncOperation {
        /// Used in place of the source's target revision.
        revision: String,
        /// One revision for each of several sources.
        revisions: Vec<String>,
        /// Used in place of the Application's source, as in a rollback.
        source: Option<ApplicationSource>,
        /// Used in place of the Application's sources.
        sources: Vec<ApplicationSource>,
        /// Manifests to sync in place of any source.
        manifests: Vec<String>,
        /// Syncs only these objects.
        resources: Vec<SyncOperationResource>,
        /// Deletes objects that have left the source.
        prune: bool,
        /// Changes nothing.
        dry_run: bool,
        sync_options: Vec<String>,
        sync_strategy: Option<SyncStrategy>,
        /// How many times in a row self-heal has run.
        auto_heal_attempts_count: i64,
    }

    pub struct SyncOperationResource {
        group: String,
        kind: String [Required],
        name: String [Required],
        namespace: String,
    }

    pub struct SyncStrategy {
        /// Applies without running hooks.
        apply: Option<SyncStrategyApply>,
        /// Applies and runs hooks. This is the default.
        hook: Option<SyncStrategyHook>,
    }

    pub struct SyncStrategyApply {
        /// Deletes and recreates an object that cannot be changed in place.
        force: bool,
    }

    pub struct OperationState {
        /// The request that is being, or was, carried out.
        operation: Operation [Required],
        phase: OperationPhase [Required],
        message: String,
        sync_result: Option<SyncOperationResult>,
        started_at: Option<Time> [Required],
        finished_at: Option<Time>,
        retry_count: i64,
    }

    pub struct SyncOperationResult {
        resources: Vec<ResourceResult>,
        revision: String [Required],
        revisions: Vec<String>,
        source: ApplicationSource,
        sources: Vec<ApplicationSource>,
        managed_namespace_metadata: Option<ManagedNamespaceMetadata>,
    }

    /// What a sync did to one object or hook.
    pub struct ResourceResult {
        group: String [Required],
        version: String [Required],
        kind: String [Required],
        namespace: String [Required],
        name: String [Required],
        status: Option<ResultCode>,
        message: String,
        /// Empty unless the object is a hook.
        hook_type: String,
        hook_phase: Option<OperationPhase>,
        sync_phase: String,
        images: Vec<String>,
    }
}

/// Both strategies have the same settings.
pub type SyncStrategyHook = SyncStrategyApply;

impl ResourceResult {
    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(&self.group, &self.kind, &self.namespace, &self.name)
    }
}
