use argosy_tests::{
    Content, Recorder, Want, World, eventually, eventually_eq, json,
    manifests::{app_spec, config_map, deployment, merged},
};

#[test]
fn a_commit_reaches_the_cluster_and_the_history() {
    let world = World::shared();
    let case = world.case();
    let (name, repo) = (&case.name, &case.repo);
    let files = |colour| {
        [(
            "web.yaml",
            json!([deployment("web", "web:1"), config_map("settings", &[("colour", colour)])]),
        )]
    };
    let first = repo.commit(files("red"));
    world.create("Application", name, app_spec(repo, name));
    world.wait_for(name, Want::synced_to(&first).phase("Succeeded"));
    let live = world.hub.get("ConfigMap", "settings", name);
    let tracking = &live["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"];
    assert_eq!(*tracking, format!("{name}:/ConfigMap:{name}/settings"));
    assert_eq!(world.hub.get("Deployment", "web", name)["status"]["readyReplicas"], 1);

    let second = world.push(repo, files("blue"));
    let app = world.wait_for(name, Want::synced_to(&second).phase("Succeeded"));
    assert_eq!(world.hub.get("ConfigMap", "settings", name)["data"], json!({"colour": "blue"}));
    let history = app["status"]["history"].as_array().unwrap();
    assert_eq!(
        history.iter().map(|entry| &entry["revision"]).collect::<Vec<_>>(),
        [&first, &second]
    );
}

#[test]
fn drift_is_healed_and_removed_files_are_pruned() {
    let world = World::shared();
    let case = world.case();
    let (name, repo) = (&case.name, &case.repo);
    let colour = [("colour", "red")];
    repo.commit([("a.yaml", config_map("a", &colour)), ("b.yaml", config_map("b", &colour))]);
    world.create("Application", name, app_spec(repo, name));
    world.wait_for(name, Want::synced().phase("Succeeded"));

    world.hub.patch("ConfigMap", "a", name, json!({"data": {"colour": "green"}}));
    eventually_eq(|| world.hub.get("ConfigMap", "a", name)["data"]["colour"].take(), "red");

    let revision = world.push(repo, [("b.yaml", Content::Deleted)]);
    world.wait_for(name, Want::synced_to(&revision));
    assert_eq!(world.hub.names("ConfigMap", name, ""), ["a"]);
}

#[test]
fn polling_finds_a_commit_that_no_webhook_announced() {
    let world = World::private();
    world.configure(
        "argocd-cm",
        json!({"timeout.reconciliation": "2s", "timeout.reconciliation.jitter": "0"}),
    );
    world.operator.start();
    let case = world.case();
    let (name, repo) = (&case.name, &case.repo);
    let first = repo.commit([("a.yaml", config_map("a", &[("colour", "red")]))]);
    world.create("Application", name, app_spec(repo, name));
    world.wait_for(name, Want::synced_to(&first));

    let second = repo.commit([("a.yaml", config_map("a", &[("colour", "blue")]))]);
    world.wait_for(name, Want::synced_to(&second));
}

#[test]
fn a_commit_made_while_the_operator_was_stopped_is_found_at_start() {
    let world = World::private();
    world.configure("argocd-cm", json!({"timeout.reconciliation": "1h"}));
    world.operator.start();
    let case = world.case();
    let (name, repo) = (&case.name, &case.repo);
    let first = repo.commit([("a.yaml", config_map("a", &[("colour", "red")]))]);
    world.create("Application", name, app_spec(repo, name));
    world.wait_for(name, Want::synced_to(&first));

    assert!(world.operator.terminate().success());
    let second = repo.commit([("a.yaml", config_map("a", &[("colour", "blue")]))]);
    world.operator.start();
    world.wait_for(name, Want::synced_to(&second));
}

#[test]
fn a_fleet_is_generated_synced_announced_and_removed() {
    let (world, hook) = (World::private(), Recorder::start());
    let (case, spoke) = (world.case(), world.spoke());
    let (name, repo) = (&case.name, &case.repo);
    announce_deployments(&world, &hook);
    world.operator.start();
    let files =
        ["cart", "shop"].map(|app| (format!("apps/{app}/cm.yaml"), config_map(app, &[("a", "b")])));
    let revision = repo.commit(files);
    let folders =
        json!({"repoURL": repo.url, "revision": "main", "directories": [{"path": "apps/*"}]});
    let placeholders =
        json!({"source": {"path": "{{path}}"}, "destination": {"server": "{{server}}"}});
    world.create(
        "ApplicationSet",
        name,
        json!({
            "generators": [{"matrix": {"generators": [{"git": folders}, {"clusters": {}}]}}],
            "template": {
                "metadata": {
                    "name": name.clone() + "-{{path.basename}}-{{name}}",
                    "annotations": {"notifications.argoproj.io/subscribe.deployed.hook": ""},
                },
                "spec": merged(app_spec(repo, name), placeholders),
            },
        }),
    );

    let apps = ["cart-in-cluster", "cart-spoke", "shop-in-cluster", "shop-spoke"];
    let apps = apps.map(|app| format!("{name}-{app}"));
    for app in &apps {
        world.wait_for(app, Want::synced_to(&revision));
    }
    let clusters = [&world.hub, &spoke];
    for cluster in clusters {
        assert_eq!(cluster.names("ConfigMap", name, ""), ["cart", "shop"]);
    }
    eventually_eq(|| sorted_bodies(&hook), apps);

    world.hub.delete("ApplicationSet", name, &world.namespace);
    eventually(|| world.hub.list("Application", &world.namespace, "").is_empty());
    eventually(|| clusters.iter().all(|cluster| cluster.list("ConfigMap", name, "").is_empty()));
}

fn announce_deployments(world: &World, hook: &Recorder) {
    let trigger = r#"
- when: app.status.sync.status == "Synced" && app.status.health.status == "Healthy"
  oncePer: app.status.sync.revision
  send: [deployed]"#;
    world.configure(
        "argosy-notifications-cm",
        json!({
            "service.webhook.hook": format!("url: {}", hook.url),
            "trigger.deployed": trigger,
            "template.deployed": "webhook: {hook: {method: POST, body: '{{ app.metadata.name }}'}}",
        }),
    );
}

fn sorted_bodies(hook: &Recorder) -> Vec<String> {
    let mut bodies: Vec<_> = hook.requests().iter().map(argosy_tests::Request::text).collect();
    bodies.sort();
    bodies
}
