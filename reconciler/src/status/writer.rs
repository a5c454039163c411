//! The one writer of an Application's status, `operation`, sync record, refresh and finalizers.

use std::sync::Arc;

use argosy_cluster::{ApiError, Hub, Patch, WriteOptions};
use argosy_model::names::annotation::{RECENT_OPERATIONS, REFRESH, SYNC_RECORD};
use argosy_model::patch::{as_steps, merge_diff};
use argosy_model::sync::{EndedOperation, SyncRecord};
use argosy_model::{Application, ApplicationStatus, OperationPhase, Time};
use serde_json::{Value, json};

use super::{events, fit_messages};
use crate::metrics::Counters;
use crate::object::Object;

const TRIES: usize = 8;
/// With more resources than this, a write names only the items that change.
const LONG_LIST: usize = 100;

pub struct Update {
    pub status: ApplicationStatus,
    pub operation: OperationChange,
    /// `None` leaves the stored one as it is.
    pub record: Option<SyncRecord>,
    /// The status answers the refresh that the Application asked for.
    pub refreshed: bool,
    /// Terraform waits for `reconciledAt` to move after it has changed the spec.
    pub answers_edit: bool,
    pub add_finalizers: Vec<&'static str>,
    pub remove_finalizers: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperationChange {
    None,
    /// The operation in the status is ours, and becomes the Application's.
    Request,
    Clear,
}

impl Update {
    pub fn of(status: ApplicationStatus) -> Self {
        Self {
            status,
            operation: OperationChange::None,
            record: None,
            refreshed: false,
            answers_edit: false,
            add_finalizers: Vec::new(),
            remove_finalizers: Vec::new(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("the Application has changed since it was read")]
    Outdated,
    #[error("its status is too large for the API server to store; split the Application")]
    TooLarge,
    #[error("could not write the Application's status")]
    Api(#[source] ApiError),
}

pub struct StatusWriter<'a> {
    pub hub: &'a Hub,
    pub counters: &'a Counters,
}

impl StatusWriter<'_> {
    /// Writes what differs, if anything does. `base` is the Application that the update was
    /// worked out from; what others have written since is kept.
    pub async fn write(
        &self,
        base: &Application,
        update: &Update,
    ) -> Result<Arc<Application>, WriteError> {
        let (store, name) = (self.hub.applications(), base.metadata.object_name());
        let mut latest = store.get(&name);
        for _ in 0..TRIES {
            let current = latest
                .filter(|current| current.metadata.uid == base.metadata.uid)
                .ok_or(WriteError::Outdated)?;
            // `base` has the spec of its pin, and only a request for an operation rests on the spec.
            let pinned = (update.operation == OperationChange::Request)
                .then(|| self.hub.gates().pin_of(&current))
                .flatten()
                .map(|pin| pin.release.put_into(&current));
            let Some(patch) =
                patch(base, pinned.as_ref().unwrap_or(&current), update, Time::now())?
            else {
                return Ok(current);
            };
            match self.send(&current, &patch).await {
                Ok(written) => {
                    events::record(self.hub, self.counters, &current, &written);
                    return Ok(written);
                }
                Err(error) if error.is_not_found() => return Err(WriteError::Outdated),
                Err(error) if error.is_conflict() => {}
                Err(error) if error.is_too_large() => return Err(WriteError::TooLarge),
                Err(error) => return Err(WriteError::Api(error)),
            }
            latest = match store.get(&name).filter(|newer| {
                newer.metadata.resource_version != current.metadata.resource_version
            }) {
                Some(newer) => Some(newer),
                None => store.fetch(&name).await.map_err(WriteError::Api)?,
            };
        }

        Err(WriteError::Outdated)
    }

    async fn send(
        &self,
        current: &Application,
        merge: &Value,
    ) -> Result<Arc<Application>, ApiError> {
        let (store, name, options) =
            (self.hub.applications(), current.metadata.object_name(), WriteOptions::default());

        if current.status.resources.len() > LONG_LIST {
            let steps = as_steps(&json!(current), merge).into();
            match store.patch(&name, Patch::Json(&steps), &options).await {
                // The stored object lacks a field that reads as its default, or is newer than ours.
                Err(error) if error.code() == Some(422) => {}
                outcome => return outcome,
            }
        }

        store.patch(&name, Patch::Merge(merge), &options).await
    }
}

fn patch(
    base: &Application,
    current: &Application,
    update: &Update,
    now: Time,
) -> Result<Option<Value>, WriteError> {
    let mut status = rebase(base, current, update)?;
    let mut patch = json!({});
    match update.operation {
        OperationChange::Request => patch
            .set("operation", json!(status.operation_state.as_ref().map(|state| &state.operation))),
        OperationChange::Clear
            if current.operation.is_some() && current.operation == base.operation =>
        {
            patch.set("operation", Value::Null);
        }
        _ => {}
    }

    let request = |app: &Application| app.metadata.annotations.get(REFRESH).cloned();
    let answers =
        update.refreshed && request(current).is_some() && request(current) == request(base);
    if answers {
        patch.child("metadata").child("annotations").set(REFRESH, Value::Null);
    }

    if update.record.is_some() && update.record != SyncRecord::of(current) {
        let record = json!(update.record).to_string();
        patch.child("metadata").child("annotations").set(SYNC_RECORD, record);
    }

    if let Some(recent) = EndedOperation::list_for(current, &status, now) {
        let recent = json!(recent).to_string();
        patch.child("metadata").child("annotations").set(RECENT_OPERATIONS, recent);
    }

    if let Some(finalizers) = finalizers(current, update) {
        patch.child("metadata").set("finalizers", finalizers);
    }

    if answers || update.answers_edit || status != current.status {
        status.reconciled_at = Some(now);
        patch.set("status", status_patch(&current.status, &status));
    }

    if patch == json!({}) {
        return Ok(None);
    }

    patch.child("metadata").set("resourceVersion", &*current.metadata.resource_version);
    Ok(Some(patch))
}

/// Our status, with what others may write in it taken from the current one.
fn rebase(
    base: &Application,
    current: &Application,
    update: &Update,
) -> Result<ApplicationStatus, WriteError> {
    if is_overtaken(base, current, update) {
        return Err(WriteError::Outdated);
    }

    let mut status = update.status.clone();
    status.source_hydrator = current.status.source_hydrator.clone();
    status.reconciled_at = current.status.reconciled_at;

    let theirs = &current.status.operation_state;
    if status.operation_state == base.status.operation_state {
        status.operation_state.clone_from(theirs);
    } else if let (Some(ours), Some(theirs)) = (&mut status.operation_state, theirs)
        && theirs.phase == OperationPhase::Terminating
        && theirs.started_at == ours.started_at
        && !ours.phase.is_finished()
    {
        ours.phase = OperationPhase::Terminating;
    }

    fit_messages(&mut status);
    Ok(status)
}

/// Whether the update rests on something that is no longer so, as when another replica has synced
/// since `base` was read.
fn is_overtaken(base: &Application, current: &Application, update: &Update) -> bool {
    let (before, now) = (&base.status.operation_state, &current.status.operation_state);
    let is_terminating = now.as_ref().is_some_and(|now| now.phase == OperationPhase::Terminating);
    let record = |app: &'_ Application| app.metadata.annotations.get(SYNC_RECORD).cloned();
    if (before != now && !is_terminating) || record(base) != record(current) {
        return true;
    }

    update.operation == OperationChange::Request
        && (current.operation.is_some()
            || current.spec != base.spec
            || current.metadata.deletion_timestamp.is_some())
}

fn finalizers(current: &Application, update: &Update) -> Option<Vec<String>> {
    let before = &current.metadata.finalizers;
    let mut after: Vec<String> = before
        .iter()
        .filter(|name| !update.remove_finalizers.contains(&name.as_str()))
        .cloned()
        .collect();

    if current.metadata.deletion_timestamp.is_none() {
        after.extend(
            update
                .add_finalizers
                .iter()
                .map(ToString::to_string)
                .filter(|name| !before.contains(name)),
        );
    }

    (after != *before).then_some(after)
}

/// A field that the stored object lacks reads as its default, so a difference alone may leave out
/// what the CRD requires. Each part that changed is therefore sent whole.
fn status_patch(stored: &ApplicationStatus, next: &ApplicationStatus) -> Value {
    let mut next = json!(next);
    let mut patch = merge_diff(&json!(stored), &next).unwrap_or_else(|| json!({}));
    for field in ["sync", "health", "operationState"] {
        if let Some(whole) =
            next.unset(field).filter(|_| field != "operationState" || patch.get(field).is_some())
        {
            fill(patch.child(field), whole);
        }
    }

    patch
}

fn fill(patch: &mut Value, whole: Value) {
    match whole {
        Value::Object(fields) if patch.is_object() => {
            fields.into_iter().for_each(|(name, field)| fill(&mut patch[name], field));
        }
        whole => *patch = whole,
    }
}

#[cfg(test)]
mod tests {
    use argosy_model::{OperationState, SyncStatusCode};

