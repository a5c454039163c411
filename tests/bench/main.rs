//! `make bench`: the figures of `docs/performance.md`, on local control planes.

#![expect(clippy::expect_used, reason = "as in the harness, a failure ends the run with its cause")]
#![expect(clippy::cast_precision_loss, reason = "counts are printed as figures")]

mod argocd;
mod fleet;
mod monorepo;
mod plan;
mod scale;
mod usage;

use std::time::Instant;

use clap::Parser;

/// Measures the binary that $ARGOSY names.
#[derive(Parser)]
enum Scenario {
    /// Every service of a monorepo on every cluster: rollout, commits, drift, idling and a restart
    Fleet(fleet::Options),
    /// One set with many Applications
    Scale {
        #[arg(default_value = "10000")]
        applications: usize,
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
        Scenario::Scale { applications } => scale::applications(applications),
        Scenario::Release { applications } => scale::release(applications),
        Scenario::Clusters { count } => scale::clusters(count),
        Scenario::Bystanders { count } => scale::bystanders(count),
        Scenario::Plan => plan::run(),
    }
}

fn report(name: &str, value: f64, unit: &str) {
    println!("{name:44}{value:10.2} {unit}");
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
