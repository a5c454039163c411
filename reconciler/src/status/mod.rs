//! An Application's status: worked out purely from a comparison, and written from one place.

mod events;
mod findings;
mod writer;

use argosy_model::sync::RequestedSources;
use argosy_model::{
    Application, ApplicationCondition, ApplicationStatus, ComparedTo, HealthStatus, SyncStatus,
    Time,
};

pub use self::findings::{Discrepancy, Findings, Remedy};
pub use self::writer::{OperationChange, StatusWriter, Update, WriteError};

pub const COMPARISON_ERROR: &str = "ComparisonError";
pub const INVALID_SPEC_ERROR: &str = "InvalidSpecError";
pub const SYNC_ERROR: &str = "SyncError";
pub const DELETION_ERROR: &str = "DeletionError";

/// These keep an Application with thousands of faulty objects within etcd's size limit.
const MAX_MESSAGE: usize = 4_000;
const MAX_CONDITIONS: usize = 20;
const MESSAGES_BUDGET: usize = 200_000;
const SHORTEST_MESSAGE: usize = 40;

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
    shorten_to(message, MAX_MESSAGE)
}

fn shorten_to(message: String, length: usize) -> String {
    if message.len() <= length {
        return message;
    }

    let head = &message[..message.floor_char_boundary(length / 2)];
    let tail = &message[message.ceil_char_boundary(message.len() - length / 2 + 5)..];
    format!("{head} … {tail}")
}

/// What was compared: the sources, and the tool that rendered each.
pub struct Basis<'a> {
    pub sources: &'a RequestedSources,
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
    let (source, sources) = basis.sources.source_fields();
    let (revision, revisions) = basis.sources.revision_fields();
    let (destination, ignore_differences) =
        (app.spec.destination.clone(), app.spec.ignore_differences.clone());
    let compared_to = ComparedTo { source, sources, destination, ignore_differences };
    status.sync = SyncStatus { status: findings.sync, revision, revisions, compared_to };

    if let Some(types) = basis.source_types {
        (status.source_type, status.source_types) = basis.sources.as_fields(&types);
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

/// Sets a warning as [`set_conditions`] would, and leaves the other kinds. An empty one is removed.
pub fn replace_condition(status: &mut ApplicationStatus, warning: Condition, now: Time) {
    let (Condition { kind, message }, conditions) = (warning, &mut status.conditions);
    let known = conditions.iter().find(|known| known.kind == kind && known.message == message);
    let last_transition_time = known.and_then(|known| known.last_transition_time).or(Some(now));

    conditions.retain(|known| known.kind != kind);
    if !message.is_empty() {
        let place = conditions.partition_point(|it| it.kind.ends_with("Error") || *it.kind < *kind);
        let condition = ApplicationCondition { kind: kind.into(), message, last_transition_time };
        conditions.insert(place, condition);
        conditions.truncate(MAX_CONDITIONS);
    }
}

/// Shares a budget among the messages of a long list, so that hundreds of faulty objects still fit.
pub fn fit_messages(status: &mut ApplicationStatus) {
    let results = status.operation_state.iter_mut().flat_map(|state| &mut state.sync_result);
    let of_results = results.flat_map(|result| &mut result.resources).map(|it| &mut it.message);
    let of_health =
        status.resources.iter_mut().flat_map(|it| &mut it.health).map(|it| &mut it.message);

    for mut messages in [of_results.collect::<Vec<_>>(), of_health.collect()] {
        if messages.iter().map(|message| message.len()).sum::<usize>() > MESSAGES_BUDGET {
            let share = (MESSAGES_BUDGET / messages.len()).max(SHORTEST_MESSAGE);
            for message in &mut messages {
                **message = shorten_to(std::mem::take(message), share);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        chrono::DateTime::from_timestamp(seconds, 0).unwrap().into()
    }

    #[test]
    fn the_same_findings_at_a_later_time_give_the_same_status() {
        let sources = RequestedSources::default();
        let basis =
            || Basis { sources: &sources, source_types: None, controller_namespace: "argocd" };
        let findings = Findings::unknown(
            &ApplicationStatus::default(),
            Condition::new(COMPARISON_ERROR, "down"),
        );
        let mut app = Application::default();
        app.status = with_findings(&app, basis(), &findings, at(1));
        assert_eq!(with_findings(&app, basis(), &findings, at(2)), app.status);
    }

    #[test]
    fn the_messages_of_many_failed_objects_share_a_budget() {
        let result = serde_json::json!({"message": "é".repeat(2_000)});
        let state = serde_json::json!({"syncResult": {"resources": vec![result; 500]}});
        let operation_state = serde_json::from_value(state).unwrap();
        let mut status = ApplicationStatus { operation_state, ..ApplicationStatus::default() };

        fit_messages(&mut status);
        let once = status.clone();
        fit_messages(&mut status);

        assert!(serde_json::to_vec(&status).unwrap().len() < 2 * MESSAGES_BUDGET);
        assert_eq!(status, once);
    }

    #[test]
    fn replacing_one_condition_equals_setting_them_all() {
        let others = || [SYNC_ERROR, "Held", "SourceWarning"].map(|it| Condition::new(it, "other"));
        let all = |message: &str| {
            let pinned = (!message.is_empty()).then(|| Condition::new("Pinned", message));
            others().into_iter().chain(pinned).collect()
        };

        for (before, after) in
            [("", "waits"), ("waits", "waits"), ("waits", "failed"), ("waits", "")]
        {
            let mut replaced = ApplicationStatus::default();
            set_conditions(&mut replaced, all(before), at(1));
            let mut set = replaced.clone();

            replace_condition(&mut replaced, Condition::new("Pinned", after), at(2));
            set_conditions(&mut set, all(after), at(2));
            assert_eq!(replaced, set, "{before:?} to {after:?}");
        }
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
