//! Small manifests for tests. They are JSON values, so adjust them by indexing or with [`merged`].

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{IN_CLUSTER, Repo};

/// Applies a JSON merge patch, in which `null` removes a field.
pub fn merged(base: Value, patch: Value) -> Value {
    let Value::Object(changes) = patch else { return patch };
    let mut fields = if let Value::Object(fields) = base { fields } else { serde_json::Map::new() };
    for (key, change) in changes {
        let old = fields.remove(&key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key, merged(old, change));
        }
    }

    fields.into()
}

pub fn annotated(object: Value, annotations: &[(&str, &str)]) -> Value {
    merged(object, json!({"metadata": {"annotations": strings(annotations)}}))
}

pub fn in_namespace(mut object: Value, namespace: &str) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}

pub fn strings(pairs: &[(&str, &str)]) -> Value {
    json!(pairs.iter().copied().collect::<BTreeMap<_, _>>())
}

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

pub fn config_map(name: &str, data: &[(&str, &str)]) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": strings(data)})
}

pub fn secret(name: &str, data: &[(&str, &str)]) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": strings(data)})
}

/// One replica. An image that ends in `:hang`, `:fail` or `:crash` never becomes ready.
pub fn deployment(name: &str, image: &str) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
        "spec": {
            "replicas": 1,
            "selector": {"matchLabels": {"app": name}},
            "template": {
                "metadata": {"labels": {"app": name}},
                "spec": {"containers": [{"name": "main", "image": image}]},
            },
        },
    })
}

/// It succeeds, unless its image ends in `:hang` or `:fail`.
pub fn job(name: &str, image: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]});
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"backoffLimit": 0, "template": {"spec": pod}},
    })
}

/// The root of `main` to a namespace of the hub, automated with pruning and self-heal.
pub fn app_spec(repo: &Repo, namespace: &str) -> Value {
    let automated = json!({"prune": true, "selfHeal": true});
    merged(manual_app_spec(repo, namespace), json!({"syncPolicy": {"automated": automated}}))
}

pub fn manual_app_spec(repo: &Repo, namespace: &str) -> Value {
    json!({
        "project": "default",
        "source": {"repoURL": repo.url, "path": ".", "targetRevision": "main"},
        "destination": {"server": IN_CLUSTER, "namespace": namespace},
        "syncPolicy": {"syncOptions": ["CreateNamespace=true"]},
    })
}

/// A project that permits everything.
pub fn open_project_spec() -> Value {
    json!({
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    })
}
