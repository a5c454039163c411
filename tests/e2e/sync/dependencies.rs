//! Objects that can be written only once something else has been.

use argosy_tests::manifests::{app_spec, in_namespace, merged, namespace};
use argosy_tests::{Value, Want, World, json, stays};

use super::{assert_ended, colour, hook, in_wave};

#[test]
fn a_namespace_comes_before_the_hooks_and_waves_in_it() {
    let case = World::shared().case();
    let [first, second] = ["a", "b"].map(|suffix| format!("{}-{suffix}", case.name));
    let objects = json!([
        namespace(&first),
        in_namespace(hook("migrate", "PreSync", "task:1"), &first),
        in_wave(namespace(&second), "3"),
        in_namespace(colour("early", "red"), &second),
    ]);

    case.manual(objects, json!({}));
    assert_ended(&case.sync(json!({})), "Succeeded", "");
}

#[test]
fn a_binding_can_change_its_role() {
    let case = World::shared().case();
    let binding = |role| {
        json!([{
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "team"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
        }])
    };

    case.deployed(binding("view"), json!({}));
    case.wait_for(Want::synced_to(&case.push(binding("edit"))).phase("Succeeded"));
    assert_eq!(case.live("RoleBinding", "team")["roleRef"]["name"], "edit");
}

#[test]
fn a_port_that_the_sync_frees_can_be_taken_and_no_other() {
    let case = World::shared().case();
    let service = |name, port| {
        json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
            "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]},
        })
    };

    case.manual(json!([service("old", 30001)]), json!({}));
    case.sync(json!({}));
    let new = in_wave(service("new", 30001), "1");
    case.push(json!([service("old", 30001), new, colour("a", "red")]));
    assert_ended(&case.sync(json!({})), "Failed", "already allocated");
    assert_eq!(case.names("ConfigMap"), [""; 0]);

    case.push(json!([service("old", 30002), new]));
    assert_ended(&case.sync(json!({})), "Succeeded", "");
}

#[test]
fn objects_that_one_commit_moves_to_another_application_survive() {
    let (world, case) = (World::shared(), World::shared().case());
    let names: Vec<_> = (10..30).map(|number| format!("moved-{number}")).collect();
    let moved: Value = names.iter().map(|name| colour(name, "red")).collect();
    let commit = |holder| {
        case.push_files(["a", "b"].map(|folder| {
            let objects = if folder == holder { moved.clone() } else { json!([]) };
            (format!("{folder}/all.yaml"), objects)
        }))
    };

    case.repo
        .commit(["a", "b"].map(|folder| (format!("{folder}/own.yaml"), colour(folder, "red"))));
    for folder in ["a", "b"] {
        let spec =
            json!({"source": {"path": folder}, "syncPolicy": {"automated": {"selfHeal": false}}});
        let spec = merged(app_spec(&case.repo, &case.name), spec);
        world.create("Application", &format!("{}-{folder}", case.name), spec);
    }

    for holder in ["a", "b", "a", "b"] {
        let revision = commit(holder);
        for folder in ["a", "b"] {
            world.wait_for(&format!("{}-{folder}", case.name), Want::synced_to(&revision));
        }
        stays(1, || case.names("ConfigMap").ends_with(&names));
    }
}
