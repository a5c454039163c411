use argosy_model::Time;
use argosy_tests::manifests::{deployment, merged};
use argosy_tests::{Value, Want, World, eventually, eventually_eq, json, stays};

use super::{assert_ended, colour, in_wave, with_options};

#[test]
fn pruning_can_be_refused_or_left_to_a_confirmation() {
    let case = World::shared().case();
    let (kept, asked) = (
        with_options(colour("kept", "red"), "Prune=false"),
        with_options(colour("asked", "red"), "Prune=confirm"),
    );
    case.deployed(json!([colour("a", "red"), kept, asked]), json!({}));
    case.push(json!([colour("a", "red")]));
    eventually(|| case.app()["status"]["operationState"]["phase"] == "Running");
    stays(1, || case.names("ConfigMap").len() == 3);
    case.world.patch_app(
        &case.name,
        json!({"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": Time::now()}}}),
    );
    eventually_eq(|| case.names("ConfigMap"), ["a", "kept"]);
}

#[test]
fn prune_last_waits_for_every_wave() {
    let case = World::shared().case();
    case.deployed(
        json!([colour("old", "red")]),
        json!({"syncPolicy": {"syncOptions": ["CreateNamespace=true", "PruneLast=true"]}}),
    );

    let revision = case.push(json!([in_wave(colour("new", "red"), "5")]));
    case.wait_for(Want::synced_to(&revision));
    assert_eq!(case.written(), ["old", "new", "old"]);
}

#[test]
fn only_force_recreates_and_only_replace_drops_the_fields_of_others() {
    let case = World::shared().case();
    let frozen = |shade| merged(colour("frozen", shade), json!({"immutable": true}));
    case.manual(json!([frozen("red"), colour("a", "red")]), json!({}));
    case.sync(json!({}));
    case.edit("ConfigMap", "a", json!({"data": {"theirs": "1"}}));
    case.push(json!([frozen("blue"), colour("a", "red")]));
    assert_ended(&case.sync(json!({})), "Failed", "immutable");

    case.push(json!([
        with_options(frozen("blue"), "Force=true,Replace=true"),
        with_options(colour("a", "blue"), "Replace=true")
    ]));
    assert_ended(&case.sync(json!({})), "Succeeded", "");

    assert_eq!(
        ["frozen", "a"].map(|name| case.live("ConfigMap", name)["data"].take()),
        [(); 2].map(|()| json!({"colour": "blue"}))
    );
}

#[test]
fn what_server_side_apply_refuses_still_deploys() {
    let case = World::shared().case();
    case.deployed(json!([deployment("web", "web:1")]), json!({}));
    let mut odd =
        merged(deployment("web", "web:1"), json!({"spec": {"strategy": {"type": "Recreate"}}}));
    odd["spec"]["template"]["spec"]["containers"][0]["env"] =
        json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]);

    let revision = case.push(json!([odd]));
    case.wait_for(Want::synced_to(&revision).phase("Succeeded"));
    assert_eq!(case.live("Deployment", "web")["spec"]["strategy"], json!({"type": "Recreate"}));
}

#[test]
fn a_created_namespace_keeps_its_managed_metadata() {
    let case = World::shared().case();
    let policy =
        |labels: Value| json!({"syncPolicy": {"managedNamespaceMetadata": {"labels": labels}}});
    case.deployed(json!([colour("a", "red")]), policy(json!({"team": "shop", "tier": "1"})));

    let labels = || case.world.hub.get("Namespace", &case.name, "")["metadata"]["labels"].take();
    assert_eq!(labels()["tier"], "1");
    case.world
        .patch_app(&case.name, json!({"spec": policy(json!({"team": "cart", "tier": null}))}));
    eventually(|| labels()["team"] == "cart" && labels()["tier"].is_null());
}

#[test]
fn a_definition_and_its_objects_deploy_together_and_only_the_objects_are_pruned() {
    let case = World::shared().case();
    let group = format!("{}.example.com", case.name);
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]},
    });
    let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "w"}, "spec": {"size": 1}});
    case.deployed(json!([widget, in_wave(definition, "1"), colour("a", "red")]), json!({}));
    assert_eq!(case.live(&format!("Widget.{group}"), "w")["spec"]["size"], 1);

    let revision = case.push(json!([colour("a", "blue")]));
    case.wait_for(Want::synced_to(&revision));
    eventually(|| !case.world.hub.exists(&format!("Widget.{group}"), "w", &case.name));
    assert!(case.world.hub.exists("CustomResourceDefinition", &format!("widgets.{group}"), ""));
}
