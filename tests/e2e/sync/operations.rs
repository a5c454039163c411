use argosy_tests::manifests::deployment;
use argosy_tests::{Want, World, eventually, eventually_eq, json, stays};

use super::{assert_ended, colour, hook, in_wave};

#[test]
fn a_manual_sync_can_be_dry_selective_and_rolled_back() {
    let case = World::shared().case();
    let first = case.manual(json!([colour("a", "red"), colour("b", "red")]), json!({}));
    case.wait_for(Want::idle().sync("OutOfSync").health("Missing"));
    assert_ended(&case.sync(json!({"dryRun": true})), "Succeeded", &first);
    assert_eq!(case.written(), [""; 0]);
    case.sync(json!({"resources": [{"kind": "ConfigMap", "name": "a"}]}));
    assert_eq!(case.names("ConfigMap"), ["a"]);
    case.sync(json!({}));

    case.push(json!([colour("a", "blue")]));
    assert_ended(&case.sync(json!({})), "Succeeded", "PruneSkipped");
    assert_ended(&case.sync(json!({"prune": true})), "Succeeded", "Pruned");
    assert_eq!(case.names("ConfigMap"), ["a"]);

    case.sync(json!({"revision": first}));
    assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], "red");
    case.wait_for(Want::idle().sync("OutOfSync"));
}

#[test]
fn a_second_sync_writes_nothing_and_leaves_events() {
    let case = World::shared().case();
    case.deployed(json!([colour("a", "red"), deployment("web", "web:1")]), json!({}));
    let before = case.written();
    assert_ended(&case.sync(json!({})), "Succeeded", "Synced");
    assert_eq!(case.written(), before);

    let events = || case.world.hub.list("Event", &case.world.namespace, "");
    eventually(|| {
        events().iter().any(|event| {
            event["involvedObject"]["name"] == *case.name && event["reason"] == "OperationCompleted"
        })
    });
}

#[test]
fn one_invalid_object_stops_a_sync_before_its_first_write() {
    let case = World::shared().case();
    case.deployed(json!([colour("a", "red")]), json!({"syncPolicy": {"retry": {"limit": 0}}}));
    let mut broken = in_wave(deployment("web", "web:1"), "1");
    broken["spec"]["replicas"] = json!(-1);
    case.world.patch_app(&case.name, json!({"spec": {"syncPolicy": {"automated": null}}}));
    case.push(json!([colour("a", "blue"), broken]));
    assert_ended(&case.sync(json!({})), "Failed", "spec.replicas");
    assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], "red");
}

#[test]
fn a_wave_waits_for_health_until_the_sync_is_terminated() {
    let case = World::shared().case();
    case.manual(
        json!([deployment("db", "db:hang"), in_wave(colour("late", "red"), "1")]),
        json!({}),
    );
    case.world.request_sync(&case.name, json!({}));
    eventually(|| case.live("Deployment", "db").is_object());
    stays(1, || case.names("ConfigMap").is_empty());
    case.world
        .patch_app(&case.name, json!({"status": {"operationState": {"phase": "Terminating"}}}));
    assert_ended(&case.wait_for(Want::idle())["status"]["operationState"], "Failed", "terminated");
    assert_eq!(case.names("ConfigMap"), [""; 0]);
}

#[test]
fn a_sync_that_takes_too_long_is_terminated() {
    let world = World::private();
    world.operator.flag("--sync-timeout=2s").start();
    let case = world.case();
    case.manual(json!([hook("migrate", "PreSync", "job:hang")]), json!({}));
    assert_ended(&case.sync(json!({})), "Failed", "timed out");
    eventually_eq(|| case.names("Job").len(), 0);
}

#[test]
fn a_failed_sync_is_retried_until_a_newer_commit_supersedes_it() {
    let case = World::shared().case();
    let retry = json!({"limit": 100, "backoff": {"duration": "1s", "factor": 1}});
    case.automated(
        json!([hook("check", "PreSync", "job:fail"), colour("a", "red")]),
        json!({"syncPolicy": {"retry": retry}}),
    );
    eventually(|| case.app()["status"]["operationState"]["retryCount"].as_i64() >= Some(2));

    let mended = case.push(json!([colour("a", "blue")]));
    case.wait_for(Want::synced_to(&mended).phase("Succeeded"));
}

#[test]
fn self_heal_backs_off_when_something_fights_it() {
    let world = World::private();
    world.operator.flag("--self-heal-backoff=1h").flag("--self-heal-backoff-cap=1h").start();
    let case = world.case();
    case.deployed(json!([colour("a", "red")]), json!({}));

    let shade = || case.live("ConfigMap", "a")["data"]["colour"].take();
    case.edit("ConfigMap", "a", json!({"data": {"colour": "green"}}));
    eventually_eq(shade, "red");
    case.wait_for(Want::synced());
    case.edit("ConfigMap", "a", json!({"data": {"colour": "green"}}));
    case.wait_for(Want::idle().sync("OutOfSync"));
    stays(2, || shade() == "green");
    case.push(json!([colour("a", "blue")]));
    eventually_eq(shade, "blue");
}

#[test]
fn an_empty_source_prunes_nothing_unless_that_is_allowed() {
    let case = World::shared().case();
    case.deployed(json!([colour("a", "red")]), json!({}));
    case.push(json!([]));
    case.world.wait_for_condition(&case.name, "SyncError", "");
    assert_eq!(case.names("ConfigMap"), ["a"]);

    case.world.patch_app(
        &case.name,
        json!({"spec": {"syncPolicy": {"automated": {"allowEmpty": true}}}}),
    );
    eventually_eq(|| case.names("ConfigMap").len(), 0);
}
