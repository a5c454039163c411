//! The health of a Job.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{degraded, explanation, healthy, holding, progressing, suspended};

pub fn assess(job: &Value) -> HealthStatus {
    (holding(job, "Failed").map(|failed| degraded(explanation(failed))))
        .or_else(|| holding(job, "Complete").map(|complete| healthy(explanation(complete))))
        .or_else(|| holding(job, "Suspended").map(|paused| suspended(explanation(paused))))
        .unwrap_or_else(|| progressing("The Job has not finished"))
}
