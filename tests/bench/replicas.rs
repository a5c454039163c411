//! A fleet that several replicas share. Each team has a set, with 100 services on 10 clusters, and
//! all teams have one repository.

use std::time::Duration;

use argosy_tests::manifests::{config_map, merged};
use argosy_tests::{Cluster, Operator, Repo, World, json};

use crate::scale::poll;
use crate::usage::Usage;
use crate::{median, monorepo, report, seconds};

const SERVICES: usize = 100;
const CLUSTERS: usize = 10;

pub fn run(applications: usize, replicas: usize) {
    let teams = applications.div_ceil(SERVICES * CLUSTERS);
    let count = (teams * SERVICES * CLUSTERS) as f64;

    let hub = Cluster::start("hub");
    hub.install_crds();
    let (world, repo) = (World::on(hub.into(), "argocd"), monorepo::create(0));
    (0..teams).for_each(|team| prepare_team(&world, &repo, team));
    repo.commit_all("Services");

    let operators: Vec<_> = (0..replicas).map(|number| start_replica(&world, number)).collect();
    let usage = Usage(operators.iter().map(|operator| operator.process().id()).collect());
    let empty = usage.steady_megabytes();

    let rollout = seconds(|| roll_out(&world, &repo, teams, &operators));
    let steady = usage.steady_megabytes();
    report("Rollout: time", rollout, "s");
    report("Rollout: CPU for each Application", usage.cpu_seconds() * 1000.0 / count, "ms");
    report("Steady memory for each Application", (steady - empty) * 1024.0 / count, "kB");
    for (operator, id) in operators.iter().zip(&usage.0) {
        let own = operator.metric("argocd_app_info", &[]);
        report(&format!("A replica with {own} Applications"), Usage(vec![*id]).megabytes(), "MB");
    }

    let live = (0..3).map(|sample| {
        std::thread::sleep(Duration::from_secs(5));
        commit_to_one_service(&world, &repo, teams - 1, SERVICES - 1 - sample, &operators[0])
    });
    report("A commit to one service: until live", median(live.collect()), "s");
}

fn start_replica(world: &World, number: usize) -> Operator {
    let (operator, _) = world.replica();

    operator.flag(&format!("--replica-name=replica-{number}")).start();
    operator
}

fn clusters_of(team: usize) -> std::ops::Range<usize> {
    team * CLUSTERS..(team + 1) * CLUSTERS
}

fn write_service(repo: &Repo, team: usize, service: usize, version: &str) {
    let name = format!("s{service}");

    repo.write(
        format!("team{team}/{name}/a.yaml"),
        config_map(&name, &[("version", version), ("team", &team.to_string())]),
    );
}

fn prepare_team(world: &World, repo: &Repo, team: usize) {
    (0..SERVICES).for_each(|service| write_service(repo, team, service, "1"));

    for number in clusters_of(team) {
        world.register_alias(
            &world.hub,
            number,
            &format!("c{number}"),
            &[("team", &team.to_string())],
        );
    }
}

fn roll_out(world: &World, repo: &Repo, teams: usize, operators: &[Operator]) {
    let exists = |number| world.hub.list("ConfigMap", &format!("c{number}"), "").len() == SERVICES;

    // Teams join two at a time, as the one API server would otherwise spend its time refusing.
    for team in 0..teams {
        let template = json!({"spec": {"destination": {"namespace": "{{name}}"}, "syncPolicy": {"syncOptions": null}}});
        let mut spec =
            monorepo::set_spec(repo, &json!({"matchLabels": {"team": team.to_string()}}), template);
        let folders = &mut spec["generators"][0]["matrix"]["generators"][0];
        *folders = merged(
            folders.take(),
            json!({"git": {"directories": [{"path": format!("team{team}/*")}]}}),
        );

        world.create("ApplicationSet", &format!("team{team}"), spec);
        team.checked_sub(1)
            .into_iter()
            .flat_map(clusters_of)
            .for_each(|number| poll(500, || exists(number)));
    }

    let settled = |operator: &Operator| {
        operator
            .metric("argocd_app_info", &[r#"sync_status="Synced""#, r#"health_status="Healthy""#])
    };
    poll(3000, || {
        operators.iter().map(settled).sum::<f64>() >= (teams * SERVICES * CLUSTERS) as f64
    });
}

fn commit_to_one_service(
    world: &World,
    repo: &Repo,
    team: usize,
    service: usize,
    told: &Operator,
) -> f64 {
    write_service(repo, team, service, "2");
    repo.commit_all("One service");

    let version = |number| {
        world.hub.get("ConfigMap", &format!("s{service}"), &format!("c{number}"))["data"]["version"]
            .take()
    };
    seconds(|| {
        told.announce(repo);
        clusters_of(team).for_each(|number| poll(20, || version(number) == "2"));
    })
}
