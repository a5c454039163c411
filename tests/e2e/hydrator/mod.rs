//! Rendering into a branch.

use std::os::unix::fs::PermissionsExt;

use argosy_tests::{Case, Value, Want, World, eventually, json};

use crate::sync::colour;

fn hydrating(case: &Case, folder: &str, more: Value) -> Value {
    let dry = json!({"repoURL": case.repo.url, "targetRevision": "main", "path": "."});
    let hydrator =
        json!({"drySource": dry, "syncSource": {"targetBranch": "live", "path": folder}});
    json!({"source": null, "sourceHydrator": argosy_tests::manifests::merged(hydrator, more)})
}

fn allow_pushing(case: &Case) {
    case.repo.set_password(Some("sesame"));
    for kind in ["repository", "repository-write"] {
        case.world.typed_secret(
            kind,
            &format!("{}-{kind}", case.name),
            &[("url", &case.repo.url), ("username", "git"), ("password", "sesame")],
        );
    }
}

fn hydration(world: &World, name: &str, phase: &str, dry: &str) -> Value {
    eventually(|| match world.app(name)["status"]["sourceHydrator"]["currentOperation"].take() {
        operation
            if operation["phase"] == phase && operation["drySHA"].as_str().unwrap_or("") == dry =>
        {
            Ok(operation)
        }
        other => Err(other),
    })
}

#[test]
fn a_branch_gets_one_commit_for_each_dry_commit_that_changes_it() {
    let world = World::private();
    let case = world.case();
    allow_pushing(&case);
    let first = case.automated(json!([colour("a", "red")]), hydrating(&case, "eu", json!({})));
    let second_name = format!("{}-us", case.name);
    let spec = argosy_tests::manifests::manual_app_spec(&case.repo, &second_name);
    world.create(
        "Application",
        &second_name,
        argosy_tests::manifests::merged(spec, hydrating(&case, "us", json!({}))),
    );
    world.operator.start();
    let commits = || case.repo.git(&["rev-list", "--count", "live"]);
    let tip = hydration(&world, &case.name, "Hydrated", &first)["hydratedSHA"].take();
    case.wait_for(Want::synced_to(tip.as_str().unwrap()));
    let files = "eu/README.md eu/hydrator.metadata eu/manifest.yaml hydrator.metadata us/README.md us/hydrator.metadata us/manifest.yaml";
    assert_eq!(
        (case.repo.git(&["ls-tree", "-r", "--name-only", "live"]).replace('\n', " "), commits()),
        (files.into(), "1".into())
    );

    let words = case.push_files([("notes.txt", "only words")]);
    hydration(&world, &case.name, "Hydrated", &words);
    assert!(case.repo.git(&["notes", "--ref=hydrator.metadata", "show", "live"]).contains(&words));
    let broken = case.push_files([("all.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [")]);
    assert!(
        hydration(&world, &case.name, "Failed", &broken)["message"]
            .to_string()
            .contains("all.yaml")
    );
    assert_eq!(commits(), "1");

    case.push(json!([colour("a", "blue")]));
    eventually(|| case.live("ConfigMap", "a")["data"]["colour"] == "blue");
    assert_eq!(commits(), "2");
}

#[test]
fn a_rejected_push_is_made_again_on_the_new_tip() {
    let world = World::private().started();
    let case = world.case();
    allow_pushing(&case);
    let first = case.automated(
        json!([colour("a", "red")]),
        hydrating(&case, "out", json!({"hydrateTo": {"targetBranch": "next"}})),
    );
    hydration(&world, &case.name, "Hydrated", &first);
    assert_eq!(case.repo.git(&["rev-parse", "next^"]), case.repo.git(&["rev-parse", "live"]));

    // Somebody else's push lands first, once.
    let theirs = case.repo.git(&["commit-tree", "next^{tree}", "-p", "next", "-m", "Theirs"]);
    let hook = case.repo.directory.join(".git/hooks/update");
    case.repo.write(
        ".git/hooks/update",
        format!("#!/bin/sh\nrm \"$0\"\ngit update-ref refs/heads/next {theirs}\nexit 1\n"),
    );
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    let second = case.push(json!([colour("a", "blue")]));
    hydration(&world, &case.name, "Hydrated", &second);
    assert_eq!(case.repo.git(&["rev-parse", "next^"]), theirs);
    assert_eq!(case.written(), [""; 0]);
}

#[test]
fn a_sync_source_in_another_repository_is_pushed_and_synced_there() {
    let world = World::private();
    let (case, rendered) = (world.case(), world.case());
    allow_pushing(&rendered);
    let elsewhere = json!({"syncSource": {"repoURL": rendered.repo.url}});
    let dry = case.automated(json!([colour("a", "red")]), hydrating(&case, "eu", elsewhere));

    world.operator.start();

    hydration(&world, &case.name, "Hydrated", &dry);
    case.wait_for(Want::synced_to(&rendered.repo.git(&["rev-parse", "live"])));
    assert_eq!(case.repo.git(&["branch", "--list", "live"]), "");
}

#[test]
fn read_credentials_are_not_used_for_pushing() {
    let case = World::shared().case();
    let dry = case.automated(json!([colour("a", "red")]), hydrating(&case, "out", json!({})));
    assert!(
        hydration(case.world, &case.name, "Failed", &dry)["message"]
            .to_string()
            .contains("repository-write")
    );
    assert_eq!(case.repo.git(&["branch", "--list", "live"]), "");
}

#[test]
fn nothing_is_pushed_while_the_hydrator_is_switched_off() {
    let world = World::private();
    world.configure("argocd-cmd-params-cm", json!({"hydrator.enabled": "false"}));
    let case = world.case();
    allow_pushing(&case);
    case.automated(json!([colour("a", "red")]), hydrating(&case, "eu", json!({})));

    world.operator.start();

    world.wait_for_condition(&case.name, "ComparisonError", "live");
    argosy_tests::stays(3, || case.repo.git(&["branch", "--list", "live"]).is_empty());
}
