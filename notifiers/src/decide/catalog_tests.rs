//! The built-in triggers, each through the states that it must and must not announce.

use serde_json::{Value, json};

use crate::services::KINDS;
use crate::subject::Subject;
use crate::testing::{Life, NOON, app, merged, set, settings, synced};

const LATER: &str = "2030-01-01T12:05:00Z";

fn life(trigger: &str) -> Life {
    Life::following(trigger, &[])
}

/// Synced and healthy at the revision, but for these parts of the status.
fn but(revision: &str, status: Value) -> Subject {
    app(merged(synced(revision, "Healthy"), Value::from_iter([("status", status)])))
}

fn health(status: &str) -> Subject {
    app(synced("a", status))
}

fn operation(phase: &str, started: &str) -> Subject {
    but("a", json!({"operationState": {"phase": phase, "startedAt": started}}))
}

fn rollout(states: [&str; 2]) -> Subject {
    let one = |status| json!({"application": "shop", "status": status, "step": "1", "lastTransitionTime": NOON});
    set(json!({"status": {"applicationStatus": states.map(one)}}))
}

fn set_condition(kind: &str, status: &str) -> Subject {
    set(json!({"status": {"conditions": [{"type": kind, "status": status, "message": "why"}]}}))
}

#[test]
fn on_deployed_waits_for_health_that_is_newer_than_the_sync() {
    let states = [
        app(json!({})),
        but("a", json!({"operationState": {"phase": "Running"}})),
        but("a", json!({"operationState": {"finishedAt": LATER}})),
        health("Progressing"),
        health("Healthy"),
        health("Degraded"),
        health("Healthy"),
        but("b", json!({"operationState": {"operation": {"sync": {"dryRun": true}}}})),
        app(synced("b", "Healthy")),
    ];
    assert_eq!(life("on-deployed").counts(states), [0, 0, 0, 0, 1, 0, 0, 0, 1]);
}

#[test]
fn on_deployed_follows_each_of_several_sources() {
    let at = |revisions: [&str; 2]| {
        let result = json!({"revision": null, "revisions": revisions});
        but("", json!({"operationState": {"syncResult": result}}))
    };
    let states = [["a", "1.0.0"], ["a", "1.0.0"], ["a", "1.1.0"]].map(at);
    assert_eq!(life("on-deployed").counts(states), [1, 0, 1]);
}

#[test]
fn on_deployed_announces_a_rollback_even_from_a_revision_that_never_was_healthy() {
    let after = |past: &[&str], health| {
        let entries = past.iter().enumerate();
        let history: Vec<_> =
            entries.map(|(id, at)| json!({"id": id, "revision": at, "deployedAt": NOON})).collect();
        but(past[past.len() - 1], json!({"history": history, "health": {"status": health}}))
    };

    let mut life = life("on-deployed");
    assert_eq!(life.see(after(&["a"], "Healthy")), ["shop is deployed and healthy"]);
    assert!(life.see(after(&["a", "b"], "Degraded")).is_empty());
    assert_eq!(
        life.see(after(&["a", "b", "a"], "Healthy")),
        ["shop was rolled back and is healthy"]
    );
}

#[test]
fn each_operation_is_announced_once_by_its_own_trigger() {
    for (trigger, phase) in [
        ("on-sync-running", "Running"),
        ("on-sync-succeeded", "Succeeded"),
        ("on-sync-failed", "Failed"),
        ("on-sync-failed", "Error"),
    ] {
        let states = [("Terminating", NOON), (phase, NOON), (phase, NOON), (phase, LATER)];
        let counts = life(trigger).counts(states.map(|(phase, started)| operation(phase, started)));
        assert_eq!(counts, [0, 1, 0, 1], "{trigger}");
    }
}

#[test]
fn health_is_announced_when_it_is_lost_and_when_it_returns() {
    let states =
        || ["Healthy", "Degraded", "Progressing", "Healthy", "Progressing", "Healthy"].map(health);
    assert_eq!(life("on-health-degraded").counts(states()), [0, 1, 0, 0, 0, 0]);
    assert_eq!(life("on-recovered").counts(states()), [0, 0, 0, 1, 0, 0]);
}

