//! The running or the last operation, by phase and wave.

use std::collections::{BTreeMap, HashMap};

use argosy_model::{
    Application, OperationInitiator, OperationPhase, OperationState, ResourceResult,
    ResourceStatus, ResultCode, SyncOperation,
};
use serde_json::{Value, json};

use super::short_revisions;

const PHASES: [&str; 4] = ["PreSync", "Sync", "PostSync", "SyncFail"];
const SYNC_PHASE: usize = 1;
const MAX_ROWS_PER_WAVE: usize = 300;

pub fn describe(app: &Application) -> Option<Value> {
    let state = app.status.operation_state.as_deref()?;
    let asked = state.operation.sync.clone().unwrap_or_default();
    let revision = match &state.sync_result {
        Some(result) => short_revisions(&result.revision, &result.revisions),
        None => short_revisions(&asked.revision, &asked.revisions),
    };
    let seconds =
        state.started_at.zip(state.finished_at).map(|(start, end)| (end.0 - start.0).num_seconds());

    Some(json!({
        "phase": state.phase, "message": state.message, "revision": revision,
        "started": state.started_at, "finished": state.finished_at, "seconds": seconds,
        "by": initiator(&state.operation.initiated_by), "retries": state.retry_count,
        "dry_run": asked.dry_run,
    "rollback": asked.source.is_some() || !asked.sources.is_empty(), "prune": asked.prune, "partial": !asked.resources.is_empty(),
    }))
}

pub fn initiator(by: &OperationInitiator) -> &str {
    if by.automated { "the sync policy" } else { &by.username }
}

/// While it runs, resources that it has not reached yet are listed as waiting.
pub fn waves(app: &Application) -> Value {
    let Some(state) = app.status.operation_state.as_deref() else { return json!([]) };
    let mut unreached: HashMap<_, _> =
        app.status.resources.iter().map(|resource| (resource.key(), resource)).collect();
    let wave_of: HashMap<_, _> =
        unreached.iter().map(|(key, resource)| (key.clone(), resource.sync_wave)).collect();
    let mut waves: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for result in state.sync_result.iter().flat_map(|result| &result.resources) {
        unreached.remove(&result.key());
        let phase =
            PHASES.iter().position(|phase| *phase == result.sync_phase).unwrap_or(SYNC_PHASE);
        let row = json!({"kind": result.kind, "name": result.name, "hook": !result.hook_type.is_empty(), "outcome": outcome(result, state), "message": result.message});
        waves
            .entry((phase, wave_of.get(&result.key()).copied().unwrap_or_default()))
            .or_default()
            .push(row);
    }

    let awaited = |resource: &&ResourceStatus| {
        unreached.contains_key(&resource.key()) && is_awaited(resource, state)
    };
    for resource in app.status.resources.iter().filter(awaited) {
        let row = json!({"kind": resource.kind, "name": resource.name, "hook": false, "outcome": "Waiting", "message": ""});
        waves.entry((SYNC_PHASE, resource.sync_wave)).or_default().push(row);
    }

    waves.into_iter().map(|((phase, number), rows)| wave(PHASES[phase], number, rows)).collect()
}

fn is_awaited(resource: &ResourceStatus, state: &OperationState) -> bool {
    let selected = |sync: &SyncOperation| {
        sync.resources.is_empty()
            || sync
                .resources
                .iter()
                .any(|one| one.kind == resource.kind && one.name == resource.name)
    };

    state.phase == OperationPhase::Running
        && !resource.hook
        && state.operation.sync.as_ref().is_some_and(selected)
}

fn outcome(result: &ResourceResult, state: &OperationState) -> &'static str {
    match (result.status, result.hook_phase) {
        (Some(ResultCode::SyncFailed), _)
        | (_, Some(OperationPhase::Failed | OperationPhase::Error)) => "Failed",
        (Some(code @ (ResultCode::Pruned | ResultCode::PruneSkipped)), _) => code.as_str(),
        (_, Some(OperationPhase::Running | OperationPhase::Terminating))
            if !state.phase.is_finished() =>
        {
            "Running"
        }
        (_, Some(OperationPhase::Succeeded)) if !result.hook_type.is_empty() => "Succeeded",
        _ => "Synced",
    }
}

fn wave(phase: &str, number: i64, mut rows: Vec<Value>) -> Value {
    let has = |outcome: &&str| rows.iter().any(|row| row["outcome"] == *outcome);
    let state = ["Failed", "Running", "Waiting"].into_iter().find(has).unwrap_or("Done");
    let hidden = rows.len().saturating_sub(MAX_ROWS_PER_WAVE);
    rows.sort_by_key(|row| row["outcome"] != "Failed");
    rows.truncate(MAX_ROWS_PER_WAVE);
    json!({"phase": phase, "number": number, "state": state, "rows": rows, "hidden": hidden})
}