    use super::*;

    fn running() -> Application {
        let mut app = Application { operation: Some(Box::default()), ..Application::default() };
        let state = OperationState {
            phase: OperationPhase::Running,
            started_at: Some(Time::now()),
            ..OperationState::default()
        };

        app.status.operation_state = Some(Box::new(state));
        app
    }

    fn patch_for(base: &Application, current: &Application, update: &Update) -> Value {
        patch(base, current, update, Time::now()).unwrap().unwrap_or_default()
    }

    #[test]
    fn an_unchanged_status_is_not_written() {
        let app = running();
        assert_eq!(patch_for(&app, &app, &Update::of(app.status.clone())), Value::Null);
    }

    #[test]
    fn progress_does_not_undo_a_request_to_terminate() {
        let (base, mut current) = (running(), running());
        current.status.operation_state.clone_from(&base.status.operation_state);
        current.status.operation_state.as_mut().unwrap().phase = OperationPhase::Terminating;

        let mut update = Update::of(base.status.clone());
        update.status.operation_state.as_mut().unwrap().message = "waiting".into();
        assert_eq!(
            patch_for(&base, &current, &update)["status"]["operationState"]["phase"],
            "Terminating"
        );
    }

    #[test]
    fn an_automated_sync_yields_to_an_operation_that_came_first() {
        let update = Update { operation: OperationChange::Request, ..Update::of(running().status) };
        let outcome = patch(&Application::default(), &running(), &update, Time::now());
        assert!(matches!(outcome, Err(WriteError::Outdated)));
    }

    #[test]
    fn nothing_is_written_over_a_sync_that_another_replica_has_made_since() {
        let mut current = running();
        current.operation = None;
        current.status.operation_state.as_mut().unwrap().phase = OperationPhase::Succeeded;

        let update = Update { operation: OperationChange::Request, ..Update::of(running().status) };
        let outcome = patch(&Application::default(), &current, &update, Time::now());
        assert!(matches!(outcome, Err(WriteError::Outdated)));
    }

    #[test]
    fn a_refresh_is_answered_only_by_the_pass_that_saw_it() {
        let (before, mut asking) = (Application::default(), Application::default());
        asking.metadata.annotations.insert(REFRESH.into(), "hard".into());
        let mut update = Update { refreshed: true, ..Update::of(ApplicationStatus::default()) };
        update.status.sync.status = SyncStatusCode::Synced;
        assert!(patch_for(&before, &asking, &update)["metadata"].get("annotations").is_none());

        assert_eq!(
            patch_for(&asking, &asking, &update)["metadata"]["annotations"],
            json!({REFRESH: null})
        );
    }
}
