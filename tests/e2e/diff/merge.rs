//! Where a sync leaves more, or less, than `kubectl apply` would.

use argosy_tests::manifests::{annotated, config_map, deployment, merged};
use argosy_tests::{Value, Want, World, eventually_eq, json};

use crate::sync::colour;

fn service(spec: Value) -> Value {
    let base = json!({"selector": {"app": "web"}, "ports": [{"port": 80}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": merged(base, spec)})
}

fn with_env(env: Value) -> Value {
    let mut web = deployment("web", "web:1");
    web["spec"]["template"]["spec"]["containers"][0]["env"] = env;
    web
}

#[test]
fn a_key_that_a_controller_adds_to_a_selector_is_left_alone() {
    let case = World::shared().case();
    case.deployed(json!([service(json!({}))]), json!({}));
    case.edit("Service", "web", json!({"spec": {"selector": {"hash": "canary"}}}));

    let revision = case.push(json!([service(json!({"ports": [{"port": 81}]}))]));
    case.wait_for(Want::synced_to(&revision));

    let selector = case.live("Service", "web")["spec"]["selector"].take();
    assert_eq!(selector, json!({"app": "web", "hash": "canary"}));
}

#[test]
fn a_hotfix_that_is_committed_goes_when_git_drops_it() {
    let case = World::shared().case();
    let plain = config_map("a", &[("kept", "1")]);
    case.deployed(json!([plain]), json!({}));
    case.edit("ConfigMap", "a", json!({"data": {"fix": "1"}}));

    let revision = case.push(json!([config_map("a", &[("kept", "1"), ("fix", "1")])]));
    case.wait_for(Want::synced_to(&revision).phase("Succeeded"));
    let record = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
    argosy_tests::eventually(|| {
        case.live("ConfigMap", "a").pointer(record).unwrap().to_string().contains("fix")
    });

    case.push(json!([plain]));
    eventually_eq(|| case.live("ConfigMap", "a")["data"].take(), json!({"kept": "1"}));
}

#[test]
fn replicas_that_are_handed_to_an_autoscaler_stay() {
    let case = World::shared().case();
    let web =
        |replicas| merged(deployment("web", "web:1"), json!({"spec": {"replicas": replicas}}));
    case.deployed(json!([web(json!(3))]), json!({}));

    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
        "spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 9},
    });
    let revision = case.push(json!([web(Value::Null), autoscaler]));
    case.wait_for(Want::idle().sync("Synced").revision(&revision));

    assert_eq!(case.live("Deployment", "web")["spec"]["replicas"], 3);
}

#[test]
fn an_object_too_large_for_the_annotation_still_loses_what_git_drops() {
    let case = World::shared().case();
    let text = "x".repeat(400_000);
    case.deployed(json!([config_map("a", &[("large", &text), ("small", "1")])]), json!({}));

    let revision = case.push(json!([config_map("a", &[("large", &text)])]));
    case.wait_for(Want::synced_to(&revision));

    assert_eq!(case.live("ConfigMap", "a")["data"].get("small"), None);
}

#[test]
fn an_ignored_field_follows_its_item_and_a_new_item_has_the_value_from_git() {
    let case = World::shared().case();
    let (old, new) =
        (json!({"name": "OLD", "value": "git"}), json!({"name": "NEW", "value": "git"}));
    let path = ".spec.template.spec.containers[].env[]?.value";
    let spec = json!({
        "ignoreDifferences": [{"group": "apps", "kind": "Deployment", "jqPathExpressions": [path]}],
        "syncPolicy": {"syncOptions": ["CreateNamespace=true", "RespectIgnoreDifferences=true"]},
    });
    case.deployed(json!([with_env(json!([old]))]), spec);
    let tuned = json!({"name": "OLD", "value": "tuned"});
    case.edit("Deployment", "web", json!({"spec": with_env(json!([tuned]))["spec"]}));

    let revision = case.push(json!([with_env(json!([new, old]))]));
    case.wait_for(Want::synced_to(&revision));

    let pod = case.live("Deployment", "web")["spec"]["template"]["spec"].take();
    assert_eq!(pod["containers"][0]["env"], json!([new, tuned]));
}

#[test]
fn an_aggregated_cluster_role_keeps_its_rules() {
    let case = World::shared().case();
    let role = |team: &str| {
        json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
            "metadata": {"name": case.name, "labels": {"team": team}}, "rules": [],
            "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"part-of": case.name}}]},
        })
    };
    case.deployed(json!([role("a")]), json!({}));
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    case.edit("ClusterRole", &case.name, json!({"rules": rules}));

    let revision = case.push(json!([role("b")]));
    case.wait_for(Want::synced_to(&revision));

    assert_eq!(case.live("ClusterRole", &case.name)["rules"], rules);
}

#[test]
fn the_server_merges_only_where_it_is_asked_to() {
    let case = World::shared().case();
    let options = [("argocd.argoproj.io/sync-options", "ServerSideApply=true")];
    case.deployed(json!([colour("a", "red"), annotated(colour("b", "red"), &options)]), json!({}));

    let operations = ["a", "b"].map(|name| {
        let live = case.world.hub.kubectl(
            &[
                "get",
                "configmap",
                name,
                "-n",
                &case.name,
                "-o",
                "jsonpath={.metadata.managedFields[*].operation}",
            ],
            "",
        );
        live.trim().to_owned()
    });
    assert_eq!(operations, ["Update", "Apply"]);
}

#[test]
fn an_application_that_is_created_again_finds_a_kind_that_has_left_git() {
    let case = World::shared().case();
    case.deployed(json!([colour("a", "red"), service(json!({}))]), json!({}));
    case.world.hub.delete("Application", &case.name, &case.world.namespace);
    argosy_tests::eventually(|| case.app().is_null());

    // By its id, so that the new Application never sees the commit that had the Service.
    let revision = case.repo.commit([("all.yaml", colour("a", "red"))]);
    case.automated(json!([colour("a", "red")]), json!({"source": {"targetRevision": revision}}));

    eventually_eq(|| case.names("Service").len(), 0);
}
