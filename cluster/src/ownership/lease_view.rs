//! One replica's view of the Leases, and what it should do about them. No I/O.

use std::collections::{BTreeMap, HashMap, HashSet};

use tokio::time::Instant;

use super::Claim;
use super::identity::name_of;
use super::lease::{self, Lease};

pub(super) struct LeaseView {
    me: String,
    /// By holder identity.
    pub replicas: BTreeMap<String, Replica>,
    claims: HashMap<Claim, Holding>,
    /// Claims that are still ours in name, but no longer worked on.
    pub leaving: HashMap<Claim, Leaving>,
}

pub(super) struct Replica {
    pub lease: Lease,
    /// By our own clock, so that no two clocks need agree.
    heard: Instant,
}

struct Holding {
    holder: String,
    version: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaving {
    WindingDown,
    Stopped,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LeaseAction {
    /// Creates the claim's Lease, or with `version` swaps its holder.
    Assign {
        claim: Claim,
        holder: String,
        version: Option<u64>,
    },
    WindDown(Claim),
    /// Deletes the Lease of a claim to something that no longer exists.
    Discard {
        claim: Claim,
        version: u64,
    },
}

impl LeaseView {
    pub fn new(me: String) -> Self {
        Self { me, replicas: BTreeMap::new(), claims: HashMap::new(), leaving: HashMap::new() }
    }

    /// Returns whether more has happened than a renewal.
    pub fn put(&mut self, lease: Lease, now: Instant) -> bool {
        let (holder, version) = (lease.holder().to_owned(), lease.version());
        if lease.process().is_some() {
            let known = self.replicas.get(&holder).filter(|known| known.lease.version() == version);
            let heard = known.map_or(now, |known| known.heard);
            return self.replicas.insert(holder, Replica { lease, heard }).is_none();
        }

        let Some(claim) = lease.claim() else { return false };
        if self.claims.get(&claim).is_some_and(|known| known.version >= version) {
            return false;
        }

        self.leaving.remove(&claim);
        self.claims.insert(claim, Holding { holder, version });
        true
    }

    pub fn remove(&mut self, lease: &Lease) {
        match lease.claim() {
            Some(claim) => self.forget(&claim, lease.version()),
            None => drop(self.replicas.remove(lease.holder())),
        }
    }

    pub fn forget(&mut self, claim: &Claim, version: u64) {
        if self.claims.get(claim).is_some_and(|known| known.version <= version) {
            self.claims.remove(claim);
            self.leaving.remove(claim);
        }
    }

    /// Takes a complete list. Claims that we wrote after it was made stay as they are.
    pub fn replace(&mut self, listed: Vec<Lease>, version: u64, now: Instant) {
        let names: HashSet<&str> = listed.iter().map(Lease::name).collect();
        self.replicas.retain(|_, replica| names.contains(replica.lease.name()));
        self.claims.retain(|claim, known| {
            known.version > version || names.contains(claim.lease_name().as_str())
        });
        self.leaving.retain(|claim, _| self.claims.contains_key(claim));

        for lease in listed {
            self.put(lease, now);
        }
    }

    /// Silence proves nothing about others while we ourselves are cut off.
    pub fn forgive_silence(&mut self, now: Instant) {
        self.replicas.values_mut().for_each(|replica| replica.heard = now);
    }

    pub fn includes_me(&self) -> bool {
        self.replicas.contains_key(&self.me)
    }

    pub fn peers(&self) -> impl Iterator<Item = &Replica> {
        self.replicas.values().filter(|replica| replica.lease.holder() != self.me)
    }

    pub fn owned(&self) -> HashSet<Claim> {
        let held = self.claims.iter().filter(|(_, holding)| holding.holder == self.me);
        held.map(|(claim, _)| claim).filter(|c| !self.leaving.contains_key(c)).cloned().collect()
    }

    /// `wanted` are the claims that the engines asked about; `exists` says whether a claim's
    /// subject does.
    pub fn plan(
        &self,
        wanted: &HashSet<Claim>,
        exists: impl Fn(&Claim) -> bool,
    ) -> Vec<LeaseAction> {
        let unclaimed =
            wanted.iter().filter(|claim| !self.claims.contains_key(claim) && exists(claim));
        let new = unclaimed.map(|claim| self.assign(claim, None));
        let held = self.claims.iter().filter_map(|(claim, holding)| {
            self.step(claim, holding, exists(claim), wanted.contains(claim))
        });
        new.chain(held).collect()
    }

    fn step(
        &self,
        claim: &Claim,
        holding: &Holding,
        exists: bool,
        wanted: bool,
    ) -> Option<LeaseAction> {
        let Holding { holder, version } = holding;
        let (mine, should_be_mine) = (*holder == self.me, self.preferred(claim) == self.me);
        let orphaned = !self.replicas.contains_key(holder);

        // Only the engines know whether a duty is still needed, and they ask if it is.
        let obsolete = !exists || (orphaned && !wanted && matches!(claim, Claim::Duty(_)));
        if !mine {
            let discard = || LeaseAction::Discard { claim: claim.clone(), version: *version };
            let adopt = || if obsolete { discard() } else { self.assign(claim, Some(*version)) };
            return (orphaned && should_be_mine).then(adopt);
        }

        match self.leaving.get(claim) {
            None if should_be_mine && exists => None,
            None => Some(LeaseAction::WindDown(claim.clone())),
            Some(Leaving::WindingDown) => None,
            Some(Leaving::Stopped) if exists => Some(self.assign(claim, Some(*version))),
            Some(Leaving::Stopped) => {
                Some(LeaseAction::Discard { claim: claim.clone(), version: *version })
            }
        }
    }

    fn assign(&self, claim: &Claim, version: Option<u64>) -> LeaseAction {
        LeaseAction::Assign { claim: claim.clone(), holder: self.preferred(claim).into(), version }
    }

    fn preferred(&self, claim: &Claim) -> &str {
        if self.replicas.len() == 1 {
            return &self.me;
        }
        self.replicas.keys().max_by_key(|holder| claim.score(name_of(holder))).unwrap_or(&self.me)
    }
}

impl Replica {
    pub fn expires(&self) -> Instant {
        self.heard + lease::DURATION
    }
}
