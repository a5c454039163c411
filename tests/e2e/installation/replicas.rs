use std::collections::BTreeMap;
use std::time::Duration;

use argosy_tests::manifests::{app_spec, merged};
use argosy_tests::{Account, Cluster, Operator, Want, World, eventually, eventually_within, json};

use crate::sync::colour;

const CLUSTERS: usize = 6;
const HANDOVER: Duration = Duration::from_secs(20);

/// By cluster, the number of the replica that holds it.
fn holders(world: &World) -> BTreeMap<String, usize> {
    let claims = world.hub.list("Lease", &world.namespace, "").into_iter().filter_map(|lease| {
        let claim = lease["metadata"]["annotations"]["argosy.dev/claim"]
            .as_str()
            .filter(|claim| claim.to_lowercase().contains("localhost"))?;
        let number = lease["spec"]["holderIdentity"]
            .as_str()?
            .split_once("number-")?
            .1
            .get(..1)?
            .parse()
            .ok()?;
        Some((claim.to_owned(), number))
    });
    claims.collect()
}

/// Each has its own account on the destination too, so that the audit log tells them apart.
fn start_replica(world: &World, number: usize) -> (Operator, Account) {
    let (operator, account) = world.replica();
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": account.token}});
    operator
        .flag(&format!("--replica-name=number-{number}"))
        .env("CREDENTIAL", credential.to_string())
        .start();
    (operator, account)
}

/// Applies `fault` to the replica with the most clusters, and waits until just those have moved.
#[track_caller]
fn lose_busiest(world: &World, fault: impl Fn(usize)) -> usize {
    let before = holders(world);
    let victim = (0..3)
        .max_by_key(|number| before.values().filter(|holder| *holder == number).count())
        .unwrap();
    fault(victim);

    let after = eventually_within(HANDOVER, || {
        Some(holders(world))
            .filter(|now| now.len() == CLUSTERS && now.values().all(|holder| *holder != victim))
    });
    assert!(
        before.iter().all(|(cluster, holder)| *holder == victim || after[cluster] == *holder),
        "{before:?} {after:?}"
    );
    victim
}

#[test]
fn only_a_lost_replicas_clusters_move_and_it_writes_to_them_no_more() {
    let (world, spoke) = (World::private(), Cluster::spoke());
    let replicas: Vec<_> = (0..3).map(|number| start_replica(&world, number)).collect();
    let case = world.case();
    let names: Vec<_> = (0..CLUSTERS).map(|number| format!("{}-{number}", case.name)).collect();
    let first = case.repo.commit([("a.yaml", colour("a", "red"))]);
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "printenv", "args": ["CREDENTIAL"]});
    let config =
        json!({"execProviderConfig": exec, "tlsClientConfig": {"caData": spoke.ca_data()}})
            .to_string();
    for (number, name) in names.iter().enumerate() {
        world.typed_secret(
            "cluster",
            name,
            &[("name", name), ("server", &spoke.alias(number)), ("config", &config)],
        );
        world.create(
            "Application",
            name,
            merged(
                app_spec(&case.repo, name),
                json!({"destination": {"server": spoke.alias(number)}}),
            ),
        );
    }
    let settle = |revision: &str| {
        for name in &names {
            drop(world.wait_for(name, Want::synced_to(revision)));
        }
    };
    let push = |shade, to: usize| {
        let revision = case.repo.commit([("a.yaml", colour("a", shade))]);
        replicas[to].0.announce(&case.repo);
        settle(&revision);
    };
    settle(&first);
    push("orange", 0);

    let killed = lose_busiest(&world, |victim| replicas[victim].0.kill());
    let paused = lose_busiest(&world, |victim| replicas[victim].0.pause());
    let (operator, account) = &replicas[paused];
    let writes = |cluster: &Cluster| {
        cluster
            .requests_by(&account.user)
            .into_iter()
            .filter(argosy_tests::AuditEvent::is_write)
            .collect::<Vec<_>>()
    };
    let (on_hub, on_spoke) = (writes(&world.hub).len(), writes(&spoke).len());
    // It wakes to what looks like drift from the commit that it knows.
    push("blue", 3 - killed - paused);
    operator.resume();
    let rejoined = eventually(|| {
        writes(&world.hub)
            .split_off(on_hub)
            .into_iter()
            .find(|write| write.verb == "create" && write.resource == "leases" && write.code == 201)
    });
    let stale = [writes(&spoke).split_off(on_spoke), writes(&world.hub).split_off(on_hub)].concat();
    assert_eq!(
        stale.iter().find(|write| write.resource != "leases" && write.received < rejoined.received),
        None
    );

    replicas[3 - killed - paused].0.terminate();
    assert!(
        world
            .hub
            .names("Lease", &world.namespace, "")
            .iter()
            .all(|name| !name.contains(&format!("number-{}", 3 - killed - paused)))
    );
    eventually(|| holders(&world).values().filter(|holder| **holder == paused).count() == CLUSTERS);
    push("green", paused);
}
