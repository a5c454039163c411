use argosy_tests::{
    Content, Want, World, eventually, eventually_eq, json,
    manifests::{config_map, merged},
};

use super::{Fleet, listed, noting};

#[test]
fn applications_follow_their_elements_and_are_reported() {
    let fleet = Fleet::new(World::shared());
    fleet.apply(&listed("a b"), noting("1"));
    fleet.expect("a=1 b=1");
    let uid = fleet.app("b")["metadata"]["uid"].take();
    fleet.apply(&listed("b c"), noting("2"));
    fleet.expect("b=2 c=2");
    assert_eq!(fleet.app("b")["metadata"]["uid"], uid);
    assert_eq!(
        fleet.app("c")["metadata"]["ownerReferences"][0]["uid"],
        fleet.get()["metadata"]["uid"]
    );

    fleet.expect_condition("ResourcesUpToDate", "");
    eventually_eq(|| fleet.get()["status"]["resourcesCount"].take(), 2);
    eventually_eq(|| fleet.get()["status"]["resources"][1]["status"].take(), "OutOfSync");
    let labels = [format!("name=\"{}\"", fleet.case.name)];
    let owned = fleet.world.operator.metric("argocd_appset_owned_applications", &[&labels[0]]);
    assert!(owned > 1.0);
}

#[test]
fn hand_edits_are_undone_unless_preserved_or_ignored() {
    let fleet = Fleet::new(World::shared());
    let rules = json!({
        "preservedFields": {"labels": ["on-call"]},
        "ignoreApplicationDifferences": [{"jqPathExpressions": [".spec.source.targetRevision"]}],
        "template": {"spec": {"source": {"helm": {"valuesObject": {"a": 1}}}}},
    });
    fleet.apply(&listed("a"), rules.clone());
    fleet.expect("a");
    let edit = json!({
        "metadata": {"labels": {"on-call": "ada", "stray": "x"}},
        "spec": {"revisionHistoryLimit": 1, "source": {"targetRevision": "HEAD"}},
    });
    fleet.world.patch_app(&fleet.name_of("a"), edit);
    let app = eventually(|| {
        Some(fleet.app("a")).filter(|app| app["spec"]["revisionHistoryLimit"].is_null())
    });
    assert_eq!(app["metadata"]["labels"], json!({"on-call": "ada", "set": fleet.case.name}));
    assert_eq!(app["spec"]["source"]["targetRevision"], "HEAD");

    let patch = "spec: {source: {helm: {valuesObject: {probe: null}}}}";
    fleet.apply(&listed("a"), merged(rules, json!({"templatePatch": patch})));
    eventually_eq(
        || fleet.app("a")["spec"]["source"]["helm"]["valuesObject"].take(),
        json!({"a": 1, "probe": null}),
    );

    fleet.world.hub.delete("Application", &fleet.name_of("a"), &fleet.world.namespace);
    eventually(|| {
        fleet.app("a")["metadata"]["uid"].as_str().is_some_and(|uid| app["metadata"]["uid"] != uid)
    });
}

#[test]
fn policies_limit_updates_and_deletions() {
    for (policy, outcome) in [
        ("create-only", "a=1 b=1 c=2"),
        ("create-update", "a=2 b=1 c=2"),
        ("create-delete", "a=1 c=2"),
    ] {
        let fleet = Fleet::new(World::shared());
        let policy = json!({"syncPolicy": {"applicationsSync": policy}});
        fleet.apply(&listed("a b"), merged(noting("1"), policy.clone()));
        fleet.expect("a=1 b=1");
        fleet.apply(&listed("a c"), merged(noting("2"), policy));
        fleet.refresh();
        assert_eq!(fleet.members(), outcome);
    }
}

#[test]
fn two_sets_that_claim_one_name_do_not_fight() {
    let (first, second) = (Fleet::new(World::shared()), Fleet::new(World::shared()));
    first.apply(&listed("a"), noting("first"));
    first.expect("a=first");
    second.apply(&listed("a"), json!({"template": {"metadata": {"name": first.name_of("a")}}}));
    second.expect_condition(
        "ErrorOccurred",
        &format!("belongs to ApplicationSet {}", first.case.name),
    );
    assert_eq!(first.members(), "a=first");
}

#[test]
fn an_application_appears_once_its_project_does() {
    let fleet = Fleet::new(World::shared());
    fleet.apply(&listed("a"), json!({"template": {"spec": {"project": fleet.name_of("{{.id}}")}}}));
    fleet.expect_condition("ErrorOccurred", "does not exist");
    assert_eq!(fleet.members(), "");
    fleet.world.create("AppProject", &fleet.name_of("a"), json!({}));
    fleet.expect("a");
}

