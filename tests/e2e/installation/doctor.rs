use argosy_tests::manifests::manual_app_spec;
use argosy_tests::{Finished, World, argosy, finish, free_port, json};

fn doctor(world: &World, more: &[&str]) -> Finished {
    finish(argosy().env("KUBECONFIG", world.kubeconfig()).arg("doctor").args(more), "")
}

#[test]
fn the_doctor_names_each_fault_and_each_difference_and_writes_nothing() {
    let world = World::private();
    assert!(doctor(&world, &[]).success().contains("all three are served"));

    let case = world.case();
    case.repo.set_down(true);
    world.create("Application", &case.name, manual_app_spec(&case.repo, "shop"));
    world.typed_secret(
        "cluster",
        "dead",
        &[
            ("name", "dead"),
            ("server", &format!("https://127.0.0.1:{}", free_port())),
            ("config", "{}"),
        ],
    );
    world.configure("argocd-cm", json!({"exec.enabled": "true", "resource.exclusions": "["}));
    world.configure("argocd-cmd-params-cm", json!({"server.disable.auth": "true"}));
    world.configure(
        "argocd-notifications-cm",
        json!({"trigger.t": "[{when: 'true', send: [absent]}]"}),
    );
    let report = doctor(&world, &["--as=nobody"]);
    assert_eq!(report.code, Some(1));
    for (check, words) in [
        ("rights", "may not get, list, watch, create, update, patch, delete leases"),
        ("settings", "resource.exclusions"),
        ("notifications", "absent"),
        ("repositories", &case.repo.url),
        ("clusters", "dead: could not reach"),
        ("differs", "exec.enabled"),
        ("differs", "server.disable.auth"),
    ] {
        assert!(
            report.stdout.lines().any(|line| line.contains(check) && line.contains(words)),
            "{words}\n{}",
            report.stdout
        );
    }
    assert!(world.writes().iter().all(|write| write.resource == "selfsubjectaccessreviews"));
}
