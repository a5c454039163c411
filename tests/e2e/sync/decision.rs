//! What makes an automated sync start, and what must not.

use argosy_tests::{Case, Value, Want, World, eventually, json, stays};

use super::colour;

const RECORD: &str = "argosy.dev/sync-record";

/// An Application without self-heal, whose object `a` has been changed by hand.
fn fixed_by_hand(case: &Case, spec: Value) {
    let policy =
        json!({"source": {"path": "app"}, "syncPolicy": {"automated": {"selfHeal": false}}});
    case.repo.commit([("app/all.yaml", json!([colour("a", "red"), colour("b", "red")]))]);
    case.deployed(json!([]), argosy_tests::manifests::merged(policy, spec));

    case.edit("ConfigMap", "a", json!({"data": {"colour": "by hand"}}));
    case.world.wait_for_condition(&case.name, "SyncWaiting", "self-heal is off");
}

#[track_caller]
fn assert_fix_stays(case: &Case) {
    case.world.refresh(&case.name);
    stays(1, || case.live("ConfigMap", "a")["data"]["colour"] == "by hand");
}

#[test]
fn only_new_content_undoes_a_fix_by_hand() {
    let case = World::shared().case();
    fixed_by_hand(&case, json!({}));

    case.sync(json!({"dryRun": true}));
    assert_fix_stays(&case);

    let elsewhere = case.push_files([("other/b.yaml", colour("b", "red"))]);
    case.wait_for(Want::idle().revision(&elsewhere));
    assert_fix_stays(&case);

    case.sync(json!({"resources": [{"kind": "ConfigMap", "name": "b"}]}));
    assert_fix_stays(&case);

    let changed = case.push_files([("app/c.yaml", colour("c", "red"))]);
    case.wait_for(Want::synced_to(&changed));
}

#[test]
fn a_sync_from_before_there_were_records_still_counts() {
    let world = World::private().started();
    let case = world.case();
    fixed_by_hand(&case, json!({}));

    world.operator.kill();
    world.patch_app(&case.name, json!({"metadata": {"annotations": {RECORD: null}}}));
    let elsewhere = case.repo.commit([("other/b.yaml", colour("b", "red"))]);
    world.operator.start();

    case.wait_for(Want::idle().revision(&elsewhere));
    eventually(|| case.app()["metadata"]["annotations"][RECORD].is_string());
    assert_fix_stays(&case);
}

#[test]
fn a_listing_older_than_the_last_sync_takes_nothing_back() {
    let world = World::private().started();
    let (case, neighbour) = (world.case(), world.case());
    case.deployed(json!([colour("a", "red")]), json!({}));
    neighbour.manual(json!([]), json!({"source": {"repoURL": case.repo.url}}));
    let pause = |value: Value| {
        let annotations = json!({"argocd.argoproj.io/skip-reconcile": value});
        world.patch_app(&case.name, json!({"metadata": {"annotations": annotations}}));
    };

    // The mirror gets the commit under another name, and does not hear that main has followed.
    case.repo.git(&["switch", "--create", "staging"]);
    let newest = case.repo.commit([("b.yaml", colour("b", "red"))]);
    world.refresh(&neighbour.name);
    case.repo.git(&["branch", "--force", "main", "staging"]);
    pause("true".into());

    // Another replica's work, as this one finds it.
    let (other, _) = world.replica();
    world.operator.pause();
    other.start();
    pause(Value::Null);
    case.wait_for(Want::synced_to(&newest));
    let uid = case.live("ConfigMap", "b")["metadata"]["uid"].take();
    other.terminate();
    world.operator.resume();

    case.edit("ConfigMap", "a", json!({"data": {"colour": "drift"}}));
    eventually(|| case.live("ConfigMap", "a")["data"]["colour"] == "red");
    assert_eq!(case.live("ConfigMap", "b")["metadata"]["uid"], uid);
    assert_eq!(case.app()["status"]["history"].as_array().unwrap().len(), 2);
}

#[test]
fn a_name_that_is_both_a_tag_and_a_branch_deploys_neither() {
    let case = World::shared().case();
    case.repo.commit([("a.yaml", colour("a", "red"))]);
    case.repo.git(&["tag", "v1"]);
    case.repo.commit([("a.yaml", colour("a", "blue"))]);
    case.repo.git(&["branch", "v1"]);

    case.automated(json!([]), json!({"source": {"targetRevision": "v1"}}));

    case.world.wait_for_condition(&case.name, "ComparisonError", "refs/tags/v1");
    assert_eq!(case.written(), [""; 0]);
}

#[test]
fn a_paused_cluster_gets_no_write_until_it_is_resumed() {
    let world = World::private().started();
    let (case, spoke) = (world.case(), world.spoke());
    case.deployed(json!([colour("a", "red")]), json!({"destination": {"server": spoke.server}}));
    let pause = |value: &str| {
        let patch =
            json!({"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": value}}});
        world.hub.patch("Secret", "cluster-spoke", &world.namespace, patch);
    };

    pause("true");
    world.operator.start();
    let revision = case.push(json!([colour("b", "red")]));
    stays(3, || spoke.names("ConfigMap", &case.name, "") == ["a"]);

    pause("false");
    case.wait_for(Want::synced_to(&revision));
}
