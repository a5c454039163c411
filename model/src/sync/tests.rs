use chrono::TimeDelta;
use serde_json::json;

use super::Decision::{Heal, Rest, Sync, Wait};
use super::WaitReason::{
    BackingOff, Failed, Manual, Protected, PruningOff, Restricted, SelfHealOff, WouldEmpty,
};
use super::*;
use crate::names::annotation::SYNC_RECORD;
use crate::{Application, OperationState, SyncPolicyAutomated, Time, yaml};

const NONE: Differences = Differences {
    to_apply: 0,
    to_prune: 0,
    protected: 0,
    unrecorded: 0,
    namespace_metadata: false,
    emptied: false,
};
const DRIFT: Differences = Differences { to_apply: 1, ..NONE };
const EXTRA: Differences = Differences { to_prune: 1, ..NONE };
const KEPT: Differences = Differences { protected: 1, ..NONE };
const EMPTIED: Differences = Differences { emptied: true, ..EXTRA };
const ADOPTED: Differences = Differences { unrecorded: 1, ..NONE };
const LABELS: Differences = Differences { namespace_metadata: true, ..NONE };

fn at(seconds: i64) -> chrono::DateTime<chrono::Utc> {
    Time::default().0 + TimeDelta::seconds(seconds)
}

fn synced(content: &str) -> Attempt {
    let state =
        "{phase: Succeeded, startedAt: '1970-01-01T00:00:00Z', finishedAt: '1970-01-01T00:00:00Z'}";
    Attempt::of(&yaml::read(state).unwrap(), ContentId::of(content))
}

fn failed(content: &str) -> Attempt {
    Attempt { failure: Some("no".into()), ..synced(content) }
}

/// The sources hold the content `new`.
fn situation<'a>(
    policy: Option<&'a SyncPolicyAutomated>,
    differences: Differences,
    last_attempt: Option<&'a Attempt>,
) -> Situation<'a> {
    Situation {
        policy,
        content: ContentId::of("new"),
        differences,
        last_attempt,
        restriction: None,
        dependency: None,
        backoff: HEAL_BACKOFF,
        now: at(0),
    }
}

#[test]
fn new_content_is_synced_once_and_drift_only_with_self_heal() {
    let all = "{prune: true, selfHeal: true}";
    for (policy, differences, last, expected) in [
        ("null", NONE, None, Rest),
        ("null", DRIFT, None, Wait(Manual)),
        (all, NONE, Some(failed("old")), Rest),
        ("{}", ADOPTED, Some(synced("old")), Decision::Record),
        ("{}", ADOPTED, Some(synced("new")), Rest),
        ("{}", ADOPTED, None, Rest),
        ("{}", DRIFT, None, Sync),
        ("{}", DRIFT, Some(synced("old")), Sync),
        ("{}", DRIFT, Some(failed("old")), Sync),
        ("{}", DRIFT, Some(synced("new")), Wait(SelfHealOff)),
        (all, DRIFT, Some(synced("new")), Heal { count: 1 }),
        (all, DRIFT, Some(failed("new")), Wait(Failed("no".into()))),
        ("{}", EXTRA, Some(synced("old")), Wait(PruningOff)),
        (all, EXTRA, Some(synced("old")), Sync),
        (all, EXTRA, Some(synced("new")), Heal { count: 1 }),
        (all, KEPT, Some(synced("old")), Sync),
        (all, KEPT, Some(synced("new")), Wait(Protected)),
        (all, EMPTIED, Some(synced("old")), Wait(WouldEmpty)),
        ("{prune: true, allowEmpty: true}", EMPTIED, Some(synced("old")), Sync),
        ("{}", LABELS, Some(synced("old")), Sync),
        ("{}", LABELS, Some(failed("new")), Wait(Failed("no".into()))),
    ] {
        let read: Option<SyncPolicyAutomated> = yaml::read(policy).unwrap();
        let decision = decide(&situation(read.as_ref(), differences, last.as_ref()));
        assert_eq!(decision, expected, "{policy} {differences:?} {last:?}");
    }
}

#[test]
fn drift_that_keeps_coming_back_is_healed_ever_more_slowly() {
    let policy = yaml::read("selfHeal: true").unwrap();
    for (heals, elapsed, expected) in [
        (0, -5, Heal { count: 1 }),
        (1, 1, Wait(BackingOff { until: at(2) })),
        (3, 8, Wait(BackingOff { until: at(18) })),
        (3, 18, Heal { count: 4 }),
        (3, 900, Heal { count: 1 }),
        (i64::from(u32::MAX), 299, Wait(BackingOff { until: at(300) })),
    ] {
        let last = Attempt { heals, ..synced("new") };
        let later = Situation { now: at(elapsed), ..situation(Some(&policy), DRIFT, Some(&last)) };
        assert_eq!(decide(&later), expected, "{heals} heals, {elapsed} s");
    }
}

