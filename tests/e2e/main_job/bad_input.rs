use argosy_tests::{
    Case, Cluster, Operator, Want, World, free_port, json,
    manifests::{app_spec, config_map},
    scratch_dir, stays,
};

/// The last thing that an operator which cannot start says.
fn refusal(operator: &Operator) -> String {
    assert_eq!(operator.spawn().wait_for_exit().code(), Some(1), "{}", operator.logs());
    let logs = operator.logs();
    assert_eq!(logs.matches("error: ").count(), 1, "{logs}");
    logs[logs.find("error: ").unwrap()..].to_owned()
}

#[test]
fn without_a_kubeconfig_the_operator_says_how_to_name_one() {
    let message = refusal(&Operator::new("argocd", scratch_dir("empty").join("kubeconfig")));
    assert!(message.contains("KUBECONFIG"), "{message}");
}

#[test]
fn an_unreachable_cluster_is_named() {
    let server = format!("127.0.0.1:{}", free_port());
    let mut config = Cluster::joint_kubeconfig(&[&Cluster::hub()]);
    config["clusters"][0]["cluster"]["server"] = format!("https://{server}").into();
    let path = scratch_dir("unreachable").join("kubeconfig");
    std::fs::write(&path, config.to_string()).unwrap();
    let message = refusal(&Operator::new("argocd", path));
    assert!(message.contains(&server), "{message}");
}

#[test]
fn without_the_crds_the_operator_says_how_to_install_them() {
    let message = refusal(&Operator::new("default", Cluster::spoke().kubeconfig.clone()));
    assert!(message.contains("argosy crds"), "{message}");
}

#[test]
fn without_rights_the_operator_says_which_it_lacks() {
    let world = World::private();
    let account = world.hub.service_account("powerless", &world.namespace);
    let message = refusal(&Operator::new(&world.namespace, world.hub.kubeconfig_for(&account)));
    assert!(message.contains("powerless") && message.contains("list"), "{message}");
}

fn deployed(world: &World) -> Case<'_> {
    let case = world.case();
    let files =
        ["a", "b"].map(|name| (format!("{name}.yaml"), config_map(name, &[("key", "value")])));
    let revision = case.repo.commit(files);
    world.create("Application", &case.name, app_spec(&case.repo, &case.name));
    world.wait_for(&case.name, Want::synced_to(&revision));
    case
}

#[track_caller]
fn assert_reported_and_nothing_pruned(world: &World, name: &str, cause: &str) {
    world.wait_for_condition(name, "ComparisonError", cause);
    world.wait_for(name, Want::idle().sync("Unknown"));
    stays(1, || world.hub.names("ConfigMap", name, "") == ["a", "b"]);
}

#[track_caller]
fn assert_recovers(world: &World, name: &str) {
    world.refresh(name);
    world.wait_for(name, Want::synced());
    assert_eq!(world.condition(name, "ComparisonError"), None);
}

#[test]
fn an_unreachable_repository_is_a_condition_and_prunes_nothing() {
    let world = World::shared();
    let case = deployed(world);
    case.repo.set_down(true);
    world.refresh(&case.name);
    assert_reported_and_nothing_pruned(world, &case.name, "503");
    case.repo.set_down(false);
    assert_recovers(world, &case.name);
}

#[test]
fn a_bad_revision_is_a_condition_and_prunes_nothing() {
    let world = World::shared();
    let case = deployed(world);
    world.patch_app(&case.name, json!({"spec": {"source": {"targetRevision": "no-such-branch"}}}));
    assert_reported_and_nothing_pruned(world, &case.name, "no-such-branch");
    case.repo.git(&["branch", "no-such-branch"]);
    assert_recovers(world, &case.name);
}

#[test]
fn invalid_yaml_is_a_condition_that_names_the_file_and_prunes_nothing() {
    let world = World::shared();
    let case = deployed(world);
    world
        .push(&case.repo, [("b.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: [b\n")]);
    assert_reported_and_nothing_pruned(world, &case.name, "b.yaml");
    case.repo.git(&["revert", "--no-edit", "HEAD"]);
    assert_recovers(world, &case.name);
}

#[test]
fn a_flawed_spec_is_a_condition_and_prunes_nothing() {
    let world = World::shared();
    let case = deployed(world);
    let change = |spec| world.patch_app(&case.name, json!({"spec": spec}));
    change(json!({"ignoreDifferences": [{"kind": "Secret", "jqPathExpressions": [".[["]}]}));
    assert_reported_and_nothing_pruned(world, &case.name, "not valid jq");

    change(json!({"ignoreDifferences": null, "source": {"path": ""}}));
    world.wait_for_condition(&case.name, "InvalidSpecError", "a path");
    change(json!({"source": {"path": "."}, "destination": {"namespace": null}}));
    world.wait_for_condition(&case.name, "InvalidSpecError", "has no namespace");
    stays(1, || world.hub.names("ConfigMap", &case.name, "") == ["a", "b"]);
}
