//! What processes and their children cost, from Linux's `/proc`.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

const TICKS_PER_SECOND: f64 = 100.0;

pub struct Usage(pub Vec<u32>);

impl Usage {
    /// With that of the children that have ended.
    pub fn cpu_seconds(&self) -> f64 {
        let ticks = |id: &u32| {
            let stat = read(*id, "stat");
            let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
            fields.skip(11).take(4).filter_map(|field| field.parse::<f64>().ok()).sum::<f64>()
        };
        self.0.iter().map(ticks).sum::<f64>() / TICKS_PER_SECOND
    }

    /// Proportional set size, so that shared pages count once.
    pub fn megabytes(&self) -> f64 {
        self.0.iter().map(|id| kilobytes(*id)).sum::<f64>() / 1024.0
    }

    /// Until they use under 5% of a core for three seconds.
    pub fn wait_until_quiet(&self) {
        let (start, mut before) = (Instant::now(), -1.0);
        while self.cpu_seconds() - before > 0.15 && start.elapsed() < Duration::from_hours(1) {
            before = self.cpu_seconds();
            sleep(Duration::from_secs(3));
        }
    }

    /// After freed memory has had time to go back to the system.
    pub fn steady_megabytes(&self) -> f64 {
        self.wait_until_quiet();
        sleep(Duration::from_secs(15));
        self.megabytes()
    }
}

fn kilobytes(id: u32) -> f64 {
    let rollup = read(id, "smaps_rollup");
    let own = rollup.lines().find_map(|line| {
        line.strip_prefix("Pss:")?.trim().trim_end_matches(" kB").parse::<f64>().ok()
    });
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: Vec<_> = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let children =
        children.iter().flat_map(|ids| ids.split_whitespace()).filter_map(|id| id.parse().ok());
    own.unwrap_or_default() + children.map(kilobytes).sum::<f64>()
}

fn read(id: u32, file: &str) -> String {
    fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default()
}
