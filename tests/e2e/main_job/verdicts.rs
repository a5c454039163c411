//! Commands never report all clear when something is wrong, and the everyday verbs work.

use argosy_tests::manifests::{app_spec, deployment};
use argosy_tests::{Want, World, argosy, finish, json, scratch_dir};

use crate::sync::colour;

#[test]
fn generate_refuses_one_name_twice_and_reads_a_folder() {
    let folder = scratch_dir("twins");
    let template = json!({"metadata": {"name": "same"}, "spec": {"project": "default", "destination": {"name": "{{id}}"}}});
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "twins"},
        "spec": {"generators": [{"list": {"elements": [{"id": "a"}, {"id": "b"}]}}], "template": template},
    });
    std::fs::write(folder.join("set.YAML"), set.to_string()).unwrap();

    let run = finish(argosy().args(["generate", "-f"]).arg(&folder), "");
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("same is generated more than once"), "{}", run.stderr);
}

#[test]
fn notifications_test_fails_with_its_template() {
    let app = scratch_dir("rehearsal").join("app.yaml");
    std::fs::write(
        &app,
        "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}",
    )
    .unwrap();

    let try_out = |field: &str| {
        let data = json!({"service.slack": "token: x", "trigger.t": "[{when: 'true', send: [t]}]", "template.t": format!("message: '{{{{ app.{field} }}}}'")});
        let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argosy-notifications-cm"}, "data": data});
        let words = ["notifications", "test", "-f", "-", "--trigger=t", "--to=slack:ops", "--app"];
        finish(argosy().args(words).arg(&app), &settings.to_string()).code
    };

    assert_eq!([try_out("metadata.name"), try_out("metadata.labels.team")], [Some(0), Some(1)]);
}

#[test]
fn the_everyday_verbs_show_and_change_an_applications_resources() {
    let (world, case) = (World::shared(), World::shared().case());
    case.push_files([
        ("Chart.yaml", json!({"apiVersion": "v2", "name": "shop", "version": "1.0.0"})),
        ("templates/all.yaml", json!([colour("a", "red"), deployment("web", "web:1")])),
    ]);
    world.create("Application", &case.name, app_spec(&case.repo, &case.name));
    world.wait_for(&case.name, Want::synced());
    let run = |words: &[&str]| world.run(&[&["app"], words].concat()).success();

    assert!(run(&["manifests", &case.name]).contains("colour: red"));
    assert!(run(&["resources", &case.name]).contains("ReplicaSet"));
    assert!(run(&["actions", "list", &case.name]).contains("Deployment web: restart"));

    run(&["actions", "run", &case.name, "restart", "--kind=Deployment"]);
    assert!(case.live("Deployment", "web")["spec"]["template"].to_string().contains("restartedAt"));

    run(&["confirm-deletion", &case.name]);
    assert!(run(&["get", &case.name, "-oyaml"]).contains("deletion-approved"));

    run(&["set", &case.name, "--sync-policy=manual", "-p", "gone=1", "-p", "kept=2"]);
    run(&["unset", &case.name, "-p", "gone"]);
    let stored = world.hub.get("Application", &case.name, &world.namespace);
    assert_eq!(
        stored["spec"]["source"]["helm"]["parameters"],
        json!([{"name": "kept", "value": "2"}])
    );
}
