//! Which replica does what.
//!
//! Each replica renews one Lease. Each claim is a Lease too, but never renewed: it holds for as
//! long as its holder's own Lease exists. To take over from a silent replica, another first
//! *evicts* it, by deleting its Lease if that is still unchanged. So a renewal that succeeds proves
//! that all of a replica's claims are intact, and one that finds no Lease proves the opposite.

mod claim;
mod coordinator;
mod heartbeat;
mod identity;
mod lease;
mod lease_view;
#[cfg(test)]
mod tests;
mod writes;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use argosy_model::{Application, ApplicationDestination, ApplicationSet, Config};
use parking_lot::{Mutex, RwLock};
use serde_json::Value;
use tokio::sync::{Notify, broadcast, watch};
use tokio::task::JoinSet;

pub use self::claim::Claim;
use self::coordinator::Coordinator;
use self::heartbeat::Heartbeat;
use self::identity::Identity;
use crate::fence::Fence;
use crate::hub::Connections;
use crate::{ApiError, ApiResource, Client, StartError, Store};

/// The duty of reporting on Applications whose destination is no registered cluster.
const UNKNOWN_DESTINATIONS: &str = "unknown-destinations";

#[derive(Clone)]
pub struct Ownership {
    config: watch::Receiver<Arc<Config>>,
    claim_state: Arc<ClaimState>,
    /// `None` for a process that only reads, and shares with nobody.
    heartbeat: Option<Arc<Heartbeat>>,
}

/// What a replica needs of its hub.
pub(crate) struct HubAccess {
    pub namespace: String,
    pub unfenced: Client,
    pub fence: Arc<Fence>,
    pub config: watch::Receiver<Arc<Config>>,
    pub sets: Arc<Store<ApplicationSet>>,
    pub connections: Arc<Connections>,
}

/// Where the engines' questions and the coordinator's answers meet.
struct ClaimState {
    owned: RwLock<HashSet<Claim>>,
    wanted: Mutex<HashSet<Claim>>,
    more_wanted: Notify,
    changes: watch::Sender<()>,
    replicas: AtomicUsize,
    announcements: broadcast::Sender<Value>,
}

impl Ownership {
    pub(crate) fn sole(config: watch::Receiver<Arc<Config>>) -> Self {
        let claim_state = ClaimState {
            owned: RwLock::default(),
            wanted: Mutex::default(),
            more_wanted: Notify::new(),
            changes: watch::Sender::new(()),
            replicas: AtomicUsize::new(1),
            announcements: broadcast::Sender::new(256),
        };
        Self { config, claim_state: Arc::new(claim_state), heartbeat: None }
    }

    pub(crate) async fn join(
        name: Option<String>,
        access: HubAccess,
        tasks: &mut JoinSet<()>,
    ) -> Result<Self, StartError> {
        let failed = |error| StartError::new(&ApiResource::leases(), error);
        let ownership = Self::sole(access.config.clone());
        let heartbeat = Heartbeat::start(Identity::new(name), &access).await.map_err(failed)?;
        tasks.spawn(heartbeat.clone().run());

        let mut coordinator =
            Coordinator::new(heartbeat.clone(), ownership.claim_state.clone(), access);
        if let Err(error) = coordinator.start().await {
            heartbeat.leave().await;
            return Err(failed(error));
        }

        tasks.spawn(coordinator.run());
        Ok(Self { heartbeat: Some(heartbeat), ..ownership })
    }

    /// Cheap. Asking about a claim that nobody holds has it assigned in the background.
    pub fn owns(&self, claim: &Claim) -> bool {
        if self.holds(claim) {
            return true;
        }

        let mut wanted = self.claim_state.wanted.lock();
        if !wanted.contains(claim) {
            wanted.insert(claim.clone());
            self.claim_state.more_wanted.notify_one();
        }
        false
    }

    /// As [`Self::owns`], without asking for the claim.
    pub(crate) fn holds(&self, claim: &Claim) -> bool {
        self.heartbeat.is_none() || self.claim_state.owned.read().contains(claim)
    }

    /// An Application goes with its cluster.
    pub fn owns_application(&self, app: &Application) -> bool {
        self.owns_destination(&app.spec.destination)
    }

    pub(crate) fn owns_destination(&self, destination: &ApplicationDestination) -> bool {
        self.owns(&self.claim_for(destination))
    }

    pub fn claim_for(&self, destination: &ApplicationDestination) -> Claim {
        match self.config.borrow().cluster_for(destination) {
            Ok(cluster) => Claim::Cluster(cluster.server.clone()),
            Err(_) => Claim::Duty(UNKNOWN_DESTINATIONS.into()),
        }
    }

    /// Fires when this replica gains or gives up a claim.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.claim_state.changes.subscribe()
    }

    pub fn replica(&self) -> &str {
        self.heartbeat.as_ref().map_or("observer", |heartbeat| &heartbeat.identity.name)
    }

    /// How many replicas there are, counting this one.
    pub fn replicas(&self) -> usize {
        self.claim_state.replicas.load(Ordering::Relaxed)
    }

    pub fn claims(&self) -> Vec<Claim> {
        self.claim_state.owned.read().iter().cloned().collect()
    }

    /// Whether the replica's Lease is fresh enough to write.
    pub fn is_fresh(&self) -> bool {
        self.heartbeat.as_ref().is_none_or(|heartbeat| heartbeat.fence.is_open())
    }

    /// Tells the other replicas, if there are any. One whose watch is down may miss it.
    pub async fn announce(&self, message: &Value) -> Result<(), ApiError> {
        match &self.heartbeat {
            Some(heartbeat) if self.replicas() > 1 => heartbeat.announce(message).await,
            _ => Ok(()),
        }
    }

    /// What the other replicas announce.
    pub fn announcements(&self) -> broadcast::Receiver<Value> {
        self.claim_state.announcements.subscribe()
    }

    /// Ends once other replicas have taken this one's work. It can never write again.
    pub async fn evicted(&self) {
        match &self.heartbeat {
            Some(heartbeat) => heartbeat.evicted.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Stops writing, and frees every claim at once.
    pub async fn leave(&self) {
        if let Some(heartbeat) = &self.heartbeat {
            heartbeat.leave().await;
        }
    }
}
