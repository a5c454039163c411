//! What no prune and no cascade takes.

use argosy_tests::manifests::{annotated, app_spec, merged, namespace, secret};
use argosy_tests::{Case, Value, Want, World, eventually, eventually_eq, json};

use super::{assert_ended, colour, hook};

const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

fn uid(case: &Case, name: &str) -> Value {
    case.live("ConfigMap", name)["metadata"]["uid"].take()
}

#[test]
fn a_namespace_in_use_and_what_helm_keeps_are_not_pruned() {
    let case = World::shared().case();
    let kept = annotated(colour("kept", "red"), &[("helm.sh/resource-policy", "keep")]);
    let objects = json!([namespace(&case.name), colour("a", "red"), kept]);
    case.deployed(objects, json!({"syncPolicy": {"syncOptions": null}}));

    case.push(json!([colour("a", "blue")]));

    case.world.wait_for_condition(&case.name, "SyncWaiting", "protected");
    assert_ended(&case.app()["status"]["operationState"], "Succeeded", "still holds objects");
    assert_eq!(case.names("ConfigMap"), ["a", "kept"]);
    assert_eq!(case.world.hub.get("Namespace", &case.name, "")["status"]["phase"], "Active");
}

#[test]
fn a_managed_namespace_outlives_its_manifest() {
    let case = World::shared().case();
    let policy = json!({"syncPolicy": {"automated": {"allowEmpty": true}}});
    case.deployed(json!([namespace(&case.name), colour("a", "red")]), policy);

    let emptied = case.push(json!([]));

    case.wait_for(Want::synced_to(&emptied));
    assert_eq!(case.world.hub.get("Namespace", &case.name, "")["status"]["phase"], "Active");
}

#[test]
fn an_application_that_its_parent_renames_keeps_its_objects() {
    let (parent, child) = (World::shared().case(), World::shared().case());
    let (world, renamed) = (parent.world, format!("{}-renamed", child.name));
    child.repo.commit([("a.yaml", colour("a", "red"))]);
    let named = |name: &str| {
        json!([{
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": name, "namespace": world.namespace, "finalizers": [CASCADE]},
            "spec": app_spec(&child.repo, &child.name),
        }])
    };
    parent.deployed(named(&child.name), json!({}));
    child.wait_for(Want::synced().phase("Succeeded"));
    let before = uid(&child, "a");

    parent.push(named(&renamed));

    eventually(|| child.app().is_null());
    world.wait_for(&renamed, Want::synced());
    assert_eq!(uid(&child, "a"), before);
}

#[test]
fn a_recreated_application_prunes_its_objects_of_a_kind_that_has_left_git() {
    let world = World::private().started();
    let case = world.case();
    case.deployed(json!([colour("a", "red"), secret("old", &[])]), json!({}));

    world.operator.kill();
    world.hub.delete("Application", &case.name, &world.namespace);
    case.automated(json!([colour("a", "red")]), json!({}));
    world.operator.start();

    eventually_eq(|| case.names("Secret"), [""; 0]);
}

#[test]
fn a_deletion_waits_for_whatever_cannot_be_read() {
    let world = World::private().started();
    let (case, spoke) = (world.case(), world.spoke());
    case.deployed(json!([colour("a", "red")]), json!({"destination": {"server": spoke.server}}));
    world.patch_app(&case.name, json!({"metadata": {"finalizers": [CASCADE]}}));
    let setting = |key: &str, value: Value| world.configure("argocd-cm", json!({key: value}));

    world.typed_secret("cluster", "cluster-spoke", &[("server", &spoke.server), ("config", "{")]);
    world.wait_for_condition(&case.name, "InvalidSpecError", "not JSON");
    world.hub.delete("Application", &case.name, &world.namespace);
    world.wait_for_condition(&case.name, "DeletionError", "not JSON");

    setting("globalProjects", "- [".into());
    setting("application.resourceTrackingMethod", "labels".into());
    world.hub.delete("Secret", "cluster-spoke", &world.namespace);
    world.wait_for_condition(&case.name, "DeletionWarning", "unless it returns");
    world.spoke();
    for key in ["globalProjects", "application.resourceTrackingMethod"] {
        world.wait_for_condition(&case.name, "DeletionError", key);
        assert_eq!(spoke.names("ConfigMap", &case.name, ""), ["a"]);
        setting(key, Value::Null);
    }

    eventually(|| case.app().is_null());
    assert_eq!(spoke.names("ConfigMap", &case.name, ""), [""; 0]);
}

#[test]
fn a_hook_that_cannot_be_deleted_is_named_in_the_result() {
    let case = World::shared().case();
    let name = &case.name;
    let admission = |kind: &str, spec: Value| {
        let head = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind});
        case.world.hub.apply(merged(head, json!({"metadata": {"name": name}, "spec": spec})));
    };
    let rule = json!({"apiGroups": ["batch"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["jobs"]});
    let validations = json!([{"expression": format!("request.namespace != '{name}'")}]);
    admission(
        "ValidatingAdmissionPolicy",
        json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations}),
    );
    admission(
        "ValidatingAdmissionPolicyBinding",
        json!({"policyName": name, "validationActions": ["Deny"]}),
    );

    let policy = [("argocd.argoproj.io/hook-delete-policy", "HookSucceeded")];
    case.manual(json!([annotated(hook("once", "PreSync", "job:1"), &policy)]), json!({}));

    // The policy takes a moment to come into force.
    let names_it =
        |state: &Value| state["message"].as_str().unwrap().contains("could not be deleted");
    let state = eventually(|| Some(case.sync(json!({}))).filter(names_it));
    assert_ended(&state, "Succeeded", r#""hookPhase":"Error""#);
}
