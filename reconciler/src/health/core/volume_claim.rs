//! The health of a PersistentVolumeClaim.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{degraded, healthy, progressing, text, unknown};

pub fn assess(claim: &Value) -> HealthStatus {
    match text(&claim["status"]["phase"]) {
        "Bound" => healthy(""),
        "Pending" => progressing("Waiting for a volume"),
        "Lost" => degraded("The volume is gone"),
        other => unknown(other),
    }
}
