use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{AppProject, Config, ConfigMap, Resource};
use serde_json::json;

use super::{CurrentPolicy, Policy, Request, check_project_rule};
use crate::auth::{Caller, Capability, Origin};

fn data(entries: &[(&str, &str)]) -> BTreeMap<String, String> {
    entries.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn policy(csv: &str) -> Policy {
    Policy::parse(&data(&[("policy.csv", csv)])).unwrap()
}

fn account(name: &str) -> Caller {
    Caller::new(name, Origin::Account(Capability::Login))
}

fn member(subject: &str, groups: &[&str]) -> Caller {
    let groups = groups.iter().map(|&group| group.to_owned()).collect();
    Caller { groups, ..Caller::new(subject, Origin::Provider) }
}

fn shop() -> Arc<AppProject> {
    let roles = json!([
        {"name": "ci", "groups": ["shop-devs"], "policies": ["p, proj:shop:ci, applications, sync, *, allow"]},
        {"name": "sly", "groups": ["sly"], "policies": ["g, sly, role:admin"]},
    ]);
    Arc::new(
        AppProject::from_value(json!({"metadata": {"name": "shop"}, "spec": {"roles": roles}}))
            .unwrap(),
    )
}

/// `words` is "resource action object".
fn can(policy: &Policy, caller: &Caller, words: &str) -> bool {
    let [resource, action, object] = words.split(' ').collect::<Vec<_>>()[..] else { panic!() };
    let request = Request { resource, action, object };
    policy.allows(caller, request, (request.project() == Some("shop")).then(shop).as_ref())
}

#[test]
fn only_the_local_admin_has_rights_without_a_policy() {
    let policy = Policy::default();
    assert!(can(&policy, &account("admin"), "applications action/apps/Deployment/restart a/b"));
    for caller in [account("ann"), member("admin", &["admin", "role:admin"]), Caller::anonymous()] {
        assert!(!can(&policy, &caller, "applications get a/b"), "{caller:?}");
    }
}

#[test]
fn a_denial_wins_wherever_it_is_inherited_from() {
    let policy = policy(
        "# deployers\n\n\
         p, role:deploy, applications, *, team-*/*, allow\n\
         p, role:careful, applications, delete*, */*-prod, deny\n\
         g, role:deploy, role:careful\n g, role:careful, role:deploy\n g, ann, role:deploy\n\
         p, admin, clusters, delete, *, deny",
    );
    for (who, request, expected) in [
        ("ann", "applications sync team-a/web-prod", true),
        ("ann", "applications delete team-a/web", true),
        ("ann", "applications delete team-a/web-prod", false),
        ("ann", "applications delete//Pod/ns/x team-a/ns/web-prod", false),
        ("ann", "applications sync other/web", false),
        ("ann", "logs get team-a/web", false),
        ("admin", "clusters delete https://a", false),
    ] {
        assert_eq!(can(&policy, &account(who), request), expected, "{who}: {request}");
    }
}

#[test]
fn the_default_role_is_a_floor_for_everybody() {
    let settings = [("policy.default", "role:readonly"), ("policy.csv", "p, ann, *, *, *, deny")];
    let policy = Policy::parse(&data(&settings)).unwrap();
    for caller in [account("ann"), Caller::anonymous()] {
        assert!(can(&policy, &caller, "repositories get https://a/b"));
        assert!(!can(&policy, &caller, "applications sync a/b"));
        assert!(!can(&policy, &caller, "exec get a/b"));
    }
}

#[test]
fn groups_count_once_they_have_a_role() {
    let policy = policy("g, \"cn=ops,dc=a\", role:admin\np, loose, clusters, get, *, allow");
    assert!(can(&policy, &member("1", &["x", "cn=ops,dc=a"]), "clusters create https://a"));
    assert!(!can(&policy, &member("1", &["loose"]), "clusters get https://a"));
    assert!(can(&policy, &member("loose", &[]), "clusters get https://a"));
}

#[test]
fn a_project_role_reaches_no_further_than_its_project() {
    let policy = policy("g, ann, proj:shop:ci\np, proj:bank:ci, applications, sync, *, allow");
    let token = |project: &str| {
        let origin = Origin::ProjectRole { project: project.to_owned(), role: "ci".to_owned() };
        Caller::new(&format!("proj:{project}:ci"), origin)
    };

    for caller in [token("shop"), member("1", &["shop-devs"]), account("ann")] {
        assert!(can(&policy, &caller, "applications sync shop/web"), "{caller:?}");
        assert!(can(&policy, &caller, "projects get shop"));
        assert!(!can(&policy, &caller, "projects update shop"));
        assert!(!can(&policy, &caller, "applications sync bank/web"));
    }

    assert!(!can(&policy, &token("bank"), "applications sync shop/web"));
    assert!(!can(&policy, &member("2", &["sly"]), "projects update shop"));
}

#[test]
fn extra_files_regular_expressions_and_scopes_are_read() {
    let policy = Policy::parse(&data(&[
        ("policy.matchMode", "regex"),
        ("policy.team.csv", "p, ann, applications, get|sync, ^a/web-[0-9]+$, allow"),
        ("scopes", "[roles, email]"),
    ]));
    let policy = policy.unwrap();
    assert!(can(&policy, &account("ann"), "applications sync a/web-12"));
    assert!(!can(&policy, &account("ann"), "applications sync a/web-x"));
    assert!(can(&policy, &account("admin"), "projects delete a"));
    assert_eq!(policy.scopes(), ["roles", "email"]);
}

#[test]
fn a_bad_line_is_named_and_leaves_the_last_policy_in_force() {
    let bad = "g, bob, role:admin\np, bob, clusters, *, *, dney";
    let error = Policy::parse(&data(&[("policy.csv", bad)])).err().unwrap();
    assert_eq!(
        error.to_string(),
        "policy.csv: line 2: the effect must be allow or deny, not \"dney\""
    );

    let config = |csv| {
        let map = json!({"metadata": {"name": "argocd-rbac-cm"}, "data": {"policy.csv": csv}});
        Config::new("argocd", [Arc::new(ConfigMap::from_value(&map))], [])
    };
    let current = CurrentPolicy::default();
    current.get(&config("g, ann, role:admin"));
    let policy = current.get(&config(bad));
    assert!(can(&policy, &account("ann"), "projects get a"));
    assert!(!can(&policy, &account("bob"), "projects get a"));
    assert!(!can(&current.get(&Config::default()), &account("ann"), "projects get a"));
}

#[test]
fn a_stored_project_rule_must_stay_within_its_role() {
    let check = |line| check_project_rule(line, "shop", "ci");
    assert_eq!(check("p, proj:shop:ci, logs, get, shop/*, allow"), Ok(()));
    for line in [
        "p, proj:shop:other, logs, get, shop/*, allow",
        "p, proj:shop:ci, projects, update, shop/*, allow",
        "p, proj:shop:ci, logs, get, */*, allow",
        "p, proj:shop:ci, logs, get, shop/*",
        "g, ann, role:admin",
    ] {
        assert!(check(line).is_err(), "{line}");
    }
}
