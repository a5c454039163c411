//! The health of a CronJob.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{degraded, healthy, items, unobserved};

/// Being suspended or busy is normal for a CronJob, and must not hold up a sync wave.
pub fn assess(cron_job: &Value) -> HealthStatus {
    let status = &cron_job["status"];
    // Times in UTC sort as text.
    let (scheduled, succeeded) =
        (status["lastScheduleTime"].as_str(), status["lastSuccessfulTime"].as_str());

    if cron_job["spec"]["suspend"] == true {
        healthy("The CronJob is suspended")
    } else if status.is_null() {
        unobserved()
    } else if !items(&status["active"]).is_empty() {
        healthy("A Job is running")
    } else if succeeded.is_some() && succeeded < scheduled {
        degraded("The last Job did not succeed")
    } else {
        healthy("")
    }
}
