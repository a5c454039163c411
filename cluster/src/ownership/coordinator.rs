//! Watches the Leases, carries out the roster's plan, and tells the engines what is theirs.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use argosy_model::names::label::LEASE;
use futures::FutureExt;
use futures::stream::{self, BoxStream, StreamExt};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::heartbeat::Heartbeat;
use super::identity::name_of;
use super::lease::{self, Lease};
use super::lease_view::{LeaseAction, LeaseView, Leaving};
use super::writes::{Outcome, assign, delete, discard};
use super::{Claim, ClaimState, HubAccess};
use crate::head::version_number;
use crate::watch::Watcher;
use crate::{ApiError, ApiResource, ListOptions, WatchEvent};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// How often claims to deleted clusters and sets are looked for, if nothing else happens.
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);
const CONCURRENT_WRITES: usize = 16;

pub(super) struct Coordinator {
    heartbeat: Arc<Heartbeat>,
    claim_state: Arc<ClaimState>,
    around: Arc<HubAccess>,
    /// Each with the version that the watch has reached.
    events: BoxStream<'static, (WatchEvent, u64)>,
    listing: Vec<Lease>,
    lease_view: LeaseView,
    winding_down: JoinSet<Claim>,
    next_plan: Instant,
}

impl Coordinator {
    pub fn new(heartbeat: Arc<Heartbeat>, claim_state: Arc<ClaimState>, around: HubAccess) -> Self {
        let (client, namespace) = (around.unfenced.clone(), around.namespace.clone());
        let ours = ListOptions::labelled(LEASE);
        let watcher = Watcher::new(client, ApiResource::leases(), namespace, ours);
        let events = stream::unfold(watcher, |mut watcher| async {
            let event = watcher.next().await;
            Some(((event, version_number(watcher.version())), watcher))
        });

        Self {
            lease_view: LeaseView::new(heartbeat.identity.holder.clone()),
            heartbeat,
            claim_state,
            around: Arc::new(around),
            events: events.boxed(),
            listing: Vec::new(),
            winding_down: JoinSet::new(),
            next_plan: Instant::now(),
        }
    }

    /// Reads the Leases, evicts this replica's own earlier selves, and takes what is free.
    pub async fn start(&mut self) -> Result<(), ApiError> {
        while !self.lease_view.includes_me() && !self.heartbeat.evicted.is_cancelled() {
            match self.events.next().await {
                Some((WatchEvent::Failed(error), _)) => return Err(error),
                event => self.absorb(event),
            }
        }

        self.evict(true).await?;
        self.carry_out_plan().await;
        self.publish();
        Ok(())
    }

    pub async fn run(mut self) {
        while !self.heartbeat.evicted.is_cancelled() {
            self.wait().await;
            if self.heartbeat.fence.is_open() {
                self.act().await;
            } else {
                self.lease_view.forgive_silence(Instant::now());
                self.next_plan = Instant::now() + RETRY_INTERVAL;
            }

            self.publish();
        }
    }

    async fn wait(&mut self) {
        let expiries = self.lease_view.peers().map(super::lease_view::Replica::expires);
        let alarm = expiries.fold(self.next_plan, Instant::min);
        tokio::select! {
            event = self.events.next() => self.absorb(event),
            () = self.claim_state.more_wanted.notified() => self.next_plan = Instant::now(),
            Some(Ok(claim)) = self.winding_down.join_next() => {
                self.lease_view.leaving.entry(claim).and_modify(|state| *state = Leaving::Stopped);
                self.next_plan = Instant::now();
            }
            () = sleep_until(alarm) => {}
        }

        while let Some(event) = self.events.next().now_or_never() {
            self.absorb(event);
        }
    }

