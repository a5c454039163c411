//! The health of a Deployment.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{
    condition, count, degraded, explanation, healthy, is_unobserved, progressing, suspended,
    unobserved,
};

pub fn assess(deployment: &Value) -> HealthStatus {
    let progress = condition(deployment, "Progressing");
    if deployment["spec"]["paused"] == true {
        suspended("The Deployment is paused")
    } else if is_unobserved(deployment) {
        unobserved()
    } else if progress["reason"] == "ProgressDeadlineExceeded" {
        degraded(explanation(progress))
    } else {
        unfinished_step(deployment).map_or_else(|| healthy(""), progressing)
    }
}

fn unfinished_step(deployment: &Value) -> Option<String> {
    let wanted = count(&deployment["spec"]["replicas"]);
    let [total, updated, available] = ["replicas", "updatedReplicas", "availableReplicas"]
        .map(|name| count(&deployment["status"][name]));
    if updated < wanted {
        Some(format!("{updated} of {wanted} replicas are updated"))
    } else if total > updated {
        Some(format!("{} of {total} replicas are still old", total.saturating_sub(updated)))
    } else {
        (available < updated).then(|| format!("{available} of {updated} replicas are available"))
    }
}
