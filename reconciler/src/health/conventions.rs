//! `Ready`, `Stalled`, `Reconciling` and `observedGeneration`, for kinds that have no rule.

use argosy_model::HealthStatus;
use serde_json::Value;

use super::reading::{condition, degraded, explanation, healthy, holding, progressing, unobserved};

pub fn assess(object: &Value) -> Option<HealthStatus> {
    let ready = condition(object, "Ready");
    let generation = object["metadata"]["generation"].as_i64();
    let observed =
        object["status"]["observedGeneration"].as_i64().or(ready["observedGeneration"].as_i64());
    if observed.is_some() && observed < generation {
        return Some(unobserved());
    }
    if let Some(stalled) = holding(object, "Stalled") {
        return Some(degraded(explanation(stalled)));
    }
    if let Some(reconciling) = holding(object, "Reconciling") {
        return Some(progressing(explanation(reconciling)));
    }

    // Ready=False does not say whether waiting will help. Only Stalled does.
    match ready["status"].as_str()? {
        "True" => Some(healthy(explanation(ready))),
        _ => Some(progressing(explanation(ready))),
    }
}
