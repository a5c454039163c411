//! What a small fleet on near clusters hides: distance, a large Application, a monorepo and churn.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use argosy_tests::manifests::{app_spec, config_map, deployment, merged};
use argosy_tests::{Cluster, IN_CLUSTER, Repo, Value, Want, World, json};

use crate::engine::Engine;
use crate::relay::Relay;
use crate::scale::poll;
use crate::{monorepo, report, seconds};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Workload {
    /// A cluster that is 100 ms away
    Far,
    /// One Application of 3,000 objects
    Large,
    /// A commit to one of 1,000 Applications
    Monorepo,
    /// 100 commits that change nothing for 200 Applications
    Churn,
}

struct Run {
    engine: Engine,
    world: World,
    repo: Repo,
    to_hub: Relay,
    target: Arc<Cluster>,
    /// The target's address, as Applications have it.
    server: String,
}

pub fn run(workloads: &[Workload], with_argocd: bool) {
    for is_argocd in Engine::each(with_argocd) {
        for workload in workloads {
            let mut run = Run::prepare(is_argocd);
            match workload {
                Workload::Far => run.far(),
                Workload::Large => run.large(),
                Workload::Monorepo => run.monorepo(),
                Workload::Churn => run.churn(),
            }
        }
    }
}

fn versioned(number: usize, version: &str) -> Value {
    merged(
        config_map(&format!("c{number}"), &[("key", "value")]),
        json!({"metadata": {"labels": {"version": version}}}),
    )
}

impl Run {
    fn prepare(is_argocd: bool) -> Self {
        let hub = Arc::new(Cluster::start("hub"));
        hub.install_crds();
        let (world, to_hub) = (World::on(hub.clone(), "argocd"), Relay::to(&hub, Duration::ZERO));

        let kubeconfig = world.kubeconfig();
        let direct = std::fs::read_to_string(&kubeconfig).expect("no kubeconfig");
        std::fs::write(&kubeconfig, direct.replace(&hub.server, &to_hub.server))
            .expect("could not write a kubeconfig");

        let engine = Engine::start(&world, kubeconfig, is_argocd);
        Self {
            engine,
            world,
            repo: monorepo::create(0),
            to_hub,
            target: hub,
            server: IN_CLUSTER.into(),
        }
    }

    fn far(&mut self) {
        self.target = Cluster::start("far").into();
        self.server = Relay::to(&self.target, Duration::from_millis(100)).server;
        let config = self.target.credentials(&self.world.account).to_string();
        self.world.typed_secret(
            "cluster",
            "far",
            &[("name", "far"), ("server", &self.server), ("config", &config)],
        );

        let wide =
            |version| -> Value { (0..300).map(|number| versioned(number, version)).collect() };
        self.repo.commit(
            (0..40).map(|number| (format!("a{number}/all.yaml"), json!(monorepo::objects("")))),
        );
        self.measure("Far, 40 Applications", || self.deploy(0..40, None));

        self.world.push(&self.repo, [("a40/all.yaml", wide("1"))]);
        self.deploy(40..41, None);
        self.measure("Far, a commit to 300 objects", || {
            self.commit("a40/all.yaml", wide("2"), 300);
        });
    }

    fn large(&self) {
        let rest: Value = (1..2_999)
            .map(|number| versioned(number, "1"))
            .chain([deployment("web", "web:1")])
            .collect();
        self.repo.commit([("a0/one.yaml", versioned(0, "1")), ("a0/rest.yaml", rest)]);
        self.deploy(0..1, None);

        let report_status = |number: usize| {
            let conditions =
                json!([{"type": "Available", "status": "True", "message": number.to_string()}]);
            let status = json!({"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1, "conditions": conditions});
            self.target.patch_status("Deployment", "web", "a0", status);
            sleep(Duration::from_millis(200));
        };
        report_status(0);

        self.measure("Large, a one-object commit", || {
            self.commit("a0/one.yaml", versioned(0, "2"), 1);
        });
        self.measure("Large, 50 status changes", || (1..=50).for_each(report_status));
    }

    fn monorepo(&self) {
        self.repo.commit(
            (0..1_000).map(|number| (format!("a{number}/all.yaml"), versioned(number, "1"))),
        );
        self.deploy(0..1_000, Some("default"));

        self.measure("Monorepo, a commit to one", || {
            self.commit("a999/all.yaml", versioned(999, "2"), 1);
        });
    }

    fn churn(&self) {
        self.repo.commit((0..200).map(|number| {
            (format!("a{number}/all.yaml"), deployment(&format!("d{number}"), "web:1"))
        }));
        self.deploy(0..200, Some("default"));

        self.measure("Churn, 100 commits", || {
            for number in 0..100 {
                self.world.push(&self.repo, [("README", number.to_string())]);
                sleep(Duration::from_millis(500));
            }
        });
    }

    /// An Application for each of the folders `a<number>`, in a namespace of that name unless one is given.
    fn deploy(&self, numbers: std::ops::Range<usize>, namespace: Option<&str>) {
        let (names, tuning) = (numbers.map(|number| format!("a{number}")), self.engine.tuning());

        for name in names.clone() {
            let place = json!({"source": {"path": name}, "destination": {"server": self.server}});
            let app = merged(
                json!({"metadata": {}, "spec": merged(app_spec(&self.repo, namespace.unwrap_or(&name)), place)}),
                tuning.clone(),
            );
            self.world.create_with(
                "Application",
                &name,
                app["spec"].clone(),
                app["metadata"].clone(),
            );
        }

        let synced = Want::idle().sync("Synced").phase("Succeeded");
        names.for_each(|name| poll(100, || synced.is_met_by(&self.world.app(&name))));
    }

    /// Returns once so many objects of version 2 are live.
    fn commit(&self, file: &str, content: Value, objects: usize) {
        self.world.push(&self.repo, [(file, content)]);

        poll(50, || self.target.list("ConfigMap", "", "version=2").len() == objects);
    }

    /// The time that `work` takes, and the engine's costs until it is quiet again.
    fn measure(&self, name: &str, work: impl FnOnce()) {
        let usage = self.engine.usage(&self.world);
        let totals = || {
            [usage.cpu_seconds(), self.world.writes().len() as f64, self.to_hub.kilobytes_sent()]
        };

        usage.wait_until_quiet();
        let (before, time) = (totals(), seconds(work));
        usage.wait_until_quiet();

        report(&format!("{name}: time"), time, "s");
        let costs = [("CPU", "s"), ("hub writes", ""), ("sent to the hub", "kB")];
        for ((cost, unit), (after, before)) in
            costs.into_iter().zip(totals().into_iter().zip(before))
        {
            report(&format!("{name}: {cost}"), after - before, unit);
        }
    }
}
