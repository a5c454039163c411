//! What counts as a difference, and whose object is whose.

mod merge;
mod oracle;
mod schema;
mod takeover;

use argosy_tests::manifests::{
    annotated, app_spec, deployment, in_namespace, manual_app_spec, secret,
};
use argosy_tests::{Want, World, eventually, json};

use crate::sync::colour;

#[test]
fn defaults_quantities_and_the_fields_of_others_are_no_drift() {
    let case = World::shared().case();
    let mut web = deployment("web", "web:1");
    web["spec"]["template"]["spec"]["containers"][0]["resources"] =
        json!({"requests": {"cpu": 0.5, "memory": "1024Mi"}});
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = json!([{"containerPort": 80}]);
    case.manual(json!([web, secret("key", &[("word", "sesame")])]), json!({}));
    case.sync(json!({}));
    case.edit("Deployment", "web", json!({"metadata": {"labels": {"theirs": "1"}}}));
    case.world.hard_refresh(&case.name);
    assert!(!case.wait_for(Want::synced()).to_string().contains("sesame"));
}

#[test]
fn each_form_of_ignoring_hides_its_field_and_no_other() {
    let world = World::private();
    world.configure(
        "argocd-cm",
        json!({"resource.customizations.ignoreDifferences.all": "jsonPointers: [/data/colour]"}),
    );
    let world = world.started();
    for rule in [
        json!({"jsonPointers": ["/spec/replicas"]}),
        json!({"jqPathExpressions": [".spec | .replicas"]}),
        json!({"managedFieldsManagers": ["someone"]}),
    ] {
        let case = world.case();
        let rule =
            argosy_tests::manifests::merged(rule, json!({"group": "apps", "kind": "Deployment"}));
        let options =
            json!({"syncOptions": ["CreateNamespace=true", "RespectIgnoreDifferences=true"]});
        case.manual(
            json!([deployment("web", "web:1"), colour("a", "red")]),
            json!({"ignoreDifferences": [rule], "syncPolicy": options}),
        );
        case.sync(json!({}));
        case.edit("Deployment", "web", json!({"spec": {"replicas": 0}}));
        case.edit("ConfigMap", "a", json!({"data": {"colour": "green"}}));
        eventually(|| case.live("Deployment", "web")["status"]["observedGeneration"] == 2);
        world.refresh(&case.name);
        assert_eq!(case.app()["status"]["sync"]["status"], "Synced", "{rule}");

        let revision = case.push(json!([deployment("web", "web:2"), colour("a", "red")]));
        case.wait_for(Want::idle().revision(&revision).sync("OutOfSync"));
        case.sync(json!({"syncOptions": ["RespectIgnoreDifferences=true"]}));
        assert_eq!(case.live("Deployment", "web")["spec"]["replicas"], 0, "{rule}");
    }
}

#[test]
fn a_drifted_field_is_named_with_its_last_writer() {
    let case = World::shared().case();
    case.manual(json!([colour("a", "red")]), json!({}));
    case.sync(json!({}));
    case.edit("ConfigMap", "a", json!({"data": {"colour": "green"}}));
    case.wait_for(Want::idle().sync("OutOfSync"));

    let compared =
        case.world.admin().get(&format!("/applications/{}/managed-resources", case.name));
    assert_eq!(
        compared["items"][0]["differences"],
        json!(["data.colour (last written by someone)"])
    );
}

#[test]
fn each_tracking_method_marks_and_prunes_its_own() {
    const ID: &str = "argocd.argoproj.io/tracking-id";
    for (method, labelled, annotated_too) in
        [("label", true, false), ("annotation+label", true, true), ("annotation", false, true)]
    {
        let world = World::private();
        world.configure(
            "argocd-cm",
            json!({"application.resourceTrackingMethod": method, "installationID": "blue"}),
        );
        let world = world.started();
        let case = world.case();
        case.deployed(json!([colour("a", "red"), colour("b", "red")]), json!({}));
        let metadata = case.live("ConfigMap", "a")["metadata"].take();
        assert_eq!(
            (
                metadata["labels"]["app.kubernetes.io/instance"] == *case.name,
                metadata["annotations"][ID].is_string()
            ),
            (labelled, annotated_too)
        );
        // A copy of a mark, and the mark of another installation.
        let own_mark = format!("{}:/ConfigMap:{0}/green", case.name);
        for (name, marks) in [
            (
                "copy",
                [
                    (ID, metadata["annotations"][ID].as_str().unwrap_or("")),
                    ("argocd.argoproj.io/installation-id", "blue"),
                ],
            ),
            ("green", [(ID, &own_mark), ("argocd.argoproj.io/installation-id", "green")]),
        ] {
            world.hub.apply(in_namespace(annotated(colour(name, "red"), &marks), &case.name));
        }
        let revision = case.push(json!([colour("a", "red")]));
        case.wait_for(Want::synced_to(&revision));
        assert_eq!(case.names("ConfigMap"), ["a", "copy", "green"], "{method}");
    }
}

#[test]
fn shared_repeated_and_excluded_resources_are_warned_of() {
    let world = World::private();
    world.configure(
        "argocd-cm",
        json!({"resource.exclusions": "- {apiGroups: [''], kinds: [Secret]}"}),
    );
    let world = world.started();
    let case = world.case();
    case.deployed(json!([colour("a", "red"), colour("a", "blue"), secret("key", &[])]), json!({}));
    world.wait_for_condition(&case.name, "RepeatedResourceWarning", "ConfigMap");
    world.wait_for_condition(&case.name, "ExcludedResourceWarning", "Secret");
    assert_eq!(
        (case.live("ConfigMap", "a")["data"]["colour"].take(), case.names("Secret").len()),
        (json!("blue"), 0)
    );

    let rival = format!("{}-rival", case.name);
    world.create("Application", &rival, manual_app_spec(&case.repo, &case.name));
    world.wait_for_condition(&rival, "SharedResourceWarning", &case.name);
    assert_eq!(
        world.sync(&rival, json!({"syncOptions": ["FailOnSharedResource=true"]}))["phase"],
        "Failed"
    );
}

#[test]
fn an_extraneous_object_can_be_left_out_of_the_verdict() {
    let case = World::shared().case();
    let old = annotated(
        colour("old", "red"),
        &[("argocd.argoproj.io/compare-options", "IgnoreExtraneous")],
    );
    case.deployed(
        json!([old, colour("a", "red")]),
        json!({"syncPolicy": {"automated": {"prune": false}}}),
    );

    let revision = case.push(json!([colour("a", "red")]));
    case.wait_for(Want::synced_to(&revision));
    assert_eq!(case.names("ConfigMap"), ["a", "old"]);
}

#[test]
fn a_users_health_rule_decides_an_applications_health() {
    let world = World::private();
    let rule = "return {status = obj.data.colour == 'red' and 'Degraded' or 'Healthy', message = obj.data.colour}";
    world.configure("argocd-cm", json!({"resource.customizations.health.ConfigMap": rule}));

    let world = world.started();
    let case = world.case();
    case.repo.commit([("all.yaml", colour("a", "red"))]);
    world.create("Application", &case.name, app_spec(&case.repo, &case.name));
    case.wait_for(Want::idle().sync("Synced").health("Degraded"));

    let revision = case.push(json!([colour("a", "blue")]));
    case.wait_for(Want::synced_to(&revision));
}
