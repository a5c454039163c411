use argosy_tests::manifests::{annotated, job};
use argosy_tests::{World, eventually_eq, json};

use super::{assert_ended, colour, hook, in_wave};

const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";

#[test]
fn phases_and_waves_run_in_order_with_helms_hooks_among_them() {
    let case = World::shared().case();
    let helm = |name, hook, weight| {
        annotated(job(name, "job:1"), &[("helm.sh/hook", hook), ("helm.sh/hook-weight", weight)])
    };
    let objects = json!([
        hook("e-after", "PostSync", "job:1"),
        in_wave(colour("d-late", "red"), "2"),
        in_wave(hook("c-during", "Sync", "job:1"), "1"),
        helm("b-second", "pre-upgrade", "1"),
        helm("a-first", "pre-install", "-1"),
        helm("never", "test", "0"),
        hook("on-failure", "SyncFail", "job:1"),
    ]);

    case.deployed(objects, json!({}));
    let mut order = case.written();
    order.retain(|name| !name.is_empty());

    let mut first_writes = Vec::new();
    for name in order {
        if !first_writes.contains(&name) {
            first_writes.push(name);
        }
    }

    assert_eq!(first_writes, ["a-first", "b-second", "c-during", "d-late", "e-after"]);
}

#[test]
fn a_failed_hook_stops_the_sync_and_delete_policies_tidy_up() {
    let case = World::shared().case();
    let objects = json!([
        annotated(hook("passes", "PreSync", "job:1"), &[(DELETE_POLICY, "HookSucceeded")]),
        colour("a", "red"),
        hook("kept", "PostSync", "job:1"),
    ]);
    case.manual(objects, json!({}));
    assert_ended(&case.sync(json!({})), "Succeeded", "kept");
    eventually_eq(|| case.names("Job"), ["kept"]);
    let earlier = case.live("Job", "kept")["metadata"]["uid"].take();
    case.sync(json!({}));
    assert_ne!(case.live("Job", "kept")["metadata"]["uid"], earlier);

    let fails = annotated(hook("fails", "PreSync", "job:fail"), &[(DELETE_POLICY, "HookFailed")]);
    case.push(json!([fails, colour("a", "blue"), hook("rescue", "SyncFail", "job:1")]));
    assert_ended(&case.sync(json!({})), "Failed", "rescue");
    assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], "red");
    eventually_eq(|| case.names("Job"), ["kept", "rescue"]);

    assert_ended(&case.sync(json!({"syncStrategy": {"apply": {}}})), "Succeeded", "");
    assert_eq!(case.live("ConfigMap", "a")["data"]["colour"], "blue");
}
