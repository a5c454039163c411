//! The web pages, in Chromium.

mod verdicts;

use argosy_tests::manifests::{app_spec, deployment, merged};
use argosy_tests::{Browser, Case, Want, World, eventually, eventually_eq, json};

use crate::sync::colour;

const MARKUP: &str = "<img src=x onerror=alert(1)>";

pub fn sign_in(world: &World, user: &str, path: &str) -> Browser {
    let browser = Browser::start();
    browser.open(&format!("{}{path}", world.operator.url));
    browser.type_into("[name=username]", user);
    browser.type_into("[name=password]", &format!("{}\n", world.admin_password()));
    browser.wait_for(".account", user);
    browser
}

/// A set with an Application for each of these ids.
fn write_set(case: &Case, ids: &[&str]) {
    let elements: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
    let template = json!({"metadata": {"name": "{{id}}"}, "spec": app_spec(&case.repo, &format!("{}-{{{{id}}}}", case.name))});
    case.world.create(
        "ApplicationSet",
        &case.name,
        json!({"generators": [{"list": {"elements": elements}}], "template": template}),
    );
}

fn applications(world: &World) -> Vec<String> {
    world.hub.names("Application", &world.namespace, "")
}

fn hold_deletions(case: &Case) {
    case.repo.commit([("all.yaml", colour("a", "red"))]);
    write_set(case, &["ant", "bee", "cat", "dog"]);
    eventually(|| applications(case.world).contains(&"dog".to_owned()));
    write_set(case, &["ant"]);
}

#[test]
fn a_commit_turns_the_grid_and_a_held_deletion_is_approved() {
    let world = World::private().started();
    let (case, browser) = (world.case(), sign_in(&world, "admin", "/"));
    browser.wait_for("main", "No Applications yet");
    browser.run("window.sameDocument = true");
    hold_deletions(&case);
    let revision = case.push(json!([colour("a", "blue")]));
    eventually_eq(|| browser.text(".cell.settled code").matches(&revision[..7]).count(), 4);

    browser.wait_for(".held", "bee");
    browser.click(".held > button");
    browser.click("dialog[open] .danger");
    eventually_eq(|| applications(&world), ["ant"]);
    eventually_eq(|| browser.text(".grid tbody th").lines().count(), 1);
    browser.type_into("[type=search]", "zebra");
    browser.wait_for("main", "Nothing matches");
    assert_eq!(
        browser.run("return [window.sameDocument, location.search]"),
        json!([true, "?q=zebra"])
    );
    assert_eq!(json!(browser.errors()), json!([]));

    world.operator.kill();
    browser.wait_for("#disconnected:not([hidden])", "Disconnected");
    world.operator.start();
    eventually_eq(|| browser.text("#disconnected:not([hidden])"), "");
}

#[test]
fn an_application_is_created_diffed_synced_rolled_back_and_deleted() {
    let case = World::shared().case();
    case.repo.write("all.yaml", json!([colour("a", "red"), deployment("web", "web:1")]));
    case.repo.commit_all(MARKUP);
    let browser = sign_in(case.world, "admin", "/new/application");
    for (field, text) in [
        ("name", &*case.name),
        ("repository", &case.repo.url),
        ("path", "."),
        ("namespace", &case.name),
        ("server", "in-cluster"),
    ] {
        browser.type_into(&format!("form [name={field}]"), text);
    }
    browser.click("[name=create_namespace]");
    browser.click("form .primary");
    let confirm = |opener: &str| {
        browser.click(opener);
        browser.click("dialog[open] .buttons :last-child");
    };
    let shade = || case.live("ConfigMap", "a")["data"]["colour"].take();
    let tab = |name: &str| {
        browser.open(&format!(
            "{}/applications/{}/{}?tab={name}",
            case.world.operator.url, case.world.namespace, case.name
        ));
    };
    confirm("[data-open=sync]");
    browser.wait_for("#tab", "Succeeded");
    browser.wait_for("#facts", MARKUP);
    case.wait_for(Want::synced());
    tab("tree");
    browser.wait_for(".graph ul ul ul", "Pod");
    browser.click(".graph a[href*=Deployment]");
    browser.wait_for("#tab", "Restart");

    tab("diff");
    case.push(json!([colour("a", MARKUP), deployment("web", "web:1")]));
    browser.wait_for(".diff .added", MARKUP);
    browser.wait_for(".diff .removed", "red");
    browser.emulate(380, "light");
    assert_eq!(
        browser.run("return document.querySelector('.diff .added').offsetWidth > 150"),
        true
    );
    browser.emulate(1360, "light");
    confirm("[data-open=sync]");
    eventually_eq(shade, MARKUP);
    case.wait_for(Want::synced());
    tab("history");
    confirm("[data-open=rollback-0]");
    eventually_eq(shade, "red");
    case.wait_for(Want::idle());

    tab("edit");
    browser.type_into("#editor textarea", "  revisionHistoryLimit: 4\n");
    browser.click("#editor .primary");
    browser.wait_for("#tab pre", "revisionHistoryLimit: 4");
    browser.click("[data-open=delete]");
    browser.click("dialog[open] [value=delete]");
    browser.type_into("dialog[open] [name=confirm]", &format!("{}\n", case.name));
    eventually(|| case.app().is_null() && shade().is_null());
    assert_eq!(json!(browser.errors()), json!([]));
}

