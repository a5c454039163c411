//! The pool of connections to destination clusters.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Cluster, Config};
use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::fence::WriteGate;
use crate::{Client, ConnectError, Connection};

/// Work that was under way at a hand-over counts as ended after a pause this long.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(8);

pub(crate) struct Connections {
    home: Client,
    config: watch::Receiver<Arc<Config>>,
    /// By server. Several Secrets may name one, each with its own credentials.
    open: Mutex<HashMap<String, Vec<Arc<Connection>>>>,
}

impl Connections {
    pub(super) fn new(home: Client, config: watch::Receiver<Arc<Config>>) -> Self {
        Self { home, config, open: Mutex::default() }
    }

    pub(super) fn get(&self, cluster: &Arc<Cluster>) -> Result<Arc<Connection>, ConnectError> {
        let mut open = self.open.lock();
        let find = |cluster: &Arc<Cluster>| {
            let mut to_server = open.get(&cluster.server)?.iter();
            to_server.find(|open| is_same(open.cluster(), cluster) && open.serves(cluster)).cloned()
        };
        if let Some(connection) = find(cluster) {
            return Ok(connection);
        }

        // A caller with an outdated snapshot must not bring back the old credentials.
        let config = self.config.borrow().clone();
        let cluster = config.clusters().iter().find(|c| is_same(c, cluster)).unwrap_or(cluster);
        if let Some(connection) = find(cluster) {
            return Ok(connection);
        }

        let to_server = open.entry(cluster.server.clone()).or_default();
        // One gate per server, so that a hand-over also stops a connection that was replaced.
        let guard = to_server.first().map(|open| open.client().guard.clone());
        let guard = guard.unwrap_or_else(|| self.home.guard.for_connection());
        let connection =
            Arc::new(Connection::guarded(cluster.clone(), &self.home.transport, guard)?);
        to_server.retain(|open| !is_same(open.cluster(), cluster));
        to_server.push(connection.clone());
        Ok(connection)
    }

    pub(super) fn list(&self) -> Vec<Arc<Connection>> {
        self.open.lock().values().flatten().cloned().collect()
    }

    pub(super) async fn forget_removed(self: Arc<Self>) {
        let mut changes = self.config.clone();
        while changes.changed().await.is_ok() {
            let config = changes.borrow_and_update().clone();
            let registered: HashSet<_> = config.clusters().iter().map(|c| key(c)).collect();
            self.open.lock().retain(|_, to_server| {
                to_server.retain(|open| registered.contains(&key(open.cluster())));
                !to_server.is_empty()
            });
        }
    }

    /// Lets work on a cluster wind down, then closes its connections to writes for good. Whoever
    /// asks for one later, such as a user of the API, gets a new one.
    pub async fn retire(&self, server: &str) {
        let write_gates = |open: Option<Vec<Arc<Connection>>>| {
            open.into_iter()
                .flatten()
                .filter_map(|connection| connection.client().guard.write_gate())
        };
        let open = self.open.lock().get(server).cloned();
        wind_down(write_gates(open).next()).await;

        let retired = self.open.lock().remove(server);
        let closing: Vec<_> = write_gates(retired).map(|write_gate| write_gate.close()).collect();
        join_all(closing).await;
    }

    /// Lets work that writes to the operator's own cluster wind down.
    pub async fn wind_down_home(&self) {
        wind_down(self.home.guard.write_gate()).await;
    }
}

async fn wind_down(write_gate: Option<Arc<WriteGate>>) {
    match write_gate {
        Some(write_gate) => {
            drop(tokio::time::timeout(LONGEST_WAIT, write_gate.quiet_for(QUIET)).await);
        }
        None => tokio::time::sleep(QUIET).await,
    }
}

fn key(cluster: &Cluster) -> (&str, Option<&str>) {
    (&cluster.server, cluster.secret_name.as_deref())
}

fn is_same(a: &Cluster, b: &Cluster) -> bool {
    key(a) == key(b)
}
