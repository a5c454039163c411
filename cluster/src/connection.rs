//! One destination cluster: its client, and what it serves.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Cluster, Time};
use parking_lot::RwLock;
use tokio::time::{Instant, sleep_until};

use crate::fence::Guard;
use crate::transport::{ConnectError, Endpoint, Transport};
use crate::{ApiError, Client, Discovery};

const DISCOVERY_INTERVAL: Duration = Duration::from_secs(1);

/// How the latest request to a cluster went.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ConnectionState {
    #[default]
    Unknown,
    Connected,
    Failed(String),
}

pub struct Connection {
    cluster: Arc<Cluster>,
    client: Client,
    discovery: RwLock<Option<Arc<Discovery>>>,
    latest_attempt: tokio::sync::Mutex<Option<Attempt>>,
}

struct Attempt {
    began: Instant,
    ended: Instant,
    outcome: Result<Arc<Discovery>, ApiError>,
}

impl Connection {
    /// For a command-line tool; the operator's connections come from [`crate::Hub::connection`].
    /// `home` is the client that the in-cluster address stands for.
    pub fn open(cluster: Arc<Cluster>, home: &Client) -> Result<Self, ConnectError> {
        Self::guarded(cluster, &home.transport, Guard::Open)
    }

    pub(crate) fn guarded(
        cluster: Arc<Cluster>,
        home: &Arc<Transport>,
        guard: Guard,
    ) -> Result<Self, ConnectError> {
        let endpoint = Endpoint::of_cluster(&cluster, home.endpoint())?;
        Ok(Self {
            cluster,
            client: Client::new(endpoint.map_or_else(|| home.clone(), Transport::new), guard),
            discovery: RwLock::default(),
            latest_attempt: tokio::sync::Mutex::default(),
        })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The cluster as it was when connected: its name, labels and annotations may have changed.
    pub fn cluster(&self) -> &Arc<Cluster> {
        &self.cluster
    }

    pub fn state(&self) -> ConnectionState {
        self.client.transport.state().0
    }

    /// When the state was last found to be so.
    pub fn checked_at(&self) -> Option<Time> {
        self.client.transport.state().1
    }

    /// What is known without asking.
    pub fn cached_discovery(&self) -> Option<Arc<Discovery>> {
        self.discovery.read().clone()
    }

    pub async fn discovery(&self) -> Result<Arc<Discovery>, ApiError> {
        if let Some(known) = self.cached_discovery() {
            return Ok(known);
        }
        let asked = Instant::now();
        self.discover(|attempt| attempt.ended + DISCOVERY_INTERVAL >= asked).await
    }

    /// What the cluster served no more than `age` ago.
    pub async fn discovery_within(&self, age: Duration) -> Result<Arc<Discovery>, ApiError> {
        self.discover(|attempt| attempt.ended.elapsed() <= age).await
    }

    /// What the cluster serves at some moment after this call. Concurrent callers share one
    /// answer, and it is the same `Arc` as before if nothing has changed.
    pub async fn rediscover(&self) -> Result<Arc<Discovery>, ApiError> {
        let asked = Instant::now();
        self.discover(|attempt| {
            attempt.began >= asked || (attempt.outcome.is_err() && attempt.ended >= asked)
        })
        .await
    }

    async fn discover(
        &self,
        is_recent: impl Fn(&Attempt) -> bool,
    ) -> Result<Arc<Discovery>, ApiError> {
        let mut latest = self.latest_attempt.lock().await;
        match &*latest {
            Some(attempt) if is_recent(attempt) => return attempt.outcome.clone(),
            Some(attempt) => sleep_until(attempt.began + DISCOVERY_INTERVAL).await,
            None => {}
        }

        let began = Instant::now();
        let outcome = Box::pin(Discovery::fetch(&self.client)).await.map(|fresh| self.keep(fresh));
        *latest = Some(Attempt { began, ended: Instant::now(), outcome: outcome.clone() });
        outcome
    }

    fn keep(&self, fresh: Discovery) -> Arc<Discovery> {
        let mut known = self.discovery.write();
        let unchanged = known.take().filter(|known| **known == fresh);
        known.insert(unchanged.unwrap_or_else(|| Arc::new(fresh))).clone()
    }

    /// Whether a changed Secret still describes this connection.
    pub(crate) fn serves(&self, cluster: &Arc<Cluster>) -> bool {
        let ours = &self.cluster;
        Arc::ptr_eq(ours, cluster)
            || (ours.config == cluster.config
                && ours.namespaces == cluster.namespaces
                && ours.cluster_resources == cluster.cluster_resources)
    }
}
