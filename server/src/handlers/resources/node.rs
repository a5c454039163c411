//! The summary of one object in a resource tree. It has nothing from a Secret's or a
//! ConfigMap's data.

use argosy_model::names::annotation::{DEPLOYMENT_REVISION, LINK_PREFIX};
use argosy_model::{
    HealthStatus, HealthStatusCode, Info, ObjectKey, ResourceStatus, parse_value, split_api_version,
};
use serde_json::Value;

use crate::json::Fields;
use crate::messages::{LoadBalancerIngress, ResourceNetworkingInfo, ResourceNode, ResourceRef};

pub(super) fn of(object: &Value, health: Option<HealthStatus>) -> ResourceNode {
    let key = ObjectKey::of(object);
    let is_pod = key.group.is_empty() && key.kind == "Pod";
    let owners = object.items("metadata.ownerReferences").iter();

    ResourceNode {
        version: split_api_version(object.text("apiVersion")).1.to_owned(),
        uid: object.text("metadata.uid").to_owned(),
        resource_version: object.text("metadata.resourceVersion").to_owned(),
        created_at: parse_value(object.at("metadata.creationTimestamp").clone()).ok(),
        parent_refs: owners.map(|owner| parent(owner, &key.namespace)).collect(),
        health: health.map(|health| HealthStatus::new(health.status, health.message)),
        images: if is_pod { images(object) } else { Vec::new() },
        info: if is_pod { pod_info(object) } else { revision_info(object) },
        networking_info: networking(object, &key),
        group: key.group,
        kind: key.kind,
        namespace: key.namespace,
        name: key.name,
    }
}

pub(super) fn missing(listed: &ResourceStatus) -> ResourceNode {
    let ResourceStatus { group, version, kind, namespace, name, .. } = listed.clone();
    let health = Some(HealthStatus::new(HealthStatusCode::Missing, ""));
    ResourceNode { group, version, kind, namespace, name, health, ..ResourceNode::default() }
}

fn parent(owner: &Value, namespace: &str) -> ResourceRef {
    let (group, version) = split_api_version(owner.text("apiVersion"));
    let [group, version, namespace] = [group, version, namespace].map(str::to_owned);
    let [kind, name, uid] = ["kind", "name", "uid"].map(|field| owner.text(field).to_owned());
    ResourceRef { group, version, kind, namespace, name, uid }
}

fn images(pod: &Value) -> Vec<String> {
    let mut images = argosy_reconciler::images(pod);
    images.sort_unstable();
    images.dedup();
    images
}

fn info(items: &[(&str, &str)]) -> Vec<Info> {
    let known = items.iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(name, value)| Info { name: (*name).to_owned(), value: (*value).to_owned() })
        .collect()
}

fn revision_info(object: &Value) -> Vec<Info> {
    let annotated = object.at("metadata.annotations")[DEPLOYMENT_REVISION].as_str();
    info(&[("Revision", &annotated.map(|number| format!("Rev:{number}")).unwrap_or_default())])
}

fn pod_info(pod: &Value) -> Vec<Info> {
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

fn networking(object: &Value, key: &ObjectKey) -> ResourceNetworkingInfo {
    let mut info = ResourceNetworkingInfo {
        external_urls: links(object),
        ..ResourceNetworkingInfo::default()
    };

    match (key.group.as_str(), key.kind.as_str()) {
        ("", "Pod") => info.labels = object.text_map("metadata.labels"),
        ("", "Service") => {
            info.target_labels = object.text_map("spec.selector");
            info.ingress = addresses(object);
        }
        ("networking.k8s.io", "Ingress") => {
            info.external_urls.extend(ingress_urls(object));
            info.target_refs = backends(object, &key.namespace);
            info.ingress = addresses(object);
        }
        _ => {}
    }
    info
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

fn addresses(object: &Value) -> Vec<LoadBalancerIngress> {
    let points = object.items("status.loadBalancer.ingress").iter();
    points
        .map(|point| LoadBalancerIngress {
            ip: point.text("ip").into(),
            hostname: point.text("hostname").into(),
        })
        .collect()
}

fn backends(ingress: &Value, namespace: &str) -> Vec<ResourceRef> {
    let paths = ingress.items("spec.rules").iter().flat_map(|rule| rule.items("http.paths"));
    let names = paths
        .map(|path| path.text("backend.service.name"))
        .chain([ingress.text("spec.defaultBackend.service.name")]);
    let names: std::collections::BTreeSet<_> = names.filter(|name| !name.is_empty()).collect();

    names
        .into_iter()
        .map(|name| ResourceRef {
            kind: "Service".into(),
            namespace: namespace.into(),
            name: name.into(),
            ..ResourceRef::default()
        })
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
