//! The health of a HorizontalPodAutoscaler.

use argosy_model::HealthStatus;
use argosy_model::names::annotation;
use serde_json::Value;

use crate::health::reading::{degraded, explanation, healthy, items, progressing, text};

const FAILURES: [(&str, &str); 4] = [
    ("AbleToScale", "FailedGetScale"),
    ("AbleToScale", "FailedUpdateScale"),
    ("ScalingActive", "FailedGetResourceMetric"),
    ("ScalingActive", "InvalidSelector"),
];

pub fn assess(autoscaler: &Value) -> HealthStatus {
    let annotated: Option<Value> = serde_json::from_str(text(
        &autoscaler["metadata"]["annotations"][annotation::AUTOSCALER_CONDITIONS],
    ))
    .ok();
    let conditions = annotated.as_ref().unwrap_or(&autoscaler["status"]["conditions"]);

    items(conditions)
        .iter()
        .find_map(decide)
        .unwrap_or_else(|| progressing("Waiting for the first scaling decision"))
}

/// The first condition that says anything decides. So metrics that are not there yet do not
/// degrade an autoscaler that is able to scale.
fn decide(state: &Value) -> Option<HealthStatus> {
    let kind = text(&state["type"]);
    if FAILURES.contains(&(kind, text(&state["reason"]))) {
        return Some(degraded(explanation(state)));
    }
    let works = matches!(kind, "AbleToScale" | "ScalingLimited") && state["status"] == "True";
    works.then(|| healthy(explanation(state)))
}
