//! The manual's way from Argo CD to Argosy and back. Argo CD is a real Helm release whose
//! workloads have no pods.

use argosy_tests::manifests::app_spec;
use argosy_tests::{
    Cluster, GitServer, Value, argosy, argosy_binary, eventually, finish, free_port, json,
    scratch_dir, stays, tools, unique_name,
};

use crate::sync::colour;

const MANUAL: &str = include_str!("../../../docs/migrate.md");

fn argo_cd_chart() -> Vec<Value> {
    let labels =
        |name: &str| json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"});
    let workload = |kind: &str, name: &str, container: Value| {
        let container =
            argosy_tests::manifests::merged(json!({"name": "main", "image": "argocd"}), container);
        let template = json!({"metadata": {"labels": labels(name)}, "spec": {"serviceAccountName": "controller", "containers": [container]}});
        json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "labels": labels(name)}, "spec": {"selector": {"matchLabels": labels(name)}, "template": template}})
    };

    vec![
        workload(
            "StatefulSet",
            "argocd-application-controller",
            json!({"env": [{"name": "NO_PROXY", "value": "*"}, {"name": "HTTPS_PROXY", "value": "http://127.0.0.1:9"}]}),
        ),
        workload(
            "Deployment",
            "argocd-applicationset-controller",
            json!({"args": ["--policy", "create-only"]}),
        ),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "controller", "annotations": {"eks.amazonaws.com/role-arn": "deployer"}}}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {"exec.enabled": "false"}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "argocd-secret"}}),
    ]
}

fn prepare_argo_cd(cluster: &Cluster, home: &std::path::Path) {
    let chart: Vec<_> = argo_cd_chart().iter().map(Value::to_string).collect();
    std::fs::create_dir_all(home.join("argo-cd/templates")).unwrap();
    std::fs::write(
        home.join("argo-cd/Chart.yaml"),
        "{apiVersion: v2, name: argo-cd, version: 1.0.0}",
    )
    .unwrap();

    std::fs::write(
        home.join("argo-cd/templates/all.yaml"),
        chart.join("\n---\n").replace("}}", "} }").replace("}}", "} }"),
    )
    .unwrap();
    std::os::unix::fs::symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../charts"),
        home.join("charts"),
    )
    .unwrap();

    let crds =
        argosy_model::yaml::read_documents(finish(argosy().arg("crds"), "").success().as_bytes())
            .unwrap();
    for crd in crds.into_iter().filter(|crd| crd["spec"]["group"] == "argoproj.io") {
        cluster.apply(crd);
    }
}

#[test]
fn the_manual_leads_from_argo_cd_to_argosy_and_back() {
    let (cluster, home) = (Cluster::start("switch"), scratch_dir("switch"));
    let mut path: Vec<_> =
        std::env::split_paths(&tools::search_path(&["helm", "kubectl"])).collect();
    path.insert(0, argosy_binary().parent().unwrap().to_owned());
    let shell = |line: &str| {
        let mut shell = tools::system_command("sh");
        shell
            .args(["-ec", line])
            .current_dir(&home)
            .env("KUBECONFIG", &cluster.kubeconfig)
            .env("PATH", std::env::join_paths(&path).unwrap());
        finish(&mut shell, "")
    };

    prepare_argo_cd(&cluster, &home);
    shell("helm install argocd ./argo-cd -n argocd --create-namespace").success();

    let repo = GitServer::shared().repo(&unique_name());
    repo.commit([("a.yaml", colour("a", "red"))]);
    let resource = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name, "namespace": "argocd"}, "spec": spec});
    let anywhere = json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]});
    cluster.apply(resource("AppProject", "default", anywhere));
    let template = json!({"metadata": {"name": "shop"}, "spec": app_spec(&repo, "shop")});
    cluster.apply(resource(
        "ApplicationSet",
        "shop",
        json!({"generators": [{"list": {"elements": [{}]}}], "template": template}),
    ));

    let mut commands = MANUAL
        .lines()
        .map(str::trim)
        .filter(|line| ["argosy ", "helm ", "kubectl "].iter().any(|it| line.starts_with(it)));
    let mut next = || shell(commands.next().unwrap());
    assert!(next().success().contains("extraArgs"));
    next().success();
    let values = std::fs::read_to_string(home.join("values.yaml")).unwrap();
    assert!(
        ["--applicationset-policy=create-only", "deployer", "127.0.0.1:9"]
            .iter()
            .all(|it| values.contains(it)),
        "{values}"
    );
    next().success();

    let mut operator = argosy();
    operator.args([
        "run",
        "-n",
        "argocd",
        &format!("--listen=127.0.0.1:{}", free_port()),
        &format!("--metrics-listen=127.0.0.1:{}", free_port()),
    ]);
    let operator = argosy_tests::Process::spawn(
        operator.arg("--cache-dir").arg(home.join("cache")).env("KUBECONFIG", &cluster.kubeconfig),
        home.join("log"),
    );
    operator.wait_until(|| {
        operator.log().contains("Application shop would be created")
            && operator.log().contains("only observing")
    });
    assert!(next().stdout.contains("Application shop would be created by set shop"));
    assert!(!cluster.exists("Application", "shop", "argocd"));

    next().success();
    eventually(|| cluster.get("ConfigMap", "a", "shop")["data"]["colour"] == "red");

    next().success();
    operator.wait_until(|| operator.log().matches("only observing").count() == 2);
    cluster.patch("ConfigMap", "a", "shop", json!({"data": {"colour": "blue"}}));
    stays(2, || cluster.get("ConfigMap", "a", "shop")["data"]["colour"] == "blue");

    for _ in 0..3 {
        next().success();
    }
    assert!(
        cluster.exists("ConfigMap", "argocd-cm", "argocd")
            && cluster.exists("Secret", "argocd-secret", "argocd")
    );
    assert!(!cluster.exists("StatefulSet", "argocd-application-controller", "argocd"));
}
