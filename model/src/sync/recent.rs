//! The last few operations that have ended. The status keeps only one, and the next may replace it
//! while nobody is there to send its alert.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::names::annotation::RECENT_OPERATIONS;
use crate::{
    Application, ApplicationStatus, HealthStatus, Operation, OperationState, SyncOperation,
    SyncOperationResult, SyncStatusCode, Time,
};

const MOST_KEPT: usize = 8;
const KEPT_FOR: TimeDelta = TimeDelta::minutes(15);

/// An operation without its sources and its lists of objects, and how it left the Application.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EndedOperation {
    /// One more than that of the operation before.
    pub serial: u64,
    pub state: OperationState,
    pub sync: SyncStatusCode,
    pub health: HealthStatus,
}

impl EndedOperation {
    /// Oldest first.
    pub fn all_of(app: &Application) -> Vec<Self> {
        let text = app.metadata.annotation(RECENT_OPERATIONS);
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// The list to store with `status`, if an operation ends with that.
    pub fn list_for(app: &Application, status: &ApplicationStatus, now: Time) -> Option<Vec<Self>> {
        let state = status.operation_state.as_deref().filter(|state| state.phase.is_finished())?;
        if app.status.operation_state.as_deref() == Some(state) {
            return None;
        }

        let mut list = Self::all_of(app);
        let serial = list.last().map_or(1, |last| last.serial.saturating_add(1));
        list.retain(|ended| ended.state.finished_at.is_some_and(|at| now.0 - at.0 < KEPT_FOR));
        list.drain(..list.len().saturating_sub(MOST_KEPT - 1));

        let (sync, health) = (status.sync.status, status.health.clone());
        list.push(Self { serial, state: outline(state), sync, health });
        Some(list)
    }

    /// Whether `state` is this operation, as it ended.
    pub fn is(&self, state: &OperationState) -> bool {
        outline(state) == self.state
    }
}

fn outline(state: &OperationState) -> OperationState {
    let sync = state.operation.sync.as_ref().map(|sync| SyncOperation {
        revision: sync.revision.clone(),
        revisions: sync.revisions.clone(),
        prune: sync.prune,
        dry_run: sync.dry_run,
        auto_heal_attempts_count: sync.auto_heal_attempts_count,
        resources: sync.resources.iter().take(1).cloned().collect(),
        ..SyncOperation::default()
    });
    let sync_result = state.sync_result.as_ref().map(|result| SyncOperationResult {
        revision: result.revision.clone(),
        revisions: result.revisions.clone(),
        ..SyncOperationResult::default()
    });

    let initiated_by = state.operation.initiated_by.clone();
    OperationState {
        operation: Operation { sync, initiated_by, ..Operation::default() },
        phase: state.phase,
        message: state.message.clone(),
        sync_result,
        started_at: state.started_at,
        finished_at: state.finished_at,
        retry_count: state.retry_count,
    }
}
