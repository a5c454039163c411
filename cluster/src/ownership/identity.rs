//! Who a replica is, and how it knows that an earlier one is dead without waiting out its Lease.

use std::fs;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

pub(super) struct Identity {
    /// Survives a restart in a pod, and so decides which claims the replica should hold.
    pub name: String,
    /// Unique to this start.
    pub holder: String,
    pub lease_name: String,
    /// Two processes with the same place see each other's process numbers.
    place: String,
}

impl Identity {
    pub fn new(name: Option<String>) -> Self {
        let read = |path| fs::read_to_string(path).ok().map(|text| text.trim().to_owned());
        let start = format!("{:016x}", rand::random::<u64>());
        let host = read("/proc/sys/kernel/hostname");
        let boot = read("/proc/sys/kernel/random/boot_id");
        let place = match (&host, boot, fs::read_link("/proc/self/ns/pid")) {
            (Some(host), Some(boot), Ok(numbering)) => {
                format!("{host}/{boot}/{}", numbering.display())
            }
            _ => start.clone(),
        };

        let name = name.or_else(|| Some(format!("{}-{}", host?, std::process::id())));
        let name = name.unwrap_or_else(|| start.clone());
        let (holder, lease_name) = (format!("{name}_{start}"), format!("argosy-replica-{start}"));
        Self { name, holder, lease_name, place }
    }

    pub fn process(&self) -> String {
        format!("{} {}", self.place, std::process::id())
    }

    /// Whether another replica's process ran beside this one, and has ended.
    pub fn has_outlived(&self, process: &str) -> bool {
        let neighbour = process.rsplit_once(' ').filter(|(place, _)| *place == self.place);
        let pid = neighbour.and_then(|(_, pid)| pid.parse().ok()).filter(|pid| *pid > 0);
        pid.and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
    }
}

/// The replica's name within a holder identity.
pub(super) fn name_of(holder: &str) -> &str {
    holder.rsplit_once('_').map_or(holder, |(name, _)| name)
}
