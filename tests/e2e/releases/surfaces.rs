//! Where users see a release.

use argosy_tests::manifests::app_spec;
use argosy_tests::rings::versioned;
use argosy_tests::{World, argosy, eventually_eq, finish, json};

#[test]
fn commands_metrics_and_the_fleet_page_show_what_waits() {
    let world = World::private().started();
    let mut rings = world.rings().deployed();
    rings.gate(json!({}), json!({"approval": true}));
    let (old, new) = (rings.case.repo.head(), rings.case.push(versioned(2, "web:2")));
    rings.wait_for_phase(1, "NeedsApproval");
    world.wait_for_condition(&rings.member("prod"), "Pinned", "approval");

    let status = world.run(&["rollout", "status", &rings.case.name]).success();
    assert!(status.contains(&format!("prod  NeedsApproval  {}", &new[..7])), "{status}");
    let fleet = world.run(&["fleet"]).success();
    assert!(fleet.contains(&format!("{} [1]", &old[..7])) && fleet.contains(&new[..7]), "{fleet}");
    assert_eq!(world.run(&["fleet", "-o", "json"]).json()[0]["images"], json!(["web:2"]));
    assert!(world.run(&["doctor"]).stdout.contains("have a release at a gate"));
    assert!(world.operator.metric("argosy_rollout_lanes", &[r#"phase="NeedsApproval""#]) > 0.5);

    let browser = crate::web::sign_in(&world, "admin", "/?unsettled=on");
    browser.wait_for(".lanes", "Needs approval");
    browser.click("[data-open^=Approve]");
    browser.click("dialog[open] button.primary");
    eventually_eq(|| rings.runs("prod"), 2);
    assert!(world.operator.logs().contains("argosy.RolloutService/Approve"));
}

#[test]
fn a_plan_shows_the_steps_that_a_change_will_take() {
    let repo = argosy_tests::GitServer::shared().repo(&argosy_tests::unique_name());
    let steps = "steps: [{name: dev, selector: ring=dev, soak: 90m}, {name: prod, approval: true}]";
    let spec = argosy_tests::manifests::merged(
        app_spec(&repo, "{{ring}}"),
        json!({"source": {"path": "web"}}),
    );
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
        "metadata": {"name": "shop", "annotations": {"argosy.dev/rollout": steps}},
        "spec": {
            "generators": [{"list": {"elements": [{"ring": "prod"}, {"ring": "dev"}]}}],
            "template": {"metadata": {"name": "{{ring}}", "labels": {"ring": "{{ring}}"}}, "spec": spec},
        },
    });
    repo.commit([("set.yaml", set), ("web/all.yaml", versioned(1, "web:1"))]);
    repo.write("web/all.yaml", versioned(2, "web:1"));

    let plan =
        finish(argosy().current_dir(&repo.directory).args(["plan", "--base", "main"]), "").stdout;
    assert!(plan.contains("shop: dev (soak 1h30m) for dev → prod (approval) for prod"), "{plan}");
}
