//! The health of a Service or an Ingress.

use argosy_model::HealthStatus;
use serde_json::Value;

use crate::health::reading::{healthy, items, progressing};

pub fn service(object: &Value) -> HealthStatus {
    if object["spec"]["type"] == "LoadBalancer" { ingress(object) } else { healthy("") }
}

pub fn ingress(object: &Value) -> HealthStatus {
    if items(&object["status"]["loadBalancer"]["ingress"]).is_empty() {
        progressing("Waiting for a load balancer's address")
    } else {
        healthy("")
    }
}
