//! Fields that the cluster has taken over, so that Git's dropping them, or its placeholder, must
//! not undo what a controller did.

use serde_json::Value;

use crate::desired::Manifest;
use crate::object::Object;

/// Gives `merged` the live values of those fields. `is_scaled` says that another manager has set
/// the replicas.
pub fn keep_delegated(merged: &mut Value, manifest: &Manifest, live: &Value, is_scaled: bool) {
    let (kind, spec) = ((&*manifest.key.group, &*manifest.key.kind), &manifest.body["spec"]);
    let is_unset = |name: &str| spec.get(name).is_none_or(|value| value == "");
    let mut keep = |name: &str| {
        if let Some(value) = live["spec"].get(name) {
            merged.child("spec").set(name, value.clone());
        }
    };

    if (is_scaled || manifest.autoscaled) && is_unset("replicas") {
        keep("replicas");
    }

    match kind {
        ("", "PersistentVolumeClaim") if is_unset("volumeName") => keep("volumeName"),
        ("rbac.authorization.k8s.io", "ClusterRole")
            if manifest.body["aggregationRule"].is_object() =>
        {
            merged.unset("rules");
            if let Some(rules) = live.get("rules") {
                merged.set("rules", rules.clone());
            }
        }
        _ => {}
    }
}

/// Why no update can bring about what Git asks for, though the server would accept one.
pub fn obstacle(merged: &Value, live: &Value) -> Option<&'static str> {
    let (spec, was_headless) = (&merged["spec"], live["spec"]["clusterIP"] == "None");
    let wants_address = spec.text("clusterIP").is_empty() && spec["type"] != "ExternalName";

    (live["kind"] == "Service" && was_headless && wants_address).then_some(
        "the Service is headless, which Git no longer asks for; only Force=true can change that",
    )
}
