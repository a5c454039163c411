use argosy_model::names::annotation::SYNC_RECORD;
use argosy_model::sync::{Attempt, ContentId, SyncRecord};
use argosy_model::{Application, ApplicationSet, SyncStatusCode, yaml};
use serde_json::{Value, json};

use super::grid::{Size, lay_out};
use super::lanes::Lanes;
use super::rollout::Rollout;
use super::*;
use crate::json::Fields;
use crate::messages::{LaneReport, StepReport};
use crate::web::query::Query;

fn app(name: &str, cluster: &str, health: &str) -> Application {
    let status = format!("{{sync: {{status: Synced}}, health: {{status: {health}}}}}");
    yaml::read(&format!("{{metadata: {{name: {name}}}, spec: {{destination: {{name: {cluster}}}}}, status: {status}}}")).unwrap()
}

fn fleet() -> Vec<Application> {
    let health = |service, cluster| {
        if (service, cluster) == ("shop", "west") { "Degraded" } else { "Healthy" }
    };
    let pairs = ["beast", "cart", "shop"]
        .into_iter()
        .flat_map(|service| ["east", "west"].map(|cluster| (service, cluster)));

    pairs
        .map(|(service, cluster)| {
            app(&format!("{service}-{cluster}"), cluster, health(service, cluster))
        })
        .collect()
}

fn names<'a>(view: &'a Value, list: &str) -> Vec<&'a str> {
    view.items(list).iter().map(|item| item.text("name")).collect()
}

#[test]
fn a_grid_finds_its_services_and_keeps_the_worst_when_cut() {
    let (apps, clusters) = (fleet(), ClusterNames::new());
    let members: Vec<_> = apps.iter().map(|app| FleetCell::new(app, &clusters)).collect();
    let whole = lay_out(&members, &Rollout::default(), Size { rows: 9, columns: 9 });
    assert_eq!(
        (names(&whole, "rows"), names(&whole, "columns")),
        (vec!["beast", "cart", "shop"], vec!["east", "west"])
    );

    let cut = lay_out(&members, &Rollout::default(), Size { rows: 1, columns: 1 });
    assert_eq!(
        (&cut["rows"][0]["cells"][0]["name"], &cut["hidden_rows"]),
        (&json!("shop-west"), &json!(2))
    );
}

#[test]
fn a_list_is_searched_filtered_and_sorted_by_its_address() {
    let (apps, clusters) = (fleet(), ClusterNames::new());
    for (address, expected) in [
        ("q=CART+west", &["cart-west"][..]),
        ("cluster=west&sort=state", &["shop-west", "beast-west", "cart-west"]),
        ("cluster=east&sort=-name", &["shop-east", "cart-east", "beast-east"]),
        ("state=failing", &["shop-west"]),
        ("labels=team%3Da", &[]),
    ] {
        let members = apps.iter().map(|app| FleetCell::new(app, &clusters)).collect();
        assert_eq!(
            names(&listing::list(members, &Query::parse(address.as_bytes()), ""), "rows"),
            expected,
            "{address}"
        );
    }
}

#[test]
fn a_diff_marks_the_changed_part_of_a_line() {
    let rows = diff::side_by_side("a: 1\nimage: é:1.28\n", "a: 1\nimage: é:1.29\nb: 2\n");
    assert_eq!(
        rows[1]["right"],
        json!({"number": 2, "before": "image: é:1.2", "middle": "9", "after": ""})
    );
    assert_eq!((rows[0].flag("changed"), &rows[2]["left"]), (false, &Value::Null));
}

#[test]
fn a_tree_survives_owners_that_own_each_other() {
    let node = |uid, parents: &[&str]| json!({"kind": "K", "name": uid, "uid": uid, "parentRefs": parents.iter().map(|uid| json!({"uid": uid})).collect::<Value>()});
    let nodes = json!({"nodes": [node("root", &[]), node("a", &["root", "b"]), node("b", &["a"])]});
    let grown = tree::grow(
        &Application::default(),
        &argosy_model::parse_value(nodes).unwrap(),
        &Query::default(),
    );
    assert_eq!(grown["roots"][0]["children"][0]["children"][0]["children"], json!([]));
}

#[test]
fn only_web_addresses_become_links() {
    assert!(web_link("https://example.com/a").is_some());
    assert_eq!(
        [" javascript:alert(1)", "data:text/html,a", "//example.com"].map(web_link),
        [None, None, None]
    );
}

