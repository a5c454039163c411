//! Members that come, go, move or are away.

use argosy_tests::rings::versioned;
use argosy_tests::{Cluster, World, eventually, eventually_eq, json, stays};

#[test]
fn a_new_member_gets_its_steps_release_and_a_moved_one_too() {
    let mut rings = World::shared().rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));
    rings.case.push(versioned(2, "web:1"));
    rings.wait_for_phase(1, "NeedsApproval");

    rings
        .elements
        .extend([json!({"ring": "prod", "id": "east"}), json!({"ring": "dev", "id": "lab"})]);
    rings.apply();
    eventually_eq(|| [rings.runs("east"), rings.runs("lab")], [1, 2]);

    rings.elements[3]["ring"] = "prod".into();
    rings.apply();
    eventually_eq(|| rings.runs("lab"), 1);
}

#[test]
fn a_change_of_the_template_and_a_removal_wait_at_the_gate() {
    let mut rings = World::shared().rings();
    rings.elements.push(json!({"ring": "prod", "id": "east"}));
    let mut rings = rings.deployed();
    rings.case.push_files([("next/all.yaml", versioned(2, "web:1"))]);

    // Both at once: what ran before is the first release.
    rings.spec = json!({"source": {"path": "next"}});
    rings.elements.pop();
    rings.gate(json!({}), json!({"approval": true}));
    rings.wait_for_phase(1, "NeedsApproval");
    stays(2, || ["dev", "prod", "east"].map(|id| rings.runs(id)) == [2, 1, 1]);

    rings.ask("approve");
    eventually(|| rings.runs("prod") == 2 && rings.case.world.app(&rings.member("east")).is_null());
    rings.wait_for_phase(1, "Done");
}

#[test]
fn an_unreachable_cluster_blocks_its_step_and_fails_nothing() {
    let (world, cluster) = (World::private().started(), Cluster::start("ring"));
    cluster.start_controllers();
    world.register(&cluster, &[]);
    let mut rings = world.rings();
    rings.elements[0]["server"] = cluster.server.clone().into();
    rings.remote = Some(cluster.into());
    let mut rings = rings.deployed();
    rings.gate(json!({"deadline": "5s"}), json!({}));

    rings.remote.as_ref().unwrap().stop();
    rings.case.push(versioned(2, "web:1"));
    eventually(|| rings.step(0)["waitsFor"].to_string().contains("unreachable"));
    stays(7, || rings.step(0)["phase"] == "Updating" && rings.runs("prod") == 1);

    rings.remote.as_ref().unwrap().restart();
    eventually_eq(|| rings.runs("prod"), 2);
}

#[test]
fn without_the_annotation_members_follow_git_again() {
    let mut rings = World::shared().rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));
    rings.case.push(versioned(2, "web:1"));
    rings.wait_for_phase(1, "NeedsApproval");

    rings.annotations = json!({});
    rings.apply();
    eventually(|| rings.runs("prod") == 2 && rings.step(0).is_null());
}
