use argosy_tests::{
    Value, Want, World, eventually, eventually_eq, json,
    manifests::{app_spec, config_map, deployment},
};

use super::{Fleet, listed};

/// dev, then prod, each in a namespace of its own. The template asks for automated sync.
fn roll_out(fleet: &Fleet) {
    let step = |stage| json!({"matchExpressions": [{"key": "stage", "operator": "In", "values": [stage]}]});
    let strategy = json!({"type": "RollingSync", "deletionOrder": "Reverse", "rollingSync": {"steps": [step("dev"), step("prod")]}});
    let spec = app_spec(&fleet.case.repo, &fleet.name_of("{{.id}}"));
    let template = json!({"metadata": {"labels": {"stage": "{{.id}}"}}, "spec": spec});
    fleet.apply(&listed("prod dev"), json!({"strategy": strategy, "template": template}));
    expect_stages(fleet, ["Healthy", "Healthy"]);
}

#[track_caller]
fn expect_stages(fleet: &Fleet, stages: [&str; 2]) {
    let stage =
        |set: &Value, index: usize| set["status"]["applicationStatus"][index]["status"].clone();
    eventually_eq(|| [0, 1].map(|index| stage(&fleet.get(), index)), stages);
}

#[test]
fn prod_waits_for_dev_though_it_sees_the_commit_first() {
    let fleet = Fleet::new(World::shared());
    let (world, repo) = (fleet.world, &fleet.case.repo);
    let version =
        |stage| world.hub.get("ConfigMap", "cm", &fleet.name_of(stage))["data"]["version"].take();
    roll_out(&fleet);

    repo.commit([
        ("cm.yaml", config_map("cm", &[("version", "2")])),
        ("web.yaml", deployment("web", "web:hang")),
    ]);
    world.refresh(&fleet.name_of("prod"));
    eventually_eq(|| version("dev"), "2");
    expect_stages(&fleet, ["Progressing", "Waiting"]);
    fleet.refresh();
    assert_eq!(version("prod"), "1");

    let fixed = world.push(repo, [("web.yaml", deployment("web", "web:2"))]);
    let prod = world.wait_for(&fleet.name_of("prod"), Want::synced_to(&fixed));
    assert_eq!(prod["status"]["operationState"]["operation"]["sync"]["revision"], fixed);
    assert_eq!(prod["status"]["history"].as_array().unwrap().len(), 2);
}

#[test]
fn deleting_the_set_removes_the_last_step_first() {
    let fleet = Fleet::new(World::shared());
    let (hub, prod) = (&fleet.world.hub, fleet.name_of("prod"));
    roll_out(&fleet);
    hub.patch("ConfigMap", "cm", &prod, json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    fleet.delete();
    eventually(|| hub.get("ConfigMap", "cm", &prod)["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(fleet.members(), "dev");

    hub.patch("ConfigMap", "cm", &prod, json!({"metadata": {"finalizers": null}}));
    fleet.expect_gone();
    assert!(fleet.app("dev").is_null());
}
