//! Every route in the OpenAPI document, by users who may do little or nothing.

use argosy_tests::manifests::open_project_spec;
use argosy_tests::{Session, Value, World, eventually, http, json};

use crate::sync::colour;

const PUBLIC: [&str; 4] =
    ["POST /session", "DELETE /session", "GET /session/userinfo", "GET /settings"];
/// Open to whoever is signed in. They show only what that caller may see.
const FILTERED: [&str; 18] = [
    "/notifications/services",
    "/notifications/templates",
    "/notifications/triggers",
    "/settings/plugins",
    "/account",
    "/account/can-i/{resource}/{action}/{subresource}",
    "/applications",
    "/applicationsets",
    "/clusters",
    "/fleet",
    "/holds",
    "/projects",
    "/repocreds",
    "/repositories",
    "/stream/applications",
    "/stream/applicationsets",
    "/write-repocreds",
    "/write-repositories",
];
const URL: &str = "https://victim.example.com";

/// Calls a route about the objects named `victim`. The body of a stream is not waited for.
fn attempt(session: &Session, verb: &str, path: &str, operation: &Value) -> (u16, String) {
    let value = |segment| match segment {
        "{repo}" | "{url}" => URL.replace('/', "%2F"),
        "{id}" if path.starts_with("/clusters") => "victim".to_owned(),
        "{iat}" => "1".to_owned(),
        "{resource}" => "applications".to_owned(),
        "{action}" => "get".to_owned(),
        _ if str::starts_with(segment, '{') => "victim".to_owned(),
        _ => segment.to_owned(),
    };

    let metadata = json!({"metadata": {"name": "victim"}});
    let body = match path {
        _ if operation["requestBody"]["content"]["application/json"]["schema"]["type"]
            == "string" =>
        {
            json!("{}")
        }
        "/projects" | "/projects/{name}" => json!({"project": metadata}),
        "/applicationsets/generate" => json!({"applicationSet": metadata}),
        "/account/password" | "/holds" => json!({"name": "victim"}),
        _ => json!({"metadata": metadata["metadata"], "repo": URL, "url": URL, "server": URL}),
    };

    let address = path.split('/').map(value).collect::<Vec<_>>().join("/");
    let reply = session.begin(verb, &address).json(&body).send().unwrap();
    (
        reply.status().as_u16(),
        if path.starts_with("/stream") { String::new() } else { reply.text().unwrap() },
    )
}

fn create_victims(world: &World) {
    let case = world.case();
    case.repo.commit([("a.yaml", colour("a", "red"))]);
    let spec = argosy_tests::manifests::merged(
        argosy_tests::manifests::manual_app_spec(&case.repo, "victim"),
        json!({"project": "victim"}),
    );
    world.create(
        "AppProject",
        "victim",
        argosy_tests::manifests::merged(
            open_project_spec(),
            json!({"roles": [{"name": "victim"}]}),
        ),
    );

    world.create("Application", "victim", spec.clone());
    world.create(
        "ApplicationSet",
        "victim",
        json!({"generators": [], "template": {"metadata": {}, "spec": spec}}),
    );

    let nowhere = format!("https://127.0.0.1:{}", argosy_tests::free_port());
    world.typed_secret(
        "cluster",
        "victim",
        &[("name", "victim"), ("server", &nowhere), ("config", r#"{"bearerToken": "sesame"}"#)],
    );

    for kind in ["repository", "repo-creds", "repository-write", "repo-write-creds"] {
        // The proxy keeps checks of the connection on this machine.
        world.typed_secret(
            kind,
            kind,
            &[("url", URL), ("password", "sesame"), ("proxy", &nowhere)],
        );
    }

    world.configure("argocd-cm", json!({"accounts.victim": "apiKey"}));
}

#[test]
fn no_route_gives_a_caller_more_than_its_role() {
    let world = World::private();
    create_victims(&world);
    let role = json!({"name": "ci", "policies": ["p, proj:own:ci, applications, *, own/*, allow"]});
    world.create("AppProject", "own", json!({"roles": [role]}));

    let world = world.started();
    let (stranger, reader) =
        (world.session_with(""), world.account("reader", "g, reader, role:readonly"));
    let scoped = world.session_with(
        world.admin().ok("POST", "/projects/own/roles/ci/token", json!({}))["token"]
            .as_str()
            .unwrap(),
    );

    let document: Value = http()
        .get(format!("{}/api/openapi.json", world.operator.url))
        .send()
        .unwrap()
        .json()
        .unwrap();

    let (mut walked, mut faults) = (0, Vec::new());
    for (path, operations) in document["paths"].as_object().unwrap() {
        let Some(path) = path.strip_prefix("/api/v1") else { continue };
        for (verb, operation) in operations.as_object().unwrap() {
            let verb = verb.to_uppercase();
            if PUBLIC.contains(&format!("{verb} {path}").as_str()) {
                continue;
            }
            let [by_stranger, by_reader, by_scoped] = [&stranger, &reader, &scoped]
                .map(|session| attempt(session, &verb, path, operation));
            let listed = verb == "GET" && FILTERED.contains(&path);
            let scoped_is_right = if listed {
                by_scoped.0 == 200 && !by_scoped.1.contains("victim")
            } else {
                by_scoped.0 == 403
            };
            let reader_is_right = if verb == "GET" {
                by_reader.0 != 401 && !by_reader.1.contains("sesame")
            } else {
                by_reader.0 == 403
            };
            if !(by_stranger.0 == 401 && reader_is_right && scoped_is_right) {
                faults.push(format!("{verb} {path}: {by_stranger:?} {by_reader:?} {by_scoped:?}"));
            }
            walked += 1;
        }
    }

    assert!(walked > 80 && faults.is_empty(), "{walked} routes\n{}", faults.join("\n"));
    assert_eq!(reader.get("/applications/victim")["metadata"]["name"], "victim");
}

#[test]
fn a_token_and_its_stream_end_when_it_is_revoked() {
    let world = World::private().started();
    let reader = world.account("reader", "g, reader, role:readonly");
    let stream = reader.begin("GET", "/stream/applications").send().unwrap();
    let id = reader.get("/account/reader")["tokens"][0]["id"].take();
    world.admin().ok(
        "DELETE",
        &format!("/account/reader/token/{}", id.as_str().unwrap()),
        Value::Null,
    );

    assert!(stream.text().unwrap().contains(r#""http_code":401"#));
    eventually(|| reader.call("GET", "/applications", Value::Null).0 == 401);
}
