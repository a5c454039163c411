//! The story. Each step waits for what it claims, and fails the demo if that does not come.

use std::fs;

use argosy_tests::{Cluster, Request, Value, Want, eventually, eventually_eq, json};

use crate::{
    narrator::{chapter, quote, step},
    stage::Stage,
};

const APPS: [&str; 4] = ["cart-in-cluster", "cart-prod", "shop-in-cluster", "shop-prod"];

pub fn tell(stage: &Stage) {
    let first = fan_out(stage);
    let second = roll_out(stage);
    heal_drift(stage);
    show_alerts(stage, [&first, &second]);
    catch_a_bad_commit(stage);
}

fn fan_out(stage: &Stage) -> String {
    let (world, revision) = (&stage.world, stage.repo.head());
    chapter("1. An ApplicationSet fans the repository out");
    step("Generated: 2 folders × 2 clusters = 4 Applications", || {
        for file in ["project.yaml", "notifications.yaml", "applicationset.yaml"] {
            stage.apply(file);
        }
        eventually_eq(|| world.hub.names("Application", &world.namespace, ""), APPS);
    });

    step("Synced and healthy", || wait_for_fleet(stage, &revision));
    quote(&world.hub.kubectl(&["get", "applications", "-n", &world.namespace], ""));
    revision
}

fn roll_out(stage: &Stage) -> String {
    chapter("2. A commit rolls out");
    let revision = step("Pushed: shop moves from nginx:1.28 to nginx:1.29", || {
        push_image(stage, "nginx:1.28", "nginx:1.29")
    });
    step("Rolled out to both clusters", || {
        wait_for_fleet(stage, &revision);
        assert_eq!(images(stage), ["nginx:1.29"; 2]);
    });
    revision
}

fn heal_drift(stage: &Stage) {
    chapter("3. Drift is healed");
    step("Someone scales shop to 0 in prod", || {
        stage.prod.patch("Deployment", "shop", "fleet-shop", json!({"spec": {"replicas": 0}}));
    });
    step("Healed: back to the 2 replicas in Git", || {
        eventually_eq(|| shop(&stage.prod)["spec"]["replicas"].take(), 2);
        eventually_eq(|| shop(&stage.prod)["status"]["readyReplicas"].take(), 2);
        stage.world.wait_for("shop-prod", Want::synced());
    });
}

fn show_alerts(stage: &Stage, revisions: [&str; 2]) {
    let received = || stage.alerts.requests().iter().map(Request::text).collect::<Vec<_>>();
    let expected =
        revisions.map(|revision| APPS.map(|app| format!("{app} is healthy at {revision}")));
    chapter("4. Alerts arrive");
    step("Received: one for each Application and commit", || {
        eventually_eq(|| sorted(received()), sorted(expected.concat()));
    });
    quote(&received().join("\n"));
}

fn catch_a_bad_commit(stage: &Stage) {
    let status = || stage.world.run(&["rollout", "status", "fleet"]).stdout;
    let messages = || stage.alerts.at("/slack/");
    chapter("5. A bad commit reaches one ring, and goes back by itself");

    step("Gated: first dev, which is the first cluster, and then prod", || {
        stage.gate();
        eventually(|| status().contains("prod"));
    });
    step("Pushed: an image that never becomes ready. Only dev gets it", || {
        push_image(stage, "nginx:1.29", "nginx:hang");
        eventually_eq(|| images(stage), ["nginx:hang", "nginx:1.29"]);
    });
    step("Rolled back at the deadline, with one message in Slack", || {
        eventually_eq(|| images(stage), ["nginx:1.29"; 2]);
        eventually_eq(|| messages().len(), 1);
    });
    quote(messages()[0].json()["text"].as_str().unwrap_or_default());
    quote(&status());

    step("Pushed: the fix. It soaks in dev, and reaches prod", || {
        push_image(stage, "nginx:hang", "nginx:1.30");
        eventually_eq(|| images(stage), ["nginx:1.30", "nginx:1.29"]);
        eventually_eq(|| images(stage), ["nginx:1.30"; 2]);
        assert_eq!(messages().len(), 1);
    });
    stage.world.wait_for("shop-prod", Want::synced());
    quote(&stage.world.run(&["fleet", "--images"]).success());
}

fn push_image(stage: &Stage, old: &str, new: &str) -> String {
    const FILE: &str = "apps/shop/deployment.yaml";

    let manifest = fs::read_to_string(stage.repo.directory.join(FILE)).expect("no manifest");
    stage.world.push(&stage.repo, [(FILE, manifest.replace(old, new))])
}

fn images(stage: &Stage) -> [Value; 2] {
    stage
        .clusters()
        .map(|cluster| shop(cluster)["spec"]["template"]["spec"]["containers"][0]["image"].take())
}

fn wait_for_fleet(stage: &Stage, revision: &str) {
    for app in APPS {
        stage.world.wait_for(app, Want::synced_to(revision));
    }
}

fn shop(cluster: &Cluster) -> Value {
    cluster.get("Deployment", "shop", "fleet-shop")
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}
