//! Objects and status that Argo CD has left behind.

use argosy_tests::manifests::{annotated, config_map, in_namespace, namespace};
use argosy_tests::{Case, Want, World, eventually, eventually_eq, json};

/// As Argo CD writes it by default: client-side, under its own manager's name.
fn leave_behind(case: &Case, data: &[(&str, &str)]) {
    let mark = format!("{}:/ConfigMap:{0}/a", case.name);
    let object = in_namespace(
        annotated(config_map("a", data), &[("argocd.argoproj.io/tracking-id", &mark)]),
        &case.name,
    );
    case.world.hub.apply(namespace(&case.name));
    case.world
        .hub
        .kubectl(&["apply", "--field-manager=argocd-controller", "-f", "-"], &object.to_string());
}

#[test]
fn taking_over_writes_nothing_and_later_drops_what_git_drops() {
    let case = World::shared().case();
    let data = [("kept", "1"), ("dropped", "1")];
    leave_behind(&case, &data);
    let first = case.automated(json!([config_map("a", &data)]), json!({}));
    case.wait_for(Want::synced_to(&first));
    assert_eq!(case.written(), [""; 0]);
    let second = case.push(json!([config_map("a", &data[..1])]));
    case.wait_for(Want::synced_to(&second));
    assert_eq!(case.live("ConfigMap", "a")["data"], json!({"kept": "1"}));
}

#[test]
fn an_observer_reports_where_it_disagrees_and_writes_nothing() {
    let world = World::private();
    let case = world.case();
    leave_behind(&case, &[("colour", "green")]);
    let revision = case.automated(json!([config_map("a", &[("colour", "red")])]), json!({}));
    world.patch_app(&case.name, json!({"status": {"sync": {"status": "Synced", "revision": revision}, "health": {"status": "Healthy"}}}));
    world.operator.flag("--observe").start();
    eventually(|| world.operator.logs().contains("sync is OutOfSync, stored as Synced"));
    eventually_eq(|| world.operator.metric("argosy_observe_disagreements", &[]), 1.0);
    assert_eq!(world.writes(), []);
}
