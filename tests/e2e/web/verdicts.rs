//! The pages give no false all-clear, and lose nothing that was typed.

use argosy_tests::manifests::{app_spec, merged};
use argosy_tests::{Want, World, eventually, eventually_eq, json};

use super::sign_in;
use crate::sync::{colour, hook};

#[test]
fn a_failed_hook_stays_red_after_a_dry_run_and_the_last_good_revision_can_be_restored() {
    let case = World::shared().case();
    case.manual(json!([colour("a", "red")]), json!({}));
    case.sync(json!({}));
    case.push(json!([colour("a", "blue"), hook("smoke", "PostSync", "job:fail")]));
    assert_eq!(case.sync(json!({}))["phase"], "Failed");
    assert_eq!(case.sync(json!({"dryRun": true}))["phase"], "Succeeded");

    let verdict = case.world.admin().get(&format!("/applications/{}/verdict", case.name));
    let why = case.world.run(&["app", "why", &case.name]);
    let browser = sign_in(case.world, "admin", &format!("/applications/{}?tab=history", case.name));
    assert_eq!((&verdict["state"], why.code), (&json!("SyncFailed"), Some(1)));
    assert!(why.stdout.contains(verdict["reasons"][0].as_str().unwrap()), "{why:?}");
    browser.wait_for("h1", "Sync failed");
    browser.wait_for(".heading", "smoke");

    browser.click("[data-open=rollback-0]");
    browser.click("dialog[open] .danger");
    browser.wait_for("#tab h2", "Rollback");
    eventually_eq(|| case.live("ConfigMap", "a")["data"]["colour"].take(), "red");
}

#[test]
fn a_reopened_approval_shows_what_is_held_now_and_an_ended_session_keeps_the_editors_text() {
    let world = World::private().started();
    let (case, browser) = (world.case(), sign_in(&world, "admin", "/"));
    super::hold_deletions(&case);

    browser.click(".held > button");
    super::write_set(&case, &["bee"]);
    browser.wait_for(".held > .names", "ant");
    browser.click("dialog[open] [data-close]");
    browser.click(".held > button");
    browser.wait_for("dialog[open] .names", "ant");

    browser.open(&format!("{}/applications/bee?tab=edit", world.operator.url));
    browser.type_into("#editor textarea", "  revisionHistoryLimit: 4\n");
    browser.run("return fetch('/api/v1/session', {method: 'DELETE', headers: {'content-type': 'application/json'}}).then(() => 0)");
    browser.click("#editor .primary");
    browser.wait_for("#editor .problem", "Your session has ended");
    argosy_tests::stays(3, || {
        browser.run("return document.querySelector('#editor textarea')?.value.includes('Limit: 4')")
            == true
    });
}

#[test]
fn clusters_and_repositories_are_checked_without_applications_and_again_on_request() {
    let world = World::private().started();
    let (case, hung) = (world.case(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    case.repo.commit([("all.yaml", colour("a", "red"))]);
    world.typed_secret("repository", "alive", &[("url", &case.repo.url)]);
    world.typed_secret(
        "repository",
        "hung",
        &[("url", &format!("http://{}/r.git", hung.local_addr().unwrap()))],
    );
    world.typed_secret(
        "cluster",
        "gone",
        &[
            ("name", "gone"),
            ("server", &format!("https://127.0.0.1:{}", argosy_tests::free_port())),
            ("config", "{}"),
        ],
    );

    let browser = sign_in(&world, "admin", "/settings/clusters?q=gone");
    browser.wait_for("tbody", "Failed");
    browser.wait_for("tbody", "checked just now");
    browser.wait_for("main .button", "Check again");

    browser.open(&format!("{}/settings/repos", world.operator.url));
    browser.wait_for("tbody", "Connected");
    case.repo.set_down(true);
    browser.click("main .button");
    browser.wait_for("tbody", "503");
}

#[test]
fn a_cluster_is_one_column_for_a_user_who_may_not_see_clusters() {
    let world = World::private().started();
    let (case, spoke) = (world.case(), world.spoke());
    world.account("guest", "p, guest, applications, get, */*, allow");
    case.repo.commit([("all.yaml", json!([]))]);
    for (name, destination) in [
        ("named", json!({"name": "spoke", "server": null})),
        ("addressed", json!({"server": spoke.server})),
    ] {
        world.create(
            "Application",
            name,
            merged(app_spec(&case.repo, &case.name), json!({"destination": destination})),
        );
    }

    let browser = sign_in(&world, "guest", "/");
    eventually_eq(|| browser.text(".grid tbody th").lines().count(), 2);
    assert_eq!(browser.text(".grid thead th"), spoke.name);
}

#[test]
fn broken_triggers_are_shown_and_the_playground_has_the_project() {
    let world = World::private();
    let triggers = json!({
        "service.webhook.sink": format!("url: http://127.0.0.1:{}", argosy_tests::free_port()),
        "trigger.divides": "[{when: '1 / 0 == 1', send: [plain]}]",
        "template.plain": "message: m",
    });
    world.configure("argosy-notifications-cm", triggers);
    let world = world.started();
    let case = world.case();
    case.repo.commit([("all.yaml", colour("a", "red"))]);
    let subscribe = |trigger| format!("notifications.argoproj.io/subscribe.{trigger}.sink");
    let annotations =
        json!({"annotations": {subscribe("divides"): "", subscribe("on-sync-faild"): ""}});
    world.create_with("Application", "shop", app_spec(&case.repo, &case.name), annotations);
    world.wait_for("shop", Want::synced());

    let browser = sign_in(&world, "admin", "/notifications");
    browser.wait_for("main", "on-sync-faild");
    browser.wait_for("main", "divides");

    browser.open(&format!("{}/notifications/playground", world.operator.url));
    for (when, said) in [
        (r#"appProject.metadata.name == "default""#, "it would fire"),
        ("app.status.helth.status == 1", "helth"),
    ] {
        eventually(|| !browser.text("[name=verdict]").is_empty());
        browser.run(&format!("document.querySelector('[name=when]').value = {}", json!(when)));
        browser.click("form .primary");
        browser.wait_for("[name=verdict]", said);
    }
}
