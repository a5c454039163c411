//! Signed commits, and the keys that they are checked with.

use std::path::PathBuf;

use argosy_tests::{Case, Value, Want, World, eventually_eq, finish, json, scratch_dir, tools};

use super::restrict;
use crate::sync::colour;

/// Somebody with a new key.
struct Signer {
    home: PathBuf,
    id: String,
}

impl Signer {
    fn new() -> Self {
        let mut signer = Self { home: scratch_dir("gpg"), id: String::new() };
        signer.gpg(&["--passphrase", "", "--quick-generate-key", "tester@example.com", "ed25519"]);

        let listing = signer.gpg(&["--list-keys", "--with-colons"]);
        let key = listing.lines().find(|line| line.starts_with("pub")).unwrap();
        signer.id.push_str(key.split(':').nth(4).unwrap());
        signer
    }

    fn gpg(&self, arguments: &[&str]) -> String {
        let mut gpg = tools::command("gpg");
        finish(gpg.arg("--homedir").arg(&self.home).arg("--batch").args(arguments), "").success()
    }

    fn public_key(&self) -> String {
        self.gpg(&["--export", "--armor"])
    }

    fn trusting_world(&self) -> World {
        let world = World::private();
        world.configure("argocd-gpg-keys-cm", json!({&self.id: self.public_key()}));
        world.started()
    }

    fn push(&self, case: &Case, message: &str) -> String {
        let mut git = tools::system_command("git");
        git.current_dir(&case.repo.directory)
            .env("GNUPGHOME", &self.home)
            .env("PATH", tools::search_path(&["gpg"]))
            .args(["commit", "--allow-empty", "-m", message, &format!("--gpg-sign={}", self.id)]);
        finish(&mut git, "").success();

        case.world.announce(&case.repo);
        case.repo.head()
    }
}

impl Drop for Signer {
    fn drop(&mut self) {
        finish(
            tools::command("gpgconf").arg("--homedir").arg(&self.home).args(["--kill", "all"]),
            "",
        );
    }
}

#[test]
fn only_a_commit_signed_by_the_projects_key_is_deployed() {
    let signer = Signer::new();
    let world = signer.trusting_world();
    let case = world.case();
    let project = restrict(&case, json!({"signatureKeys": [{"keyID": signer.id}]}));

    case.automated(json!([colour("a", "red")]), project);
    world.wait_for_condition(&case.name, "ComparisonError", "not signed");
    assert_eq!(case.written(), [""; 0]);

    case.wait_for(Want::synced_to(&signer.push(&case, "Signed")));
}

#[test]
fn a_strict_policy_refuses_an_unsigned_ancestor_until_a_commit_seals_it() {
    let signer = Signer::new();
    let world = signer.trusting_world();
    let case = world.case();
    let policy = json!({"repos": [{"url": "*"}], "gpg": {"mode": "strict", "keys": [signer.id]}});
    let project = restrict(&case, json!({"sourceIntegrity": {"git": {"policies": [policy]}}}));

    let unsigned = case.automated(json!([colour("a", "red")]), project);
    signer.push(&case, "Signed");
    world.refresh(&case.name);
    world.wait_for_condition(&case.name, "ComparisonError", &unsigned);
    assert_eq!(case.written(), [""; 0]);

    case.wait_for(Want::synced_to(&signer.push(&case, "Reviewed\n\nArgocd-gpg-seal: all")));
}

#[test]
fn the_api_adds_shows_and_removes_public_keys_and_takes_no_private_one() {
    let (signer, world) = (Signer::new(), World::private().started());
    let (admin, path) = (world.admin(), format!("/gpgkeys/{}", signer.id));
    let add = |key: String| admin.call("POST", "/gpgkeys", json!({"keyData": key}));
    let status = || admin.call("GET", &path, Value::Null).0;

    assert_eq!(add(signer.gpg(&["--export-secret-keys", "--armor"])).0, 400);
    assert_eq!(add(signer.public_key()).1["created"]["items"][0]["keyID"], signer.id);
    eventually_eq(status, 200);
    assert_eq!(admin.get("/gpgkeys")["items"][0]["owner"], "tester@example.com");
    assert_eq!(add(signer.public_key()).1["skipped"], json!([signer.id]));

    admin.ok("DELETE", &format!("/gpgkeys?keyID={}", signer.id), Value::Null);
    eventually_eq(status, 404);
}
