//! A commit that changes nothing for most Applications.

use argosy_tests::manifests::{app_spec, merged};
use argosy_tests::{World, eventually, json};

use super::colour;

/// More than are written at once.
const FLEET: usize = 70;

#[test]
fn a_new_revision_shows_in_the_api_before_it_is_stored_everywhere() {
    let world = World::private().started();
    let case = world.case();
    let push = |shade| {
        case.push_files([("busy/a.yaml", colour("a", shade)), ("idle/none.yaml", json!([]))])
    };
    let stored = |revision: &str| {
        let table = world.hub.kubectl(&["get", "apps", "-owide", "-n", &world.namespace], "");
        table.lines().filter(|line| line.contains(revision)).count()
    };

    let first = push("red");
    let spec = merged(app_spec(&case.repo, &case.name), json!({"source": {"path": "idle"}}));
    for number in 0..FLEET {
        world.create("Application", &format!("idle-{number}"), spec.clone());
    }
    eventually(|| stored(&first) == FLEET);

    let (admin, second) = (world.admin(), push("blue"));
    eventually(|| {
        let listed = admin.get("/applications");
        listed["items"]
            .as_array()
            .unwrap()
            .iter()
            .all(|app| app["status"]["sync"]["revision"] == second.as_str())
    });
    eventually(|| stored(&second) == FLEET);
}
