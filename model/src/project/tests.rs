use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::{AppProject, Application, Cluster, Resource, ServiceAccountError, WindowError};

fn project(spec: &Value) -> AppProject {
    AppProject::from_value(json!({"metadata": {"name": "p"}, "spec": spec})).unwrap()
}

fn prod() -> Cluster {
    Cluster { name: "prod".into(), server: "https://prod.example.com".into(), ..Cluster::default() }
}

fn app(destination_namespace: &str) -> Application {
    let spec = json!({"destination": {"namespace": destination_namespace}});
    Application::from_value(
        json!({"metadata": {"name": "web", "namespace": "argocd"}, "spec": spec}),
    )
    .unwrap()
}

fn at(time: &str) -> DateTime<Utc> {
    format!("2030-01-07T{time}:00Z").parse().unwrap()
}

#[test]
fn a_source_must_be_allowed_and_not_denied() {
    let cases: &[(&[&str], &str, bool)] = &[
        (&[], "https://h/a/b", false),
        (&["*"], "https://h/a/b", true),
        (&["https://h/a/*"], "https://H/a/b.git", true),
        (&["https://h/a/*"], "https://h/a/b/c", false),
        (&["https://h/a/**"], "https://h/a/b/c", true),
        (&["https://h/a/**"], "https://h/a/../x/c", false),
        (&["https://h/a/**"], "https://h/a/%2E%2E/x/c", false),
        (&["https://*.example.com/*"], "https://example.org#.example.com/a", false),
        (&["https://h/a/b.git"], "https://h/a/b/", true),
        (&["git@h:a/*"], "ssh://git@h/a/b.git", true),
        (&["ssh://git@h:2222/a/*"], "ssh://git@h:2222/a/b.git", true),
        (&["https://h/a/b"], "git@h:a/b", false),
        (&["!https://h/a/*"], "https://h/x/b", true),
        (&["*", "!https://h/a/*"], "https://h/a/b", false),
        (&["*", "!https://h/a/b"], "https://me@h:443/x/../a/b.git/", false),
        (&["!ssh://git@H:a/b", "*"], "git@h:a/b.git", false),
        (&["*", "!*"], "https://h/a/b", false),
    ];

    for (rules, url, permitted) in cases {
        assert_eq!(
            project(&json!({"sourceRepos": rules})).permits_repo(url),
            *permitted,
            "{rules:?} {url}"
        );
    }
}

#[test]
fn a_destination_must_be_allowed_and_not_denied() {
    let all = json!({"server": "*", "namespace": "*"});
    for (rules, permitted) in [
        (json!([]), false),
        (json!([all]), true),
        (json!([{"name": "pr*", "namespace": "team-*"}]), true),
        (json!([{"server": "https://*.example.com", "namespace": "team-a"}]), true),
        (json!([{"server": "*", "namespace": "other"}, {"name": "dev", "namespace": "*"}]), false),
        (json!([{"server": "*", "namespace": "!kube-system"}]), true),
        (json!([all, {"server": "*", "namespace": "!team-*"}]), false),
        (json!([all, {"name": "prod", "namespace": "!team-*"}]), false),
        (json!([all, {"server": "https://dev", "namespace": "!team-*"}]), true),
        (json!([all, {"server": "!https://prod*", "namespace": "*"}]), false),
        (json!([all, {"server": "!https://prod*", "namespace": "other"}]), true),
        (json!([{"name": "!prod", "namespace": "*"}, all]), false),
    ] {
        let project = project(&json!({"destinations": rules}));
        assert_eq!(project.permits_destination(&prod(), "team-a"), permitted, "{rules}");
    }
}

#[test]
fn a_project_can_insist_on_its_own_clusters() {
    let everywhere = json!([{"server": "*", "namespace": "*"}]);
    let project =
        project(&json!({"destinations": everywhere, "permitOnlyProjectScopedClusters": true}));
    assert!(!project.permits_destination(&prod(), "a"));
    assert!(project.permits_destination(&Cluster { project: "p".into(), ..prod() }, "a"));
}

#[test]
fn namespaced_kinds_are_allowed_until_listed_and_cluster_kinds_are_not() {
    let (any, this) =
        (json!([{"group": "*", "kind": "*"}]), json!([{"group": "*.io", "kind": "Thing"}]));
    let named = |name| json!([{"group": "*", "kind": "Thing", "name": name}]);
    for (spec, namespaced, permitted) in [
        (json!({}), true, true),
        (json!({"namespaceResourceWhitelist": []}), true, false),
        (json!({"namespaceResourceWhitelist": this}), true, true),
        (json!({"namespaceResourceWhitelist": [{"group": "", "kind": "Thing"}]}), true, false),
        (
            json!({"namespaceResourceWhitelist": any, "namespaceResourceBlacklist": this}),
            true,
            false,
        ),
        (json!({}), false, false),
        (json!({"clusterResourceWhitelist": this}), false, true),
        (json!({"clusterResourceWhitelist": named("team-*")}), false, true),
        (json!({"clusterResourceWhitelist": named("other-*")}), false, false),
        (
            json!({"clusterResourceWhitelist": any, "clusterResourceBlacklist": named("team-*")}),
            false,
            false,
        ),
    ] {
        assert_eq!(
            project(&spec).permits_resource("x.io", "Thing", "team-a", namespaced),
            permitted,
            "{spec}"
        );
    }
}

