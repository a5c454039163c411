//! The life of an operation: begun, resolved to a revision, retried, concluded, put in the history.

use std::time::Duration;

use argosy_model::sync::{ActivePin, RequestedSources};
use argosy_model::{
    Application, ApplicationStatus, Info, ObjectKey, Operation, OperationPhase, OperationState,
    RetryStrategy, RevisionHistory, SyncOperationResource, SyncStrategy, SyncStrategyApply, Time,
    duration,
};
use chrono::{DateTime, Utc};

use super::hooks::HookRun;
use super::task_results::UNCHANGED;
use crate::status::{Discrepancy, shorten};

const DEFAULT_HISTORY_LIMIT: usize = 10;
/// A sync of more objects than this does not list those that it left as they were.
const MOST_RESULTS: usize = 1_000;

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

pub fn begin(operation: Operation, now: Time) -> OperationState {
    OperationState {
        operation,
        phase: OperationPhase::Running,
        started_at: Some(now),
        ..OperationState::default()
    }
}

/// The state of the Application's operation: the stored one, or a new one if it has yet to start.
pub fn current(app: &Application, now: Time) -> Option<OperationState> {
    let stored = app.status.operation_state.as_deref().filter(|state| !state.phase.is_finished());
    match (&app.operation, stored) {
        (Some(_), Some(state)) => Some(state.clone()),
        (Some(operation), None) => Some(begin((**operation).clone(), now)),
        // Removing `operation` is the other way to ask for termination.
        (None, stored) => stored
            .map(|state| OperationState { phase: OperationPhase::Terminating, ..state.clone() }),
    }
}

/// Such a sync runs no hooks, and adds nothing to the history.
pub fn confine_to<'a>(operation: &mut Operation, keys: impl Iterator<Item = &'a ObjectKey>) {
    let chosen = keys.cloned().map(|ObjectKey { group, kind, namespace, name }| {
        SyncOperationResource { group, kind, name, namespace }
    });
    operation.sync.get_or_insert_default().resources = chosen.collect();
}

pub fn mark_as_heal(operation: &mut Operation, drift: &[&Discrepancy], heals: i64) {
    operation.sync.get_or_insert_default().auto_heal_attempts_count = heals;

    let reasons: Vec<String> = drift.iter().map(ToString::to_string).collect();
    operation.info.push(Info { name: "Drift".into(), value: shorten(reasons.join("; ")) });
}

/// An old migration must not meet a newer schema, and a failure should reach the rollout soon.
pub fn fit_to_pin(operation: &mut Operation, pin: &ActivePin, app: &Application) {
    const RETRIES: i64 = 2;

    if pin.is_rollback {
        let apply = SyncStrategy { apply: Some(SyncStrategyApply::default()), hook: None };
        operation.sync.get_or_insert_default().sync_strategy = Some(apply);
    } else if app.spec.sync_policy.as_ref().is_none_or(|policy| policy.retry.is_none()) {
        operation.retry.limit = RETRIES;
    }

    // A retry must not look for a newer commit.
    operation.retry.refresh = false;
}

/// Whether the operation waits for what cannot be read now. An outage must not make a sync start
/// over and repeat its hooks, nor fail an automated one for good. A person who has only just asked
/// is told at once.
pub fn outlasts_doubt(state: &OperationState) -> bool {
    let has_begun = state.sync_result.as_ref().is_some_and(|result| !result.resources.is_empty());
    has_begun || state.operation.initiated_by.automated
}

pub fn deadline(state: &OperationState, timeout: Option<Duration>) -> Option<DateTime<Utc>> {
    state.started_at?.0.checked_add_signed(chrono::Duration::from_std(timeout?).ok()?)
}

/// Why the operation must end now, whatever it has done so far.
pub fn reason_to_stop(
    state: &OperationState,
    app: &Application,
    timeout: Option<Duration>,
    now: DateTime<Utc>,
) -> Option<String> {
    if state.phase == OperationPhase::Terminating {
        Some("Operation terminated".to_owned())
    } else if app.metadata.deletion_timestamp.is_some() {
        Some("Operation terminated, because the Application is being deleted".to_owned())
    } else if deadline(state, timeout).is_some_and(|deadline| now >= deadline) {
        Some(format!("Operation terminated, because it timed out; last state: {}", state.message))
    } else {
        None
    }
}

/// From here on, the operation stays at these revisions, wherever the branches go.
pub fn record_sources(state: &mut OperationState, resolved: &RequestedSources, app: &Application) {
    let result = state.sync_result.get_or_insert_default();
    (result.source, result.sources) = resolved.source_fields();
    (result.revision, result.revisions) = resolved.revision_fields();
    result.managed_namespace_metadata = app.spec.managed_namespace_metadata().cloned();
}

pub(super) fn hook_run(state: &OperationState) -> HookRun {
    let revision = RequestedSources::recorded_in(state)
        .and_then(|resolved| resolved.revisions.into_iter().next());
    let started = state.started_at.map_or(0, |time| time.0.timestamp());
    let serial = if state.retry_count > 0 {
        format!("{started}-{}", state.retry_count)
    } else {
        started.to_string()
    };
    HookRun { revision: revision.unwrap_or_default(), serial }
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
            if result.hook_phase == Some(OperationPhase::Error) {
                state.message =
                    shorten(format!("{}; {}: {}", state.message, result.key(), result.message));
            } else {
                result.hook_phase = Some(OperationPhase::Succeeded);
            }
        }

        omit_unchanged(state);
    }
}

/// They would be most of what each sync writes, and of what etcd allows an Application.
fn omit_unchanged(state: &mut OperationState) {
    let Some(result) = state.sync_result.as_mut().filter(|it| it.resources.len() > MOST_RESULTS)
    else {
        return;
    };

    let omitted = result.resources.extract_if(.., |it| it.message == UNCHANGED).count();
    if omitted > 0 {
        state.message = format!("{}; {omitted} unchanged objects are not listed", state.message);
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
    let pauses = argosy_model::backoff::Backoff::new(first, backoff.factor.unwrap_or(2), longest);

    // Times are stored in whole seconds, so a shorter pause would be none.
    pauses.after(retry.max(1).try_into().unwrap_or(u32::MAX)).max(Duration::from_secs(1))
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
