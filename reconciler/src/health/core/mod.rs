//! The rules for Kubernetes' own kinds.

mod api_service;
mod autoscaler;
mod cron_job;
mod daemon_set;
mod definition;
mod deployment;
mod disruption_budget;
mod job;
mod load_balancer;
mod pod;
mod replica_set;
mod stateful_set;
mod volume_claim;

use argosy_model::HealthStatus;
use serde_json::Value;

use super::reading::text;

pub fn assess(object: &Value) -> Option<HealthStatus> {
    let group = text(&object["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
    let rule = match (group, text(&object["kind"])) {
        ("", "PersistentVolumeClaim") => volume_claim::assess,
        ("", "Pod") => pod::assess,
        ("", "Service") => load_balancer::service,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition::assess,
        ("apiregistration.k8s.io", "APIService") => api_service::assess,
        ("apps", "DaemonSet") => daemon_set::assess,
        ("apps", "Deployment") => deployment::assess,
        ("apps", "ReplicaSet") => replica_set::assess,
        ("apps", "StatefulSet") => stateful_set::assess,
        ("autoscaling", "HorizontalPodAutoscaler") => autoscaler::assess,
        ("batch", "CronJob") => cron_job::assess,
        ("batch", "Job") => job::assess,
        ("extensions" | "networking.k8s.io", "Ingress") => load_balancer::ingress,
        ("policy", "PodDisruptionBudget") => disruption_budget::assess,
        _ => return None,
    };
    Some(rule(object))
}
