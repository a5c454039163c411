//! `argosy plan`.

use std::collections::{BTreeMap, BTreeSet};

use argosy_tests::manifests::{app_spec, deployment, merged, open_project_spec, secret};
use argosy_tests::{
    Content, Finished, GitServer, Repo, Value, Want, World, argosy, finish, json, unique_name,
};

use crate::sync::colour;

fn resource(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Each folder under `apps` on each cluster.
fn fleet(repo: &Repo, name: &str) -> Value {
    let folders = json!({"git": {"repoURL": repo.url, "revision": "main", "directories": [{"path": "apps/*"}]}});
    let place = json!({"source": {"path": "{{path}}"}, "destination": {"server": "{{server}}"}});
    let spec = merged(app_spec(repo, &format!("{name}-{{{{path.basename}}}}")), place);
    let template = json!({"metadata": {"name": format!("{name}-{{{{path.basename}}}}-{{{{name}}}}")}, "spec": spec});
    resource(
        "ApplicationSet",
        name,
        &json!({"generators": [{"matrix": {"generators": [folders, {"clusters": {}}]}}], "template": template}),
    )
}

/// Three services on four clusters.
fn checkout() -> Repo {
    let repo = GitServer::shared().repo(&unique_name());
    let cluster = |name| {
        let labels = json!({"metadata": {"labels": {"argocd.argoproj.io/secret-type": "cluster"}}});
        merged(
            secret(name, &[("name", name), ("server", &format!("https://{name}.example.com"))]),
            labels,
        )
    };

    repo.commit([
        ("control/fleet.yaml", fleet(&repo, "f")),
        ("control/clusters.yaml", json!(["eu", "us", "jp"].map(cluster))),
        (
            "apps/shop/all.yaml",
            json!([deployment("web", "web:1"), secret("key", &[("word", "sesame")])]),
        ),
        ("apps/cart/all.yaml", colour("cart", "red")),
        ("apps/mail/all.yaml", colour("mail", "red")),
    ]);
    repo
}

fn plan(repo: &Repo, words: &[&str]) -> Finished {
    finish(argosy().current_dir(&repo.directory).args(["plan", "--base", "main"]).args(words), "")
}

#[track_caller]
fn assert_says(finished: &Finished, code: i32, phrases: &[&str]) {
    let all_there = phrases.iter().all(|phrase| finished.stdout.contains(phrase));
    assert!(
        finished.code == Some(code) && all_there,
        "{:?}\n{}{}",
        finished.code,
        finished.stdout,
        finished.stderr
    );
}

#[test]
fn one_change_is_shown_once_and_renders_only_its_service() {
    let repo = checkout();
    assert_says(&plan(&repo, &[]), 0, &["No Application changes."]);
    repo.write(
        "apps/shop/all.yaml",
        json!([deployment("web", "web:2"), secret("key", &[("word", "barley")])]),
    );

    for format in ["text", "markdown"] {
        let finished = plan(&repo, &["-o", format]);
        assert_says(&finished, 2, &["on 4 clusters", "Secret/key changed", "0 added, 4 changed"]);
        assert_eq!(finished.stdout.matches("web:2").count(), 1);
        assert!(
            !["sesame", "barley", "YmFybGV5"].iter().any(|word| finished.stdout.contains(word))
        );
    }

    assert_says(&plan(&repo, &["-o", "json"]), 2, &[r#""renders": 2"#]);
    assert_eq!(repo.git(&["status", "--short"]), "M apps/shop/all.yaml");
}

#[test]
fn what_destroys_or_would_be_refused_is_warned_of() {
    let repo = checkout();
    repo.git(&["switch", "--quiet", "--create", "change"]);
    let reselected = merged(
        deployment("web", "web:1"),
        json!({"spec": {"selector": {"matchLabels": {"tier": "1"}}}}),
    );
    let project = merged(
        open_project_spec(),
        json!({"namespaceResourceBlacklist": [{"group": "apps", "kind": "*"}]}),
    );
    repo.commit([
        ("apps/shop/all.yaml", reselected.into()),
        ("apps/cart", Content::Deleted),
        ("apps/mail", Content::Deleted),
        ("control/project.yaml", resource("AppProject", "default", &project).into()),
    ]);

    repo.git(&["switch", "--quiet", "main"]);
    assert_says(
        &plan(&repo, &["--head", "change"]),
        2,
        &[
            "would hold 8 of 12",
            "deleting the Application deletes its 1 objects",
            "Secret/key will be pruned",
            "spec.selector of Deployment/web cannot change",
            "project default does not allow Deployment/web",
        ],
    );
}

#[test]
fn doubt_is_never_reported_as_deletion() {
    let repo = checkout();
    repo.write("apps/cart/all.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [");
    repo.write("apps/mail/all.yaml", colour("mail", "blue"));
    assert_says(&plan(&repo, &[]), 1, &["error: f-cart-eu", "all.yaml", "colour: blue"]);

    repo.git(&["checkout", "."]);
    let online =
        json!({"spec": {"generators": [{"pullRequest": {"github": {"owner": "o", "repo": "r"}}}]}});
    repo.write("control/fleet.yaml", merged(fleet(&repo, "f"), online));
    assert_says(
        &plan(&repo, &[]),
        0,
        &["unknown: ApplicationSet f", "offline", "No Application changes, as far as"],
    );
    repo.write(
        "control/fleet.yaml",
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec: [",
    );
    assert_says(&plan(&repo, &[]), 1, &["error: control/fleet.yaml", "No Application changes"]);
    for words in [&["--head", "nowhere"][..], &["-f", "absent.yaml"], &["--no-such-flag"]] {
        assert_eq!(plan(&repo, words).code, Some(1), "{words:?}");
    }
}

#[test]
fn a_parents_chart_is_followed_and_a_pinned_child_stays_put() {
    let repo = GitServer::shared().repo(&unique_name());
    let child = |name, revision| {
        resource(
            "Application",
            name,
            &merged(
                app_spec(&repo, name),
                json!({"source": {"path": "shop", "targetRevision": revision}}),
            ),
        )
    };

    repo.commit([
        (
            "root.yaml",
            resource(
                "Application",
                "root",
                &merged(app_spec(&repo, "argocd"), json!({"source": {"path": "chart"}})),
            ),
        ),
        ("chart/Chart.yaml", json!({"apiVersion": "v2", "name": "root", "version": "1.0.0"})),
        ("chart/values.yaml", json!({"release": "v1"})),
        (
            "chart/templates/apps.yaml",
            json!([child("dev", "main"), child("prod", "{{ .Values.release }}")]),
        ),
        ("shop/a.yaml", colour("a", "red")),
    ]);

    repo.git(&["tag", "v1"]);
    repo.write("shop/a.yaml", colour("a", "blue"));
    assert_says(&plan(&repo, &[]), 2, &["dev changed", "0 added, 1 changed"]);

    repo.commit_all("Blue");
    repo.git(&["tag", "v2"]);
    repo.write("chart/values.yaml", json!({"release": "v2"}));
    assert_says(&plan(&repo, &[]), 2, &["prod changed", "+  colour: blue", "0 added, 2 changed"]);
}

#[test]
fn exactly_the_planned_objects_change() {
    let world = World::private().started();
    let (case, spoke) = (world.case(), world.spoke());
    let set = fleet(&case.repo, &case.name);
    let first = case.repo.commit([
        ("fleet.yaml", set.clone()),
        (
            "apps/a/all.yaml",
            json!([colour("same", "red"), colour("edited", "red"), colour("dropped", "red")]),
        ),
        ("apps/b/all.yaml", colour("idle", "red")),
    ]);
    world.create("ApplicationSet", &case.name, set["spec"].clone());
    let settle = |revision: &str, services: &[&str]| {
        for name in services.iter().flat_map(|service| {
            ["in-cluster", "spoke"].map(|cluster| format!("{}-{service}-{cluster}", case.name))
        }) {
            world.wait_for(&name, Want::synced_to(revision));
        }
    };
    let versions = || -> BTreeMap<String, Value> {
        let all = [("in-cluster", &world.hub), ("spoke", &spoke)]
            .map(|(name, cluster)| (name, cluster.list("ConfigMap", "", "")));
        let each = all.iter().flat_map(|(cluster, objects)| {
            objects.iter().map(move |object| (cluster, &object["metadata"]))
        });
        let ours = each.filter(|(_, metadata)| {
            metadata["namespace"].as_str().unwrap().starts_with(&case.name)
        });
        ours.map(|(cluster, metadata)| {
            (
                json!([cluster, metadata["namespace"], metadata["name"]]).to_string(),
                metadata["resourceVersion"].clone(),
            )
        })
        .collect()
    };
    settle(&first, &["a", "b"]);
    let before = versions();

    case.repo.write(
        "apps/a/all.yaml",
        json!([colour("same", "red"), colour("edited", "blue"), colour("added", "red")]),
    );
    case.repo.write("apps/c/all.yaml", colour("new", "red"));
    let mut command = argosy();
    command.current_dir(&case.repo.directory).env("KUBECONFIG", &world.hub.kubeconfig);
    let finished =
        finish(command.args(["plan", "--base=HEAD", "-o", "json", "-n", &world.namespace]), "");
    let plan: Value = serde_json::from_str(&finished.stdout).unwrap();
    let objects = |app: &Value| {
        app["objects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| json!([app["cluster"], each["namespace"], each["name"]]).to_string())
            .collect::<Vec<_>>()
    };
    let planned: BTreeSet<_> =
        plan["applications"].as_array().unwrap().iter().flat_map(objects).collect();

    let second = case.repo.commit_all("Planned");
    world.announce(&case.repo);
    settle(&second, &["a", "b", "c"]);
    let after = versions();
    let changed: BTreeSet<_> = before
        .keys()
        .chain(after.keys())
        .filter(|key| before.get(*key) != after.get(*key))
        .cloned()
        .collect();
    assert_eq!((planned.len(), &planned), (8, &changed));
}

#[test]
fn a_checkout_without_applications_is_an_error_and_no_all_clear() {
    let repo = GitServer::shared().repo(&unique_name());
    repo.commit([("apps/cart/all.yaml", colour("cart", "red"))]);
    repo.write("apps/cart/all.yaml", colour("cart", "blue"));

    assert!(plan(&repo, &[]).failure().contains("found no Application"));
}

#[test]
fn a_definition_that_leaves_git_is_not_said_to_be_pruned() {
    let repo = checkout();
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.example.com"}, "spec": {"group": "example.com", "names": names}});
    repo.commit([("apps/cart/widgets.yaml", definition)]);
    repo.write("apps/cart/widgets.yaml", Content::Deleted);

    let said = plan(&repo, &[]).stdout;
    assert!(said.contains("widgets.example.com") && !said.contains("will be pruned"), "{said}");
}
