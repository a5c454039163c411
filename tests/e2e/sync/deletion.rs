use argosy_tests::manifests::{app_spec, merged};
use argosy_tests::{Case, Want, World, eventually, eventually_eq, json, stays};

use super::{colour, finish_job, hook, with_options};

const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

fn delete(case: &Case) {
    case.world.hub.delete("Application", &case.name, &case.world.namespace);
}

#[test]
fn without_the_finalizer_the_resources_stay() {
    let case = World::shared().case();
    case.deployed(json!([colour("a", "red")]), json!({}));
    delete(&case);
    stays(1, || case.names("ConfigMap") == ["a"]);
}

#[test]
fn a_cascade_runs_its_hooks_and_spares_what_says_so() {
    let case = World::shared().case();
    let hooks = [hook("before", "PreDelete", "job:hang"), hook("after", "PostDelete", "job:hang")];
    case.deployed(
        json!([
            colour("a", "red"),
            with_options(colour("kept", "red"), "Delete=false"),
            hooks[0],
            hooks[1]
        ]),
        json!({}),
    );

    let mut finalizers =
        case.app()["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
    finalizers.push(CASCADE.into());
    case.world.patch_app(&case.name, json!({"metadata": {"finalizers": finalizers}}));
    delete(&case);
    eventually_eq(|| case.names("Job"), ["before"]);
    assert_eq!(case.names("ConfigMap"), ["a", "kept"]);

    finish_job(&case, "before");
    eventually(|| case.live("Job", "after").is_object());
    assert_eq!(case.names("ConfigMap"), ["kept"]);

    finish_job(&case, "after");
    eventually(|| case.app().is_null());
}

#[test]
fn an_application_deploys_and_prunes_other_applications() {
    let (parent, child) = (World::shared().case(), World::shared().case());
    child.repo.commit([("a.yaml", colour("a", "red"))]);
    let metadata =
        json!({"name": child.name, "namespace": parent.world.namespace, "finalizers": [CASCADE]});
    let application = merged(
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}),
        json!({"metadata": metadata, "spec": app_spec(&child.repo, &child.name)}),
    );
    parent.deployed(json!([application, colour("own", "red")]), json!({}));
    child.wait_for(Want::synced().phase("Succeeded"));
    parent.push(json!([colour("own", "red")]));
    eventually(|| child.app().is_null() && child.names("ConfigMap").is_empty());
}