#[test]
fn applications_in_other_namespaces_must_be_listed() {
    let project = project(&json!({"sourceNamespaces": ["team-*", "/^dev-[0-9]+$/"]}));
    let permitted = ["argocd", "team-a", "dev-1", "dev-x"]
        .map(|ns| project.permits_app_namespace(ns, "argocd"));
    assert_eq!(permitted, [true, true, true, false]);
}

/// Open from 09:00 to 11:00 for every Application, unless `more` says otherwise.
fn window(kind: &str, more: &Value) -> Value {
    let mut window =
        json!({"kind": kind, "schedule": "0 9 * * *", "duration": "2h", "applications": ["*"]});
    window.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    window
}

fn may_sync(windows: &[&Value], manual: bool, time: &str) -> Result<bool, WindowError> {
    project(&json!({"syncWindows": windows})).sync_permitted(
        &app("team"),
        &prod(),
        manual,
        at(time),
    )
}

#[test]
fn windows_hold_automated_and_manual_syncs() {
    let (plain, by_hand) = (json!({}), json!({"manualSync": true}));
    let (allow, deny) = (window("allow", &plain), window("deny", &plain));
    let (soft_allow, soft_deny) = (window("allow", &by_hand), window("deny", &by_hand));
    let evening = window("allow", &json!({"schedule": "0 20 * * *"}));
    let cases: &[(&[&Value], &str, [bool; 2])] = &[
        (&[], "10:00", [true, true]),
        (&[&deny], "08:59", [true, true]),
        (&[&deny], "09:00", [false, false]),
        (&[&deny], "11:00", [true, true]),
        (&[&allow, &evening], "10:00", [true, true]),
        (&[&allow], "12:00", [false, false]),
        (&[&soft_allow], "12:00", [false, true]),
        (&[&soft_allow, &evening], "12:00", [false, false]),
        (&[&allow, &deny], "10:00", [false, false]),
        (&[&soft_deny, &evening], "10:00", [false, true]),
        (&[&soft_deny, &deny], "10:00", [false, false]),
    ];

    for (windows, time, expected) in cases {
        let found = [false, true].map(|manual| may_sync(windows, manual, time).unwrap());
        assert_eq!(found, *expected, "{windows:?} at {time}");
    }
}

#[test]
fn a_window_applies_by_any_of_its_lists_or_with_the_and_operator_by_all() {
    for (lists, applies) in [
        (json!({"applications": []}), false),
        (json!({"applications": ["other"], "namespaces": ["te*"]}), true),
        (json!({"applications": [], "clusters": ["prod"]}), true),
        (json!({"applications": [], "clusters": ["https://prod.*"]}), true),
        (json!({"applications": ["other"], "namespaces": ["te*"], "andOperator": true}), false),
        (json!({"applications": ["web"], "namespaces": ["te*"], "andOperator": true}), true),
    ] {
        assert_eq!(may_sync(&[&window("deny", &lists)], false, "10:00"), Ok(!applies), "{lists}");
    }
}

#[test]
fn a_window_opens_in_its_time_zone_and_may_span_midnight() {
    let tokyo = window("allow", &json!({"timeZone": "Asia/Tokyo", "schedule": "0 8 * * *"}));
    let open = ["00:30", "08:30", "23:30"].map(|time| may_sync(&[&tokyo], false, time).unwrap());
    assert_eq!(open, [true, false, true]);
}

#[test]
fn an_unreadable_window_is_an_error() {
    for fault in [
        json!({"schedule": "daily"}),
        json!({"duration": "long"}),
        json!({"timeZone": "Mars"}),
        json!({"kind": "Deny"}),
    ] {
        assert!(may_sync(&[&window("deny", &fault)], true, "15:00").is_err(), "{fault}");
    }
}

#[test]
fn the_next_change_is_an_opening_or_a_closing() {
    let project = project(&json!({"syncWindows": [window("deny", &json!({}))]}));
    assert_eq!(project.next_window_change(at("08:00")), Some(at("09:00")));
    assert_eq!(project.next_window_change(at("09:00")), Some(at("11:00")));
}

#[test]
fn the_first_matching_service_account_is_impersonated() {
    let entry = |namespace, account| json!({"server": "https://prod*", "namespace": namespace, "defaultServiceAccount": account});
    let entries = [
        entry("team-a", "ops:deployer"),
        entry("team-*", "robot"),
        entry("bad", "*"),
        entry("", "robot"),
    ];

    let project = project(&json!({"destinationServiceAccounts": entries}));
    let account = |namespace| project.service_account(&prod(), &app(namespace));
    assert_eq!(account("team-a").unwrap(), "system:serviceaccount:ops:deployer");
    assert_eq!(account("team-b").unwrap(), "system:serviceaccount:team-b:robot");
    assert_eq!(account("").unwrap(), "system:serviceaccount:argocd:robot");
    assert!(matches!(account("bad"), Err(ServiceAccountError::Invalid(_))));
    assert!(matches!(account("other"), Err(ServiceAccountError::NoMatch { .. })));
}