#[test]
fn a_window_holds_syncs_and_heals_until_it_changes() {
    let policy = yaml::read("selfHeal: true").unwrap();
    let window = Restriction::Window { next_change: Some(at(60)) };

    for last in [synced("old"), synced("new")] {
        let open = situation(Some(&policy), DRIFT, Some(&last));
        let closed = Situation { restriction: Some(window.clone()), ..open };
        assert_eq!(decide(&closed), Wait(Restricted(window.clone())));
    }
    assert_eq!(Restricted(window).ends_at(), Some(at(60)));
}

fn operation(request: &str, phase: &str) -> OperationState {
    let rest = "startedAt: '1970-01-01T00:00:09Z', syncResult: {source: {repoURL: r}, revision: b}";
    yaml::read(&format!("{{operation: {request}, phase: {phase}, {rest}}}")).unwrap()
}

#[test]
fn dry_runs_and_partial_syncs_leave_the_last_attempt_to_the_history() {
    let partial = "sync: {resources: [{kind: Pod, name: a}]}";
    for (request, phase, revision) in [
        ("{sync: {}}".to_owned(), "Failed", "b"),
        (format!("{{{partial}, initiatedBy: {{automated: true}}}}"), "Succeeded", "b"),
        (format!("{{{partial}}}"), "Succeeded", "a"),
        ("{sync: {dryRun: true}}".to_owned(), "Succeeded", "a"),
        ("{sync: {}}".to_owned(), "Running", "a"),
    ] {
        let mut app: Application =
            yaml::read("status: {history: [{source: {repoURL: r}, revision: a}]}").unwrap();
        app.status.operation_state = Some(Box::new(operation(&request, phase)));

        assert_eq!(Attempt::unrecorded(&app, None).unwrap().0.revisions, [revision], "{request}");
        let newer_than_the_record = Attempt::unrecorded(&app, Some(&synced("old"))).is_some();
        assert_eq!(newer_than_the_record, revision == "b", "{request}");
    }
}

#[test]
fn being_synced_makes_the_content_the_baseline_but_excuses_no_failure() {
    for (attempt, last, expected) in [
        (synced("old"), None, synced("new")),
        (failed("old"), None, synced("new")),
        (failed("new"), None, failed("new")),
        (failed("new"), Some("{sync: {dryRun: true}}"), failed("new")),
        (failed("new"), Some("{sync: {resources: [{kind: Pod, name: a}]}}"), synced("new")),
    ] {
        let mut record =
            SyncRecord { pin: None, compared: ContentId::of("new"), attempt: Some(attempt) };
        record.note_synced(last.map(|request| operation(request, "Succeeded")).as_ref());
        assert_eq!(record.attempt, Some(expected), "{last:?}");
    }
}

#[test]
fn a_dry_run_does_not_count_as_having_labelled_the_namespace() {
    let wanted = "spec: {syncPolicy: {managedNamespaceMetadata: {labels: {team: shop}}}}";
    let mut app: Application = yaml::read(wanted).unwrap();
    let record =
        SyncRecord { pin: None, compared: ContentId::of("new"), attempt: Some(synced("old")) };
    app.metadata.annotations.insert(SYNC_RECORD.into(), json!(record).to_string());

    for (request, changed) in [("{sync: {dryRun: true}}", true), ("{sync: {}}", false)] {
        let mut state = operation(request, "Succeeded");
        state.sync_result.as_mut().unwrap().managed_namespace_metadata =
            app.spec.managed_namespace_metadata().cloned();
        app.status.operation_state = Some(Box::new(state));
        assert_eq!(app.namespace_metadata_changed(), changed, "{request}");
    }
}

#[test]
fn only_a_whole_object_id_is_a_commit() {
    assert_eq!(CommitSha::parse(&"AB".repeat(20)).unwrap().as_str(), "ab".repeat(20));
    for text in ["", "main", "abcdef1", &"g".repeat(40), &"a".repeat(41)] {
        assert_eq!(Revision::new(text), Revision::Version(text.to_owned()));
    }
}

#[test]
fn only_new_content_waits_for_a_dependency() {
    let policy = SyncPolicyAutomated { self_heal: Some(true), ..SyncPolicyAutomated::default() };
    let synced = Attempt::of(
        &crate::OperationState { phase: crate::OperationPhase::Succeeded, ..Default::default() },
        ContentId::of("new"),
    );
    let with = |last| {
        decide(&Situation {
            dependency: Some("db".into()),
            ..situation(Some(&policy), DRIFT, last)
        })
    };

    assert_eq!(with(None), Decision::Wait(WaitReason::Dependency("db".into())));
    assert_eq!(with(Some(&synced)), Decision::Heal { count: 1 });
}
