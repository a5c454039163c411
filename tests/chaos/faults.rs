//! What can be broken, and how it is mended.

use std::collections::BTreeMap;
use std::time::Duration;

use argosy_tests::{Reply, json};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::fleet::{Fleet, SERVICES};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Terminate,
    Freeze,
    LoseCache,
    Drift,
    GitDown,
    ReceiverDown,
    RestartApiServer,
    BreakSetting,
    ReplaceClusterSecret,
    RebuildCluster,
    ForcePush,
}

const WEIGHTS: [(Fault, u8); 12] = [
    (Fault::Kill, 4),
    (Fault::Terminate, 3),
    (Fault::Freeze, 3),
    (Fault::LoseCache, 1),
    (Fault::Drift, 3),
    (Fault::GitDown, 2),
    (Fault::ReceiverDown, 2),
    (Fault::RestartApiServer, 1),
    (Fault::BreakSetting, 2),
    (Fault::ReplaceClusterSecret, 2),
    (Fault::RebuildCluster, 1),
    (Fault::ForcePush, 2),
];

const SETTINGS: [&str; 2] = ["globalProjects", "application.resourceTrackingMethod"];

/// What is broken. A replica has one fault at a time, and so has each other thing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Replica(usize),
    Of(Fault),
}

struct Outage {
    fault: Fault,
    /// Which of two replicas, clusters, settings or ways.
    number: usize,
    ends_at_step: usize,
}

#[derive(Default)]
pub struct Outages(BTreeMap<Victim, Outage>);

impl Outages {
    /// Breaks something that is not broken yet, and says what. Each fault comes once before any
    /// comes twice, so that a short run has them all.
    pub fn inject(&mut self, fleet: &mut Fleet, step: usize, random: &mut StdRng) -> String {
        let mut in_turn = WEIGHTS.get(step);
        let (fault, number) = loop {
            let by_chance = WEIGHTS.choose_weighted(random, |(_, weight)| *weight).ok();
            let (fault, _) = *in_turn.take().or(by_chance).expect("the weights are positive");
            let free =
                [0, 1].into_iter().filter(|number| !self.0.contains_key(&fault.victim(*number)));
            if let Some(number) = free.collect::<Vec<_>>().choose(random) {
                break (fault, *number);
            }
        };

        fault.cause(fleet, number, random);
        let longest = if fault == Fault::Freeze { 7 } else { 3 };
        let ends_at_step =
            step + if step < WEIGHTS.len() { 1 } else { random.random_range(1..=longest) };
        self.0.insert(fault.victim(number), Outage { fault, number, ends_at_step });
        format!("{fault:?} {number}")
    }

    pub fn mend_due(&mut self, fleet: &Fleet, step: usize) {
        for (_, outage) in self.0.extract_if(.., |_, outage| outage.ends_at_step <= step) {
            outage.fault.mend(fleet, outage.number);
        }
    }
}

impl Fault {
    fn victim(self, number: usize) -> Victim {
        match self {
            Self::Kill | Self::Terminate | Self::Freeze | Self::LoseCache => {
                Victim::Replica(number)
            }
            other => Victim::Of(other),
        }
    }

    fn cause(self, fleet: &mut Fleet, number: usize, random: &mut StdRng) {
        let (replica, world) = (fleet.replica(number), &fleet.world);
        match self {
            Self::Kill => replica.kill(),
            Self::Terminate => drop(replica.terminate()),
            Self::Freeze => replica.pause(),
            Self::LoseCache => drop(std::fs::remove_dir_all(&replica.cache_dir)),
            Self::Drift => drift(fleet, number, random),
            Self::GitDown => fleet.repo.set_down(true),
            Self::ReceiverDown => fleet.receiver.respond_with(move |_| {
                std::thread::sleep(Duration::from_secs([0, 25][number]));
                Reply::new(503, "")
            }),
            Self::RestartApiServer => fleet.cluster(number).restart(),
            Self::BreakSetting => {
                world.configure("argocd-cm", json!({SETTINGS[number]: "- [oops"}));
            }
            Self::ReplaceClusterSecret => {
                world.hub.delete("Secret", "cluster-spoke", &world.namespace);
            }
            Self::RebuildCluster => fleet.spoke.rebuild(),
            Self::ForcePush => fleet.force_push(),
        }
    }

    fn mend(self, fleet: &Fleet, number: usize) {
        match self {
            Self::Kill | Self::Terminate => fleet.replica(number).start(),
            Self::Freeze => fleet.replica(number).resume(),
            Self::GitDown => fleet.repo.set_down(false),
            Self::ReceiverDown => fleet.receiver.respond_with(|_| Reply::new(200, "")),
            Self::BreakSetting => {
                fleet.world.configure("argocd-cm", json!({SETTINGS[number]: null}));
            }
            Self::ReplaceClusterSecret => fleet.world.register(&fleet.spoke, &[]),
            _ => {}
        }
    }
}

/// The object may not be there, as on a cluster that has just been rebuilt.
fn drift(fleet: &Fleet, number: usize, random: &mut StdRng) {
    let (cluster, service) =
        (fleet.cluster(number), SERVICES[random.random_range(0..SERVICES.len())]);

    if random.random_bool(0.5) {
        fleet.witness.note_deleted_by_hand(cluster, service, "version");
        cluster.try_delete("ConfigMap", "version", service).ok();
    } else {
        cluster.try_patch("ConfigMap", "keep", service, &json!({"data": {"key": "drifted"}})).ok();
    }
}
