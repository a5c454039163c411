//! Messages that arrive.

mod cookbook;
mod delivery;
mod email;
mod nats;
mod self_service;

use argosy_tests::{Recorder, Request, Value, World, eventually, eventually_eq, json};

const CONFIG: &str = "argosy-notifications-cm";

/// A trigger `news` that posts `body` to the service `hook`.
fn define(world: &World, hook: &Recorder, condition: Value, body: &str) {
    let condition = argosy_tests::manifests::merged(condition, json!({"send": ["news"]}));
    world.configure(CONFIG, json!({
        "service.webhook.hook": format!("url: {}", hook.url),
        "trigger.news": json!([condition]).to_string(),
        "template.news": json!({"webhook": {"*": {"method": "POST", "body": body}}}).to_string(),
    }));
}

/// An Application that the reconciler can do nothing for. `subscription` is `TRIGGER.SERVICE`.
fn idle_app(world: &World, name: &str, subscriptions: &[&str], labels: &Value) {
    let annotations: Value = subscriptions
        .iter()
        .map(|each| (format!("notifications.argoproj.io/subscribe.{each}"), ""))
        .collect();
    let spec = json!({"project": "absent", "destination": {"name": "in-cluster"}});

    world.create_with(
        "Application",
        name,
        spec,
        json!({"annotations": annotations, "labels": labels}),
    );
}

fn bodies(hook: &Recorder) -> Vec<String> {
    hook.requests().iter().map(Request::text).collect()
}

#[test]
fn a_fleets_messages_become_one_digest_for_each_group() {
    let (world, hook) = (World::private(), Recorder::start());
    let digest = json!({"window": "4s", "by": "app.metadata.labels.team"});
    define(
        &world,
        &hook,
        json!({"when": "true", "digest": digest}),
        "{{ apps[0].metadata.labels.team }} {{ apps | length }}",
    );

    for number in 0..10 {
        idle_app(
            &world,
            &format!("app-{number}"),
            &["news.hook"],
            &json!({"team": if number < 7 { "shop" } else { "cart" }}),
        );
    }

    world.operator.start();
    let sorted = || {
        bodies(&hook)
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect::<Vec<_>>()
    };
    eventually_eq(sorted, ["cart 3", "shop 7"]);
}

#[test]
fn a_broken_and_an_endless_trigger_are_reported_and_stop_no_other() {
    let (world, hook) = (World::private(), Recorder::start());
    define(&world, &hook, json!({"when": "true", "for": "1s"}), "fine");
    world.configure(CONFIG, json!({"trigger.broken": "[{when: 'app.status ==', send: [news]}]", "trigger.endless": "[{when: 'loop {}', send: [news]}]"}));
    idle_app(&world, "shop", &["broken.hook", "endless.hook", "news.hook"], &json!({}));
    world.operator.start();
    eventually_eq(|| bodies(&hook), ["fine"]);

    eventually(|| {
        ["broken", "endless"].iter().all(|name| {
            world
                .hub
                .list("Event", &world.namespace, "")
                .iter()
                .any(|event| event["message"].to_string().contains(name))
        })
    });
}

#[test]
fn argo_cds_settings_work_and_a_restart_repeats_nothing() {
    let (world, hook) = (World::private(), Recorder::start());
    world.configure("argocd-notifications-cm", json!({
        "service.webhook.hook": format!("url: {}", hook.url),
        "trigger.labelled": "- {when: app.metadata.labels.release != nil, oncePer: app.metadata.labels.release, send: [plain]}",
        "template.plain": "webhook: {hook: {method: POST, body: '{{ .app.metadata.labels.release | upper }}'}}",
    }));

    idle_app(&world, "shop", &["labelled.hook"], &json!({"release": "a"}));
    world.operator.start();
    eventually(|| {
        world.app("shop")["metadata"]["annotations"]["notified.notifications.argoproj.io"]
            .to_string()
            .contains("a:labelled:[0].")
    });

    eventually_eq(|| bodies(&hook), ["A"]);
    world.operator.terminate();
    world.operator.start();
    world.patch_app("shop", json!({"metadata": {"labels": {"release": "b"}}}));
    eventually(|| bodies(&hook).contains(&"B".to_owned()));

    // A stop between sending and recording it repeats the message, under its id.
    let ids: std::collections::BTreeSet<_> = hook
        .requests()
        .iter()
        .map(|request| request.header("idempotency-key").to_owned())
        .collect();
    assert_eq!(ids.len(), 2);
}

#[test]
fn syncs_that_end_while_nobody_notifies_are_told_afterwards() {
    let (world, hook) = (World::private().started(), Recorder::start());
    let case = world.case();
    case.manual(json!([crate::sync::colour("a", "red")]), json!({}));
    let subscription = json!({"notifications.argoproj.io/subscribe.news.hook": ""});
    world.patch_app(&case.name, json!({"metadata": {"annotations": subscription}}));
    case.sync(json!({"revision": "no-such-branch"}));
    case.sync(json!({}));

    world.operator.kill();
    let ended = json!({"when": r#"sync_phase(app) in ["Error", "Succeeded"]"#});
    define(&world, &hook, ended, "{{ app.status.operationState.phase }}");
    world.operator.start();
    eventually_eq(|| bodies(&hook), ["Error", "Succeeded"]);

    eventually(|| case.app()["metadata"]["annotations"]["argosy.dev/notified-through"] == "2");
}

#[test]
fn a_message_that_keeps_failing_holds_up_no_other_application() {
    let status = |request: &Request| if request.text() == "bad" { 500 } else { 200 };
    let hook = Recorder::answering(move |request| argosy_tests::Reply::new(status(request), ""));
    let world = World::private();
    define(&world, &hook, json!({"when": "true"}), "{{ app.metadata.name }}");
    world.operator.start();

    idle_app(&world, "bad", &["news.hook"], &json!({}));
    eventually(|| !hook.requests().is_empty());
    idle_app(&world, "good", &["news.hook"], &json!({}));

    eventually(|| bodies(&hook).contains(&"good".to_owned()));
}
