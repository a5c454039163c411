//! What is on the destination clusters, kept current by watches.
//!
//! A kind is watched for as long as some Application has a [`WatchGuard`] on it. Only objects that
//! are tracked or wanted are kept; of the others just a hash of the name, which says whether it
//! is worth looking before creating.

mod cluster;
mod index;
mod inventory;
mod kind;
mod namespaces;
mod object;
mod operands;
mod orphans;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use argosy_cluster::Connection;
use parking_lot::Mutex;

pub use self::cluster::{Address, Interest, Live, LiveCluster, WatchGuard};
pub use self::object::LiveObject;
pub use self::orphans::OrphanGuard;
use crate::tracking::Tracking;

/// An object of which nothing but the status has changed.
#[derive(Clone)]
pub struct StatusChange {
    /// The [`LiveObject::incarnation`] that it replaces.
    pub former: u64,
    pub object: Arc<LiveObject>,
}

/// Told when something that Applications were compared with has changed.
pub trait Wake: Send + Sync {
    fn instance(&self, instance: &str);
    fn status(&self, instance: &str, change: StatusChange);
    fn cluster(&self, server: &str);
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LiveError {
    #[error("could not reach cluster {server}: {message}")]
    Unreachable { server: String, message: String },
    #[error("could not watch {kind} on cluster {server}: {message}")]
    Watch { server: String, kind: String, message: String, gone: bool },
    #[error("the API of {group} on cluster {server} is unavailable")]
    GroupUnavailable { server: String, group: String },
    #[error("{key} is outside what the Secret of cluster {server} allows Argosy to manage")]
    OutOfBounds { server: String, key: String },
}

pub struct LiveClusters {
    clusters: Mutex<HashMap<String, Weak<LiveCluster>>>,
    wake: Arc<dyn Wake>,
}

impl LiveClusters {
    pub fn new(wake: Arc<dyn Wake>) -> Self {
        Self { clusters: Mutex::default(), wake }
    }

    /// New credentials or another way of tracking start the cluster's watches afresh.
    pub fn get(
        &self,
        connection: Arc<Connection>,
        namespaces: &[String],
        tracking: &Tracking,
    ) -> Arc<LiveCluster> {
        let mut clusters = self.clusters.lock();
        let server = &connection.cluster().server;
        let known = clusters.get(server).and_then(Weak::upgrade);
        if let Some(cluster) = known.filter(|known| known.is_for(&connection, namespaces, tracking))
        {
            return cluster;
        }

        let server = server.clone();
        let cluster =
            Arc::new(LiveCluster::new(connection, namespaces, tracking, self.wake.clone()));
        clusters.retain(|_, cluster| cluster.strong_count() > 0);
        clusters.insert(server, Arc::downgrade(&cluster));
        cluster
    }
}
