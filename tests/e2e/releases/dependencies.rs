//! `argosy.dev/depends-on`.

use argosy_tests::manifests::{app_spec, deployment, merged};
use argosy_tests::{Case, Want, World, eventually, json, stays};

use crate::sync::colour;

/// The Application of the folder `part`.
fn create(case: &Case, part: &str, depends_on: &str) -> String {
    let (name, spec) = (
        format!("{}-{part}", case.name),
        merged(app_spec(&case.repo, &case.name), json!({"source": {"path": part}})),
    );
    let metadata = json!({
        "labels": {part: case.name}, "annotations": {"argosy.dev/depends-on": depends_on},
        "finalizers": ["resources-finalizer.argocd.argoproj.io"],
    });

    case.world.create_with("Application", &name, spec, metadata);
    name
}

#[test]
fn a_release_waits_for_the_same_commit_of_its_dependency_and_a_heal_does_not() {
    let (world, case) = (World::shared(), World::shared().case());
    let commit = |image, shade| {
        case.push_files([
            ("db/all.yaml", deployment("db", image)),
            ("web/all.yaml", colour("web", shade)),
        ])
    };
    let first = commit("db:1", "red");
    let web = create(&case, "web", &format!("db={}", case.name));
    world.wait_for_condition(&web, "DependencyWaiting", "does not exist");
    let db = create(&case, "db", "");
    world.wait_for(&web, Want::synced_to(&first));

    case.edit("ConfigMap", "web", json!({"data": {"colour": "grey"}}));
    eventually(|| case.live("ConfigMap", "web")["data"]["colour"] == "red");

    commit("db:hang", "green");
    world.wait_for(&db, Want::idle().health("Progressing"));
    stays(2, || case.live("ConfigMap", "web")["data"]["colour"] == "red");
    let why = world.run(&["app", "why", &web]).stdout;
    assert!(why.contains(&format!("{db}: Deployment db is Progressing")), "{why}");

    world.wait_for(&web, Want::synced_to(&commit("db:2", "green")));
}

#[test]
fn a_cycle_is_named_and_a_dependent_goes_first() {
    let (world, case) = (World::shared(), World::shared().case());
    let lingering =
        merged(colour("web", "red"), json!({"metadata": {"finalizers": ["example.com/slow"]}}));
    case.push_files([("db/all.yaml", colour("db", "red")), ("web/all.yaml", lingering)]);
    let db = create(&case, "db", &format!("{}-web", case.name));
    let web = create(&case, "web", &db);
    world.wait_for_condition(&db, "DependencyWaiting", &format!("cycle: {db} → {web} → {db}"));

    create(&case, "db", "");
    world.wait_for(&web, Want::synced());
    for name in [&db, &web] {
        world.hub.delete("Application", name, &world.namespace);
    }
    stays(5, || case.live("ConfigMap", "db").is_object());

    case.edit("ConfigMap", "web", json!({"metadata": {"finalizers": null}}));
    eventually(|| case.live("ConfigMap", "db").is_null());
}