    async fn act(&mut self) {
        if let Err(error) = self.evict(false).await {
            tracing::warn!(%error, "could not evict a silent replica");
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        if self.next_plan <= Instant::now() {
            self.carry_out_plan().await;
        }
    }

    fn absorb(&mut self, event: Option<(WatchEvent, u64)>) {
        let Some((event, version)) = event else { return };
        let now = Instant::now();
        let parse = |raw: &[u8]| serde_json::from_slice::<Lease>(raw).unwrap_or_default();
        match event {
            WatchEvent::Relisting => return self.listing.clear(),
            WatchEvent::Listed(raw) => return self.listing.push(parse(&raw)),
            WatchEvent::Failed(error) => {
                return tracing::warn!(%error, "the watch on Leases failed");
            }
            WatchEvent::Resumed => return,
            WatchEvent::Synced => {
                self.lease_view.replace(std::mem::take(&mut self.listing), version, now);
            }
            WatchEvent::Deleted(raw) => self.lease_view.remove(&parse(&raw)),
            WatchEvent::Applied(raw) => {
                let lease = parse(&raw);
                self.relay_announcement(&lease);
                if !self.lease_view.put(lease, now) {
                    return;
                }
            }
        }

        self.next_plan = now;
        if !self.lease_view.includes_me() {
            self.heartbeat.accept_eviction();
        }
    }

    fn relay_announcement(&self, lease: &Lease) {
        let before = self.lease_view.peers().find(|peer| peer.lease.holder() == lease.holder());
        if before.is_some_and(|peer| peer.lease.announcement() != lease.announcement())
            && let Some(message) = lease.announcement().and_then(lease::read_announcement)
        {
            let _ = self.claim_state.announcements.send(message);
        }
    }

    async fn evict(&mut self, namesakes_too: bool) -> Result<(), ApiError> {
        let (me, now) = (&self.heartbeat.identity, Instant::now());
        let dead = self.lease_view.peers().filter(|peer| {
            peer.expires() <= now
                || (namesakes_too && name_of(peer.lease.holder()) == me.name)
                || peer.lease.process().is_some_and(|process| me.has_outlived(process))
        });

        let dead: Vec<_> = dead
            .map(|peer| {
                (peer.lease.holder().to_owned(), peer.lease.name().to_owned(), peer.lease.version())
            })
            .collect();

        for (holder, name, version) in dead {
            match delete(&self.around, &name, version).await {
                // It has renewed after all, and our watch is behind.
                Err(error) if error.is_conflict() => self.lease_view.forgive_silence(now),
                outcome => {
                    outcome?;
                    tracing::info!(replica = name_of(&holder), "evicted a replica");
                    self.lease_view.replicas.remove(&holder);
                    self.next_plan = now;
                }
            }
        }

        Ok(())
    }

    async fn carry_out_plan(&mut self) {
        self.next_plan = Instant::now() + SWEEP_INTERVAL;
        let mut writes = Vec::new();
        for step in self.plan() {
            let around = self.around.clone();
            match step {
                LeaseAction::WindDown(claim) => self.wind_down(claim),
                LeaseAction::Assign { claim, holder, version } => {
                    writes.push(assign(around, claim, holder, version).boxed());
                }
                LeaseAction::Discard { claim, version } => {
                    writes.push(discard(around, claim, version).boxed());
                }
            }
        }

        let mut outcomes = stream::iter(writes).buffer_unordered(CONCURRENT_WRITES);
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                Ok(Outcome::Written(lease)) => drop(self.lease_view.put(lease, Instant::now())),
                Ok(Outcome::Deleted(claim, version)) => self.lease_view.forget(&claim, version),
                Err(error) => {
                    if !error.is_conflict() {
                        tracing::warn!(%error, "could not write a claim's Lease");
                    }
                    self.next_plan = Instant::now() + RETRY_INTERVAL;
                }
            }
        }
    }

    fn plan(&self) -> Vec<LeaseAction> {
        let config = self.around.config.borrow().clone();
        let servers: HashSet<&String> = config.clusters().iter().map(|c| &c.server).collect();
        let exists = |claim: &Claim| match claim {
            Claim::Cluster(server) => servers.contains(server),
            Claim::ApplicationSet(name) => self.around.sets.get(name).is_some(),
            Claim::Duty(_) => true,
        };

        let mut wanted = self.claim_state.wanted.lock();
        wanted.retain(exists);
        self.lease_view.plan(&wanted, exists)
    }

    fn wind_down(&mut self, claim: Claim) {
        self.claim_state.owned.write().remove(&claim);
        self.claim_state.changes.send_replace(());
        self.lease_view.leaving.insert(claim.clone(), Leaving::WindingDown);

        let connections = self.around.connections.clone();
        self.winding_down.spawn(async move {
            match &claim {
                Claim::Cluster(server) => connections.retire(server).await,
                _ => connections.wind_down_home().await,
            }
            claim
        });
    }

    fn publish(&mut self) {
        self.claim_state.replicas.store(self.lease_view.replicas.len(), Ordering::Relaxed);
        let owned = self.lease_view.owned();
        if *self.claim_state.owned.read() != owned {
            *self.claim_state.owned.write() = owned;
            self.claim_state.changes.send_replace(());
        }
    }
}
