//! The Kubernetes Events, log lines and counts that follow from a status write.

use argosy_cluster::{EventKind, Hub};
use argosy_model::sync::RequestedSources;
use argosy_model::{Application, OperationPhase, OperationState};

use crate::metrics::Counters;

pub fn record(hub: &Hub, counters: &Counters, before: &Application, after: &Application) {
    let announce = |kind, reason: &'static str, message: String| {
        tracing::info!(application = %after.metadata.object_name(), reason, "{message}");
        hub.record_event(after, kind, reason, message);
    };
    let (old, new) = (&before.status, &after.status);
    let was_running = old.operation_state.as_ref().is_some_and(|state| !state.phase.is_finished());
    let operation =
        new.operation_state.as_deref().filter(|_| old.operation_state != new.operation_state);
    let started = operation.filter(|_| !was_running);

    if let Some(state) = started {
        announce(EventKind::Normal, "OperationStarted", start_of(state));
    }

    if let Some(state) = operation.filter(|state| state.phase.is_finished()) {
        let kind = if state.phase == OperationPhase::Succeeded {
            EventKind::Normal
        } else {
            EventKind::Warning
        };
        announce(
            kind,
            "OperationCompleted",
            format!("Sync{} ended as {}: {}", destination(state), state.phase, state.message),
        );
        counters.synced(hub, after, state);
    }

    // That an automated sync has started says already that the Application is OutOfSync.
    let implied = started.is_some_and(|state| state.operation.initiated_by.automated);
    if (old.sync.status, old.health.status) != (new.sync.status, new.health.status) && !implied {
        let (from, to) = (
            format!("{} and {}", old.sync.status, old.health.status),
            format!("{} and {}", new.sync.status, new.health.status),
        );
        announce(EventKind::Normal, "ResourceUpdated", format!("Went from {from} to {to}"));
    }
}

fn start_of(state: &OperationState) -> String {
    let initiator = match state.operation.initiated_by.username.as_str() {
        "" if state.operation.initiated_by.automated => "the automated policy",
        "" => "request",
        name => name,
    };
    let drift = state.operation.info.iter().find(|info| info.name == "Drift");
    let drift = drift.map(|info| format!(", to heal {}", info.value)).unwrap_or_default();
    format!("Sync{} started by {initiator}{drift}", destination(state))
}

fn destination(state: &OperationState) -> String {
    RequestedSources::recorded_in(state)
        .map(|resolved| format!(" to {}", resolved.revisions.join(", ")))
        .unwrap_or_default()
}
