use std::time::Duration;

use argosy_model::{Application, ObjectKey, SyncStatusCode, Time, yaml};
use chrono::TimeDelta;

use super::automated::{Decision, HealBackoff, decide};
use super::operation::{self, Outcome, Release};
use crate::status::{Discrepancy, Findings, Remedy};

/// What is decided about drift at revision `b`, `elapsed` seconds after the last operation.
fn decision(policy: &str, last: &str, remedy: Remedy, elapsed: i64) -> String {
    let source = "source: {repoURL: r}";
    let state = format!("finishedAt: '1970-01-01T00:00:00Z', {}", last.replace("SOURCE", source));
    let app: Application = yaml::read(&format!(
        "{{spec: {{{source}, syncPolicy: {policy}}}, status: {{operationState: {{{state}}}}}}}"
    ))
    .unwrap();
    let key = ObjectKey::new("", "ConfigMap", "shop", "a");
    let findings = Findings {
        sync: SyncStatusCode::OutOfSync,
        resources: vec![argosy_model::ResourceStatus::default()],
        discrepancies: vec![Discrepancy { key, remedy, detail: String::new() }],
        ..Findings::default()
    };
    let release = Release { revisions: vec!["b".into()], ..Release::target_of(&app) };
    match decide(
        &app,
        &release,
        &findings,
        HealBackoff::default(),
        Time::default().0 + TimeDelta::seconds(elapsed),
    ) {
        Decision::Sync(operation) => {
            format!("sync {}", operation.sync.unwrap().auto_heal_attempts_count)
        }
        Decision::Refuse(_) => "refuse".to_owned(),
        other => format!("{other:?}"),
    }
}

#[test]
fn an_automated_sync_runs_once_for_a_revision_and_heals_ever_more_slowly() {
    let last = |phase, revision, heals| {
        format!(
            "phase: {phase}, syncResult: {{SOURCE, revision: {revision}}}, operation: {{sync: {{autoHealAttemptsCount: {heals}}}}}"
        )
    };
    let (plain, healing) = ("{automated: {}}", "{automated: {selfHeal: true}}");
    for (policy, last, remedy, elapsed, expected) in [
        ("{}", last("Succeeded", "a", 0), Remedy::Apply, 0, "Rest"),
        (plain, last("Failed", "a", 0), Remedy::Apply, 0, "sync 0"),
        (plain, last("Succeeded", "a", 0), Remedy::Prune, 0, "Rest"),
        (plain, last("Succeeded", "b", 0), Remedy::Apply, 0, "Rest"),
        (healing, last("Failed", "b", 0), Remedy::Apply, 0, "refuse"),
        (healing, last("Succeeded", "b", 0), Remedy::Apply, 0, "sync 1"),
        (healing, last("Succeeded", "b", 3), Remedy::Apply, 8, "Later(10s)"),
        (healing, last("Succeeded", "b", 3), Remedy::Apply, 18, "sync 4"),
        (healing, last("Succeeded", "b", 3), Remedy::Apply, 900, "sync 1"),
    ] {
        assert_eq!(decision(policy, &last, remedy, elapsed), expected, "{policy} {last}");
    }
}

#[test]
fn retries_back_off_up_to_their_cap_and_end_at_their_limit() {
    let retry = "retry: {limit: 3, backoff: {duration: 10s, factor: 3, maxDuration: 1m}}";
    let (start, mut pauses) = (Time::default(), Vec::new());
    let mut state = operation::begin(yaml::read(retry).unwrap(), start);
    while !state.phase.is_finished() {
        operation::conclude(&mut state, Outcome::Error("no".into()), start);
        if let Some(due) = operation::next_attempt(&state) {
            pauses.push((due - start.0).to_std().unwrap());
            operation::begin_next_attempt(&mut state);
        }
    }
    assert_eq!(pauses, [10, 30, 60].map(Duration::from_secs));
}
