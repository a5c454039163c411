//! Operations, hooks, options and deletion.

mod decision;
mod deletion;
mod dependencies;
mod hooks;
mod monorepo;
mod operations;
mod options;
mod protection;

use argosy_tests::Value;
use argosy_tests::manifests::{annotated, config_map, job};

pub fn colour(name: &str, colour: &str) -> Value {
    config_map(name, &[("colour", colour)])
}

pub fn in_wave(object: Value, wave: &str) -> Value {
    annotated(object, &[("argocd.argoproj.io/sync-wave", wave)])
}

pub fn hook(name: &str, phase: &str, image: &str) -> Value {
    annotated(job(name, image), &[("argocd.argoproj.io/hook", phase)])
}

pub fn with_options(object: Value, options: &str) -> Value {
    annotated(object, &[("argocd.argoproj.io/sync-options", options)])
}

/// Ends a Job whose pod hangs.
pub fn finish_job(case: &argosy_tests::Case, name: &str) {
    let (hub, selector) = (&case.world.hub, format!("job-name={name}"));
    let pod = argosy_tests::eventually(|| hub.names("Pod", &case.name, &selector).pop());
    hub.patch_status("Pod", &pod, &case.name, argosy_tests::json!({"phase": "Succeeded"}));
}

#[track_caller]
pub fn assert_ended(state: &Value, phase: &str, words: &str) {
    assert!(state["phase"] == phase && state.to_string().contains(words), "{state:#}");
}
