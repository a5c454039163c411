//! What `argocd-cmd-params-cm` forbids the server.

use argosy_tests::{World, eventually, json};
use reqwest::tls::Version;

use crate::sync::colour;

#[test]
fn a_sync_with_replace_is_refused_where_that_is_switched_off() {
    let world = World::private();
    world.configure("argocd-cmd-params-cm", json!({"server.sync.replace.allowed": "false"}));
    world.operator.start();
    let (case, admin) = (world.case(), world.admin());
    case.manual(json!([colour("a", "red")]), json!({}));
    let path = format!("/applications/{}/sync", case.name);
    let sync = |option| admin.call("POST", &path, json!({"syncOptions": {"items": [option]}}));

    eventually(|| sync("Replace=true").1.to_string().contains("server.sync.replace.allowed"));
    assert_eq!(sync("CreateNamespace=true").0, 200);
}

#[test]
fn the_oldest_version_of_tls_is_enforced() {
    let world = World::private();
    world.configure("argocd-cmd-params-cm", json!({"server.tls.minversion": "1.3"}));
    world.operator.without_flag("--insecure").start();
    let url = format!("{}/healthz", world.operator.url.replace("http:", "https:"));
    let connects = |newest| {
        let client = reqwest::blocking::Client::builder().no_proxy().tls_version_max(newest);
        client.tls_danger_accept_invalid_certs(true).build().unwrap().get(&url).send().is_ok()
    };

    eventually(|| connects(Version::TLS_1_3));
    assert!(!connects(Version::TLS_1_2));
}
