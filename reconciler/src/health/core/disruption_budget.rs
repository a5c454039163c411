//! The health of a PodDisruptionBudget.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{condition, degraded, explanation, healthy, unobserved};

/// A budget that allows no disruption at the moment is doing its job.
pub fn assess(budget: &Value) -> HealthStatus {
    let allowed = condition(budget, "DisruptionAllowed");
    if allowed.is_null() {
        unobserved()
    } else if allowed["status"] == "True" || allowed["reason"] == "InsufficientPods" {
        healthy(explanation(allowed))
    } else {
        degraded(explanation(allowed))
    }
}
