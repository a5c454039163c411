//! The last real attempt to sync, which `status.operationState` cannot keep: a dry run or a
//! partial sync overwrites that, and the API clears it.

use serde::{Deserialize, Serialize};

use super::{ContentId, RequestedSources};
use crate::names::annotation::SYNC_RECORD;
use crate::{Application, ManagedNamespaceMetadata, OperationPhase, OperationState, Time};

/// An annotation's JSON, written in one patch with the status that it goes with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SyncRecord {
    /// What `status.sync` was compared with.
    pub compared: ContentId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<Attempt>,
    /// The id of the pin that the status is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<ContentId>,
}

/// A whole sync, or a heal, that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub content: ContentId,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// How many heals in a row it ends.
    #[serde(default)]
    pub heals: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace_metadata: Option<ManagedNamespaceMetadata>,
}

impl SyncRecord {
    /// `None` if it is absent or damaged. It is then worked out again from the status.
    pub fn of(app: &Application) -> Option<Self> {
        serde_json::from_str(app.metadata.annotation(SYNC_RECORD)?).ok()
    }

    /// Notes that the cluster has the compared content. Drift after this is only drift, though no
    /// sync brought the content. A failure stands until the content changes or a sync succeeds.
    pub fn note_synced(&mut self, last_operation: Option<&OperationState>) {
        let Some(attempt) = &mut self.attempt else { return };

        let mended = last_operation.is_some_and(|state| {
            state.phase == OperationPhase::Succeeded
                && !state.is_dry_run()
                && state.started_at >= attempt.started_at
        });
        if attempt.content != self.compared || (attempt.failure.is_some() && mended) {
            (attempt.content, attempt.failure, attempt.heals) = (self.compared, None, 0);
        }
    }
}

impl Attempt {
    pub fn of(state: &OperationState, content: ContentId) -> Self {
        let result = state.sync_result.as_ref();
        Self {
            content,
            started_at: state.started_at,
            finished_at: state.finished_at,
            failure: (state.phase != OperationPhase::Succeeded).then(|| state.message.clone()),
            heals: state.operation.sync.as_ref().map_or(0, |sync| sync.auto_heal_attempts_count),
            namespace_metadata: result.and_then(|result| result.managed_namespace_metadata.clone()),
        }
    }

    /// An attempt that the status shows and `recorded` does not, as one of another controller.
    /// It is made once its sources have been read for their content.
    pub fn unrecorded(
        app: &Application,
        recorded: Option<&Self>,
    ) -> Option<(RequestedSources, OperationState)> {
        let of_operation = || {
            let state = app.status.operation_state.as_deref().filter(|state| state.is_attempt())?;
            let is_news = recorded.is_none_or(|recorded| recorded.started_at < state.started_at);
            Some((RequestedSources::recorded_in(state).filter(|_| is_news)?, state.clone()))
        };
        let of_history = || {
            let entry = app.status.history.last().filter(|_| recorded.is_none())?;
            let state = OperationState {
                phase: OperationPhase::Succeeded,
                started_at: entry.deploy_started_at,
                finished_at: entry.deployed_at,
                ..OperationState::default()
            };
            Some((RequestedSources::deployed_by(entry)?, state))
        };
        of_operation().or_else(of_history)
    }
}

impl OperationState {
    pub fn is_dry_run(&self) -> bool {
        self.operation.sync.as_ref().is_some_and(|sync| sync.dry_run)
    }

    /// Whether it has ended, and was a try at all that its sources called for. A heal is one,
    /// though it names only what had drifted.
    pub fn is_attempt(&self) -> bool {
        let is_partial = !self.operation.initiated_by.automated
            && self.operation.sync.as_ref().is_some_and(|sync| !sync.resources.is_empty());
        self.phase.is_finished() && !self.is_dry_run() && !is_partial
    }
}

impl Application {
    /// Whether `managedNamespaceMetadata` is not what the last real sync applied.
    pub fn namespace_metadata_changed(&self) -> bool {
        let Some(wanted) = self.spec.managed_namespace_metadata() else { return false };

        let last = self.status.operation_state.as_deref().filter(|state| !state.is_dry_run());
        let applied = match last.and_then(|state| state.sync_result.as_ref()) {
            Some(result) => Some(result.managed_namespace_metadata.clone()),
            None => SyncRecord::of(self)
                .and_then(|record| record.attempt)
                .map(|attempt| attempt.namespace_metadata),
        };
        applied.is_some_and(|applied| applied.as_ref() != Some(wanted))
    }
}
