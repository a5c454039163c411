//! The health of a PodDisruptionBudget.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{condition, degraded, explanation, healthy, unobserved};

/// A budget that allows no disruption at the moment is doing its job.
pub fn assess(budget: &Value) -> HealthStatus {
    let mut all = budget["status"]["conditions"].as_array().into_iter().flatten();
    let failure = all.find(|it| it["reason"] == "SyncFailed" && it["status"] == "False");

    let allowed = failure.unwrap_or_else(|| condition(budget, "DisruptionAllowed"));
    if allowed.is_null() {
        unobserved()
    } else if allowed["status"] == "True" || allowed["reason"] == "InsufficientPods" {
        healthy(explanation(allowed))
    } else {
        degraded(explanation(allowed))
    }
}
