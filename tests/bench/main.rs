//! `make bench`: the figures of `docs/performance.md`, on local control planes.

#![expect(clippy::expect_used, reason = "as in the harness, a failure ends the run with its cause")]
#![expect(clippy::cast_precision_loss, reason = "counts are printed as figures")]

mod argocd;
mod engine;
mod fleet;
mod monorepo;
mod plan;
mod relay;
mod replicas;
mod scale;
mod usage;
mod workloads;

use std::time::Instant;

use clap::Parser;

/// Measures the binary that $ARGOSY names.
#[derive(Parser)]
enum Scenario {
    /// Every service of a monorepo on every cluster: rollout, commits, drift, idling and a restart
    Fleet(fleet::Options),
    /// A far cluster, a large Application, a monorepo, and constant commits
    Workloads {
        #[arg(default_values = ["far", "large", "monorepo", "churn"])]
        workloads: Vec<workloads::Workload>,
        /// Measure Argo CD too, at its fastest settings
        #[arg(long)]
        argocd: bool,
    },
    /// Many Applications, in sets of 1,000 that have 10 clusters each
    Scale {
        #[arg(default_value = "10000", value_parser = clap::value_parser!(u16).range(1..=51_000))]
        applications: u16,
        #[arg(long, default_value = "1", value_parser = clap::value_parser!(u8).range(1..))]
        replicas: u8,
    },
    /// One commit to every Application of a set: ungated, and through three steps
    Release {
        #[arg(default_value = "10000")]
        applications: usize,
    },
    /// The memory that idle clusters take
    Clusters {
        #[arg(default_value = "100")]
        count: usize,
    },
    /// The memory that unmanaged ConfigMaps take
    Bystanders {
        #[arg(default_value = "50000")]
        count: usize,
    },
    /// `argosy plan` for a change to one of 250 services on 40 clusters
    Plan,
}

fn main() {
    match Scenario::parse() {
        Scenario::Fleet(options) => fleet::run(&options),
        Scenario::Workloads { workloads, argocd } => workloads::run(&workloads, argocd),
        Scenario::Scale { applications, replicas } => {
            replicas::run(applications.into(), replicas.into());
        }
        Scenario::Release { applications } => scale::release(applications),
        Scenario::Clusters { count } => scale::clusters(count),
        Scenario::Bystanders { count } => scale::bystanders(count),
        Scenario::Plan => plan::run(),
    }
}

fn report(name: &str, value: f64, unit: &str) {
    println!("{name:48}{value:10.2} {unit}");
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
