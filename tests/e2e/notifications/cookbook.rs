//! The examples in the docs, through `argosy notifications`.

use argosy_model::yaml;
use argosy_tests::manifests::merged;
use argosy_tests::{Finished, Value, argosy, finish, json, scratch_dir};

/// A trigger, a subject that it fires for, what that sends, and a change that keeps it quiet.
const CASES: &str = r#"
prod-degraded: [{metadata: {labels: {env: prod}}, status: {health: {status: Degraded}}}, shop, {metadata: {labels: null}}]
fleet-deployed:
- status: {health: {status: Healthy}, sync: {revision: abc}, operationState: {phase: Succeeded, syncResult: {revision: abc}}}
- 1 Applications now run abc
- status: {operationState: {phase: Failed}}
slow-sync:
- status: {operationState: {phase: Running, startedAt: "2030-01-01T11:00:00Z", operation: {}}}
- shop
- status: {operationState: {startedAt: "2030-01-01T11:55:00Z"}}
night-sync:
- status: {operationState: {startedAt: "2030-01-01T06:30:00Z", operation: {initiatedBy: {username: admin}}}}
- admin synced shop
- status: {operationState: {startedAt: "2030-01-01T07:30:00Z"}}
floating-image: [{status: {summary: {images: ["a:1", b]}}}, "runs a:1, b", {status: {summary: {images: ["a:1"]}}}]
drift-report: [{status: {sync: {status: OutOfSync}}}, "Out of sync: shop", {status: {sync: {status: Synced}}}]
empty-set:
- {kind: ApplicationSet, status: {conditions: [{type: ResourcesUpToDate, status: "True"}]}}
- shop has no Applications
- status: {resources: [{name: a}]}
"#;

fn notifications(name: &str, data: &Value, words: &[&str], input: &Value) -> Finished {
    let file = scratch_dir("cookbook").join("config.yaml");
    std::fs::write(
        &file,
        yaml::write(&json!({"kind": "ConfigMap", "metadata": {"name": name}, "data": data})),
    )
    .unwrap();
    finish(argosy().arg("notifications").args(words).arg("-f").arg(file), &input.to_string())
}

#[test]
fn every_example_checks_out_and_fires_when_it_says() {
    let cases = yaml::read_value(CASES).unwrap();
    let examples: Vec<_> =
        include_str!("../../../docs/cookbook.md").split("```yaml").skip(1).collect();
    assert_eq!(examples.len(), cases.as_object().unwrap().len());

    for example in examples {
        let data = merged(
            yaml::read_value(example.split("```").next().unwrap()).unwrap(),
            json!({"service.slack": "token: t"}),
        );
        let trigger =
            data.as_object().unwrap().keys().find_map(|key| key.strip_prefix("trigger.")).unwrap();
        notifications(super::CONFIG, &data, &["check"], &Value::Null).success();
        let case = &cases[trigger];
        let fires =
            merged(json!({"kind": "Application", "metadata": {"name": "shop"}}), case[0].clone());
        let words = [
            "test",
            "--app=-",
            "-ojson",
            "--now=2030-01-01T12:00:00Z",
            "--to=slack:ops",
            "--trigger",
            trigger,
        ];
        let [loud, quiet] = [fires.clone(), merged(fires, case[2].clone())]
            .map(|subject| notifications(super::CONFIG, &data, &words, &subject).json());
        assert_eq!((&loud["fired"], &quiet["fired"]), (&json!([trigger]), &json!([])));
        assert!(loud["messages"].to_string().contains(case[1].as_str().unwrap()), "{loud:#}");
    }
}

#[test]
fn check_names_a_misspelt_field_and_migrate_prints_rhai() {
    let data = json!({"trigger.t": "- when: app.status.helth.status in ['Degraded']\n  send: [app-created]"});
    let checked = notifications("argocd-notifications-cm", &data, &["check"], &Value::Null);
    assert!(format!("{}{}", checked.stdout, checked.stderr).contains("helth"), "{checked:?}");
    let migrated =
        notifications("argocd-notifications-cm", &data, &["migrate"], &Value::Null).success();
    assert!(migrated.contains(super::CONFIG) && migrated.contains(r#""Degraded""#), "{migrated}");
}
