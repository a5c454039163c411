//! The ways of reaching a destination cluster.

use argosy_tests::manifests::{in_namespace, merged, namespace};
use argosy_tests::{Case, Cluster, Value, Want, World, eventually_eq, json};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::sync::colour;

fn register(world: &World, config: Value, more: &[(&str, &str)]) {
    let spoke = Cluster::spoke();
    let config =
        merged(json!({"tlsClientConfig": {"caData": spoke.ca_data()}}), config).to_string();
    world.typed_secret(
        "cluster",
        "spoke",
        &[&[("name", "spoke"), ("server", &spoke.server), ("config", &config)], more].concat(),
    );
}

fn to_spoke() -> Value {
    json!({"destination": {"server": null, "name": "spoke"}})
}

fn shade(case: &Case) -> Value {
    Cluster::spoke().get("ConfigMap", "a", &case.name)["data"]["colour"].take()
}

#[test]
fn each_kind_of_credential_works_and_takes_the_place_of_the_last() {
    let world = World::private().started();
    let case = world.case();
    register(&world, json!({"bearerToken": "revoked"}), &[]);
    case.automated(json!([colour("a", "none")]), to_spoke());
    world.wait_for_condition(&case.name, "ComparisonError", "Unauthorized");

    let client = Cluster::spoke().authority.client("by-certificate", "system:masters");
    let certificate = json!({"certData": BASE64_STANDARD.encode(client.certificate), "keyData": BASE64_STANDARD.encode(client.key)});
    let account = argosy_tests::Account::fresh();
    let printed = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": account.token}});
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "echo", "args": [printed.to_string()]});
    for (user, config) in [
        (&*world.account.user, json!({"bearerToken": world.account.token})),
        ("by-certificate", json!({"tlsClientConfig": certificate})),
        (&account.user, json!({"execProviderConfig": exec})),
    ] {
        register(&world, config, &[]);
        argosy_tests::eventually(|| !Cluster::spoke().requests_by(user).is_empty());
        case.push(json!([colour("a", user)]));
        eventually_eq(|| shade(&case), user);
    }
}

#[test]
fn a_failed_renewal_keeps_a_token_that_is_still_valid() {
    let world = World::private().started();
    let (case, runs) = (world.case(), argosy_tests::scratch_dir("exec").join("runs"));
    // It succeeds once, with a token that is renewed after 12 of its 18 seconds.
    let script =
        r#"echo >> "$0"; [ $(wc -l < "$0") = 1 ] && printf "$1" $(date -ud '18 sec' +%FT%TZ)"#;
    let status = json!({"token": world.account.token, "expirationTimestamp": "%s"});
    let printed = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status});
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script, runs, printed.to_string()]});
    register(&world, json!({"execProviderConfig": exec}), &[]);
    case.automated(json!([colour("a", "0")]), to_spoke());

    let mut round = 0;
    argosy_tests::eventually(|| {
        round += 1;
        case.push(json!([colour("a", &round.to_string())]));
        eventually_eq(|| shade(&case), round.to_string());
        std::fs::read(&runs).unwrap().len() > 1
    });
}

#[test]
fn a_cluster_confined_to_namespaces_needs_no_wider_rights() {
    let (world, spoke) = (World::private().started(), Cluster::spoke());
    let case = world.case();
    spoke.apply(namespace(&case.name));

    let account = spoke.service_account("deployer", &case.name);
    spoke.kubectl(
        &[
            "create",
            "rolebinding",
            "all",
            "--clusterrole=cluster-admin",
            "--user",
            &account.user,
            "-n",
            &case.name,
        ],
        "",
    );

    register(&world, json!({"bearerToken": account.token}), &[("namespaces", &case.name)]);
    case.deployed(
        json!([colour("a", "red")]),
        merged(to_spoke(), json!({"syncPolicy": {"syncOptions": []}})),
    );
    case.push(json!([colour("a", "blue"), in_namespace(colour("b", "red"), "default")]));
    world.wait_for_condition(&case.name, "ComparisonError", "default");
    assert_eq!(shade(&case), "red");
}

#[test]
fn an_aggregated_api_that_is_down_holds_up_nothing_else() {
    let (world, edge) = (World::private().started(), Cluster::start("edge"));
    edge.apply(json!({
        "apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.down.example.com"},
        "spec": {"group": "down.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": {"namespace": "default", "name": "absent"}},
    }));
    world.register(&edge, &[]);

    let case = world.case();
    let revision = case
        .automated(json!([colour("a", "red")]), json!({"destination": {"server": edge.server}}));
    case.wait_for(Want::synced_to(&revision));
}
