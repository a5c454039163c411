//! A stand-in for the kubelet. No container runs; a pod's first image decides its fate.
//!
//! | The image ends in | The pod |
//! |---|---|
//! | `:hang` | stays Pending |
//! | `:fail` | fails |
//! | `:crash` | waits in CrashLoopBackOff |
//! | anything else | becomes ready, or succeeds if it is not to be restarted |

use std::{sync::Weak, thread, time::Duration};

use argosy_model::Time;
use serde_json::{Value, json};

use super::api::{Api, items, text};

/// Runs until the cluster is dropped.
pub(super) fn simulate(cluster: Weak<Api>) {
    thread::spawn(move || {
        while let Some(api) = cluster.upgrade() {
            start_pending_pods(&api);
            thread::sleep(Duration::from_millis(200));
        }
    });
}

/// Failures are left for the next round: pods vanish, and tests stop API servers.
fn start_pending_pods(api: &Api) {
    let pending = api.get("/api/v1/pods?resourceVersion=0&fieldSelector=status.phase%3DPending");
    for pod in items(&pending.unwrap_or_default()["items"]) {
        let Some(status) = outcome(pod) else { continue };
        let [namespace, name, version] =
            ["namespace", "name", "resourceVersion"].map(|field| text(&pod["metadata"][field]));
        let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
        api.patch(&format!("/api/v1/namespaces/{namespace}/pods/{name}/status"), "merge", &patch)
            .ok();
    }
}

fn outcome(pod: &Value) -> Option<Value> {
    let container = &pod["spec"]["containers"][0];
    Some(match text(&container["image"]).rsplit(':').next() {
        Some("hang") => return None,
        Some("fail") => json!({"phase": "Failed"}),
        Some("crash") => json!({"phase": "Running", "containerStatuses": [{
            "name": container["name"], "image": container["image"], "imageID": "",
            "ready": false, "restartCount": 3,
            "state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off restarting"}},
        }]}),
        _ if pod["spec"]["restartPolicy"] != "Always" => json!({"phase": "Succeeded"}),
        _ => json!({"phase": "Running", "conditions": [
            {"type": "Ready", "status": "True", "lastTransitionTime": Time::now()},
        ]}),
    })
}
