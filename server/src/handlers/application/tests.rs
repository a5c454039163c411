use argosy_model::{AppProject, Application, Cluster, Operation, Resource, parse_value};
use serde_json::{Value, json};

use super::client_diff::for_client_diff;
use super::operation::{rollback_operation, starting, sync_operation};
use super::write::patched;
use super::{RequestedRevisions, delete, validate};
use crate::json::{Fields, to_json};

fn app(overrides: &Value) -> Application {
    let mut app = json!({"metadata": {"name": "web"}, "spec": {"source": {"repoURL": "https://git.example/a", "path": "."}}});
    json_patch::merge(&mut app, overrides);
    Application::from_value(app).unwrap()
}

#[test]
fn empty_settings_do_not_choose_a_renderer() {
    let mut spec = app(&json!({"spec": {"syncPolicy": {}, "source": {"helm": {}, "kustomize": {}, "directory": {}, "plugin": {}}}})).spec;
    validate::normalize(&mut spec);
    assert_eq!(spec, app(&json!({"spec": {"project": "default", "source": {"plugin": {}}}})).spec);
}

#[test]
fn every_problem_of_a_spec_is_reported_at_once() {
    let project = AppProject::from_value(
        json!({"metadata": {"name": "shop"}, "spec": {"sourceRepos": ["https://ok/*"]}}),
    )
    .unwrap();
    let sources = json!([
        {"repoURL": "https://ann:hush@other/a", "path": ".", "name": "x"},
        {"repoURL": "https://ok/charts", "chart": "web", "name": "x"},
    ]);
    let spec = app(&json!({"spec": {"sources": sources}})).spec;

    assert_eq!(
        validate::problems(&spec.sources, "web", &project, &Cluster::in_cluster()),
        [
            "application repo https://xxxxx@other/a is not permitted in project 'shop'",
            "chart web needs a targetRevision",
            "two sources are named x",
            "destination server 'https://kubernetes.default.svc' and namespace 'web' are not permitted in project 'shop'",
        ]
    );
}

#[test]
fn revisions_are_placed_by_their_source_position() {
    let placed = |only, several: &[&str], positions, sources| {
        let several: Vec<_> = several.iter().map(ToString::to_string).collect();
        RequestedRevisions { only, several: &several, positions }.by_source(sources)
    };

    assert_eq!(placed("", &["c", "a"], &[3, 1], 3).unwrap(), ["a", "", "c"]);
    assert_eq!(placed("v1", &[], &[], 1).unwrap(), ["v1"]);
    for positions in [&[0][..], &[-1], &[3], &[]] {
        assert!(placed("", &["a"], positions, 2).is_err(), "{positions:?}");
    }
    assert!(placed("v1", &[], &[], 2).is_err());
}

#[test]
fn a_sync_takes_the_policys_options_unless_it_brings_its_own() {
    let app =
        app(&json!({"spec": {"syncPolicy": {"syncOptions": ["A=true"], "retry": {"limit": 3}}}}));
    let operation = |request| {
        to_json(&sync_operation(parse_value(request).unwrap(), &app, vec!["abc".to_owned()]))
    };
    let inherited =
        json!({"sync": {"revision": "abc", "syncOptions": ["A=true"]}, "retry": {"limit": 3}});
    assert_eq!(operation(json!({})), inherited);

    let own = operation(json!({"syncOptions": {}, "retryStrategy": {"limit": 1}, "prune": true}));
    assert_eq!(own, json!({"sync": {"revision": "abc", "prune": true}, "retry": {"limit": 1}}));
}

#[test]
fn a_rollback_restores_the_sources_as_well_as_the_revisions() {
    let sources = json!([{"repoURL": "https://old/a"}, {"repoURL": "https://old/b"}]);
    let app = app(
        &json!({"status": {"history": [{"id": 4, "revisions": ["a", "b"], "sources": sources}]}}),
    );
    let operation =
        to_json(&rollback_operation(&parse_value(json!({"id": 4})).unwrap(), &app).unwrap());
    assert_eq!(
        operation["sync"],
        json!({"revisions": ["a", "b"], "sources": sources, "syncStrategy": {"apply": {}}})
    );
    assert!(rollback_operation(&parse_value(json!({"id": 5})).unwrap(), &app).is_err());
}

#[test]
fn an_operation_starts_only_when_none_is_under_way() {
    let start = |state| starting(&app(&state), &Operation::default());
    for busy in [
        json!({"operation": {}}),
        json!({"status": {"operationState": {"phase": "Terminating"}}}),
        json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
    ] {
        assert!(start(busy).is_err());
    }

    let changes = start(json!({"status": {"operationState": {"phase": "Failed"}}})).unwrap();
    assert_eq!(changes[1], ("/status/operationState", Value::Null));
}

#[test]
fn deletion_leaves_one_cascade_finalizer_and_all_others() {
    let background = "resources-finalizer.argocd.argoproj.io/background";
    let app = app(&json!({"metadata": {"finalizers": ["example.com/x", background]}}));
    let after =
        |cascade, policy| delete::finalizers(&app, cascade, policy).map(|names| names.join(" "));
    assert_eq!(after(false, "").unwrap(), "example.com/x");
    assert_eq!(after(true, "").unwrap(), format!("example.com/x {background}"));
    assert_eq!(
        after(true, "Foreground").unwrap(),
        "example.com/x resources-finalizer.argocd.argoproj.io/foreground"
    );
    assert!(after(false, "background").is_err() && after(true, "orphan").is_err());
}

#[test]
fn a_patch_can_neither_rename_nor_explode() {
    let app = app(&json!({}));
    let moved =
        patched(&app, "json", r#"[{"op": "replace", "path": "/spec/source/path", "value": "b"}]"#);
    assert_eq!(moved.unwrap().spec.sources()[0].path, "b");

    let copies = Value::from(vec![json!({"op": "copy", "from": "/spec", "path": "/spec/x"}); 40])
        .to_string();
    for (kind, patch) in [
        ("merge", r#"{"metadata": {"name": "x"}}"#),
        ("merge", "[]"),
        ("json", "{"),
        ("json", &copies),
        ("yaml", "{}"),
    ] {
        assert_eq!(patched(&app, kind, patch).unwrap_err().status, 400, "{patch}");
    }
}

#[test]
fn a_client_is_told_which_fields_a_sync_would_drop() {
    let live = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {
        "priority": 1, "hostname": "h", "containers": [{"name": "web", "image": "1", "tty": true}, {"name": "old"}]}});
    let mut predicted = live.clone();
    assert_eq!(for_client_diff(Some(&live), Some(&predicted)).0.as_ref(), Some(&live));

    predicted["spec"] = json!({"priority": 2, "containers": [{"name": "web", "image": "2"}]});
    let (live, predicted) = for_client_diff(Some(&live), Some(&predicted));
    let annotations = live.unwrap().text_map("metadata.annotations");
    assert_eq!(predicted.unwrap().text_map("metadata.annotations"), annotations);
    let listed: Value = serde_json::from_str(annotations.values().next().unwrap()).unwrap();
    assert_eq!(
        listed["spec"],
        json!({"hostname": "h", "containers": [{"name": "web", "tty": true}, {"name": "old"}]})
    );
}
