//! The health of a Pod.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{
    count, degraded, explanation, healthy, holding, items, progressing, text, unknown,
};

/// A pod that restarts for ever is healthy when ready. Any other one, such as a hook, is healthy
/// when it has succeeded, and may stumble on the way.
pub fn assess(pod: &Value) -> HealthStatus {
    let status = &pod["status"];
    let containers = items(&status["containerStatuses"]);
    let is_service = pod["spec"]["restartPolicy"] == "Always";
    if is_service && let Some(stuck) = containers.iter().find_map(stuck_waiting) {
        return degraded(explanation(stuck));
    }

    let message = text(&status["message"]);
    match text(&status["phase"]) {
        "Succeeded" => healthy(message),
        "Failed" if message.is_empty() => degraded(first_failure(status).unwrap_or_default()),
        "Failed" => degraded(message),
        "Running" if is_service && holding(pod, "Ready").is_some() => healthy(message),
        "Running" if is_service && containers.iter().any(has_crashed) => {
            degraded("A container keeps exiting")
        }
        "Pending" | "Running" => progressing(message),
        _ => unknown(message),
    }
}

fn stuck_waiting(container: &Value) -> Option<&Value> {
    let waiting = &container["state"]["waiting"];
    let reason = text(&waiting["reason"]);
    (reason.starts_with("Err") || reason.ends_with("Error") || reason.ends_with("BackOff"))
        .then_some(waiting)
}

fn has_crashed(container: &Value) -> bool {
    !container["lastState"]["terminated"].is_null()
}

fn first_failure(status: &Value) -> Option<String> {
    let mut containers =
        items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    containers.find_map(|container| {
        let end = &container["state"]["terminated"];
        let (name, code) = (text(&container["name"]), count(&end["exitCode"]));
        (code != 0)
            .then(|| format!("Container {name} exited with code {code}: {}", explanation(end)))
    })
}
