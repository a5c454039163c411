use argosy_tests::{World, eventually, json, manifests::merged};

use super::{Fleet, listed, noting};

const APPROVE: &str = "argosy.dev/approve-deletion";

fn token(message: &str) -> &str {
    message.split_once(&format!("{APPROVE}=")).unwrap().1.split(' ').next().unwrap()
}

#[test]
fn renaming_a_fleet_is_held_across_a_restart_until_approved() {
    let world = World::private().started();
    let fleet = Fleet::new(&world);
    fleet.apply(&listed("a b c"), json!({}));
    fleet.expect("a b c");
    fleet.apply(&listed("d e f"), json!({}));
    let message = fleet.expect_condition("DeletionHeld", &fleet.name_of("c"));

    world.operator.terminate();
    world.operator.start();
    fleet.annotate(APPROVE, "0123abcd");
    fleet.refresh();
    assert_eq!(fleet.members(), "a b c d e f");
    fleet.annotate(APPROVE, token(&message));
    fleet.expect("d e f");
    fleet.expect_condition("ResourcesUpToDate", "");
}

#[test]
fn small_deletions_add_up_but_deleting_the_set_is_never_held() {
    let fleet = Fleet::new(World::shared());
    for ids in ["a b c d e", "a b c"] {
        fleet.apply(&listed(ids), json!({}));
        fleet.expect(ids);
    }

    fleet.apply(&listed("a b"), json!({}));
    fleet.expect_condition("DeletionHeld", &fleet.name_of("c"));
    fleet.delete();
    fleet.expect("");
}

#[test]
fn one_bad_element_neither_freezes_nor_shrinks_the_set() {
    let fleet = Fleet::new(World::shared());
    fleet.apply(&listed("a b c"), noting("1"));
    fleet.expect("a=1 b=1 c=1");

    let elements = json!([{"id": "a", "v": "2"}, {"id": "b"}, {"id": "d", "v": "2"}, {"id": "Not_A_Name", "v": "2"}]);
    fleet.apply(&json!({"list": {"elements": elements}}), noting("{{.v}}"));
    let message = fleet.expect_condition("ErrorOccurred", r#"{"id":"b"}"#);
    assert!(message.contains("annotations.note") && message.contains("Not_A_Name"), "{message}");
    assert_eq!(fleet.members(), "a=2 b=1 c=1 d=2");
}

#[test]
fn a_repository_that_is_down_deletes_nothing() {
    let fleet = Fleet::new(World::shared());
    let repo = &fleet.case.repo;
    repo.commit([("a.json", json!({"id": "a"}))]);

    let git =
        json!({"git": {"repoURL": repo.url, "revision": "main", "files": [{"path": "*.json"}]}});
    fleet.apply(&git, json!({}));
    fleet.expect("a");
    repo.set_down(true);
    fleet.refresh();
    fleet.expect_condition("ErrorOccurred", "git generator");
    assert_eq!(fleet.members(), "a");

    repo.set_down(false);
    fleet.expect_condition("ResourcesUpToDate", "");
}

#[test]
fn a_set_that_may_not_delete_leaves_its_applications_behind() {
    let fleet = Fleet::new(World::shared());
    let spec = merged(
        fleet.spec(&listed("a"), json!({})),
        json!({"syncPolicy": {"applicationsSync": "create-update"}}),
    );
    let finalizer = json!({"finalizers": ["resources-finalizer.argocd.argoproj.io"]});
    fleet.world.create_with("ApplicationSet", &fleet.case.name, spec, finalizer);
    fleet.expect("a");
    fleet.delete();
    fleet.expect_gone();
    eventually(|| fleet.app("a")["metadata"]["ownerReferences"].is_null());
    assert_eq!(fleet.members(), "a");
}

#[test]
fn a_dry_run_from_the_command_parameters_writes_no_application() {
    let world = World::private();
    world.configure("argocd-cmd-params-cm", json!({"applicationsetcontroller.dryrun": "true"}));
    world.operator.start();
    let fleet = Fleet::new(&world);
    fleet.apply(&listed("a"), json!({}));
    fleet.expect_condition("SettingNotHonoured", "dry run");
    assert_eq!(fleet.members(), "");
}
