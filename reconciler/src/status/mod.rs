//! An Application's status: worked out purely from a comparison, and written from one place.

mod events;
mod findings;
mod writer;

use argosy_model::{
    Application, ApplicationCondition, ApplicationStatus, ComparedTo, HealthStatus, SyncStatus,
    Time,
};

pub use self::findings::{Discrepancy, Findings, Remedy};
pub use self::writer::{OperationChange, StatusWriter, Update, WriteError};
use crate::sync::operation::Release;

pub const COMPARISON_ERROR: &str = "ComparisonError";
pub const INVALID_SPEC_ERROR: &str = "InvalidSpecError";
pub const SYNC_ERROR: &str = "SyncError";
pub const DELETION_ERROR: &str = "DeletionError";

/// These keep an Application with thousands of faulty objects within etcd's size limit.
const MAX_MESSAGE: usize = 4_000;
const MAX_CONDITIONS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    pub kind: &'static str,
    pub message: String,
}

impl Condition {
    pub fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, message: shorten(message.into()) }
    }
}

/// Cuts the middle out of a long message: a tool's own error tends to come last.
pub fn shorten(message: String) -> String {
    if message.len() <= MAX_MESSAGE {
        return message;
    }
    let head = &message[..message.floor_char_boundary(MAX_MESSAGE / 2)];
    let tail = &message[message.ceil_char_boundary(message.len() - MAX_MESSAGE / 2 + 5)..];
    format!("{head} … {tail}")
}

/// What was compared: the release, and the tool that rendered each of its sources.
pub struct Basis<'a> {
    pub release: &'a Release,
    pub source_types: Option<Vec<String>>,
    pub controller_namespace: &'a str,
}

/// The stored status with the findings in it. Times move only with what they time.
pub fn with_findings(
    app: &Application,
    basis: Basis<'_>,
    findings: &Findings,
    now: Time,
) -> ApplicationStatus {
    let mut status = app.status.clone();
    let (source, sources) = basis.release.source_fields();
    let (revision, revisions) = basis.release.revision_fields();
    let (destination, ignore_differences) =
        (app.spec.destination.clone(), app.spec.ignore_differences.clone());
    let compared_to = ComparedTo { source, sources, destination, ignore_differences };
    status.sync = SyncStatus { status: findings.sync, revision, revisions, compared_to };
    if let Some(types) = basis.source_types {
        (status.source_type, status.source_types) = basis.release.spell(&types);
    }
    if status.health.status != findings.health || status.health.last_transition_time.is_none() {
        status.health = HealthStatus {
            status: findings.health,
            message: String::new(),
            last_transition_time: Some(now),
        };
    }
    status.resources.clone_from(&findings.resources);
    status.summary = findings.summary.clone();
    // Empty means that each resource's health is in the status, not in Argo CD's cache.
    status.resource_health_source.clear();
    basis.controller_namespace.clone_into(&mut status.controller_namespace);
    set_conditions(&mut status, findings.conditions.clone(), now);
    status
}

pub fn set_conditions(status: &mut ApplicationStatus, mut conditions: Vec<Condition>, now: Time) {
    conditions
        .sort_by(|a, b| (!a.kind.ends_with("Error"), a).cmp(&(!b.kind.ends_with("Error"), b)));
    conditions.dedup();
    let dated = conditions.into_iter().take(MAX_CONDITIONS).map(|Condition { kind, message }| {
        let known =
            status.conditions.iter().find(|known| known.kind == kind && known.message == message);
        let since = known.and_then(|known| known.last_transition_time).unwrap_or(now);
        ApplicationCondition { kind: kind.to_owned(), message, last_transition_time: Some(since) }
    });
    status.conditions = dated.collect();
}

/// Whether `managedNamespaceMetadata` is not what the last sync applied.
pub fn namespace_metadata_changed(app: &Application) -> bool {
    let wanted =
        app.spec.sync_policy.as_ref().and_then(|policy| policy.managed_namespace_metadata.as_ref());
    let result = app.status.operation_state.as_ref().and_then(|state| state.sync_result.as_ref());
    wanted.is_some()
        && result.is_some_and(|result| result.managed_namespace_metadata.as_ref() != wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        chrono::DateTime::from_timestamp(seconds, 0).unwrap().into()
    }

    #[test]
    fn the_same_findings_at_a_later_time_give_the_same_status() {
        let release = Release::default();
        let basis =
            || Basis { release: &release, source_types: None, controller_namespace: "argocd" };
        let findings = Findings::unknown(
            &ApplicationStatus::default(),
            Condition::new(COMPARISON_ERROR, "down"),
        );
        let mut app = Application::default();
        app.status = with_findings(&app, basis(), &findings, at(1));
        assert_eq!(with_findings(&app, basis(), &findings, at(2)), app.status);
    }

    #[test]
    fn errors_survive_a_flood_of_warnings() {
        let warnings =
            (0..100).map(|number| Condition::new("RepeatedResourceWarning", number.to_string()));
        let mut status = ApplicationStatus::default();
        set_conditions(
            &mut status,
            warnings.chain([Condition::new(SYNC_ERROR, "é".repeat(9_000))]).collect(),
            at(1),
        );
        assert_eq!(status.conditions.len(), MAX_CONDITIONS);
        assert_eq!(status.conditions[0].kind, SYNC_ERROR);
        assert!(status.conditions[0].message.len() <= MAX_MESSAGE);
    }
}
