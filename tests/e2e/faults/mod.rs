//! Kills, outages and dead clusters.

use std::collections::BTreeMap;

use argosy_tests::manifests::annotated;
use argosy_tests::{Cluster, Value, Want, World, eventually, eventually_eq, json};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::sync::{colour, finish_job, hook, in_wave};

#[test]
fn a_killed_sync_resumes_and_repeats_no_finished_hook() {
    let world = World::private().started();
    let case = world.case();
    let once = annotated(
        hook("once", "PreSync", "job:1"),
        &[("argocd.argoproj.io/hook-delete-policy", "HookSucceeded")],
    );
    let revision = case.automated(
        json!([once, hook("slow", "Sync", "job:hang"), in_wave(colour("a", "red"), "1")]),
        json!({}),
    );
    let slow =
        eventually(|| case.live("Job", "slow")["metadata"]["uid"].as_str().map(str::to_owned));
    let writes_of_once =
        || world.writes().iter().filter(|write| write.name == "once" && write.code == 201).count();
    world.operator.kill();
    std::fs::remove_dir_all(&world.operator.cache_dir).ok();
    finish_job(&case, "slow");
    world.operator.start();
    case.wait_for(Want::synced_to(&revision).phase("Succeeded"));

    assert_eq!(
        (writes_of_once(), case.live("Job", "slow")["metadata"]["uid"].take()),
        (1, slow.into())
    );
}

#[test]
fn a_frozen_cluster_delays_no_other_and_a_restarted_one_is_watched_again() {
    let (world, edge) = (World::private().started(), Cluster::start("edge"));
    world.register(&edge, &[]);
    let (far, near) = (world.case(), world.case());
    far.deployed(
        json!([colour("a", "red"), colour("b", "red")]),
        json!({"destination": {"server": edge.server}}),
    );
    edge.pause();
    let pushed = far.push(json!([colour("a", "blue"), colour("b", "red")]));
    near.deployed(json!([colour("a", "red")]), json!({}));
    let uid = |name| edge.get("ConfigMap", name, &far.name)["metadata"]["uid"].take();
    edge.resume();
    far.wait_for(Want::synced_to(&pushed));
    let before = uid("b");

    // A restart empties the watch cache, so the old watches have expired.
    world.operator.pause();
    edge.restart();
    edge.patch("ConfigMap", "a", &far.name, json!({"data": {"colour": "green"}}));
    world.operator.resume();
    eventually_eq(|| edge.get("ConfigMap", "a", &far.name)["data"]["colour"].take(), "blue");
    assert_eq!(uid("b"), before);
}

#[test]
fn after_random_commits_drift_and_kills_the_cluster_equals_git() {
    let world = World::private();
    world.operator.flag("--self-heal-backoff=1s").flag("--self-heal-backoff-factor=1").start();
    let (case, mut random) = (world.case(), StdRng::seed_from_u64(4));
    let mut git = BTreeMap::from([("anchor".to_owned(), "0".to_owned())]);
    let objects = |git: &BTreeMap<String, String>| -> Value {
        git.iter()
            .map(|(name, shade)| in_wave(colour(name, shade), &(name.len() % 3).to_string()))
            .collect()
    };

    case.deployed(objects(&git), json!({}));
    let anchor = case.live("ConfigMap", "anchor")["metadata"]["uid"].take();
    for step in 0..60 {
        let name = "x".repeat(random.random_range(1..7));
        match random.random_range(0..10) {
            0..4 => drop(git.insert(name, step.to_string())),
            4 => drop(git.remove(&name)),
            5 | 6 => drop(world.hub.try_patch(
                "ConfigMap",
                &name,
                &case.name,
                &json!({"data": {"colour": "drift"}}),
            )),
            7 => world.hub.delete("ConfigMap", &name, &case.name),
            _ => world.operator.start(),
        }
        case.push(objects(&git));
        std::thread::sleep(std::time::Duration::from_millis(random.random_range(0..120)));
    }

    case.wait_for(Want::synced_to(&case.repo.head()));
    let live = || -> BTreeMap<_, _> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        world
            .hub
            .list("ConfigMap", &case.name, "")
            .iter()
            .map(|each| (text(&each["metadata"]["name"]), text(&each["data"]["colour"])))
            .collect()
    };

    eventually_eq(live, git);
    assert_eq!(case.live("ConfigMap", "anchor")["metadata"]["uid"], anchor);
}

#[test]
fn a_cluster_that_is_rebuilt_behind_its_address_is_filled_again() {
    let (world, edge) = (World::private().started(), Cluster::start("rebuilt"));
    world.register(&edge, &[]);
    let case = world.case();
    case.deployed(json!([colour("a", "red")]), json!({"destination": {"server": edge.server}}));

    edge.rebuild();

    eventually_eq(|| edge.names("ConfigMap", &case.name, ""), ["a"]);
}

#[test]
fn a_sync_outlasts_the_replacement_of_its_cluster_secret() {
    let (world, hub) = (World::private().started(), Cluster::hub());
    let case = world.case();
    world.register(&hub, &[]);
    let objects = json!([hook("slow", "PreSync", "job:hang"), colour("a", "red")]);
    case.automated(objects, json!({"destination": {"server": hub.server}}));
    let job =
        eventually(|| case.live("Job", "slow")["metadata"]["uid"].as_str().map(str::to_owned));

    hub.delete("Secret", "cluster-hub", &world.namespace);
    world.wait_for_condition(&case.name, "InvalidSpecError", "not found");
    world.register(&hub, &[]);
    finish_job(&case, "slow");

    case.wait_for(Want::synced().phase("Succeeded"));
    assert_eq!(case.live("Job", "slow")["metadata"]["uid"], job);
}

#[test]
fn an_application_whose_status_cannot_be_stored_says_so() {
    let case = World::shared().case();
    let long = |number: usize| colour(&format!("{}-{number}", "n".repeat(240)), "red");

    case.automated((0..5_000).map(long).collect(), json!({}));

    case.world.wait_for_condition(&case.name, "ComparisonError", "too large");
    assert_eq!(case.names("ConfigMap"), [""; 0]);
}
