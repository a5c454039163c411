//! A commit that changes little: nothing for most Applications, or one object of many.

use argosy_tests::manifests::{app_spec, merged};
use argosy_tests::{Case, Content, Session, Value, Want, World, eventually, json};

use super::colour;

/// More than are written at once.
const FLEET: usize = 80;

/// Applications with a folder and an object each.
fn deploy_idle_fleet(world: &World, case: &Case) {
    let names = || (0..FLEET).map(|number| format!("{}-{number}", case.name));
    let revision =
        case.push_files(names().map(|name| (format!("{name}/a.yaml"), colour(&name, "red"))));

    for name in names() {
        let spec = merged(app_spec(&case.repo, &case.name), json!({"source": {"path": name}}));
        world.create("Application", &name, spec);
    }
    for name in names() {
        world.wait_for(&name, Want::synced_to(&revision));
    }
}

fn count_stored(world: &World, revision: &str) -> usize {
    let table = world.hub.kubectl(&["get", "apps", "-owide", "-n", &world.namespace], "");

    table.lines().filter(|line| line.contains(revision)).count()
}

fn all_show(session: &Session, revision: &str) -> bool {
    let listed = session.get("/applications");

    listed["items"]
        .as_array()
        .unwrap()
        .iter()
        .all(|it| it["status"]["sync"]["revision"] == revision)
}

#[test]
fn a_new_revision_shows_on_every_replica_before_it_is_stored_everywhere() {
    let world = World::private().started();
    let (other, _) = world.replica();
    other.start();
    let case = world.case();
    let stored = |revision: &str| count_stored(&world, revision);
    deploy_idle_fleet(&world, &case);

    let (admin, second) = (world.admin(), case.push_files([("busy/a.yaml", colour("a", "red"))]));

    for url in [&world.operator.url, &other.url] {
        let session = Session { url: url.clone(), token: admin.token.clone() };
        eventually(|| all_show(&session, &second));
    }
    assert!(stored(&second) < FLEET, "every status was written at once");
    eventually(|| stored(&second) == FLEET);
}

#[test]
fn a_revision_that_came_while_nobody_watched_is_stored_at_the_same_pace() {
    let world = World::private().started();
    let case = world.case();
    deploy_idle_fleet(&world, &case);

    world.operator.kill();
    let second = case.repo.commit([("busy/a.yaml", colour("a", "red"))]);
    world.operator.start();

    let admin = world.admin();
    eventually(|| all_show(&admin, &second));
    assert!(count_stored(&world, &second) < FLEET, "every status was written at once");
    eventually(|| count_stored(&world, &second) == FLEET);
}

#[test]
fn a_large_sync_lists_only_what_it_changed() {
    let case = World::shared().case();
    let objects = |first| -> Value {
        (0..1_001).map(|n| colour(&format!("c{n}"), if n == 0 { first } else { "red" })).collect()
    };
    case.deployed(objects("red"), json!({}));

    let revision = case.push(objects("blue"));
    let app = case.wait_for(
        Want::synced_to(&revision).field("/status/operationState/syncResult/revision", &revision),
    );

    let (status, state) = (&app["status"], &app["status"]["operationState"]);
    assert_eq!(state["syncResult"]["resources"].as_array().unwrap().len(), 1);
    assert_eq!(state["message"], "successfully synced; 1000 unchanged objects are not listed");
    assert!(status["resources"].as_array().unwrap().iter().all(|it| it["status"] == "Synced"));
}

#[test]
fn applications_that_come_together_each_get_their_namespace_without_each_asking() {
    const TOGETHER: usize = 12;
    let world = World::private();
    let case = world.case();
    case.repo.commit([("a.yaml", colour("a", "red"))]);
    let names = || (0..TOGETHER).map(|number| format!("{}-{number}", case.name));
    for name in names() {
        world.create("Application", &name, app_spec(&case.repo, &name));
    }

    world.operator.start();
    for name in names() {
        world.wait_for(&name, Want::synced());
    }

    let asked =
        world.requests().into_iter().filter(|it| it.resource == "namespaces" && it.verb == "get");
    assert!(asked.count() < TOGETHER);
}

#[test]
fn in_a_large_fleet_a_commit_also_reaches_an_application_whose_own_folder_it_left_alone() {
    /// More than are woken all at once.
    const BYSTANDERS: usize = 300;
    let world = World::private().started();
    let case = world.case();
    let push = |shade| {
        case.push_files([
            ("base/a.yaml", colour("a", shade)),
            ("direct/b.yaml", colour("b", shade)),
            ("idle/none.yaml", json!([])),
        ])
    };
    let create = |name: &str, path| {
        world.create(
            "Application",
            name,
            merged(app_spec(&case.repo, &case.name), json!({"source": {"path": path}})),
        )
    };

    case.repo.write("linked/a.yaml", Content::Symlink("../base/a.yaml".into()));
    push("red");
    (0..BYSTANDERS).for_each(|number| drop(create(&format!("idle-{number}"), "idle")));
    for name in ["direct", "linked"] {
        create(name, name);
        world.wait_for(name, Want::synced());
    }

    push("blue");
    eventually(|| {
        ["a", "b"].iter().all(|name| case.live("ConfigMap", name)["data"]["colour"] == "blue")
    });
}
