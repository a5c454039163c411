//! What every rule needs to read an object and to state its health.

use argosy_model::{HealthStatus, HealthStatusCode};
use serde_json::Value;

pub fn healthy(message: impl Into<String>) -> HealthStatus {
    health(HealthStatusCode::Healthy, message.into())
}

pub fn suspended(message: impl Into<String>) -> HealthStatus {
    health(HealthStatusCode::Suspended, message.into())
}

pub fn progressing(message: impl Into<String>) -> HealthStatus {
    health(HealthStatusCode::Progressing, message.into())
}

pub fn degraded(message: impl Into<String>) -> HealthStatus {
    health(HealthStatusCode::Degraded, message.into())
}

pub fn unknown(message: impl Into<String>) -> HealthStatus {
    health(HealthStatusCode::Unknown, message.into())
}

pub fn unobserved() -> HealthStatus {
    progressing("Waiting for the controller to see the latest spec")
}

fn health(status: HealthStatusCode, message: String) -> HealthStatus {
    HealthStatus { status, message, last_transition_time: None }
}

/// Kubernetes leaves out zeros, empty strings and empty lists.
pub fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn is_unobserved(object: &Value) -> bool {
    count(&object["status"]["observedGeneration"]) < count(&object["metadata"]["generation"])
}

/// The condition of that type, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let mut conditions = items(&object["status"]["conditions"]).iter();
    conditions.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// The condition of that type, if it is True.
pub fn holding<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    Some(condition(object, kind)).filter(|condition| condition["status"] == "True")
}

/// The message of a condition or a state, or else its reason.
pub fn explanation(holder: &Value) -> &str {
    Some(text(&holder["message"]))
        .filter(|message| !message.is_empty())
        .unwrap_or(text(&holder["reason"]))
}
