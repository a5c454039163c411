use argosy_tests::{Want, World, finish, json, scratch_dir, tools};

use super::restrict;
use crate::sync::colour;

#[test]
fn only_a_commit_signed_by_the_projects_key_is_deployed() {
    let (world, home) = (World::private(), scratch_dir("gpg"));
    let gpg = |arguments: &[&str]| {
        finish(tools::command("gpg").arg("--homedir").arg(&home).arg("--batch").args(arguments), "")
            .success()
    };
    gpg(&["--passphrase", "", "--quick-generate-key", "tester@example.com", "ed25519"]);
    let listing = gpg(&["--list-keys", "--with-colons"]);
    let id =
        listing.lines().find(|line| line.starts_with("pub")).unwrap().split(':').nth(4).unwrap();
    world.configure("argocd-gpg-keys-cm", json!({id: gpg(&["--export", "--armor"])}));
    let world = world.started();
    let case = world.case();
    case.automated(
        json!([colour("a", "red")]),
        restrict(&case, json!({"signatureKeys": [{"keyID": id}]})),
    );
    world.wait_for_condition(&case.name, "ComparisonError", "not signed");
    assert_eq!(case.written(), [""; 0]);

    let mut git = tools::system_command("git");
    git.current_dir(&case.repo.directory)
        .env("GNUPGHOME", &home)
        .env("PATH", tools::search_path(&["gpg"]));
    finish(
        git.args(["commit", "--allow-empty", "--message=Signed", &format!("--gpg-sign={id}")]),
        "",
    )
    .success();
    finish(tools::command("gpgconf").arg("--homedir").arg(&home).args(["--kill", "all"]), "")
        .success();
    world.announce(&case.repo);
    case.wait_for(Want::synced_to(&case.repo.head()));
}
