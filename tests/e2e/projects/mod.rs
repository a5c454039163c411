//! What a project allows.

mod clouds;
mod clusters;
mod signatures;

use argosy_tests::manifests::{
    app_spec, in_namespace, merged, namespace, open_project_spec, secret,
};
use argosy_tests::{Case, Value, Want, World, eventually, json, stays};

use crate::sync::{assert_ended, colour};

/// Gives the case a project of its own, and returns the part of a spec that names it.
fn restrict(case: &Case, rules: Value) -> Value {
    case.world.create("AppProject", &case.name, merged(open_project_spec(), rules));
    json!({"project": case.name})
}

#[test]
fn sources_destinations_and_kinds_are_checked_and_rechecked() {
    let case = World::shared().case();
    let spec = restrict(&case, json!({"sourceRepos": ["*", format!("!{}", case.repo.url)]}));
    case.manual(json!([colour("a", "red"), secret("key", &[])]), spec);
    case.world.wait_for_condition(&case.name, "InvalidSpecError", "repository");
    restrict(&case, json!({"destinations": [{"server": "*", "namespace": "other-*"}]}));
    case.world.wait_for_condition(&case.name, "InvalidSpecError", "namespace");
    restrict(&case, json!({"namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}]}));
    eventually(|| case.world.condition(&case.name, "InvalidSpecError").is_none());
    assert_ended(&case.sync(json!({})), "Failed", "not permitted");
    assert_eq!(case.written(), [""; 0]);
}

#[test]
fn a_global_projects_window_holds_automated_syncs_only() {
    let world = World::private();
    world.configure("argocd-cm", json!({"globalProjects": "- {projectName: everyone, labelSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}}"}));
    let window = json!({"kind": "deny", "schedule": "* * * * *", "duration": "1h", "timeZone": "Asia/Tokyo", "applications": ["*"], "manualSync": true});
    world.create("AppProject", "everyone", json!({"syncWindows": [window]}));

    let world = world.started();
    let case = world.case();
    case.automated(json!([colour("a", "red")]), json!({}));
    case.wait_for(Want::idle().sync("OutOfSync"));
    stays(1, || case.names("ConfigMap").is_empty());
    assert_ended(&case.sync(json!({})), "Succeeded", "");

    let revision = case.push(json!([colour("a", "blue")]));
    case.wait_for(Want::idle().revision(&revision).sync("OutOfSync"));
    world.create("AppProject", "everyone", json!({"description": "open"}));
    case.wait_for(Want::synced_to(&revision));
}

#[test]
fn orphans_are_reported_and_left_alone() {
    let case = World::shared().case();
    case.deployed(
        json!([colour("a", "red")]),
        restrict(&case, json!({"orphanedResources": {"warn": true}})),
    );
    case.world.hub.apply(in_namespace(colour("stray", "red"), &case.name));
    case.world.wait_for_condition(&case.name, "OrphanedResourceWarning", "stray");
    case.world.hub.delete("ConfigMap", "stray", &case.name);
    eventually(|| case.world.condition(&case.name, "OrphanedResourceWarning").is_none());
}

#[test]
fn a_sync_has_only_the_rights_of_the_projects_account() {
    let world = World::private();
    world.configure("argocd-cm", json!({"application.sync.impersonation.enabled": "true"}));
    let world = world.started();
    let case = world.case();
    world.hub.apply(namespace(&case.name));

    let accounts = json!([{"server": "*", "namespace": "*", "defaultServiceAccount": "deployer"}]);
    let spec = merged(
        restrict(&case, json!({"destinationServiceAccounts": accounts})),
        json!({"syncPolicy": null}),
    );
    case.manual(json!([colour("a", "red")]), spec);
    assert_ended(&case.sync(json!({})), "Failed", "deployer");

    let account = format!("--serviceaccount={}:deployer", case.name);
    world.hub.kubectl(
        &[
            "create",
            "rolebinding",
            "all",
            "--clusterrole=cluster-admin",
            &account,
            "-n",
            &case.name,
        ],
        "",
    );
    eventually(|| case.sync(json!({}))["phase"] == "Succeeded");
}

#[test]
fn an_application_in_another_namespace_needs_its_projects_consent() {
    let world = World::private();
    let case = world.case();
    world.hub.apply(namespace(&case.name));
    world.operator.flag(&format!("--application-namespaces={}", case.name)).start();

    let revision = case.repo.commit([("a.yaml", colour("a", "red"))]);
    let spec = merged(app_spec(&case.repo, &case.name), restrict(&case, json!({})));
    world.create_with("Application", "shop", spec, json!({"namespace": case.name}));

    let name = format!("{}/shop", case.name);
    world.wait_for_condition(&name, "InvalidSpecError", "does not accept");
    restrict(&case, json!({"sourceNamespaces": [case.name]}));
    world.wait_for(&name, Want::synced_to(&revision));

    let mark =
        case.live("ConfigMap", "a")["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"]
            .take();
    assert!(mark.as_str().unwrap().starts_with(&format!("{}_shop:", case.name)));
}
