//! The health of an APIService.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{condition, explanation, healthy, progressing, text};

pub fn assess(service: &Value) -> HealthStatus {
    let available = condition(service, "Available");
    match text(&available["status"]) {
        "True" => healthy(explanation(available)),
        "" => progressing("Waiting for the first availability check"),
        _ => progressing(explanation(available)),
    }
}