#[test]
fn an_applications_start_end_and_failed_comparison_are_announced() {
    let states = || {
        let unknown = but("a", json!({"sync": {"status": "Unknown"}}));
        [app(json!({})), unknown, health("Healthy"), health("Healthy").being_deleted()]
    };
    assert_eq!(life("on-created").counts(states()), [1, 0, 0, 0]);
    assert_eq!(life("on-sync-status-unknown").counts(states()), [0, 1, 0, 0]);
    assert_eq!(life("on-deleted").counts(states()), [0, 0, 0, 1]);
}

#[test]
fn on_drift_tells_a_changed_cluster_from_a_new_commit() {
    let differs =
        |revision| but("a", json!({"sync": {"status": "OutOfSync", "revision": revision}}));
    let states = [health("Healthy"), differs("a"), differs("a"), health("Healthy"), differs("b")];
    assert_eq!(life("on-drift").counts(states), [0, 1, 0, 0, 0]);

    let healed = json!({"startedAt": LATER, "operation": {"initiatedBy": {"automated": true}}});
    let states = [health("Healthy"), but("a", json!({"operationState": healed}))];
    assert_eq!(life("on-drift").counts(states), [0, 1]);
}

#[test]
fn a_sets_conditions_and_rollouts_are_announced() {
    for (trigger, kind) in
        [("on-generation-failed", "ErrorOccurred"), ("on-deletion-held", "DeletionHeld")]
    {
        let states = [set(json!({})), set_condition(kind, "False"), set_condition(kind, "True")];
        assert_eq!(life(trigger).counts(states), [0, 0, 1], "{trigger}");
    }
    let states = [["Healthy"; 2], ["Healthy", "Progressing"], ["Healthy"; 2], ["Healthy"; 2]];
    assert_eq!(life("on-rollout-finished").counts(states.map(rollout)), [0, 0, 1, 0]);

    let (mut life, waiting) = (life("on-rollout-stuck"), || [rollout(["Progressing", "Waiting"])]);
    assert_eq!([life.wait(899).counts(waiting()), life.wait(2).counts(waiting())], [[0], [1]]);
}

#[test]
fn one_annotation_and_one_service_of_any_kind_are_enough() {
    for kind in KINDS {
        let service: Value = kind.required_settings.iter().map(|name| (*name, "x")).collect();
        let key = format!("service.{}.it", kind.name);
        let mut life = Life::new(settings(&[(&key, &service.to_string())], &[]));
        let annotations = json!({"notifications.argoproj.io/subscribe.on-deployed.it": "ops"});
        let subscribed =
            merged(synced("a", "Healthy"), json!({"metadata": {"annotations": annotations}}));
        let [content] = &life.contents(app(subscribed))[..] else { panic!("{}", kind.name) };
        assert!(content.message.starts_with("shop is deployed and healthy"), "{content:?}");
    }
}

#[test]
fn each_event_of_a_release_is_one_message() {
    use argosy_model::ReleaseOutcome::{Finished, Halted, NeedsApproval, RolledBack};

    let Subject::Set(gated) = set(json!({})) else { unreachable!() };
    let event = |id, outcome| {
        let (lane, step, revision) = ("shop".into(), "dev".into(), "abc1234".into());
        let event =
            argosy_model::ReleaseEvent { id, outcome, lane, step, revision, ..Default::default() };
        Subject::Release(gated.clone(), event.into())
    };

    for (trigger, outcome, expected) in [
        ("on-release-rolled-back", RolledBack, "shop abc1234 was rolled back in dev"),
        ("on-release-halted", Halted, "shop abc1234 is halted in dev"),
        (
            "on-release-needs-approval",
            NeedsApproval,
            "shop abc1234 waits for approval to enter dev",
        ),
        ("on-release-finished", Finished, "shop abc1234 has passed every step, up to dev"),
    ] {
        let mut life = life(trigger);
        assert_eq!(life.see(event(1, outcome)), [expected]);
        assert_eq!(life.counts([set(json!({})), event(1, outcome), event(2, outcome)]), [0, 0, 1]);
    }
}
