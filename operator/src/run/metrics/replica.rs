//! The replica itself: its build, its Lease and claims, and its process.

use std::fmt;

use argosy_cluster::Hub;

use super::page::{Labels, Page};

/// What Linux reports processor time in, on every architecture that Argosy is built for.
const TICKS_PER_SECOND: u64 = 100;

pub fn report(page: &mut Page, hub: &Hub) -> fmt::Result {
    let ownership = hub.ownership();
    let build = Labels::default().with("version", env!("CARGO_PKG_VERSION"));
    page.info(
        "argosy_build_info",
        "A running replica.",
        [build.with("replica", ownership.replica())],
    )?;
    let only = |value| [(Labels::default(), value)];
    page.gauge(
        "argosy_replicas",
        "The replicas that this one knows of.",
        only(ownership.replicas()),
    )?;
    let fresh = only(usize::from(ownership.is_fresh()));
    page.gauge("argosy_lease_fresh", "1 while this replica may write.", fresh)?;

    let claims = ownership.claims();
    let counts = ["cluster", "applicationset", "duty"].map(|kind| {
        let held = claims.iter().filter(|claim| claim.kind() == kind);
        (Labels::default().with("kind", kind), held.count())
    });
    page.gauge("argosy_claims", "The claims that this replica holds.", counts)?;

    let memory = resident_bytes().into_iter().flat_map(only);
    page.gauge("process_resident_memory_bytes", "Resident memory.", memory)?;
    let time = processor_seconds().map(|seconds| (Labels::default(), seconds));
    page.counter("process_cpu_seconds", "Processor time, with that of finished tools.", time)
}

fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.trim_end_matches("kB").trim().parse::<usize>().ok()?.checked_mul(1024)
}

fn processor_seconds() -> Option<u64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
    Some(times.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()? / TICKS_PER_SECOND)
}