#[test]
fn a_set_that_does_not_parse_says_so() {
    let fleet = Fleet::new(World::shared());
    fleet.apply(
        &json!({"matrix": {"generators": [{"matrix": {"generators": "many"}}, listed("a")]}}),
        json!({}),
    );
    fleet.expect_condition("ErrorOccurred", "matrix.generators");
}

#[test]
fn a_push_regenerates_at_once_and_one_that_changes_no_element_writes_nothing() {
    let world = World::private().started();
    let fleet = Fleet::new(&world);
    let (repo, file) = (&fleet.case.repo, || Content::from(config_map("x", &[])));
    repo.commit([("apps/a/x.yaml", file()), ("apps/b/x.yaml", file())]);
    let git = json!({"git": {"repoURL": repo.url, "revision": "main", "directories": [{"path": "apps/*"}], "requeueAfterSeconds": 3600}});
    // A template that is rendered again gives another label.
    let template = json!({"metadata": {"name": fleet.name_of("{{.path.basename}}"), "labels": {"roll": "r{{randAlpha 12}}"}}});
    fleet.apply(&git, json!({"template": template}));
    fleet.expect("a b");
    let roll = fleet.app("a")["metadata"]["labels"]["roll"].take();

    let revision = world.push(repo, [("apps/a/y.yaml", file())]);
    world.wait_for(&fleet.name_of("a"), Want::idle().revision(&revision));
    world.push(repo, [("apps/b/x.yaml", Content::Deleted), ("apps/c/x.yaml", file())]);
    fleet.expect("a c");
    assert_eq!(fleet.app("a")["metadata"]["labels"]["roll"], roll);
}

#[test]
fn clusters_and_decisions_about_them_take_effect() {
    let world = World::private().started();
    let (fleet, placed) = (Fleet::new(&world), Fleet::new(&world));
    let register = |name: &str, tier| {
        let data = [
            ("name", name),
            ("server", &format!("https://127.0.0.1:{}", argosy_tests::free_port())),
        ];
        world.labelled_secret(
            name,
            &data,
            &[("argocd.argoproj.io/secret-type", "cluster"), ("tier", tier)],
        );
    };
    let by_name =
        |fleet: &Fleet| json!({"template": {"metadata": {"name": fleet.name_of("{{.name}}")}}});
    register("eu", "gold");
    fleet.apply(
        &json!({"clusters": {"selector": {"matchLabels": {"tier": "gold"}}}}),
        by_name(&fleet),
    );
    fleet.expect("eu");
    register("us", "gold");
    register("eu", "tin");
    fleet.expect("us");

    // Any resource with a list in its status will do.
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "choice", "namespace": world.namespace}, "spec": {"type": "ExternalName", "externalName": "x.test"}});
    world.hub.apply(service);
    let decide = |cluster: &str| {
        let condition = json!({"type": "Chosen", "status": "True", "reason": "Cheap", "message": cluster, "lastTransitionTime": "2026-01-01T00:00:00Z"});
        world.hub.patch_status(
            "Service",
            "choice",
            &world.namespace,
            json!({"conditions": [condition]}),
        );
    };
    decide("eu");
    world.configure("layout", json!({"apiVersion": "v1", "kind": "services", "statusListKey": "conditions", "matchKey": "message"}));
    let generator = json!({"clusterDecisionResource": {"configMapRef": "layout", "name": "choice", "requeueAfterSeconds": 1}});
    placed.apply(&generator, merged(by_name(&placed), noting("{{.reason}}")));
    placed.expect("eu=Cheap");
    decide("us");
    placed.expect("us=Cheap");
}

#[test]
fn an_unsigned_commit_generates_nothing_for_a_project_that_wants_signatures() {
    let fleet = Fleet::new(World::shared());
    let (world, name) = (fleet.world, &fleet.case.name);
    fleet.case.repo.commit([("one.json", r#"{"id": "one"}"#)]);
    let open = argosy_tests::manifests::open_project_spec;
    let keys = json!({"signatureKeys": [{"keyID": "0123456789ABCDEF"}]});
    world.create("AppProject", name, argosy_tests::manifests::merged(open(), keys));
    let git =
        json!({"repoURL": fleet.case.repo.url, "revision": "main", "files": [{"path": "*.json"}]});

    fleet.apply(&json!({"git": git}), json!({"template": {"spec": {"project": name}}}));
    fleet.expect_condition("ErrorOccurred", "not signed");
    assert_eq!(fleet.members(), "");

    world.create("AppProject", name, open());
    fleet.expect("one");
}

#[test]
fn applications_that_together_would_fill_the_memory_are_not_made() {
    let world = World::private().started();
    let fleet = Fleet::new(&world);
    let ids: Vec<_> = (0..500).map(|number| number.to_string()).collect();

    fleet.apply(&listed(&ids.join(" ")), noting(r#"{{ repeat 1000000 "x" }}"#));

    fleet.expect_condition("ErrorOccurred", "memory");
    assert_eq!(fleet.members(), "");
}