#[test]
fn every_page_fits_a_phone_and_the_playground_runs() {
    let case = World::shared().case();
    case.deployed(
        json!([deployment("web", "web:1")]),
        json!({"info": [{"name": MARKUP, "value": "javascript:alert(1)"}]}),
    );

    let browser = sign_in(case.world, "admin", "/notifications/playground");
    browser.run(&format!("document.querySelector('[name=application]').value = '{}'", case.name));
    browser.click("form .primary");
    browser.wait_for("output", &format!("it would fire\n{} is healthy", case.name));
    browser.emulate(380, "dark");

    let tabs = ["tree", "diff", "operation", "history", "events", "logs", "manifest", "edit"]
        .map(|tab| format!("/applications/{}?tab={tab}", case.name));
    let pages = [
        "/",
        "/applications",
        "/new/application",
        "/notifications",
        "/settings/clusters",
        "/settings/repos",
        "/settings/projects",
    ];

    for page in pages.into_iter().chain(tabs.iter().map(String::as_str)) {
        browser.open(&format!("{}{page}", case.world.operator.url));
        eventually(|| !browser.text("h1").is_empty() && browser.text(".loading").is_empty());
        let faults = "return [document.documentElement.scrollWidth > innerWidth, !!document.querySelector('main img, [href^=javascript]')]";
        assert_eq!(browser.run(faults), json!([false, false]), "{page}");
        // There is no kubelet to serve logs.
        assert!(browser.errors().iter().all(|error| error.to_string().contains("/logs")), "{page}");
    }
}

#[test]
fn a_reader_can_do_none_of_the_writes_and_no_other_site_can_either() {
    let world = World::private().started();
    let case = world.case();
    world.account("reader", "g, reader, role:readonly");
    hold_deletions(&case);
    let browser = sign_in(&world, "reader", "/");
    browser.wait_for(".held", "bee");
    assert_eq!(browser.text("[data-open]"), "");
    browser.open(&format!("{}/applications/ant", world.operator.url));
    browser.wait_for("h1", "ant");
    assert_eq!(browser.text("[data-open]"), "");

    let original = merged(world.app("ant"), json!({"status": null}));
    let edited = merged(original.clone(), json!({"spec": {"revisionHistoryLimit": 1}}));
    let fields = json!({"id": "0", "confirm": "ant", "resources": "keep", "original": original.to_string(), "manifest": edited.to_string(), "application": "ant"});
    let on_app = |verb: &str| format!("/applications/{}/ant/{verb}", world.namespace);
    let others = [
        format!("/applicationsets/{}/{}/approve", world.namespace, case.name),
        "/new/application".to_owned(),
        "/notifications/playground".to_owned(),
    ];
    let on_resource = merged(
        fields.clone(),
        json!({"id": format!("/ConfigMap/{}-ant/a", case.name), "action": "restart"}),
    );
    let plain = ["sync", "rollback", "terminate", "edit", "confirm-deletion", "delete"]
        .map(on_app)
        .into_iter()
        .chain(others)
        .map(|path| (path, &fields));
    for (path, fields) in
        plain.chain(["action", "delete-resource"].map(|verb| (on_app(verb), &on_resource)))
    {
        let status = browser.run(&format!("return fetch('{path}', {{method: 'POST', body: new URLSearchParams({fields})}}).then((reply) => reply.status)"));
        assert_eq!(status, 403, "{path}");
    }
    let post = |origin: &str| {
        let request = argosy_tests::http()
            .post(format!("{}{}", world.operator.url, on_app("refresh")))
            .header("origin", origin);
        request
            .header("cookie", format!("argocd.token={}", world.admin().token))
            .send()
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!([post("https://example.com"), post(&world.operator.url)], [403, 200]);
}

#[test]
fn a_sync_deploys_what_its_dialog_showed_and_names_what_it_prunes() {
    let case = World::shared().case();
    let kept = merged(
        colour("kept", "red"),
        json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}}}),
    );
    case.push(json!([colour("a", "red"), colour("doomed", "red"), kept]));
    let spec = merged(app_spec(&case.repo, &case.name), json!({"syncPolicy": {"automated": null}}));
    case.world.create("Application", &case.name, spec);

    let browser = sign_in(
        case.world,
        "admin",
        &format!("/applications/{}/{}", case.world.namespace, case.name),
    );
    browser.click("[data-open=sync]");
    browser.click("dialog[open] .primary");
    browser.wait_for("#tab", "Succeeded");

    browser.click("[data-open=sync]");
    let revision = case.push(json!([colour("a", "red")]));
    browser.wait_for("#facts", &revision[..7]);
    browser.click("dialog[open] .primary");
    browser.wait_for("dialog[open] .problem", "has moved");

    browser.click("dialog[open] [data-close]");
    browser.click("[data-open=sync]");
    browser.wait_for("dialog[open]", &revision[..7]);
    browser.click("dialog[open] [name=prune]");
    browser.click("dialog[open] .primary");
    browser.wait_for("dialog[open] .pruned", "doomed");
    assert!(!browser.text("dialog[open] .pruned").contains("kept"));

    browser.click("dialog[open] .primary");
    eventually(|| {
        !case.world.hub.names("ConfigMap", &case.name, "").contains(&"doomed".to_owned())
    });
}