/// Two steps, of which the second matches nothing. `waiting` have not had their turn.
fn rolling_set(running: &str, waiting: &[String]) -> ApplicationSet {
    let place = |name: &str, status| json!({"application": name, "step": "1", "status": status, "message": "", "targetRevisions": []});
    let places =
        waiting.iter().map(|name| place(name, "Waiting")).chain([place(running, "Progressing")]);

    let strategy = json!({"type": "RollingSync", "rollingSync": {"steps": [{}, {}]}});
    argosy_model::parse_value(json!({"spec": {"strategy": strategy}, "status": {"applicationStatus": places.collect::<Value>()}})).unwrap()
}

#[test]
fn what_blocks_a_rollout_is_shown_before_what_waits_for_it() {
    let waiting: Vec<_> = (0..17).map(|number| format!("service{number}-east")).collect();
    let behind = |name: &String| {
        let mut app = app(name, "east", "Healthy");
        app.status.sync.status = SyncStatusCode::OutOfSync;
        app
    };
    let apps: Vec<_> =
        waiting.iter().map(behind).chain([app("zebra-east", "east", "Progressing")]).collect();

    let (set, clusters) = (rolling_set("zebra-east", &waiting), ClusterNames::new());
    let members: Vec<_> = apps.iter().map(|app| FleetCell::new(app, &clusters)).collect();
    let cut = lay_out(&members, &Rollout::of(&set), Size { rows: 12, columns: 9 });

    assert!(names(&cut, "rows").contains(&"zebra"), "{cut}");
}

#[test]
fn a_step_that_matches_nothing_is_not_done() {
    assert_eq!(Rollout::of(&rolling_set("a", &[])).steps()[1]["state"], "MatchesNothing");
}

#[test]
fn folders_of_one_name_in_two_repositories_are_two_services() {
    let apps = [("billing", "east"), ("search", "west")].map(|(name, cluster)| {
        let spec = format!("{{destination: {{name: {cluster}}}, source: {{repoURL: 'https://h/{name}', path: deploy/k8s}}}}");
        Application { spec: yaml::read(&spec).unwrap(), ..app(name, cluster, "Healthy") }
    });

    let clusters = ClusterNames::new();
    assert_eq!(
        grid::service_names(&apps.each_ref().map(|app| FleetCell::new(app, &clusters))),
        ["billing", "search"]
    );
}

#[test]
fn a_cell_keeps_its_revision_when_it_drifts() {
    // The commit `newer` changed nothing for it, so its last deployment is of `older`.
    let status =
        "{sync: {status: OutOfSync, revision: newer}, history: [{id: 0, revision: older}]}";
    let mut app: Application = yaml::read(&format!("status: {status}")).unwrap();
    let (deployed, clusters) = (ContentId::of("deployed"), ClusterNames::new());
    let attempt = Attempt::of(&yaml::read("phase: Succeeded").unwrap(), deployed);

    for (compared, running) in [(deployed, "newer"), (ContentId::of("other"), "older")] {
        let record = SyncRecord { compared, attempt: Some(attempt.clone()), pin: None };
        app.metadata.annotations.insert(SYNC_RECORD.into(), json!(record).to_string());
        assert_eq!(FleetCell::new(&app, &clusters).running_revision(), running);
    }
}

#[test]
fn lanes_follow_the_filters_and_the_urgent_come_first() {
    let lane = |(name, phase): (&str, &str)| LaneReport {
        name: name.into(),
        steps: vec![StepReport { phase: phase.into(), ..StepReport::default() }],
        ..LaneReport::default()
    };
    let phases = [("cart", "Done"), ("search", "Soaking"), ("shop", "RolledBack")];

    for (query, finds_members, expected) in [
        ("", true, &["shop", "search", "cart"][..]),
        ("unsettled=on", true, &["shop", "search"]),
        ("q=cart", true, &["cart"]),
        ("q=storefront", true, &["shop", "search", "cart"]),
        ("q=west", true, &["shop", "search", "cart"]),
        ("q=nowhere", false, &[]),
    ] {
        let mut lanes = Lanes(phases.map(lane).into());
        lanes.narrow(&Query::parse(query.as_bytes()), "storefront", finds_members);

        assert_eq!(names(&lanes.show(9), "lanes"), expected, "{query}");
    }
}
