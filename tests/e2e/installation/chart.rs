use std::process::Command;

use argosy_model::yaml;
use argosy_tests::manifests::{app_spec, merged, namespace};
use argosy_tests::{
    Cluster, GitServer, Process, Recorder, Value, argosy, eventually, finish, free_port, json,
    scratch_dir, tools, unique_name,
};

use crate::sync::colour;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/argosy");

fn helm(cluster: &Cluster) -> Command {
    let mut helm = tools::command("helm");
    helm.env("KUBECONFIG", &cluster.kubeconfig);
    helm
}

fn rendered(values: &str) -> Vec<Value> {
    let text = finish(
        tools::command("helm").args([
            "template",
            "argosy",
            CHART,
            "-f",
            &format!("{CHART}/ci/{values}-values.yaml"),
        ]),
        "",
    );
    yaml::read_documents(text.success().as_bytes()).unwrap()
}

/// Each container of the Deployment as a process. Only one that mounts the token gets it.
fn run_pod(cluster: &Cluster, control: &str) -> Vec<Process> {
    let pod = cluster.get("Deployment", "argosy", control)["spec"]["template"]["spec"].take();
    let account = cluster.service_account(pod["serviceAccountName"].as_str().unwrap(), control);
    let run = |container: &Value| {
        let (mut command, list) =
            (argosy(), |field: &str| container[field].as_array().cloned().unwrap_or_default());
        command.args(list("args").iter().filter_map(Value::as_str));
        for variable in list("env") {
            command.env(
                variable["name"].as_str().unwrap(),
                variable["value"].as_str().unwrap_or("argosy-0"),
            );
        }
        if list("volumeMounts").iter().any(|mount| mount["name"] == "account") {
            command.env("KUBECONFIG", cluster.kubeconfig_for(&account));
        }
        Process::spawn(&mut command, scratch_dir("container").join("log"))
    };
    pod["containers"].as_array().unwrap().iter().map(run).collect()
}

fn install_and_deploy(cluster: &Cluster, control: &str, more: Value) {
    let (name, hook, scratch, port) =
        (format!("{control}-shop"), Recorder::start(), scratch_dir("pod"), free_port());
    cluster.apply(namespace(&name));
    std::fs::create_dir(scratch.join("renderer")).unwrap();
    let values = merged(
        more,
        json!({
            "scratch": {"path": scratch}, "listen": {"address": "127.0.0.1", "port": port, "metricsPort": free_port()},
            "notifications": {"config": {"service.webhook.hook": {"url": hook.url}}},
        }),
    );
    let release = |verb: &str, values: &Value| {
        finish(
            helm(cluster).args([verb, "argosy", CHART, "-n", control, "--create-namespace", "-f-"]),
            &values.to_string(),
        )
        .success()
    };
    release("install", &values);
    let pod = run_pod(cluster, control);

    let repo = GitServer::shared().repo(&unique_name());
    repo.commit([
        ("a.yaml", colour("a", "red")),
        ("kustomization.yaml", json!({"resources": ["a.yaml"]})),
    ]);
    let metadata = json!({"name": "shop-{{name}}", "annotations": {"notifications.argoproj.io/subscribe.on-deployed.hook": ""}});
    let template = json!({"metadata": metadata, "spec": merged(app_spec(&repo, &name), json!({"syncPolicy": {"syncOptions": null}}))});
    cluster.apply(json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "shop", "namespace": control},
        "spec": {"generators": [{"clusters": {}}], "template": template},
    }));
    eventually(|| {
        hook.requests().pop().ok_or_else(|| {
            format!(
                "{}\n{}",
                pod[0].log(),
                cluster.get("Application", "shop-in-cluster", control)["status"]
            )
        })
    });
    let workload = cluster.get("ConfigMap", "a", &name);
    assert_eq!(workload["data"]["colour"], "red");
    let trusting = reqwest::blocking::Client::builder()
        .no_proxy()
        .tls_danger_accept_invalid_certs(true)
        .build()
        .unwrap();
    assert!(
        trusting
            .get(format!("https://127.0.0.1:{port}/healthz"))
            .send()
            .unwrap()
            .status()
            .is_success()
    );

    release("upgrade", &merged(values, json!({"replicas": 2})));
    drop(pod);
    finish(helm(cluster).args(["uninstall", "argosy", "-n", control]), "").success();
    assert_eq!(cluster.get("ConfigMap", "a", &name), workload);
    assert_eq!(cluster.names("Application", control, ""), ["shop-in-cluster"]);
}

