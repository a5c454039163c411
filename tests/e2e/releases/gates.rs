//! Steps, and the way back.

use std::thread::sleep;
use std::time::Duration;

use argosy_tests::manifests::{annotated, job};
use argosy_tests::rings::versioned;
use argosy_tests::{
    Recorder, Reply, Value, Want, World, eventually, eventually_eq, json, scratch_dir, stays,
};

fn with(mut objects: Value, more: Value) -> Value {
    objects.as_array_mut().unwrap().push(more);
    objects
}

#[test]
fn a_bad_commit_goes_back_without_hooks_or_lost_data_and_is_told_once() {
    let (world, hook) = (World::private(), Recorder::start());
    world.configure(
        "argosy-notifications-cm",
        json!({"service.webhook.team": format!("url: {}", hook.url)}),
    );
    world.operator.start();
    let mut rings = world.rings().deployed();
    let migration = annotated(job("migrate", "task:1"), &[("argocd.argoproj.io/hook", "PreSync")]);
    let good = rings.case.push(with(versioned(2, "web:1"), migration));
    drop(["dev", "prod"].map(|ring| world.wait_for(&rings.member(ring), Want::synced_to(&good))));

    rings.annotations["notifications.argoproj.io/subscribe.on-release-rolled-back.team"] =
        "".into();
    rings.gate(json!({"deadline": "4s"}), json!({}));
    let dev = rings.member("dev");
    world.hub.delete("Job", "migrate", &dev);
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let bad = rings.case.push(with(versioned(3, "web:hang"), claim));

    rings.wait_for_phase(0, "RolledBack");
    world.wait_for(&dev, Want::idle().revision(&good).phase("Succeeded"));
    world.wait_for_condition(&dev, "Pinned", "rolled back");
    assert!(eventually(|| hook.requests().pop()).text().contains(&bad[..7]));

    world.operator.kill();
    world.operator.start();
    stays(3, || (rings.runs("dev"), rings.runs("prod"), hook.requests().len()) == (2, 2, 1));
    assert!(!world.hub.exists("Job", "migrate", &dev));
    assert!(
        world.hub.get("PersistentVolumeClaim", "data", &dev)["metadata"]
            .get("deletionTimestamp")
            .is_none()
    );
    assert!(world.hub.exists("PersistentVolumeClaim", "data", &dev));

    rings.case.push(versioned(4, "web:1"));
    eventually_eq(|| rings.runs("prod"), 4);
}

#[test]
fn a_shut_gate_heals_drift_syncs_the_pin_and_costs_no_request() {
    let world = World::private().started();
    let mut rings = world.rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));
    rings.case.push(versioned(2, "web:1"));
    rings.wait_for_phase(1, "NeedsApproval");

    world.hub.patch(
        "ConfigMap",
        "version",
        &rings.member("prod"),
        json!({"data": {"number": "9"}}),
    );
    eventually_eq(|| rings.runs("prod"), 1);
    world.wait_for(&rings.member("prod"), Want::synced());
    world.sync(&rings.member("prod"), json!({}));
    assert_eq!(rings.runs("prod"), 1);

    sleep(Duration::from_secs(3));
    let requests = || world.requests().iter().filter(|it| it.resource != "leases").count();
    let before = requests();
    stays(3, || requests() == before);

    rings.ask("approve");
    eventually_eq(|| rings.runs("prod"), 2);
}

#[test]
fn a_check_is_asked_only_where_allowed_and_with_its_secret() {
    let (world, metrics) = (
        World::private().started(),
        Recorder::answering(|_| Reply::json(200, json!({"ratio": 0.5}))),
    );
    world.typed_secret("rollout-check", "metrics", &[("authorization", "Bearer word")]);
    let mut rings = world.rings().deployed();
    let check = json!({"name": "errors", "url": format!("{}/{{{{ app.metadata.name }}}}", metrics.url), "every": "1s", "when": "result.ratio < 0.01", "failures": 2, "headersFrom": "metrics"});
    rings.gate(json!({}), json!({}));
    rings.gate(json!({"checks": [check]}), json!({}));

    eventually(|| {
        world.hub.get("ApplicationSet", &rings.case.name, &world.namespace)["status"]
            .to_string()
            .contains("rollout.checkOrigins")
    });
    rings.case.push(versioned(2, "web:1"));
    stays(2, || rings.runs("dev") == 1);

    world.configure("argocd-cm", json!({"rollout.checkOrigins": metrics.url}));
    rings.wait_for_phase(0, "RolledBack");
    let asked = metrics.at(&format!("/{}", rings.member("dev")));
    assert_eq!((asked.len(), asked[0].header("authorization")), (2, "Bearer word"));

    metrics.respond_with(|_| Reply::json(200, json!({"ratio": 0})));
    rings.ask("retry");
    eventually_eq(|| rings.runs("prod"), 2);
}

#[test]
fn time_without_an_operator_is_no_soak() {
    let world = World::private().started();
    let mut rings = world.rings().deployed();
    rings.gate(json!({"soak": "7s"}), json!({}));
    rings.case.push(versioned(2, "web:1"));
    rings.wait_for_phase(0, "Soaking");

    world.operator.terminate();
    sleep(Duration::from_secs(8));
    world.operator.start();

    stays(3, || rings.runs("prod") == 1);
    eventually_eq(|| rings.runs("prod"), 2);
}

#[test]
fn a_failed_sync_halts_and_a_retry_syncs_again() {
    let mut rings = World::shared().rings();
    rings.spec = json!({"syncPolicy": {"retry": {"limit": 0}}});
    let mut rings = rings.deployed();
    rings.annotations["argosy.dev/rollout"] =
        "{onFailure: halt, steps: [{name: dev, selector: ring=dev}, {name: prod}]}".into();
    rings.apply();
    eventually(|| rings.step(0).is_object());

    let late = format!("{}-late", rings.case.name);
    let stray = argosy_tests::manifests::in_namespace(crate::sync::colour("a", "red"), &late);
    rings.case.push(with(versioned(2, "web:1"), stray));
    rings.wait_for_phase(0, "Halted");

    rings.case.world.hub.apply(argosy_tests::manifests::namespace(&late));
    rings.ask("retry");
    eventually_eq(|| rings.runs("dev"), 2);
}

#[test]
fn a_pin_that_was_pushed_away_leaves_the_member_as_it_runs() {
    let world = World::private().started();
    let mut rings = world.rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));

    let repo = &rings.case.repo;
    world.operator.terminate();
    repo.write("all.yaml", versioned(2, "web:1"));
    repo.git(&["commit", "--all", "--amend", "--message=Rewritten"]);
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "--prune=now", "--quiet"]);
    // The old cache cannot simply be removed: a fetch may outlive the operator and write to it.
    world.operator.flag(&format!("--cache-dir={}", scratch_dir("empty-cache").display())).start();

    world.wait_for_condition(&rings.member("prod"), "ComparisonError", "can no longer be had");
    assert_eq!(rings.runs("prod"), 1);
    rings.wait_for_phase(1, "NeedsApproval");
    rings.ask("approve");
    eventually_eq(|| rings.runs("prod"), 2);
}
