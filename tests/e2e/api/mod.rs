//! The API, signing in, and both command lines.

mod access;
mod argocd;
mod command_line;
mod messages;
mod oidc;
mod oidc_clients;
mod restrictions;

use std::io::{BufRead, BufReader};

use argosy_tests::manifests::{deployment, manual_app_spec, secret};
use argosy_tests::{Value, Want, World, eventually, json};

use crate::sync::colour;

#[test]
fn an_application_lives_its_whole_life_through_the_api() {
    let (case, admin) = (World::shared().case(), World::shared().admin());
    case.repo.commit([(
        "all.yaml",
        json!([deployment("web", "web:1"), secret("key", &[("word", "sesame")])]),
    )]);
    let at = |rest: &str| format!("/applications/{}{rest}", case.name);
    admin.ok(
        "POST",
        "/applications",
        json!({"metadata": {"name": case.name}, "spec": manual_app_spec(&case.repo, &case.name)}),
    );
    let mut watch = BufReader::new(
        admin.begin("GET", &format!("/stream/applications?name={}", case.name)).send().unwrap(),
    )
    .lines();
    admin.ok("POST", &at("/sync"), json!({}));
    let app = case.wait_for(Want::synced().phase("Succeeded"));
    assert_eq!(app["status"]["history"][0]["initiatedBy"]["username"], "admin");
    assert!(
        admin.get(&at("/resource-tree"))["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|node| node["kind"] == "Pod")
    );

    let object = |kind: &str, name: &str| {
        format!("?kind={kind}&resourceName={name}&namespace={}&version=v1", case.name)
    };
    for path in [
        "/manifests".to_owned(),
        "/managed-resources".to_owned(),
        format!("/resource{}", object("Secret", "key")),
    ] {
        let shown = admin.get(&at(&path)).to_string();
        assert!(
            shown.contains("word") && !shown.contains("sesame") && !shown.contains("c2VzYW1l"),
            "{shown}"
        );
    }
    let scale = json!({"group": "apps", "kind": "Deployment", "namespace": case.name, "resourceName": "web", "action": "scale", "resourceActionParameters": [{"name": "replicas", "value": "2"}]});
    admin.ok("POST", &at("/resource/actions/v2"), scale);
    assert_eq!(case.live("Deployment", "web")["spec"]["replicas"], 2);
    eventually(|| admin.get(&at("/events")).to_string().contains("admin ran action scale"));
    assert!(case.world.operator.logs().lines().any(|line| line.contains("admin")
        && line.contains("ApplicationService/Sync")
        && line.contains(&case.name)));

    admin.ok("DELETE", &at(""), Value::Null);
    assert!(watch.any(|line| line.unwrap().contains(r#""type":"DELETED""#)));
    assert_eq!(case.names("Secret"), [""; 0]);
}

#[test]
fn a_users_action_can_change_the_application_itself() {
    let world = World::private();
    let actions = json!({
        "discovery.lua": "return {mark = {}}",
        "definitions": [{"name": "mark", "action.lua": "obj.metadata.labels = {marked = 'yes'} return obj"}],
    });
    let key = "resource.customizations.actions.argoproj.io_Application";
    world.configure("argocd-cm", json!({key: actions.to_string()}));

    let world = world.started();
    let (case, admin) = (world.case(), world.admin());
    case.deployed(json!([colour("a", "red")]), json!({}));

    let path = format!("/applications/{}/resource/actions", case.name);
    let query = format!("group=argoproj.io&kind=Application&resourceName={}", case.name);
    assert_eq!(admin.get(&format!("{path}?{query}"))["actions"][0]["name"], "mark");

    admin.ok("POST", &format!("{path}?{query}"), json!("mark"));
    assert_eq!(case.app()["metadata"]["labels"]["marked"], "yes");
}

#[test]
fn malformed_requests_are_refused_and_harm_nothing() {
    let (case, admin) = (World::shared().case(), World::shared().admin());
    let before = case.deployed(json!([colour("a", "red")]), json!({}))["spec"].take();
    let path = format!("/applications/{}/spec", case.name);
    for (body, status) in [
        ("{".to_owned(), 400),
        (r#"{"project": 1}"#.to_owned(), 400),
        ("[".repeat(100_000), 400),
        (" ".repeat((4 << 20) + 1), 413),
    ] {
        assert_eq!(
            admin
                .begin("PUT", &path)
                .header("content-type", "application/json")
                .body(body)
                .send()
                .unwrap()
                .status(),
            status
        );
    }

    assert_eq!(case.app()["spec"], before);
}
