//! The health of a ReplicaSet.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{
    count, degraded, explanation, healthy, holding, is_unobserved, progressing, unobserved,
};

pub fn assess(set: &Value) -> HealthStatus {
    let (wanted, available) =
        (count(&set["spec"]["replicas"]), count(&set["status"]["availableReplicas"]));
    if is_unobserved(set) {
        unobserved()
    } else if let Some(failure) = holding(set, "ReplicaFailure") {
        degraded(explanation(failure))
    } else if available < wanted {
        progressing(format!("{available} of {wanted} replicas are available"))
    } else {
        healthy("")
    }
}
