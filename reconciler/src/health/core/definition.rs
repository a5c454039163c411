//! The health of a CustomResourceDefinition.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{condition, degraded, explanation, healthy, holding, progressing};

pub fn assess(definition: &Value) -> HealthStatus {
    let (names, established) =
        (condition(definition, "NamesAccepted"), condition(definition, "Established"));
    if let Some(terminating) = holding(definition, "Terminating") {
        progressing(explanation(terminating))
    } else if names["status"] == "False" {
        degraded(explanation(names))
    } else if let Some(violation) = holding(definition, "NonStructuralSchema") {
        degraded(explanation(violation))
    } else if established["status"] == "True" {
        healthy("")
    } else if established.is_null() || established["reason"] == "Installing" {
        progressing("Waiting for the API server to serve the new kind")
    } else {
        degraded(explanation(established))
    }
}
