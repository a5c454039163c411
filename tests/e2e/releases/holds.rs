//! What a person can do to one member of a set.

use argosy_tests::rings::versioned;
use argosy_tests::{Want, World, eventually, eventually_eq, json, stays};

#[test]
fn a_hold_keeps_a_fix_and_the_member_itself_until_it_expires() {
    let world = World::shared();
    let mut rings = world.rings().deployed();
    let prod = rings.member("prod");
    world
        .run(&["hold", "add", &prod, "--app", &prod, "--for", "12s", "--reason", "incident 42"])
        .success();
    world.wait_for_condition(&prod, "Held", "incident 42");
    assert!(world.run(&["hold", "list"]).success().contains("incident 42"));

    world.hub.patch("ConfigMap", "version", &prod, json!({"data": {"number": "9"}}));
    rings.elements.pop();
    rings.apply();
    stays(3, || {
        rings.runs("prod") == 9 && world.app(&prod)["metadata"].get("deletionTimestamp").is_none()
    });

    eventually(|| world.app(&prod).is_null());
}

#[test]
fn an_edit_that_the_set_would_revert_is_refused_and_a_rollback_stays() {
    let world = World::shared();
    let rings = world.rings().deployed();
    let prod = rings.member("prod");
    world.wait_for(
        &prod,
        Want::synced_to(&rings.case.push(versioned(2, "web:1"))).phase("Succeeded"),
    );

    let refusal = world.run(&["app", "set", &prod, "--sync-policy", "none"]).failure();
    assert!(refusal.contains("would revert") && refusal.contains("argosy hold add"), "{refusal}");

    world.run(&["app", "rollback", &prod]).success();
    rings.case.push_files([("README.md", "unrelated")]);
    stays(3, || [rings.runs("dev"), rings.runs("prod")] == [2, 1]);

    rings.case.push(versioned(3, "web:1"));
    eventually_eq(|| rings.runs("prod"), 3);
}

#[test]
fn another_revision_than_the_pin_needs_the_right_to_override_and_moves_it() {
    let world = World::private().started();
    let mut rings = world.rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));
    let next = rings.case.push(versioned(2, "web:1"));
    rings.wait_for_phase(1, "NeedsApproval");

    let rights =
        ["get", "sync"].map(|action| format!("p, syncer, applications, {action}, */*, allow"));
    let (syncer, path) = (
        world.account("syncer", &rights.join("\n")),
        format!("/applications/{}/sync", rings.member("prod")),
    );
    assert_eq!(syncer.call("POST", &path, json!({"revision": next})).0, 403);
    assert_eq!(
        syncer
            .call(
                "POST",
                &format!("/applicationsets/{}/rollout/approve", rings.case.name),
                json!({})
            )
            .0,
        403
    );

    world.admin().ok("POST", &path, json!({"revision": next}));
    eventually_eq(|| rings.runs("prod"), 2);
    stays(3, || rings.runs("prod") == 2);
}
