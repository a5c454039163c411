use argosy_tests::{Authority, Recorder, World, eventually, finish, json, tools};

use crate::sync::colour;

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/argosy/files");

#[test]
fn promtool_accepts_the_metrics_and_rules_and_traces_are_sent() {
    let (world, collector) = (World::private(), Recorder::start());
    world.operator.flag(&format!("--otlp-address={}", collector.url)).start();
    let case = world.case();
    case.deployed(json!([colour("a", "red")]), json!({}));
    let name = format!("name=\"{}\"", case.name);
    for (series, labels) in [
        (
            "argocd_app_info",
            &[
                &*name,
                r#"sync_status="Synced""#,
                r#"health_status="Healthy""#,
                r#"project="default""#,
            ][..],
        ),
        ("argocd_app_sync_total", &[&name, r#"phase="Succeeded""#]),
        ("argocd_app_reconcile_count", &[]),
        ("argocd_cluster_connection_status", &[r#"server="https://kubernetes.default.svc""#]),
        ("argocd_git_request_total", &[r#"request_type="fetch""#]),
        ("argosy_render_cache_total", &[]),
    ] {
        eventually(|| (world.operator.metric(series, labels) >= 1.0).then_some(()).ok_or(series));
    }
    let checked =
        finish(tools::command("promtool").args(["check", "metrics"]), &world.operator.metrics());
    // Argo CD gave this gauge a counter's name, and dashboards know it so.
    let complaints = checked.stderr.lines().filter(|line| {
        !line.is_empty() && !line.starts_with("argocd_app_orphaned_resources_count")
    });
    assert_eq!(complaints.collect::<Vec<_>>(), [""; 0]);
    finish(
        tools::command("promtool").args(["check", "rules", &format!("{FILES}/alerts.yaml")]),
        "",
    )
    .success();

    world.operator.terminate();
    assert!(collector.at("/v1/traces").iter().any(|request| request.text().contains("reconcile")));
}

#[test]
fn tls_takes_the_certificate_in_its_secret_without_a_restart() {
    let (world, authority) = (World::private(), Authority::generate());
    world.operator.without_flag("--insecure").start();
    let trusted = reqwest::Certificate::from_pem(authority.certificate.as_bytes()).unwrap();
    let client =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap();
    let ask =
        || client.get(format!("{}/healthz", world.operator.url.replace("http:", "https:"))).send();
    assert!(ask().is_err());

    let own = authority.server();
    world.secret("argocd-server-tls", &[("tls.crt", &own.certificate), ("tls.key", &own.key)]);
    eventually(ask);
}
