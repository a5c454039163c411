//! A matrix set that deploys every service of a monorepo to every cluster.

use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::Duration;

use argosy_tests::manifests::merged;
use argosy_tests::{Cluster, Recorder, Repo, Value, Want, World, json};

use crate::engine::Engine;
use crate::usage::Usage;
use crate::{median, monorepo, report, scale, seconds};

const SAMPLES: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "100", value_parser = clap::value_parser!(u16).range(10..))]
    services: u16,
    #[arg(long, default_value = "4")]
    clusters: usize,
    /// Seconds. The default spans one poll of Git
    #[arg(long, default_value = "180")]
    idle: u64,
    /// Measure Argo CD too, at its fastest settings
    #[arg(long)]
    argocd: bool,
}

struct Run {
    engine: Engine,
    world: World,
    clusters: Vec<Arc<Cluster>>,
    repo: Repo,
    alerts: Recorder,
    services: usize,
}

pub fn run(options: &Options) {
    for is_argocd in Engine::each(options.argocd) {
        let mut run = Run::prepare(options, is_argocd);
        run.roll_out();
        run.change_one_at_a_time();
        run.costs("Idle", || sleep(Duration::from_secs(options.idle)));
        report("Steady memory", run.usage().megabytes(), "MB");
        run.restart();
    }
}

impl Run {
    fn prepare(options: &Options, is_argocd: bool) -> Self {
        let hub = Arc::new(Cluster::start_hub("hub"));
        let (world, mut clusters) = (World::on(hub.clone(), "argocd"), vec![hub]);
        for number in 1..options.clusters {
            let spoke = Cluster::start(&format!("spoke{number}"));
            spoke.start_controllers();
            world.register(&spoke, &[]);
            clusters.push(spoke.into());
        }

        for cluster in &clusters {
            scale::add_bystanders(cluster, 500, 2000);
        }

        let (alerts, revision) =
            (Recorder::start(), "app.status.operationState.syncResult.revision");
        let when = r#"app.status?.operationState?.phase == "Succeeded" && app.status.health.status == "Healthy""#;
        world.configure("argocd-notifications-cm", json!({
            "service.webhook.alerts": format!("url: {}", alerts.url),
            "trigger.deployed": json!([{"when": when, "oncePer": revision, "send": ["deployed"]}]).to_string(),
            "template.deployed": json!({"webhook": {"alerts": {"method": "POST", "body": format!("{{{{ .{revision} }}}}")}}}).to_string(),
        }));

        let services = options.services.into();
        let engine = Engine::start(&world, world.kubeconfig(), is_argocd);
        let run =
            Self { engine, world, clusters, repo: monorepo::create(services), alerts, services };

        run.usage().wait_until_quiet();
        run
    }

    fn usage(&self) -> Usage {
        self.engine.usage(&self.world)
    }

    fn requests(&self) -> f64 {
        let all =
            self.clusters.iter().flat_map(|cluster| cluster.requests_by(&self.world.account.user));
        all.filter(|request| request.verb != "watch").count() as f64
    }

    /// The time that `work` takes, and the engine's costs until it is quiet again.
    fn costs(&self, name: &str, work: impl FnOnce() + Send) {
        let (usage, mut peak) = (self.usage(), 0.0_f64);
        let (cpu, requests) = (usage.cpu_seconds(), self.requests());
        let time = thread::scope(|scope| {
            let working = scope.spawn(|| seconds(work));
            while !working.is_finished() {
                peak = peak.max(usage.megabytes());
                sleep(Duration::from_millis(500));
            }
            working.join().expect("the work failed")
        });

        usage.wait_until_quiet();
        report(&format!("{name}: time"), time, "s");
        report(&format!("{name}: CPU"), usage.cpu_seconds() - cpu, "s");
        report(&format!("{name}: API requests"), self.requests() - requests, "");
        report(&format!("{name}: peak memory"), peak, "MB");
    }

    fn push(&self, services: impl IntoIterator<Item = usize>, version: &str) -> String {
        services
            .into_iter()
            .for_each(|service| monorepo::write_service(&self.repo, service, version));
        let revision = self.repo.commit_all(version);
        self.world.announce(&self.repo);
        revision
    }

    fn roll_out(&self) {
        let subscription = json!({"metadata": {"annotations": {"notifications.argoproj.io/subscribe.deployed.alerts": ""}}});
        let template = merged(subscription, self.engine.tuning());

        self.costs("First rollout", || {
            self.world.create(
                "ApplicationSet",
                "fleet",
                monorepo::set_spec(&self.repo, &json!({}), template),
            );
            self.wait_for_fleet(&self.repo.head());
        });

        self.costs("A commit to every service", || {
            self.wait_for_fleet(&self.push(0..self.services, "v2"));
        });
    }

    /// One at a time, as listing them all again and again would load the API server.
    fn wait_for_fleet(&self, revision: &str) {
        let want = Want::synced_to(revision).phase("Succeeded");
        for service in 0..self.services {
            for cluster in &self.clusters {
                let name = format!("s{service}-{}", cluster.name.replace("hub", "in-cluster"));
                scale::poll(200, || want.is_met_by(&self.world.app(&name)));
            }
        }
    }

    fn wait_until_live(&self, service: usize, version: &str) {
        for cluster in &self.clusters {
            let live = || -> Value {
                cluster.get("ConfigMap", "settings", &format!("s{service}"))["data"]["version"]
                    .take()
            };
            scale::poll(10, || live() == format!("s{service}-{version}"));
        }
    }

    fn change_one_at_a_time(&self) {
        let (usage, mut figures) = (self.usage(), [const { Vec::new() }; 4]);
        for service in 0..SAMPLES {
            let cpu = usage.cpu_seconds();
            let live = seconds(|| {
                self.push([service], "v3");
                self.wait_until_live(service, "v3");
            });
            let revision = self.repo.head();
            let alerts =
                || self.alerts.requests().iter().filter(|alert| alert.text() == revision).count();
            let alerted = live + seconds(|| scale::poll(10, || alerts() >= self.clusters.len()));
            usage.wait_until_quiet();
            let cpu = usage.cpu_seconds() - cpu;
            let healed = seconds(|| {
                let drift = json!({"data": {"version": "drift"}});
                self.world.hub.patch(
                    "ConfigMap",
                    "settings",
                    &format!("s{}", SAMPLES + service),
                    drift,
                );
                self.wait_until_live(SAMPLES + service, "v2");
            });
            usage.wait_until_quiet();
            figures
                .iter_mut()
                .zip([live, alerted, cpu, healed])
                .for_each(|(samples, sample)| samples.push(sample));
        }

        let names = [
            "A commit to one service: until live",
            "A commit to one service: until alerted",
            "A commit to one service: CPU",
            "Drift: until healed",
        ];

        names
            .into_iter()
            .zip(figures)
            .for_each(|(name, samples)| report(name, median(samples), "s"));
    }

    fn restart(&mut self) {
        self.engine.kill(&self.world);

        let time = seconds(|| {
            self.engine.launch(&self.world);
            self.push([self.services - 1], "v4");
            self.wait_until_live(self.services - 1, "v4");
        });
        report("Cold start: until a commit is live", time, "s");
    }
}
