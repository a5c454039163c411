//! A larger fleet for the web pages, in the middle of a rollout that something is holding up.

use argosy_tests::manifests::{app_spec, config_map, deployment, merged};
use argosy_tests::{Content, GitServer, Repo, Value, Want, World, eventually, json};

use crate::narrator::{chapter, step};
use crate::stage::Stage;

const SERVICES: [&str; 6] = ["accounts", "catalog", "checkout", "payments", "search", "shipping"];
const CLUSTERS: [(&str, &str); 5] = [
    ("dev", "dev"),
    ("staging", "staging"),
    ("prod-asia", "prod"),
    ("prod-eu", "prod"),
    ("prod-us", "prod"),
];

const STEPS: &str = "
lanes: service
steps:
  - {name: dev, selector: stage=dev, deadline: 15s}
  - {name: staging, selector: stage=staging, soak: 5s}
  - {name: prod, selector: stage=prod, approval: true, maxUpdate: 1}";

pub fn open(stage: &Stage) {
    let (world, repo) = (&stage.world, GitServer::shared().repo("storefront"));
    chapter("6. A fleet to look at");
    step("Six services on five more clusters, which are addresses of the second", || {
        world.typed_secret("repository", "storefront", &[("url", &repo.url)]);
        // The story's own set would spread to the new clusters too. A selector only sees clusters with a Secret.
        world.typed_secret(
            "cluster",
            "in-cluster",
            &[("name", "in-cluster"), ("server", "https://kubernetes.default.svc")],
        );
        let mut generators =
            world.hub.get("ApplicationSet", "fleet", &world.namespace)["spec"]["generators"].take();
        generators[0]["matrix"]["generators"][1]["clusters"] = json!({"selector": {"matchExpressions": [{"key": "stage", "operator": "DoesNotExist"}]}});
        world.hub.patch(
            "ApplicationSet",
            "fleet",
            &world.namespace,
            json!({"spec": {"generators": generators}}),
        );
        for (number, (name, stage_name)) in CLUSTERS.into_iter().enumerate() {
            world.register_alias(&stage.prod, number, name, &[("stage", stage_name)]);
        }
        let revision = repo.commit(SERVICES.map(|service| release(service, "2.4")));
        world.create("ApplicationSet", "storefront", set_spec(&repo));
        for service in SERVICES {
            for (cluster, _) in &CLUSTERS {
                drop(world.wait_for(&format!("{service}-{cluster}"), Want::synced_to(&revision)));
            }
        }
    });

    step(
        "A release that is rolled back, one that waits for approval, and a deletion that waits too",
        || {
            world.hub.patch(
                "ApplicationSet",
                "storefront",
                &world.namespace,
                json!({"metadata": {"annotations": {"argosy.dev/rollout": STEPS}}}),
            );
            eventually(|| world.run(&["rollout", "status", "storefront"]).stdout.contains("prod"));
            for (file, content) in [release("checkout", "hang"), release("search", "2.5")] {
                repo.write(file, content);
            }
            repo.commit_all("Release checkout and search");
            world.announce(&repo);
            world.wait_for("checkout-dev", Want::idle().health("Progressing"));
            hold_deletions(world, &repo);
        },
    );
}

fn release(service: &str, tag: &str) -> (String, Content) {
    let objects = json!([
        deployment(service, &format!("example.com/{service}:{tag}")),
        config_map(service, &[("log-level", "info")])
    ]);
    (format!("services/{service}/all.yaml"), objects.into())
}

fn set_spec(repo: &Repo) -> Value {
    let folders = json!({"git": {"repoURL": repo.url, "revision": "main", "directories": [{"path": "services/*"}]}});
    let clusters = json!({"clusters": {"selector": {"matchExpressions": [{"key": "stage", "operator": "Exists"}]}}});
    let place = json!({"source": {"path": "{{path}}"}, "destination": {"server": "{{server}}"}});
    json!({
        "generators": [{"matrix": {"generators": [folders, clusters]}}],
        "template": {
            "metadata": {"name": "{{path.basename}}-{{name}}", "labels": {"stage": "{{metadata.labels.stage}}", "service": "{{path.basename}}"}},
            "spec": merged(app_spec(repo, "{{name}}"), place),
        },
    })
}

fn hold_deletions(world: &World, repo: &Repo) {
    let spec =
        merged(app_spec(repo, "tenant-{{id}}"), json!({"source": {"path": "services/catalog"}}));

    for tenants in [&["amber", "birch", "cedar", "delta"][..], &["amber"]] {
        let elements: Vec<_> = tenants.iter().map(|id| json!({"id": id})).collect();
        let template = json!({"metadata": {"name": "tenant-{{id}}"}, "spec": spec});
        world.create(
            "ApplicationSet",
            "tenants",
            json!({"generators": [{"list": {"elements": elements}}], "template": template}),
        );
        eventually(|| world.app("tenant-delta").is_object());
    }
}
