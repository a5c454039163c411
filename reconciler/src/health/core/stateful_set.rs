//! The health of a StatefulSet.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{count, healthy, is_unobserved, progressing, unobserved};

pub fn assess(set: &Value) -> HealthStatus {
    let (status, strategy) = (&set["status"], &set["spec"]["updateStrategy"]);
    let (wanted, ready) = (count(&set["spec"]["replicas"]), count(&status["readyReplicas"]));
    let updated = count(&status["updatedReplicas"]);

    // Pods below the partition are meant to stay on the old revision.
    let due = wanted.saturating_sub(count(&strategy["rollingUpdate"]["partition"]));
    let is_rolling = match &strategy["rollingUpdate"] {
        _ if strategy["type"] == "OnDelete" => false,
        Value::Null => status["updateRevision"] != status["currentRevision"],
        _ => updated < due,
    };

    if is_unobserved(set) || count(&status["observedGeneration"]) == 0 {
        unobserved()
    } else if ready < wanted {
        progressing(format!("{ready} of {wanted} pods are ready"))
    } else if is_rolling {
        progressing(format!("{updated} of {due} pods are updated"))
    } else {
        healthy("")
    }
}
