use argosy_cluster::{ApiResource, Discovery};
use axum::body::Bytes;
use futures::executor::block_on;
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::{Value, json};

use super::logs::{self, Line};
use super::{children, node, single};
use crate::json::Fields;

fn log(pod: &str, chunks: &[&[u8]]) -> BoxStream<'static, Line> {
    let chunks: Vec<_> = chunks.iter().map(|chunk| Ok(Bytes::copy_from_slice(chunk))).collect();
    logs::lines(pod.to_owned(), stream::iter(chunks).boxed())
}

#[test]
fn logs_are_split_into_lines_and_merged_by_time() {
    let a = log(
        "a",
        &[b"2026-01-01T00:00:01.5Z one\r\n2026-01-01T00:0", b"0:03Z caf\xc3", b"\xa9 \xff"],
    );
    let b =
        log("b", &[b"2026-01-01T00:00:02Z \n2026-01-01T00:00:04Z ", &vec![b'x'; 1 << 20], b"\n"]);
    let lines: Vec<_> = block_on(logs::in_time_order(vec![a, b]).collect());
    let seen: Vec<_> =
        lines.iter().map(|line| (line.pod.as_str(), line.content.as_str())).collect();
    assert_eq!(seen[..3], [("a", "one"), ("b", ""), ("a", "café \u{fffd}")]);
    assert_eq!((seen.len(), seen[3].1.len()), (4, (64 << 10) - 21));
}

#[test]
fn a_log_filter_can_ignore_case_and_be_inverted() {
    let kept = |filter, match_case| ["Error", "error", "ok"].map(logs::matcher(filter, match_case));
    assert_eq!(kept("ERR", false), [true, true, false]);
    assert_eq!(kept("!err", true), [true, false, true]);
    assert_eq!(kept("", true), [true; 3]);
}

#[test]
fn logs_come_from_the_pods_under_the_named_object() {
    let object = |api_version, kind, name, owner| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "uid": name, "ownerReferences": [{"uid": owner}]}});
    let members = [
        object("apps/v1", "Deployment", "web", ""),
        object("v1", "Pod", "lone", ""),
        object("apps/v1", "ReplicaSet", "web-1", "web"),
        object("v1", "Pod", "web-1-a", "web-1"),
    ];

    let chosen = |request: Value| {
        logs::chosen_pods(&argosy_model::parse_value(request).unwrap(), &members)
            .iter()
            .map(|pod| pod.text("metadata.name"))
            .collect::<Vec<_>>()
    };

    assert_eq!(chosen(json!({})), ["lone", "web-1-a"]);
    assert_eq!(chosen(json!({"group": "apps", "kind": "Deployment"})), ["web-1-a"]);
    assert_eq!(chosen(json!({"podName": "lone"})), ["lone"]);
    assert_eq!(chosen(json!({"podName": "elsewhere"})), [""; 0]);
}

#[test]
fn a_node_has_only_web_links() {
    let ingress = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
        "metadata": {"name": "web", "namespace": "shop", "annotations": {
            "link.argocd.argoproj.io/a": "https://grafana.example/d", "link.argocd.argoproj.io/b": "javascript:alert(1)"}},
        "spec": {"tls": [{"hosts": ["*.example"]}], "rules": [
            {"host": "shop.example", "http": {"paths": [{"path": "/api", "backend": {"service": {"name": "api"}}}]}}]},
    });

    let expected = json!({
        "externalURLs": ["https://grafana.example/d", "https://shop.example/api"],
        "targetRefs": [{"kind": "Service", "namespace": "shop", "name": "api"}],
    });
    assert_eq!(crate::json::to_json(&node::of(&ingress, None).networking_info), expected);
}

#[test]
fn a_custom_resource_may_own_the_usual_kinds_and_those_of_its_group() {
    let kinds = [
        ("", "Pod"),
        ("apps", "ReplicaSet"),
        ("a.example", "Parent"),
        ("a.example", "Child"),
        ("b.example", "Other"),
    ];

    let discovery = Discovery::new(
        "v1",
        kinds.map(|(group, kind)| ApiResource::new(group, "v1", kind, kind, true)).into(),
    );
    let under = |group, kind| {
        children::kinds_under(group, kind, &discovery)
            .iter()
            .map(|one| one.kind.as_str())
            .collect::<Vec<_>>()
    };

    assert_eq!(under("a.example", "Parent"), ["Pod", "ReplicaSet", "Child"]);
    assert_eq!(under("apps", "Deployment"), ["ReplicaSet"]);
    assert_eq!(under("rbac.authorization.k8s.io", "Role"), [""; 0]);
}

#[test]
fn a_patch_cannot_read_a_secret() {
    let [secret, map] =
        ["Secret", "ConfigMap"].map(|kind| json!({"apiVersion": "v1", "kind": kind}));
    for op in ["copy", "move", "test"] {
        let steps = json!([{"op": op, "from": "/data/a", "path": "/metadata/annotations/a"}]);
        assert!(single::patch_of("application/json-patch+json", &steps, &secret).is_err());
        assert!(single::patch_of("application/json-patch+json", &steps, &map).is_ok());
    }
}
