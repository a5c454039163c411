//! What gates, idle clusters and objects that nothing manages cost.

use std::thread::{self, sleep};
use std::time::Duration;

use argosy_tests::manifests::{config_map, in_namespace};
use argosy_tests::{AuditEvent, Cluster, Repo, World, json};

use crate::usage::Usage;
use crate::{monorepo, report};

pub fn poll(milliseconds: u64, mut is_done: impl FnMut() -> bool) {
    while !is_done() {
        sleep(Duration::from_millis(milliseconds));
    }
}

pub fn add_bystanders(cluster: &Cluster, count: usize, bytes: usize) {
    const WRITERS: usize = 8;
    let write = |first| {
        for number in (first..count).step_by(WRITERS) {
            let object = in_namespace(
                config_map(&format!("bystander-{number}"), &[("padding", &"x".repeat(bytes))]),
                "default",
            );
            cluster
                .request("POST", "/api/v1/namespaces/default/configmaps", Some(object))
                .expect("could not create a ConfigMap");
        }
    };
    thread::scope(|scope| (0..WRITERS).for_each(|first| drop(scope.spawn(move || write(first)))));
}

/// Services of one ConfigMap each, on addresses of one API server that have a namespace each.
struct Fleet {
    world: World,
    repo: Repo,
    usage: Usage,
}

impl Fleet {
    fn new(services: usize) -> Self {
        let hub = Cluster::start("hub");
        hub.install_crds();
        let world = World::on(hub.into(), "argocd").started();
        let fleet = Self {
            usage: Usage(vec![world.operator.process().id()]),
            repo: monorepo::create(0),
            world,
        };

        (0..services).for_each(|service| fleet.write(service, "1"));
        fleet.repo.commit_all("Services");
        let template = json!({"metadata": {"labels": {"cluster": "{{name}}"}}, "spec": {"destination": {"namespace": "{{name}}"}, "syncPolicy": {"syncOptions": null}}});
        fleet.world.create(
            "ApplicationSet",
            "fleet",
            monorepo::set_spec(&fleet.repo, &json!({"matchLabels": {"fleet": "yes"}}), template),
        );
        fleet
    }

    fn write(&self, service: usize, version: &str) {
        self.repo.write(
            format!("services/s{service}/a.yaml"),
            config_map(&format!("s{service}"), &[("version", version)]),
        );
    }

    fn add_clusters(&self, numbers: std::ops::Range<usize>) {
        for number in numbers {
            self.world.register_alias(
                &self.world.hub,
                number,
                &format!("c{number}"),
                &[("fleet", "yes")],
            );
        }
    }

    fn wait_for(&self, applications: usize) {
        let settled = || {
            self.world.operator.metric(
                "argocd_app_info",
                &[r#"sync_status="Synced""#, r#"health_status="Healthy""#],
            )
        };
        poll(5000, || settled() >= applications as f64);
    }
}

pub fn release(count: usize) {
    const CLUSTERS: usize = 10;
    const STEPS: &str = "steps: [{name: dev, selector: cluster=c0}, {name: canary, selector: 'cluster in (c1,c2)'}, {name: prod, approval: true}]";
    /// A large set reports its members' last changes this much later.
    const SET_STATUS_GATHERING: Duration = Duration::from_secs(30);

    let (fleet, services) = (Fleet::new(count / CLUSTERS), count / CLUSTERS);
    let Fleet { world, usage, repo } = &fleet;
    fleet.add_clusters(0..CLUSTERS);
    fleet.wait_for(services * CLUSTERS);

    let steps =
        || world.hub.get("SetRollout", "fleet", "argocd")["status"]["lanes"][0]["steps"].clone();
    let is_work = |it: &AuditEvent| it.resource != "leases" && it.verb != "watch";
    let requests = || world.requests().into_iter().filter(is_work);

    // Events trail behind at so little CPU that only the requests show them.
    let wait_until_done = || {
        let mut before = 0;
        poll(0, || {
            usage.wait_until_quiet();
            let now = requests().count();
            std::mem::replace(&mut before, now) == now
        });
    };

    let cost = |label: &str, version: &str, on_the_way: &dyn Fn()| {
        wait_until_done();
        let is_hub_write = |it: &AuditEvent| it.is_write() && it.resource != "configmaps";
        let totals = || [usage.cpu_seconds(), requests().filter(is_hub_write).count() as f64];
        let before = totals();

        (0..services).for_each(|service| fleet.write(service, version));
        repo.commit_all("Every service");
        world.announce(repo);
        on_the_way();
        let is_live = |number| {
            world
                .hub
                .list("ConfigMap", &format!("c{number}"), "")
                .iter()
                .all(|it| it["data"]["version"] == version)
        };
        (0..CLUSTERS).for_each(|number| poll(3000, || is_live(number)));
        fleet.wait_for(services * CLUSTERS);
        wait_until_done();

        let after = totals();
        report(&format!("{label}: CPU"), after[0] - before[0], "s");
        report(&format!("{label}: hub writes"), after[1] - before[1], "");
        [after[0] - before[0], after[1] - before[1]]
    };

    let ungated = cost("Ungated", "2", &|| {});
    world.hub.patch(
        "ApplicationSet",
        "fleet",
        "argocd",
        json!({"metadata": {"annotations": {"argosy.dev/rollout": STEPS}}}),
    );
    poll(1000, || steps().is_array());
    let gated = cost("Gated", "3", &|| {
        poll(1000, || steps()[2]["phase"] == "NeedsApproval");
        wait_until_done();
        sleep(SET_STATUS_GATHERING);

        let before = requests().count();
        sleep(Duration::from_secs(30));
        let at_the_gate: Vec<_> = requests().skip(before).collect();
        report("Requests in 30 s at the gate", at_the_gate.len() as f64, "");
        for request in at_the_gate {
            println!("  {} {}", request.verb, request.uri);
        }

        world.admin().ok("POST", "/applicationsets/fleet/rollout/approve", json!({}));
    });

    report("Gated to ungated: CPU", gated[0] / ungated[0], "times");
    report("Gated to ungated: hub writes", gated[1] / ungated[1], "times");
    report("Steady memory, gated", usage.steady_megabytes(), "MB");
}

pub fn clusters(count: usize) {
    let fleet = Fleet::new(1);
    let [one, all] = [0..1, 1..count + 1].map(|numbers| {
        fleet.add_clusters(numbers.clone());
        fleet.wait_for(numbers.end);
        fleet.usage.steady_megabytes()
    });
    report("Memory for each cluster", (all - one) / count as f64, "MB");
}

pub fn bystanders(count: usize) {
    let fleet = Fleet::new(1);
    fleet.world.hub.apply(argosy_tests::manifests::namespace("hub"));
    fleet.world.register(&fleet.world.hub, &[("fleet", "yes")]);
    fleet.wait_for(1);

    let before = fleet.usage.steady_megabytes();
    add_bystanders(&fleet.world.hub, count, 500);
    report("Added memory, watched as they came", fleet.usage.steady_megabytes() - before, "MB");
    fleet.world.operator.start();
    fleet.world.refresh("s0-hub");

    report(
        "Added memory, listed at a start",
        Usage(vec![fleet.world.operator.process().id()]).steady_megabytes() - before,
        "MB",
    );
}
