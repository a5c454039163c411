//! What one live object tells about its Application: health, images and links.

use argosy_model::names::annotation;
use argosy_model::names::annotation::IGNORE_HEALTHCHECK;
use argosy_model::names::finalizer;
use argosy_model::{HealthStatus, HealthStatusCode};
use serde_json::Value;

use crate::health::HealthRules;
use crate::object::{Object, items};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub health: Option<HealthStatus>,
    /// Whether the health holds up waves and hooks.
    pub gates: bool,
    /// Whether the health is part of the Application's.
    pub counts: bool,
    pub generation: Generation,
    pub images: Vec<String>,
    /// A custom resource whose operator is likely to run Pods for it.
    pub has_operands: bool,
    pub urls: Vec<String>,
}

/// Whether the object's status describes its latest spec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generation {
    #[default]
    Observed,
    Lagging,
    /// A custom resource whose status does not say.
    Unreported,
}

impl Facts {
    pub fn of(object: &Value, rules: &HealthRules) -> Self {
        let assess = |object: &Value| {
            // Custom kinds are judged by scripts, which may run to their time limit.
            if is_custom(object) {
                tokio::task::block_in_place(|| rules.assess(object))
            } else {
                rules.assess(object)
            }
        };

        let assessment = if object.finalizers().any(|finalizer| finalizer == finalizer::HOOK) {
            // A hook that its TTL has deleted is being kept for the sake of its outcome.
            let mut hook = object.clone();
            hook.child("metadata").unset("deletionTimestamp");
            assess(&hook)
        } else {
            assess(object)
        };

        let gates = assessment.as_ref().is_some_and(|assessment| rules.counts(assessment));
        Self {
            health: assessment.map(|assessment| assessment.health),
            gates,
            counts: gates && object.annotation(IGNORE_HEALTHCHECK) != Some("true"),
            generation: Generation::of(object),
            images: images(object),
            has_operands: is_custom(object) && describes_a_workload(&object["spec"], 2),
            urls: urls(object),
        }
    }

    /// Whether an Application's status would be the same with either. It has no message of progress.
    pub fn tell_the_same(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|facts| {
            let health = facts.health.as_ref().map(|health| {
                let passing = matches!(
                    health.status,
                    HealthStatusCode::Healthy | HealthStatusCode::Progressing
                );
                (health.status, (!passing).then_some(&health.message))
            });
            (health, facts.counts, facts.generation, &facts.images, &facts.urls)
        });

        // An operator's Pods are not watched, so its status is the only sign that they have changed.
        ours == theirs && !self.has_operands
    }
}

fn describes_a_workload(spec: &Value, depth: usize) -> bool {
    spec.as_object().into_iter().flatten().any(|(key, value)| {
        let is_telling = key.starts_with("image")
            || ["instances", "replicas", "size", "version"].contains(&key.as_str());
        is_telling || (depth > 1 && describes_a_workload(value, depth - 1))
    })
}

fn is_custom(object: &Value) -> bool {
    object.group().contains('.') && !object.group().ends_with(".k8s.io")
}

impl Generation {
    pub fn of(object: &Value) -> Self {
        let number = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
        let status = &object["status"];
        let of_conditions = || {
            items(&status["conditions"])
                .iter()
                .filter_map(|c| number(&c["observedGeneration"]))
                .max()
        };

        let observed = number(&status["observedGeneration"]).or_else(of_conditions);
        match (observed, object["metadata"]["generation"].as_i64()) {
            (Some(observed), Some(generation)) if observed < generation => Self::Lagging,
            (None, Some(_)) if object.group() == "apps" => Self::Lagging,
            (None, _) if is_custom(object) => Self::Unreported,
            _ => Self::Observed,
        }
    }
}

/// The images of a Pod, or of the pod template of any workload.
pub fn images(object: &Value) -> Vec<String> {
    let spec = &object["spec"];
    let pods = [spec, &spec["template"]["spec"], &spec["jobTemplate"]["spec"]["template"]["spec"]];
    let containers = pods
        .into_iter()
        .flat_map(|pod| [&pod["initContainers"], &pod["containers"]])
        .flat_map(items);
    containers.filter_map(|container| container["image"].as_str()).map(str::to_owned).collect()
}

fn urls(object: &Value) -> Vec<String> {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let links = annotations.filter(|(key, _)| key.starts_with(annotation::LINK_PREFIX));
    let mut urls: Vec<String> = links
        .filter_map(|(_, link)| link.as_str())
        .filter(|link| is_web_link(link))
        .map(str::to_owned)
        .collect();

    let inferred = object.annotation(annotation::IGNORE_DEFAULT_LINKS) != Some("true");
    if inferred && object["kind"] == "Ingress" {
        urls.extend(
            items(&object["spec"]["rules"]).iter().flat_map(|rule| ingress_urls(object, rule)),
        );
    }

    urls
}

/// A link may have a title before a bar.
fn is_web_link(link: &str) -> bool {
    let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    link.split_once('|').map_or(is_web(link), |(title, url)| is_web(url) && !title.contains(':'))
}

fn ingress_urls(ingress: &Value, rule: &Value) -> Vec<String> {
    let balancer = &ingress["status"]["loadBalancer"]["ingress"][0];
    let hosts = [rule.text("host"), balancer.text("hostname"), balancer.text("ip")];
    let Some(host) = hosts.into_iter().find(|host| !host.is_empty()) else { return Vec::new() };

    let covers = |pattern: &Value| {
        pattern.as_str().is_some_and(|pattern| argosy_model::glob::matches(pattern, host))
    };
    let secured = items(&ingress["spec"]["tls"])
        .iter()
        .map(|tls| items(&tls["hosts"]))
        .any(|hosts| hosts.is_empty() || hosts.iter().any(covers));
    let scheme = if secured { "https" } else { "http" };
    let paths = items(&rule["http"]["paths"]).iter();

    paths
        .map(|path| format!("{scheme}://{host}{}", path.text("path").trim_end_matches('*')))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn links_come_from_ingress_rules_and_from_web_annotations_only() {
        let rule = |host| json!({"host": host, "http": {"paths": [{"path": "/shop"}]}});
        let ingress = json!({"kind": "Ingress",
            "metadata": {"annotations": {"link.argocd.argoproj.io/a": "https://graphs.example.com",
                "link.argocd.argoproj.io/b": "javascript:alert(1)"}},
            "spec": {"tls": [{"hosts": ["*.example.com"]}], "rules": [rule("a.example.com"), rule("b.test")]}});

        assert_eq!(
            urls(&ingress),
            ["https://graphs.example.com", "https://a.example.com/shop", "http://b.test/shop"]
        );
    }

    #[test]
    fn a_status_of_an_older_generation_lags() {
        for (api_version, status, expected) in [
            ("apps/v1", json!({}), Generation::Lagging),
            ("apps/v1", json!({"observedGeneration": 2}), Generation::Observed),
            ("example.com/v1", json!({"observedGeneration": "1"}), Generation::Lagging),
            (
                "example.com/v1",
                json!({"conditions": [{"observedGeneration": 1}]}),
                Generation::Lagging,
            ),
            ("example.com/v1", json!({"phase": "Ready"}), Generation::Unreported),
            ("batch/v1", json!({}), Generation::Observed),
        ] {
            let object =
                json!({"apiVersion": api_version, "metadata": {"generation": 2}, "status": status});
            assert_eq!(Generation::of(&object), expected, "{object}");
        }
    }
}
