//! Services of five objects each: half plain YAML, a quarter Kustomize and a quarter Helm.

use argosy_tests::manifests::{app_spec, config_map, deployment, merged};
use argosy_tests::{GitServer, Repo, Value, json, unique_name};

/// No replicas: the load of pods is the cluster's, not the engine's.
pub fn objects(version: &str) -> Vec<Value> {
    let variables: Value = (0..20)
        .map(|n| json!({"name": format!("SETTING_{n}"), "value": format!("value-{n}")}))
        .collect();
    let container = json!({
        "name": "main", "image": "web:1", "env": variables, "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    });
    let named = |version: &str, kind: &str, rest: Value| {
        merged(json!({"apiVersion": version, "kind": kind, "metadata": {"name": "web"}}), rest)
    };

    vec![
        config_map("settings", &[("version", version), ("padding", &"x".repeat(500))]),
        merged(
            deployment("web", ""),
            json!({"spec": {"replicas": 0, "template": {"spec": {"containers": [container]}}}}),
        ),
        named(
            "v1",
            "Service",
            json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080}]}}),
        ),
        named("v1", "ServiceAccount", json!({})),
        named(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            json!({"spec": {"podSelector": {"matchLabels": {"app": "web"}}, "policyTypes": ["Ingress"]}}),
        ),
    ]
}

pub fn create(services: usize) -> Repo {
    let repo = GitServer::shared().repo(&unique_name());
    repo.write("base/all.yaml", json!(objects("")[1..]));
    repo.write("base/kustomization.yaml", json!({"resources": ["all.yaml"]}));
    for service in 0..services {
        write_service(&repo, service, "v1");
    }

    repo.commit_all("Services");
    repo
}

/// Its ConfigMap `settings` gets `version: s<service>-<version>`.
pub fn write_service(repo: &Repo, service: usize, version: &str) {
    let version = format!("s{service}-{version}");
    let write =
        |file: &str, content: Value| repo.write(format!("services/s{service}/{file}"), content);
    match service % 4 {
        2 => {
            write("settings.yaml", objects(&version).remove(0));
            write("kustomization.yaml", json!({"resources": ["../../base", "settings.yaml"]}));
        }
        3 => {
            write("Chart.yaml", json!({"apiVersion": "v2", "name": "service", "version": "1.0.0"}));
            write("values.yaml", json!({"version": version}));
            write("templates/all.yaml", objects("{{ .Values.version }}").into());
        }
        _ => write("all.yaml", objects(&version).into()),
    }
}

/// Each service on each cluster that `selector` matches. `more` is merged into the template.
pub fn set_spec(repo: &Repo, selector: &Value, more: Value) -> Value {
    let folders = json!({"git": {"repoURL": repo.url, "revision": "main", "directories": [{"path": "services/*"}]}});
    let spec = merged(
        app_spec(repo, "{{path.basename}}"),
        json!({"source": {"path": "{{path}}"}, "destination": {"server": "{{server}}"}}),
    );
    let template =
        merged(json!({"metadata": {"name": "{{path.basename}}-{{name}}"}, "spec": spec}), more);
    json!({"generators": [{"matrix": {"generators": [folders, {"clusters": {"selector": selector}}]}}], "template": template})
}
