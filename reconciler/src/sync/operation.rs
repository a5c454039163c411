//! The life of an operation: begun, pinned to a revision, retried, concluded, put in the history.

use std::time::Duration;

use argosy_model::{
    Application, ApplicationSource, ApplicationStatus, Operation, OperationPhase, OperationState,
    RetryStrategy, RevisionHistory, SyncOperationResult, Time, duration,
};
use chrono::{DateTime, Utc};

use super::hooks::Occasion;
use crate::status::shorten;

const DEFAULT_HISTORY_LIMIT: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    /// The cluster refused something, or a hook or resource failed.
    Failed(String),
    /// The sync could not be attempted.
    Error(String),
    /// Stopped from outside, and not to be retried.
    Terminated(String),
}

/// Sources, each at a revision. An empty revision is the source's target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release {
    pub sources: Vec<ApplicationSource>,
    pub revisions: Vec<String>,
    /// Whether status spells it with `sources` and `revisions`, even if there is one of each.
    pub plural: bool,
}

impl Release {
    pub fn target_of(app: &Application) -> Self {
        let plural = app.spec.has_multiple_sources() && app.spec.source_hydrator.is_none();
        Self { sources: app.spec.deployed_sources().into_owned(), revisions: Vec::new(), plural }
    }

    /// What the operation syncs: what it has pinned, or else what it asks for.
    pub fn of_operation(state: &OperationState, app: &Application) -> Self {
        if let Some(pinned) = Self::pinned_by(state) {
            return pinned;
        }
        let Some(request) = &state.operation.sync else { return Self::target_of(app) };
        let mut release = match (&request.source, &request.sources[..]) {
            (Some(source), []) => Self { sources: vec![source.clone()], ..Self::default() },
            (None, []) => Self::target_of(app),
            (_, sources) => Self { sources: sources.to_vec(), plural: true, ..Self::default() },
        };
        release.revisions =
            if release.plural { request.revisions.clone() } else { vec![request.revision.clone()] };
        release
    }

    pub fn pinned_by(state: &OperationState) -> Option<Self> {
        let SyncOperationResult { source, sources, revision, revisions, .. } =
            state.sync_result.as_ref()?;
        if sources.is_empty() {
            let pinned = !source.repo_url.is_empty();
            pinned.then(|| Self {
                sources: vec![source.clone()],
                revisions: vec![revision.clone()],
                plural: false,
            })
        } else {
            Some(Self { sources: sources.clone(), revisions: revisions.clone(), plural: true })
        }
    }

    /// The values of a `source` and a `sources` field.
    pub fn source_fields(&self) -> (ApplicationSource, Vec<ApplicationSource>) {
        self.spell(&self.sources)
    }

    /// The values of a `revision` and a `revisions` field.
    pub fn revision_fields(&self) -> (String, Vec<String>) {
        self.spell(&self.revisions)
    }

    pub fn spell<T: Clone + Default>(&self, each: &[T]) -> (T, Vec<T>) {
        if self.plural {
            (T::default(), each.to_vec())
        } else {
            (each.first().cloned().unwrap_or_default(), Vec::new())
        }
    }
}

pub fn begin(operation: Operation, now: Time) -> OperationState {
    OperationState {
        operation,
        phase: OperationPhase::Running,
        started_at: Some(now),
        ..OperationState::default()
    }
}

/// From here on, the operation stays at these revisions, wherever the branches go.
pub fn pin(state: &mut OperationState, release: &Release, app: &Application) {
    let result = state.sync_result.get_or_insert_default();
    (result.source, result.sources) = release.source_fields();
    (result.revision, result.revisions) = release.revision_fields();
    result.managed_namespace_metadata =
        app.spec.sync_policy.as_ref().and_then(|policy| policy.managed_namespace_metadata.clone());
}

pub(super) fn occasion(state: &OperationState) -> Occasion {
    let revision =
        Release::pinned_by(state).and_then(|release| release.revisions.into_iter().next());
    let started = state.started_at.map_or(0, |time| time.0.timestamp());
    let serial = if state.retry_count > 0 {
        format!("{started}-{}", state.retry_count)
    } else {
        started.to_string()
    };
    Occasion { revision: revision.unwrap_or_default(), serial }
}

