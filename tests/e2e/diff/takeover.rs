//! Objects and status that Argo CD, or an earlier Argosy, has left behind.

use argosy_tests::manifests::{annotated, config_map, in_namespace, namespace, secret};
use argosy_tests::{Case, Value, Want, World, eventually, eventually_eq, json};

const CLIENT_SIDE: &[&str] = &["apply", "--field-manager=argocd-controller", "-f-"];
/// Argo CD with `ServerSideApply=true`, and every Argosy before the three-way merge.
const SERVER_SIDE: &[&str] =
    &["apply", "--server-side", "--force-conflicts", "--field-manager=argocd-controller", "-f-"];
const BOTH: [(&str, &str); 2] = [("kept", "1"), ("dropped", "1")];

/// Applies the object with its tracking mark, as Argo CD does.
fn leave_behind(case: &Case, command: &[&str], object: Value) {
    let mark = format!("{}:/{}:{0}/a", case.name, object["kind"].as_str().unwrap());
    let object = annotated(object, &[("argocd.argoproj.io/tracking-id", &mark)]);

    case.world.hub.apply(namespace(&case.name));
    case.world.hub.kubectl(command, &in_namespace(object, &case.name).to_string());
}

fn keys(case: &Case, kind: &str) -> Vec<String> {
    case.live(kind, "a")["data"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn taking_over_writes_nothing_and_later_drops_what_git_drops() {
    for (earlier, option) in [CLIENT_SIDE, SERVER_SIDE].into_iter().flat_map(|earlier| {
        ["ServerSideApply=false", "ServerSideApply=true"].map(|option| (earlier, option))
    }) {
        let case = World::shared().case();
        let objects = |data| [config_map("a", data), secret("a", data)];
        for object in objects(&BOTH) {
            leave_behind(&case, earlier, object);
        }

        let spec = json!({"syncPolicy": {"syncOptions": [option]}});
        let first = case.automated(json!(objects(&BOTH)), spec);
        case.wait_for(Want::synced_to(&first));
        assert_eq!(case.written(), [""; 0], "{earlier:?}, then {option}");

        let second = case.push(json!(objects(&BOTH[..1])));
        case.wait_for(Want::synced_to(&second));
        for kind in ["ConfigMap", "Secret"] {
            assert_eq!(keys(&case, kind), ["kept"], "{kind}: {earlier:?}, then {option}");
        }
    }
}

#[test]
fn after_going_back_a_field_that_argosy_applied_is_removed_too() {
    for (later, option) in
        [(CLIENT_SIDE, "ServerSideApply=false"), (SERVER_SIDE, "ServerSideApply=true")]
    {
        let case = World::shared().case();
        case.manual(json!([config_map("a", &BOTH)]), json!({}));
        case.sync(json!({"syncOptions": ["CreateNamespace=true", option]}));

        leave_behind(&case, later, config_map("a", &BOTH[..1]));

        assert_eq!(keys(&case, "ConfigMap"), ["kept"], "{option}");
    }
}

#[test]
fn an_observer_reports_where_it_disagrees_and_writes_nothing() {
    let world = World::private();
    let case = world.case();
    leave_behind(&case, CLIENT_SIDE, config_map("a", &[("colour", "green")]));

    let revision = case.automated(json!([config_map("a", &[("colour", "red")])]), json!({}));
    world.patch_app(&case.name, json!({"status": {"sync": {"status": "Synced", "revision": revision}, "health": {"status": "Healthy"}}}));
    world.operator.flag("--observe").start();
    eventually(|| world.operator.logs().contains("sync is OutOfSync, stored as Synced"));
    eventually_eq(|| world.operator.metric("argosy_observe_disagreements", &[]), 1.0);
    assert_eq!(world.writes(), []);
}
