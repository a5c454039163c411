//! `status.sourceHydrator`, which only the hydrator writes.

use argosy_model::names::annotation::{HYDRATE, REFRESH};
use argosy_model::{
    Application, HydrateOperation, SuccessfulHydrateOperation, Time, patch::merge_diff,
};
use serde_json::{Value, json};

const HYDRATED: &str = "Hydrated";

pub(super) enum Stage {
    Hydrating,
    /// With the branch's tip.
    Hydrated(String),
    Failed(String),
}

/// The operation in the status, if it is about this dry commit and the present spec.
fn operation_on<'a>(app: &'a Application, dry_sha: &str) -> Option<&'a HydrateOperation> {
    let operation = app.status.source_hydrator.current_operation.as_deref()?;
    let same_spec = app.spec.source_hydrator.as_deref() == Some(&operation.source_hydrator);
    (same_spec && operation.dry_sha == dry_sha).then_some(operation)
}

pub(super) fn has_reached(app: &Application, dry_sha: &str) -> bool {
    operation_on(app, dry_sha).is_some_and(|operation| operation.phase == HYDRATED)
}

/// `None` if the status says it already. A retry shows only once its outcome differs.
pub(super) fn patch(
    judged: &Application,
    current: &Application,
    dry_sha: &str,
    stage: &Stage,
    now: Time,
) -> Option<Value> {
    let (stored, mut status) =
        (&current.status.source_hydrator, current.status.source_hydrator.clone());
    let known = operation_on(current, dry_sha);
    let begun = HydrateOperation {
        started_at: known.map_or(Some(now), |known| known.started_at),
        dry_sha: dry_sha.to_owned(),
        source_hydrator: judged.spec.source_hydrator.as_deref()?.clone(),
        ..HydrateOperation::default()
    };

    let mut operation = match stage {
        Stage::Hydrating if known.is_some() => return None,
        Stage::Hydrating => HydrateOperation { phase: "Hydrating".into(), ..begun },
        Stage::Failed(message) => {
            HydrateOperation { phase: "Failed".into(), message: message.clone(), ..begun }
        }
        Stage::Hydrated(commit) => {
            status.last_successful_operation = Some(Box::new(SuccessfulHydrateOperation {
                dry_sha: dry_sha.to_owned(),
                hydrated_sha: commit.clone(),
                source_hydrator: begun.source_hydrator.clone(),
            }));
            HydrateOperation { phase: HYDRATED.into(), hydrated_sha: commit.clone(), ..begun }
        }
    };

    let mut annotations = json!({});
    if !matches!(stage, Stage::Hydrating) {
        operation.finished_at = known.and_then(|known| known.finished_at);
        if known != Some(&operation) {
            operation.finished_at = Some(now);
        }
        if judged.metadata.annotations.contains_key(HYDRATE) {
            annotations[HYDRATE] = Value::Null;
        }
    }

    // The replica that syncs the Application may not have seen the push.
    if matches!(stage, Stage::Hydrated(commit) if *commit != current.status.sync.revision)
        && status.last_successful_operation != stored.last_successful_operation
        && !current.metadata.annotations.contains_key(REFRESH)
    {
        annotations[REFRESH] = "normal".into();
    }

    status.current_operation = Some(Box::new(operation));
    let change = merge_diff(&json!(stored), &json!(status));
    (change.is_some() || annotations != json!({})).then(|| {
        json!({
            "metadata": {"uid": current.metadata.uid, "annotations": annotations},
            "status": {"sourceHydrator": change.unwrap_or_else(|| json!({}))},
        })
    })
}
