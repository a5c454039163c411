//! `argosy health`, and health rules in the running operator.

use std::{fs, path::PathBuf};

use argosy_tests::{argosy, finish, json, scratch_dir};

const OBJECTS: &str = "
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}
- {apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, status: {conditions: [{type: Failed, status: 'True', message: out of tries}]}}
---
{apiVersion: shop.example.com/v1, kind: Till, metadata: {name: one}, status: {state: OPEN}}
";

fn folder_with(files: &[(&str, &str)]) -> PathBuf {
    let folder = scratch_dir("customizations");
    for (path, text) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    }
    folder
}

#[test]
fn each_object_gets_its_health_in_order() {
    let none = json!({"status": null, "message": ""});
    let report = finish(argosy().args(["health", "-f-", "-ojson"]), OBJECTS).json();
    assert_eq!(report, json!([none, {"status": "Degraded", "message": "out of tries"}, none]));
    let table = finish(argosy().args(["health", "-f-"]), OBJECTS).success();
    assert!(table.contains("migrate  Degraded  out of tries"), "{table}");
}

#[test]
fn argocd_cm_wins_over_the_folder_and_the_folder_over_built_in_rules() {
    let settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm},
                     data: {resource.customizations.health.rhai.ConfigMap: missing()}}";
    let folder = folder_with(&[
        ("argocd-cm.yaml", settings),
        ("ConfigMap/health.rhai", "healthy()"),
        ("batch/Job/health.rhai", "suspended(obj.metadata.name)"),
        (
            "_.example.com/_/health.lua",
            "return {status = 'Healthy', message = obj.status.state:lower()}",
        ),
    ]);
    let mut command = argosy();
    command.args(["health", "-f-", "-ojson", "--customizations"]).arg(&folder);
    assert_eq!(
        finish(command.arg("--config").arg(folder.join("argocd-cm.yaml")), OBJECTS).json(),
        json!([
            {"status": "Missing", "message": ""},
            {"status": "Suspended", "message": "migrate"},
            {"status": "Healthy", "message": "open"},
        ])
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (arguments, input, cause) in [
        (&["-f-"][..], "kind: [", "line"),
        (&["-f-"], "name: web", "object 1 has no kind"),
        (&["-f-"], "kind: Pod", "a Pod has no apiVersion"),
        (&["-f", "absent.yaml"], "", "could not read absent.yaml"),
        (&["-f-", "--customizations", "absent"], OBJECTS, "could not read absent"),
    ] {
        let message = finish(argosy().arg("health").args(arguments), input).failure();
        assert!(message.contains(cause), "{message}");
    }
}
