use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use argosy_tests::{Recorder, Reply, World, eventually, eventually_eq, json};

use super::{CONFIG, bodies, define, idle_app};

#[test]
fn nothing_is_lost_to_a_failing_receiver_or_to_kills_and_repeats_share_their_id() {
    let (world, calls) = (World::private(), AtomicUsize::new(0));
    let hook = Recorder::answering(move |_| {
        Reply::new([200, 503][calls.fetch_add(1, Ordering::Relaxed) % 2], "")
    });
    define(&world, &hook, json!({"when": "true"}), "{{ app.metadata.name }}");

    // Each destination waits out its own failures, so many of them keep the test short.
    world.configure(
        CONFIG,
        (0..50)
            .map(|n| (format!("service.webhook.to-{n}"), format!("url: {}", hook.url)))
            .collect(),
    );

    for number in 0..200 {
        idle_app(
            &world,
            &format!("app-{number}"),
            &[&format!("news.to-{}", number % 50)],
            &json!({}),
        );
    }

    let delivered = || {
        hook.requests()
            .iter()
            .filter(|request| request.status == 200)
            .map(argosy_tests::Request::text)
            .collect::<BTreeSet<_>>()
            .len()
    };

    for progress in [1, 60] {
        world.operator.start();
        eventually(|| delivered() >= progress);
        world.operator.kill();
    }

    assert!(delivered() < 200);
    // The back-off starts anew with the process, which spares waiting out a run of bad luck.
    while delivered() < 200 {
        let before = delivered();
        world.operator.start();
        eventually(|| delivered() > before);
        std::thread::sleep(std::time::Duration::from_secs(3));
    }

    let mut ids: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for request in hook.requests() {
        ids.entry(request.text()).or_default().insert(request.header("idempotency-key").to_owned());
    }

    assert!(ids.values().all(|ids| ids.len() == 1));
    assert_eq!(ids.values().flatten().collect::<BTreeSet<_>>().len(), 200);
}

#[test]
fn a_message_outlives_its_application_and_a_refusal_is_reported() {
    let (world, hook) = (World::private(), Recorder::answering(|_| Reply::new(503, "")));
    define(&world, &hook, json!({"when": "true"}), "{{ app.metadata.name }}");
    idle_app(&world, "gone", &["news.hook"], &json!({}));
    world.operator.start();
    eventually_eq(|| world.operator.metric("argosy_notifications_pending", &[]), 1.0);
    eventually(|| !bodies(&hook).is_empty());
    world.operator.kill();
    world.hub.delete("Application", "gone", &world.namespace);
    hook.respond_with(|request| {
        Reply::new(if request.text() == "gone" { 200 } else { 400 }, "not welcome")
    });
    idle_app(&world, "refused", &["news.hook"], &json!({}));
    world.operator.start();
    eventually(|| hook.requests().iter().any(|request| request.status == 200));
    eventually_eq(|| world.operator.metric("argosy_notifications_failed_total", &[]), 1.0);

    eventually(|| {
        json!(world.hub.list("Event", &world.namespace, "")).to_string().contains("not welcome")
    });
}
