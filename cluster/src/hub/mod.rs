//! The operator's own cluster, and everything that the engines share.

mod connections;
mod events;
mod gates;
mod memberships;
mod namespaces;
mod projects;
mod settings;
mod share;
mod start;
mod unreadable;

use std::sync::Arc;

use argosy_model::{
    AppProject, Application, ApplicationSet, Cluster, Config, ProjectError, Resource,
};
use tokio::sync::watch;
use tokio::task::JoinSet;

pub(crate) use self::connections::Connections;
pub use self::events::EventKind;
use self::events::Recorder;
pub use self::gates::Gates;
pub use self::memberships::{Membership, Memberships};
pub use self::namespaces::{Namespaces, NamespacesError};
use self::projects::Projects;
pub use self::start::StartError;
use crate::{Client, ConnectError, Connection, Metrics, Ownership, Store};

#[derive(Debug, Clone, Default)]
pub struct HubOptions {
    /// Where the settings and projects are. Empty: the kubeconfig's or the pod's namespace.
    pub namespace: String,
    /// Beside the control namespace.
    pub application_namespaces: Namespaces,
    pub applicationset_namespaces: Namespaces,
    pub role: Role,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Role {
    /// Holds no Lease and owns everything. Its clients refuse every write but dry runs.
    #[default]
    ReadOnly,
    /// A short-lived command. It holds no Lease, runs no engine, and writes what its user asks for.
    Command,
    /// Shares the work with other replicas. The name, by default the host's and the process
    /// number, must be unique among those that are running.
    Replica { name: Option<String> },
}

#[derive(Clone)]
pub struct Hub(Arc<Parts>);

struct Parts {
    namespace: String,
    client: Client,
    applications: Arc<Store<Application>>,
    application_sets: Arc<Store<ApplicationSet>>,
    projects: Projects,
    gates: Gates,
    memberships: Memberships,
    config: watch::Receiver<Arc<Config>>,
    connections: Arc<Connections>,
    recorder: Recorder,
    ownership: Ownership,
    metrics: Metrics,
    _tasks: JoinSet<()>,
}

impl Hub {
    pub fn namespace(&self) -> &str {
        &self.0.namespace
    }

    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub fn applications(&self) -> &Store<Application> {
        &self.0.applications
    }

    pub fn application_sets(&self) -> &Store<ApplicationSet> {
        &self.0.application_sets
    }

    /// As they are written; see [`Self::project`].
    pub fn projects(&self) -> &Store<AppProject> {
        &self.0.projects.store
    }

    /// A project with what it inherits from global projects, and its own repositories and
    /// clusters. It is the same `Arc` until that changes.
    pub fn project(&self, name: &str) -> Result<Arc<AppProject>, ProjectError> {
        self.0.projects.effective(name, &self.config())
    }

    pub fn gates(&self) -> &Gates {
        &self.0.gates
    }

    pub fn memberships(&self) -> &Memberships {
        &self.0.memberships
    }

    pub fn config(&self) -> Arc<Config> {
        self.0.config.borrow().clone()
    }

    /// Fires for the changes after this call.
    pub fn config_changes(&self) -> watch::Receiver<Arc<Config>> {
        let mut changes = self.0.config.clone();
        changes.mark_unchanged();
        changes
    }

    /// The same `Arc` until the cluster's connection settings change, or it is handed to another
    /// replica. It connects on first use.
    pub fn connection(&self, cluster: &Arc<Cluster>) -> Result<Arc<Connection>, ConnectError> {
        self.0.connections.get(cluster)
    }

    /// The connections that have been asked for, to clusters that are still registered.
    pub fn connections(&self) -> Vec<Arc<Connection>> {
        self.0.connections.list()
    }

    /// Queues a Kubernetes Event. It never waits, and drops the Event if the queue is full.
    pub fn record_event<T: Resource>(
        &self,
        about: &T,
        kind: EventKind,
        reason: impl AsRef<str>,
        message: impl AsRef<str>,
    ) {
        self.0.recorder.record(T::KIND, about.metadata(), kind, reason.as_ref(), message.as_ref());
    }

    /// Waits until the queued Events have been sent, as a command must before it exits.
    pub async fn flush_events(&self) {
        self.0.recorder.flush().await;
    }

    pub fn ownership(&self) -> &Ownership {
        &self.0.ownership
    }

    pub fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }
}
