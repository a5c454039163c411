//! The local comparison against the API server's own dry run, on random edits.

use argosy_tests::manifests::{deployment, merged};
use argosy_tests::{Case, Value, Want, World, json};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn random_deployment(random: &mut StdRng, name: &str) -> Value {
    let mut pick = |choices: Value| choices.as_array().unwrap().choose(random).unwrap().clone();
    let (a, b) = (json!({"name": "A", "value": "1"}), json!({"name": "B", "value": ""}));
    let container = merged(
        json!({"name": "main", "image": "web:1"}),
        json!({
            "env": pick(json!([null, [a], [a, b], [b, a]])),
            "args": pick(json!([null, ["x"], ["x", "y"]])),
            "ports": pick(json!([null, [{"containerPort": 80}], [{"containerPort": 80, "protocol": "UDP"}]])),
            "resources": pick(json!([null, {"limits": {"cpu": "1"}}, {"limits": {"cpu": "1000m"}}])),
            "stdin": pick(json!([null, false, true])),
        }),
    );
    let pod = json!({"containers": [container], "nodeSelector": pick(json!([null, {"a": "1"}, {"a": "1", "b": "2"}]))});
    let spec = json!({"replicas": 0, "minReadySeconds": pick(json!([null, 0, 5])), "template": {"spec": pod}});
    merged(
        deployment(name, "web:1"),
        json!({"metadata": {"labels": pick(json!([null, {"a": "1"}]))}, "spec": spec}),
    )
}

/// One of `other`'s choices in place of the object's own.
fn mutated(random: &mut StdRng, mut object: Value, other: &Value) -> Value {
    const CONTAINER: &str = "/spec/template/spec/containers/0";
    let places = [
        ("/metadata", "labels"),
        ("/spec", "minReadySeconds"),
        ("/spec/template/spec", "nodeSelector"),
    ];
    let inside = ["env", "args", "ports", "resources", "stdin"].map(|field| (CONTAINER, field));
    let (parent, field) = *[&places[..], &inside].concat().choose(random).unwrap();
    let fields = object.pointer_mut(parent).unwrap().as_object_mut().unwrap();
    fields.remove(field);
    fields.extend(
        other.pointer(parent).unwrap().get(field).map(|value| (field.to_owned(), value.clone())),
    );
    object
}

fn would_change(case: &Case, manifest: &Value) -> bool {
    let name = manifest["metadata"]["name"].as_str().unwrap();
    let live = case.live("Deployment", name);
    let after = case.world.hub.dry_run_apply(
        &merged(manifest.clone(), json!({"metadata": {"namespace": case.name}})),
        "argocd-controller",
    );
    (&live["spec"], &live["metadata"]["labels"]) != (&after["spec"], &after["metadata"]["labels"])
}

#[test]
fn every_verdict_is_that_of_the_api_server() {
    let (case, random) = (World::shared().case(), &mut StdRng::seed_from_u64(7));
    let names: Vec<_> = (0..60).map(|n| format!("web-{n:02}")).collect();
    let first: Vec<_> = names.iter().map(|name| random_deployment(random, name)).collect();
    case.manual(json!(first), json!({}));
    assert_eq!(case.sync(json!({}))["phase"], "Succeeded");
    let mut second = Vec::new();
    for (name, object) in names.iter().zip(first) {
        let other = random_deployment(random, name);
        let changed = mutated(random, object.clone(), &other);
        if random.random_bool(0.4) {
            case.edit(
                "Deployment",
                name,
                argosy_model::patch::merge_diff(&object, &changed).unwrap_or(json!({})),
            );
            second.push(object);
        } else {
            second.push(changed);
        }
    }
    let revision = case.push(json!(second));
    case.wait_for(Want::idle().revision(&revision));
    let expected: Vec<_> = second
        .iter()
        .map(|manifest| if would_change(&case, manifest) { "OutOfSync" } else { "Synced" })
        .collect();
    assert!(expected.contains(&"Synced") && expected.contains(&"OutOfSync"));
    argosy_tests::eventually(|| {
        let app = case.app();
        let mut verdicts =
            app["status"]["resources"].as_array().unwrap().iter().zip(&expected).zip(&second);
        match verdicts.find(|((ours, theirs), _)| ours["status"] != **theirs) {
            Some(((ours, _), manifest)) => Err(format!("{ours} for {manifest}")),
            None => Ok(()),
        }
    });
}
