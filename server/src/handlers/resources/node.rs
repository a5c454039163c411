//! The summary of one object in a resource tree. It has nothing from a Secret's or a
//! ConfigMap's data.

use argosy_model::{HealthStatus, ObjectKey, ResourceStatus, split_api_version};
use serde_json::{Value, json};

use crate::json::{Fields, compact};

const LINK_PREFIX: &str = "link.argocd.argoproj.io/";

pub(super) fn of(object: &Value, health: Option<HealthStatus>) -> Value {
    let key = ObjectKey::of(object);
    let is_pod = key.group.is_empty() && key.kind == "Pod";
    let parents = object.items("metadata.ownerReferences").iter().map(|owner| {
        let (group, version) = split_api_version(owner.text("apiVersion"));
        compact(json!({
            "group": group, "version": version, "kind": owner["kind"], "namespace": key.namespace,
            "name": owner["name"], "uid": owner["uid"],
        }))
    });
    compact(json!({
        "group": key.group, "version": split_api_version(object.text("apiVersion")).1, "kind": key.kind,
        "namespace": key.namespace, "name": key.name, "uid": object.at("metadata.uid"),
        "resourceVersion": object.at("metadata.resourceVersion"),
        "createdAt": object.at("metadata.creationTimestamp"),
        "parentRefs": parents.collect::<Value>(),
        "health": health.map(|health| compact(json!({"status": health.status, "message": health.message}))),
        "images": if is_pod { images(object) } else { Vec::new() },
        "info": if is_pod { pod_info(object) } else { revision_info(object) },
        "networkingInfo": networking(object, &key),
    }))
}

pub(super) fn missing(listed: &ResourceStatus) -> Value {
    compact(json!({
        "group": listed.group, "version": listed.version, "kind": listed.kind,
        "namespace": listed.namespace, "name": listed.name, "health": {"status": "Missing"},
    }))
}

fn images(pod: &Value) -> Vec<&str> {
    let containers = pod.items("spec.initContainers").iter().chain(pod.items("spec.containers"));
    let mut images: Vec<_> = containers.map(|container| container.text("image")).collect();
    images.sort_unstable();
    images.dedup();
    images
}

fn info(items: &[(&str, &str)]) -> Value {
    let known = items.iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn revision_info(object: &Value) -> Value {
    let annotated = object.at("metadata.annotations")["deployment.kubernetes.io/revision"].as_str();
    info(&[("Revision", &annotated.map(|number| format!("Rev:{number}")).unwrap_or_default())])
}

fn pod_info(pod: &Value) -> Value {
    let statuses = pod.items("status.containerStatuses");
    let ready = statuses.iter().filter(|status| status.flag("ready")).count();
    let restarts =
        statuses.iter().fold(0, |sum: i64, status| sum.saturating_add(status.int("restartCount")));
    info(&[
        ("Status Reason", pod_reason(pod)),
        ("Node", pod.text("spec.nodeName")),
        ("Containers", &format!("{ready}/{}", pod.items("spec.containers").len())),
        ("Restart Count", &if restarts > 0 { restarts.to_string() } else { String::new() }),
    ])
}

/// What `kubectl get pods` shows as the status, near enough.
fn pod_reason(pod: &Value) -> &str {
    if !pod.at("metadata.deletionTimestamp").is_null() {
        return "Terminating";
    }
    let starting = pod
        .items("status.initContainerStatuses")
        .iter()
        .map(|one| one.text("state.waiting.reason"));
    let running = pod.items("status.containerStatuses").iter();
    let running = running
        .flat_map(|one| [one.text("state.waiting.reason"), one.text("state.terminated.reason")]);
    let overall = [pod.text("status.reason"), pod.text("status.phase")];
    starting.chain(running).chain(overall).find(|reason| !reason.is_empty()).unwrap_or_default()
}

fn networking(object: &Value, key: &ObjectKey) -> Value {
    let mut urls = links(object);
    let mut facts = match (key.group.as_str(), key.kind.as_str()) {
        ("", "Pod") => json!({"labels": object.at("metadata.labels")}),
        ("", "Service") => {
            json!({"targetLabels": object.at("spec.selector"), "ingress": addresses(object)})
        }
        ("networking.k8s.io", "Ingress") => {
            urls.extend(ingress_urls(object));
            json!({"targetRefs": backends(object, &key.namespace), "ingress": addresses(object)})
        }
        _ => json!({}),
    };
    facts["externalURLs"] = urls.into();
    compact(facts)
}

/// Only web links, since a page will make them clickable.
fn links(object: &Value) -> Vec<String> {
    let annotations = object.at("metadata.annotations").as_object().into_iter().flatten();
    let values = annotations
        .filter(|(name, _)| name.starts_with(LINK_PREFIX))
        .filter_map(|(_, value)| value.as_str());
    let is_web = |text: &&str| {
        url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    };
    values.filter(is_web).map(str::to_owned).collect()
}

fn addresses(object: &Value) -> Value {
    let points = object.items("status.loadBalancer.ingress").iter();
    points.map(|point| compact(json!({"ip": point["ip"], "hostname": point["hostname"]}))).collect()
}

fn backends(ingress: &Value, namespace: &str) -> Value {
    let paths = ingress.items("spec.rules").iter().flat_map(|rule| rule.items("http.paths"));
    let names = paths
        .map(|path| path.text("backend.service.name"))
        .chain([ingress.text("spec.defaultBackend.service.name")]);
    let names: std::collections::BTreeSet<_> = names.filter(|name| !name.is_empty()).collect();
    names
        .into_iter()
        .map(|name| json!({"kind": "Service", "namespace": namespace, "name": name}))
        .collect()
}

fn ingress_urls(ingress: &Value) -> impl Iterator<Item = String> {
    let secured: Vec<_> =
        ingress.items("spec.tls").iter().flat_map(|tls| tls.texts("hosts")).collect();
    let rules = ingress.items("spec.rules").iter().filter(|rule| !rule.text("host").is_empty());
    rules.flat_map(move |rule| {
        let host = rule.text("host");
        let scheme = if secured.iter().any(|pattern| argosy_model::glob::matches(pattern, host)) {
            "https"
        } else {
            "http"
        };
        rule.items("http.paths").iter().map(move |path| {
            format!("{scheme}://{host}{}", path.text("path").trim_end_matches('*'))
        })
    })
}
