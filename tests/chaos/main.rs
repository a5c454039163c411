//! `make chaos`: seeded faults against two replicas that keep a set of Applications on two clusters.
//!
//! The seed fixes which faults come in which order; their timing is the machine's. Both clusters
//! share one etcd, which is never stopped, so the witness sees every write in one order.

#![expect(clippy::expect_used, reason = "as in the harness, a failure ends the run with its cause")]

mod faults;
mod fleet;
mod gated;
mod witness;

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use clap::Parser;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use self::faults::Outages;
use self::fleet::Fleet;
use self::gated::Gated;

const TIME_TO_CONVERGE: Duration = Duration::from_mins(4);

/// Breaks things around Argosy, and checks that nothing is lost, repeated or undone.
#[derive(Parser)]
struct Options {
    #[arg(long, default_value = "1")]
    seed: u64,
    #[arg(long, default_value = "30")]
    faults: usize,
}

fn main() -> ExitCode {
    let Options { seed, faults } = Options::parse();
    let (mut random, mut outages) = (StdRng::seed_from_u64(seed), Outages::default());
    let mut fleet = Fleet::set_up();
    let mut gated = Gated::set_up(&fleet);

    for step in 0..faults {
        outages.mend_due(&fleet, step);
        if step % 3 == 0 {
            gated.commit(&fleet, random.random_bool(0.5));
        }
        if random.random_bool(0.75) {
            fleet.commit_a_change(&mut random);
        }
        sleep(Duration::from_millis(random.random_range(0..2_000)));

        let fault = outages.inject(&mut fleet, step, &mut random);
        println!("{:3}: {fault}", step + 1);
        sleep(Duration::from_millis(random.random_range(0..3_000)));
    }
    outages.mend_due(&fleet, usize::MAX);

    gated.commit(&fleet, false);
    let violations = violations(&fleet, &gated);
    for violation in &violations {
        println!("VIOLATION {violation}");
    }
    println!(
        "seed={seed} faults={faults} {} {} violations={}",
        fleet.counts(),
        gated.counts(&fleet),
        violations.len()
    );
    if violations.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives the fleet time to settle, and says what is wrong then or went wrong on the way.
fn violations(fleet: &Fleet, gated: &Gated) -> Vec<String> {
    let started = Instant::now();
    loop {
        let open = [fleet.differences(), fleet.lost_alerts(), gated.unfinished(fleet)].concat();
        if open.is_empty() || started.elapsed() > TIME_TO_CONVERGE {
            return [open, fleet.witness.violations(), fleet.crashes(), Gated::violations(fleet)]
                .concat();
        }
        sleep(Duration::from_secs(1));
    }
}
