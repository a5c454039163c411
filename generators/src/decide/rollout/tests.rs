use argosy_model::names::annotation::REFRESH;
use std::sync::Arc;

use argosy_model::names::annotation::SYNC_RECORD;
use argosy_model::sync::{Attempt, ContentId, SyncRecord};
use argosy_model::{
    Application, HealthStatusCode, OperationPhase, OperationState, Resource, SyncStatusCode,
};
use serde_json::json;

use super::{Moves, Progress, Steps, suspend_automation};
use crate::testing::set;

fn steps(max_update: &str) -> Steps {
    let step = |stage| {
        format!(
            "{{matchExpressions: [{{key: stage, operator: In, values: [{stage}]}}], maxUpdate: {max_update}}}"
        )
    };
    let strategy = format!(
        "strategy: {{type: RollingSync, deletionOrder: Reverse, rollingSync: {{steps: [{}, {}]}}}}",
        step("dev"),
        step("prod")
    );
    Steps::of(&set(&strategy).spec).unwrap().unwrap()
}

/// A healthy Application in the stage that its name starts with, compared with `branch@revision`.
fn app(name: &str, at: &str, sync: SyncStatusCode) -> Application {
    let (branch, revision) = at.split_once('@').unwrap();
    let source = json!({"repoURL": "https://git.test/r", "targetRevision": branch});
    let resources = json!([{"kind": "ConfigMap", "name": "a", "status": sync}]);
    let record =
        json!(SyncRecord { pin: None, compared: ContentId::of(at), attempt: None }).to_string();
    let sync = json!({"status": sync, "revision": revision, "comparedTo": {"source": source}});

    Application::from_value(json!({
        "metadata": {"name": name, "labels": {"stage": name.split('-').next()}, "annotations": {SYNC_RECORD: record}},
        "spec": {"source": source},
        "status": {"sync": sync, "resources": resources, "health": {"status": "Healthy"}},
    }))
    .unwrap()
}

fn synced(name: &str, at: &str) -> Application {
    app(name, at, SyncStatusCode::Synced)
}

fn behind(name: &str, at: &str) -> Application {
    app(name, at, SyncStatusCode::OutOfSync)
}

fn after_sync(mut application: Application, phase: OperationPhase) -> Application {
    let mut record = SyncRecord::of(&application).unwrap();
    let state = OperationState { phase, ..Default::default() };
    record.attempt = Some(Attempt::of(&state, record.compared));

    application.metadata.annotations.insert(SYNC_RECORD.into(), json!(record).to_string());
    application
}

fn described(moves: &Moves) -> Vec<String> {
    let refreshes = moves.refresh.iter().map(|app| format!("refresh {}", app.metadata.name));
    let syncs = moves.sync.iter().map(|(app, op)| {
        format!("sync {} {}", app.metadata.name, op.sync.as_ref().unwrap().revision)
    });
    refreshes.chain(syncs).collect()
}

fn shared(applications: &[Application]) -> Vec<Arc<Application>> {
    applications.iter().cloned().map(Arc::new).collect()
}

fn moves(progress: &mut Progress, applications: &[Application]) -> Vec<String> {
    described(&progress.advance(&steps("100%"), &shared(applications), true))
}

#[test]
fn a_step_is_pinned_to_the_revision_that_the_earlier_one_ran() {
    let progress = &mut Progress::default();
    assert_eq!(
        moves(progress, &[behind("dev", "main@2"), behind("prod", "main@2")]),
        ["sync dev 2"]
    );
    let apps = [synced("dev", "main@2"), behind("prod", "main@2"), behind("manual", "main@2")];
    assert_eq!(moves(progress, &apps), ["sync prod 2"]);
}

#[test]
fn a_step_that_sees_a_commit_first_refreshes_the_earlier_one_and_waits() {
    let progress = &mut Progress::default();
    let apps = [synced("dev", "main@1"), behind("prod", "main@2")];
    assert_eq!(moves(progress, &apps), ["refresh dev", "refresh prod"]);
    assert!(moves(progress, &apps).is_empty(), "it neither syncs nor refreshes in a loop");
}

#[test]
fn a_step_on_another_branch_must_be_compared_again() {
    let progress = &mut Progress::default();
    let mut apps = [synced("dev", "next@7"), behind("prod", "main@2")];
    assert_eq!(moves(progress, &apps), ["refresh dev"]);

    apps[0].metadata.annotations.insert(REFRESH.into(), "normal".into());
    assert!(moves(progress, &apps).is_empty());
    apps[0].metadata.annotations.remove(REFRESH);
    assert_eq!(moves(progress, &apps), ["sync prod 2"]);
    assert_eq!(
        moves(progress, &[synced("dev", "next@7"), behind("prod", "main@3")]),
        ["refresh dev"]
    );
}