/// Ends the attempt: for good, or until [`next_attempt`] if it failed and has retries left.
pub fn conclude(state: &mut OperationState, outcome: Outcome, now: Time) {
    let limit = state.operation.retry.limit;
    let retries =
        (limit < 0 || state.retry_count < limit) && state.phase != OperationPhase::Terminating;
    let count = state.retry_count;
    state.finished_at = Some(now);
    (state.phase, state.message) = match outcome {
        Outcome::Succeeded => (OperationPhase::Succeeded, "successfully synced".to_owned()),
        Outcome::Failed(message) | Outcome::Error(message) if retries => {
            state.retry_count += 1;
            let at = next_attempt(state).unwrap_or(now.0).format("%H:%M:%S UTC");
            (
                OperationPhase::Running,
                format!("{}. Retry {} is at {at}.", shorten(message), state.retry_count),
            )
        }
        Outcome::Failed(message) => (OperationPhase::Failed, after_retries(message, count)),
        Outcome::Error(message) => (OperationPhase::Error, after_retries(message, count)),
        Outcome::Terminated(message) => (OperationPhase::Failed, shorten(message)),
    };
    if state.phase == OperationPhase::Succeeded {
        for result in state.sync_result.iter_mut().flat_map(|result| &mut result.resources) {
            result.hook_phase = Some(OperationPhase::Succeeded);
        }
    }
}

fn after_retries(message: String, count: i64) -> String {
    if count > 0 {
        format!("{} (retried {count} times)", shorten(message))
    } else {
        shorten(message)
    }
}

/// When the next attempt is due, if the operation is between two.
pub fn next_attempt(state: &OperationState) -> Option<DateTime<Utc>> {
    let failed_at = state.finished_at.filter(|_| state.phase == OperationPhase::Running)?;
    let pause = chrono::Duration::from_std(backoff(&state.operation.retry, state.retry_count)).ok();
    Some(
        pause
            .and_then(|pause| failed_at.0.checked_add_signed(pause))
            .unwrap_or(DateTime::<Utc>::MAX_UTC),
    )
}

fn backoff(strategy: &RetryStrategy, retry: i64) -> Duration {
    let backoff = strategy.backoff.clone().unwrap_or_default();
    let first = duration::parse(&backoff.duration).unwrap_or(Duration::from_secs(5));
    let longest = duration::parse(&backoff.max_duration).unwrap_or(Duration::from_mins(3));
    let factor = u32::try_from(backoff.factor.unwrap_or(2).max(1)).unwrap_or(u32::MAX);
    let growth = factor.saturating_pow(u32::try_from((retry - 1).max(0)).unwrap_or(u32::MAX));
    // Times are stored in whole seconds, so a shorter pause would be none.
    first.saturating_mul(growth).min(longest).max(Duration::from_secs(1))
}

pub fn begin_next_attempt(state: &mut OperationState) {
    state.finished_at = None;
    state.message = format!("retry {}", state.retry_count);
    if let Some(result) = &mut state.sync_result {
        result.resources.clear();
    }
    if state.operation.retry.refresh
        && let Some(request) = &mut state.operation.sync
    {
        (request.revision, request.revisions) = Default::default();
        (request.source, request.sources) = Default::default();
        state.sync_result = None;
    }
}

/// Adds the operation to the history, if it has deployed a whole revision.
pub fn record_in_history(status: &mut ApplicationStatus, limit: Option<i64>) {
    let Some(state) =
        status.operation_state.as_ref().filter(|state| state.phase == OperationPhase::Succeeded)
    else {
        return;
    };
    let whole = state
        .operation
        .sync
        .as_ref()
        .is_some_and(|request| !request.dry_run && request.resources.is_empty());
    let Some(result) = state.sync_result.as_ref().filter(|_| whole) else { return };
    status.history.push(RevisionHistory {
        id: status.history.last().map_or(0, |last| last.id.saturating_add(1)),
        revision: result.revision.clone(),
        revisions: result.revisions.clone(),
        source: result.source.clone(),
        sources: result.sources.clone(),
        deploy_started_at: state.started_at,
        deployed_at: state.finished_at,
        initiated_by: state.operation.initiated_by.clone(),
    });
    let limit =
        limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(DEFAULT_HISTORY_LIMIT);
    status.history.drain(..status.history.len().saturating_sub(limit));
}
