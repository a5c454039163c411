//! The health of a DaemonSet.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{count, healthy, is_unobserved, progressing, unobserved};

pub fn assess(set: &Value) -> HealthStatus {
    let status = &set["status"];
    let wanted = count(&status["desiredNumberScheduled"]);
    let (updated, available) =
        (count(&status["updatedNumberScheduled"]), count(&status["numberAvailable"]));

    if is_unobserved(set) {
        unobserved()
    } else if set["spec"]["updateStrategy"]["type"] == "OnDelete" {
        healthy("Pods are updated when they are deleted")
    } else if updated < wanted {
        progressing(format!("{updated} of {wanted} pods are updated"))
    } else if available < wanted {
        progressing(format!("{available} of {wanted} pods are available"))
    } else {
        healthy("")
    }
}