#[test]
fn a_release_syncs_and_alerts_in_both_rbac_modes_and_leaves_workloads_alone() {
    let cluster = Cluster::start("bare");
    install_and_deploy(&cluster, "wide", json!({}));
    install_and_deploy(
        &cluster,
        "narrow",
        json!({"crds": {"install": false}, "rbac": {"namespaces": ["narrow-shop"]}}),
    );
}

#[test]
fn the_charts_crds_are_current() {
    let stored = std::fs::read_to_string(format!("{CHART}/files/crds.yaml")).unwrap();
    assert!(
        stored == finish(argosy().arg("crds"), "").success(),
        "run: argosy crds > charts/argosy/files/crds.yaml"
    );
}

#[test]
fn every_optional_part_is_valid_and_no_sidecar_has_the_token() {
    let objects = rendered("everything");
    for kind in
        ["Ingress", "PodDisruptionBudget", "NetworkPolicy", "ServiceMonitor", "PrometheusRule"]
    {
        assert!(objects.iter().any(|object| object["kind"] == kind), "{kind}");
    }

    let built_in = objects.iter().filter(|object| {
        !object["apiVersion"].to_string().contains("coreos")
            && object["kind"] != "HTTPRoute"
            && object["kind"] != "CustomResourceDefinition"
    });

    for object in built_in {
        Cluster::hub().dry_run_apply(object, "helm");
    }

    let operator = objects
        .iter()
        .find(|object| object["kind"] == "Deployment" && object["metadata"]["name"] == "argosy")
        .unwrap();
    let pod = &operator["spec"]["template"]["spec"];
    let with_token: Vec<_> = pod["containers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["volumeMounts"].to_string().contains("serviceaccount"))
        .collect();

    assert_eq!(
        (with_token, &pod["automountServiceAccountToken"]),
        (vec![true, false, false, false], &json!(false))
    );
}

#[test]
fn beside_argo_cd_nothing_of_its_is_claimed() {
    for object in rendered("beside-argo-cd") {
        let is_theirs = object["metadata"]["name"].as_str().unwrap().starts_with("argocd-");
        let is_shared = object["kind"] == "AppProject" || object["spec"]["group"] == "argoproj.io";
        assert!(!is_theirs && !is_shared, "{object}");
    }
}

#[test]
fn what_production_teams_set_reaches_its_place_and_nothing_is_ignored() {
    let all = json!(rendered("everything")).to_string();
    for expected in [
        "argosy:20301231",
        "argosy-extra",
        "example.com/renderer:1",
        "HTTPS_PROXY",
        "all.pem",
        "[::]:8080",
        "192.0.2.0/24",
        "HTTPRoute",
        "\"GRPC\"",
        "google-groups",
        "Egress",
        "scrapeTimeout",
    ] {
        assert!(all.contains(expected), "{expected}");
    }

    let template = |values: &str| {
        finish(tools::command("helm").args(["template", "argosy", CHART, "--set", values]), "")
    };
    assert!(
        template("ingress.enabled=true,ingress.host=a")
            .success()
            .contains("backend-protocol: HTTPS")
    );
    assert!(
        !template("existingSecrets={argocd-secret}").success().contains("name: \"argocd-secret\"")
    );
    assert!(
        template("existingInstallation=true,knownHosts=a")
            .stderr
            .contains("knownHosts has no effect")
    );
}

#[test]
fn a_hook_that_is_create_only_is_never_written_again() {
    let case = argosy_tests::World::shared().case();
    let hook = merged(
        colour("once", "red"),
        json!({"metadata": {"annotations": {"helm.sh/hook": "post-install", "argosy.dev/create-only": "true"}}}),
    );
    case.deployed(json!([colour("a", "red"), hook]), json!({}));

    case.edit("ConfigMap", "once", json!({"data": {"colour": "locked"}}));
    case.sync(json!({}));
    assert_eq!(case.live("ConfigMap", "once")["data"]["colour"], "locked");
}
