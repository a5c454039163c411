//! When an automated sync starts: once for each release, and again to heal drift.

use std::time::Duration;

use argosy_model::{
    Application, Info, Operation, OperationInitiator, OperationPhase, OperationState,
    RetryStrategy, SyncOperation, SyncOperationResource, SyncStatusCode,
};
use chrono::{DateTime, Utc};

use super::operation::Release;
use crate::status::{Discrepancy, Findings, Remedy, namespace_metadata_changed, shorten};

const DEFAULT_RETRIES: i64 = 5;
/// Drift that stays away this long, beyond the pause that was due, was not a fight.
const TRUCE: Duration = Duration::from_mins(1);

#[derive(Debug, PartialEq)]
pub enum Decision {
    Rest,
    Sync(Box<Operation>),
    Later(Duration),
    /// A sync is called for but will not happen, for a reason that the user should see.
    Refuse(String),
}

/// The pauses between heals of drift that keeps coming back. The first heal has none.
#[derive(Clone, Copy, Debug)]
pub struct HealBackoff {
    pub first: Duration,
    pub factor: u32,
    pub longest: Duration,
}

impl Default for HealBackoff {
    fn default() -> Self {
        Self { first: Duration::from_secs(2), factor: 3, longest: Duration::from_mins(5) }
    }
}

impl HealBackoff {
    fn after(self, heals: i64) -> Duration {
        let Ok(earlier) = u32::try_from(heals.saturating_sub(1)) else { return Duration::ZERO };
        self.first.saturating_mul(self.factor.saturating_pow(earlier)).min(self.longest)
    }
}

pub fn decide(
    app: &Application,
    target: &Release,
    findings: &Findings,
    backoff: HealBackoff,
    now: DateTime<Utc>,
) -> Decision {
    let Some(policy) = app.spec.automation().filter(|_| findings.sync == SyncStatusCode::OutOfSync)
    else {
        return Decision::Rest;
    };
    let in_reach =
        |discrepancy: &&Discrepancy| discrepancy.remedy == Remedy::Apply || policy.prunes();
    let discrepancies: Vec<&Discrepancy> = findings.discrepancies.iter().filter(in_reach).collect();
    if discrepancies.is_empty() && !namespace_metadata_changed(app) {
        return Decision::Rest;
    }
    if findings.is_emptied() && !discrepancies.is_empty() && !policy.allows_empty() {
        return Decision::Refuse(
            "the automated sync would delete every resource; set allowEmpty to let it".into(),
        );
    }
    let mut operation = operation(app, target, policy.prunes());
    let Some(last) = attempt_at(app, target) else { return Decision::Sync(operation) };
    if last.phase != OperationPhase::Succeeded {
        let revision = target.revisions.join(", ");
        return Decision::Refuse(format!(
            "the sync to {revision} failed, and rests until the next change: {}",
            last.message
        ));
    }
    let drift: Vec<_> = discrepancies
        .into_iter()
        .filter(|discrepancy| discrepancy.remedy != Remedy::Spare)
        .collect();
    if !policy.self_heals() || drift.is_empty() {
        return Decision::Rest;
    }
    let heals = last.operation.sync.as_ref().map_or(0, |request| request.auto_heal_attempts_count);
    let since = last.finished_at.and_then(|at| (now - at.0).to_std().ok()).unwrap_or_default();
    let pause = backoff.after(heals);
    if since < pause {
        return Decision::Later(pause.saturating_sub(since));
    }
    confine_to(
        &mut operation,
        &drift,
        if since > pause.saturating_add(TRUCE) { 1 } else { heals.saturating_add(1) },
    );
    Decision::Sync(operation)
}

/// The last operation, if it was an attempt at what the Application asks for now.
fn attempt_at<'a>(app: &'a Application, target: &Release) -> Option<&'a OperationState> {
    let last = app.status.operation_state.as_deref()?;
    let moved = app.status.sync.compared_to.destination != app.spec.destination;
    let rehearsal = last.operation.sync.as_ref().is_some_and(|request| request.dry_run);
    let same = Release::pinned_by(last).as_ref() == Some(target);
    (same && !moved && !rehearsal && !namespace_metadata_changed(app)).then_some(last)
}

fn operation(app: &Application, target: &Release, prune: bool) -> Box<Operation> {
    let policy = app.spec.sync_policy.clone().unwrap_or_default();
    let (revision, revisions) = target.revision_fields();
    Box::new(Operation {
        sync: Some(SyncOperation {
            revision,
            revisions,
            prune,
            sync_options: policy.sync_options,
            ..SyncOperation::default()
        }),
        initiated_by: OperationInitiator { automated: true, ..OperationInitiator::default() },
        retry: policy
            .retry
            .unwrap_or(RetryStrategy { limit: DEFAULT_RETRIES, ..RetryStrategy::default() }),
        info: Vec::new(),
    })
}

/// A heal touches only what drifted, so it runs no hooks and adds nothing to the history.
fn confine_to(operation: &mut Operation, drift: &[&Discrepancy], heals: i64) {
    let request = operation.sync.get_or_insert_default();
    request.auto_heal_attempts_count = heals;
    for Discrepancy { key, .. } in drift {
        let argosy_model::ObjectKey { group, kind, namespace, name } = key.clone();
        request.resources.push(SyncOperationResource { group, kind, name, namespace });
    }
    let reasons: Vec<String> = drift.iter().map(ToString::to_string).collect();
    operation.info.push(Info { name: "Drift".into(), value: shorten(reasons.join("; ")) });
}