#[test]
fn an_earlier_step_in_any_doubt_holds_the_next() {
    let changed = |change: fn(&mut Application)| {
        let mut dev = synced("dev", "main@2");
        change(&mut dev);
        dev
    };

    for dev in [
        changed(|dev| dev.status.health.status = HealthStatusCode::Progressing),
        changed(|dev| dev.status.sync.status = SyncStatusCode::Unknown),
        changed(|dev| dev.spec.source.as_mut().unwrap().path = "edited".into()),
        changed(|dev| dev.operation = Some(Box::default())),
        after_sync(synced("dev", "main@2"), OperationPhase::Failed),
        after_sync(behind("dev", "main@2"), OperationPhase::Failed),
    ] {
        let apps = [dev, behind("prod", "main@2")];
        assert!(moves(&mut Progress::default(), &apps).is_empty(), "{:?}", apps[0]);
    }

    let without_dev = shared(&[behind("prod", "main@2")]);
    assert!(Progress::default().advance(&steps("1"), &without_dev, false).sync.is_empty());
}

#[test]
fn max_update_counts_those_that_are_not_yet_healthy() {
    let mut apps: Vec<_> = (0..5).map(|n| behind(&format!("dev-{n}"), "main@2")).collect();
    let started = |limit, apps: &[Application]| {
        Progress::default().advance(&steps(limit), &shared(apps), true).sync.len()
    };
    assert_eq!(["0", "2", "10%", "50%", "0%"].map(|limit| started(limit, &apps)), [0, 2, 1, 2, 0]);

    apps[0] = synced("dev-0", "main@2");
    apps[0].status.health.status = HealthStatusCode::Progressing;
    assert_eq!(started("2", &apps), 1);
}

#[test]
fn drift_is_synced_once_and_not_in_a_loop() {
    let progress = &mut Progress::default();
    let drifted = [after_sync(behind("dev", "main@2"), OperationPhase::Succeeded)];
    assert_eq!(moves(progress, &drifted), ["sync dev 2"]);
    assert!(moves(progress, &drifted).is_empty());
    moves(progress, &[synced("dev", "main@2")]);
    assert_eq!(moves(progress, &drifted), ["sync dev 2"]);
}

#[test]
fn deletion_goes_from_the_last_step_to_the_first() {
    let mut deletable = shared(&["dev", "prod-1", "prod-2"].map(|name| synced(name, "main@1")));
    steps("1").keep_next_to_delete(&mut deletable);
    assert_eq!(
        deletable.iter().map(|app| &app.metadata.name).collect::<Vec<_>>(),
        ["prod-1", "prod-2"]
    );
}

#[test]
fn a_rollout_prunes_only_where_automation_would_have() {
    for (enabled, prunes) in [(None, true), (Some(false), false)] {
        let mut dev = behind("dev", "main@2");
        dev.spec.sync_policy =
            serde_json::from_value(json!({"automated": {"enabled": enabled, "prune": true}}))
                .unwrap();
        suspend_automation(&mut dev);
        assert!(dev.spec.automation().is_none());

        let moves = Progress::default().advance(&steps("1"), &shared(&[dev]), true);
        assert_eq!(moves.sync[0].1.sync.as_ref().unwrap().prune, prunes);
    }
}

#[test]
fn a_rollout_empties_no_application_that_automation_would_not() {
    for (allow_empty, syncs) in [(false, 0), (true, 1)] {
        let mut dev = behind("dev", "main@2");
        dev.status.resources[0].requires_pruning = true;
        let policy = json!({"automated": {"prune": true, "allowEmpty": allow_empty}});
        dev.spec.sync_policy = serde_json::from_value(policy).unwrap();
        suspend_automation(&mut dev);

        assert_eq!(moves(&mut Progress::default(), &[dev]).len(), syncs);
    }
}

#[test]
fn a_mistyped_strategy_is_refused() {
    for strategy in [
        "{type: Rolling}",
        "{deletionOrder: Backwards}",
        "{type: RollingSync, rollingSync: {steps: [{maxUpdate: some}]}}",
        "{type: RollingSync, rollingSync: {steps: [{matchExpressions: [{operator: Exists}]}]}}",
    ] {
        assert!(Steps::of(&set(&format!("strategy: {strategy}")).spec).is_err(), "{strategy}");
    }
}
