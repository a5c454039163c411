//! Connects to the operator's own cluster, and starts its watches.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::{ARGOSY_GROUP, Resource};
use futures::future::{BoxFuture, FutureExt, try_join_all};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::settings::Settings;
use super::{
    Connections, Gates, Hub, HubOptions, Memberships, Namespaces, Parts, Projects, Recorder, Role,
    share, unreadable,
};
use crate::fence::{Fence, Guard};
use crate::ownership::HubAccess;
use crate::store::{Outline, Share};
use crate::watch::Watcher;
use crate::{
    ApiError, ApiResource, Client, ConnectError, ListOptions, Metrics, Ownership, Store, WatchEvent,
};

/// A CRD that was applied a moment ago is not served yet.
const NEW_CRD_GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    NoCluster(#[from] ConnectError),
    #[error(
        "{0}; check that the cluster is up, and that KUBECONFIG names it with valid credentials"
    )]
    NoAccess(ApiError),
    #[error(
        "the cluster does not know the {0} resource; install the CRDs with \
         `argosy crds | kubectl apply --server-side -f -`"
    )]
    MissingCrd(String),
    #[error("{0}; create it, or name another with --namespace")]
    MissingNamespace(ApiError),
    #[error(
        "{0}; grant that right, as the Helm chart does (`argosy doctor` lists all that are missing)"
    )]
    Forbidden(ApiError),
}

impl StartError {
    pub fn new(resource: &ApiResource, error: ApiError) -> Self {
        match error.code() {
            Some(403) => Self::Forbidden(error),
            Some(404) if [argosy_model::GROUP, ARGOSY_GROUP].contains(&resource.group.as_str()) => {
                Self::MissingCrd(resource.kind.clone())
            }
            Some(404) if error.message().starts_with("namespaces") => Self::MissingNamespace(error),
            _ => Self::NoAccess(error),
        }
    }
}

impl Hub {
    /// Returns once every store is synced, and a replica has taken the claims that are free.
    pub async fn connect(options: HubOptions) -> Result<Self, StartError> {
        Self::connect_with(Client::from_environment().await?, options).await
    }

    pub async fn connect_with(home: Client, options: HubOptions) -> Result<Self, StartError> {
        let namespace = Some(options.namespace).filter(|namespace| !namespace.is_empty());
        let namespace = namespace.unwrap_or_else(|| home.default_namespace().into());
        let fence = Arc::new(Fence::new());
        let guard = match options.role {
            Role::ReadOnly => Guard::ReadOnly,
            Role::Command => Guard::Open,
            Role::Replica { .. } => Guard::Fenced(fence.clone(), Arc::default()),
        };
        let client = Client::new(home.transport.clone(), guard);

        let mut watches = Watches { client: client.clone(), tasks: JoinSet::new(), syncs: vec![] };
        let set_namespaces = options.applicationset_namespaces.and(&namespace);
        // A set must see the Applications that it creates beside itself.
        let app_namespaces = options.application_namespaces.union(&set_namespaces);
        let control = Namespaces::default().and(&namespace);

        let applications = Arc::new(Store::new(client.clone(), app_namespaces.clone()));
        if matches!(options.role, Role::Replica { .. }) {
            // The whole fleet may not fit, and the replica does not know its share yet.
            applications.keep_whole(&(Arc::new(|_: Outline<'_>| false) as Share));
        }
        watches.fill(&applications);

        let application_sets = watches.store(set_namespaces.clone());
        let projects = Projects::new(watches.store(control.clone()));
        let gates = Gates::new(
            watches.store(control),
            watches.store(app_namespaces),
            watches.store(set_namespaces.clone()),
            watches.store(set_namespaces),
        );
        let (settings, config) = Settings::start(&namespace, &mut watches);
        try_join_all(watches.syncs).await?;
        settings.publish();

        let mut tasks = watches.tasks;
        let connections = Arc::new(Connections::new(client.clone(), config.clone()));
        tasks.spawn(connections.clone().forget_removed());
        let metrics = Metrics::default();
        let recorder = Recorder::start(&client, &metrics, &mut tasks);
        let ownership = match options.role {
            Role::ReadOnly | Role::Command => Ownership::sole(config.clone()),
            Role::Replica { name } => {
                let access = HubAccess {
                    namespace: namespace.clone(),
                    unfenced: home,
                    fence,
                    config: config.clone(),
                    sets: application_sets.clone(),
                    connections: connections.clone(),
                };
                let ownership = Ownership::join(name, access, &mut tasks).await?;
                applications.keep_whole(&share::of(ownership.clone()));
                tasks.spawn(share::follow(applications.clone(), ownership.clone(), config.clone()));
                tasks.spawn(unreadable::flag(applications.clone(), client.clone()));
                tasks.spawn(unreadable::flag(application_sets.clone(), client.clone()));
                ownership
            }
        };
        Ok(Self(Arc::new(Parts {
            namespace,
            client,
            applications,
            application_sets,
            projects,
            gates,
            memberships: Memberships::default(),
            config,
            connections,
            recorder,
            ownership,
            metrics,
            _tasks: tasks,
        })))
    }
}

/// The hub's watches, and the first list of each.
pub(super) struct Watches {
    client: Client,
    pub tasks: JoinSet<()>,
    syncs: Vec<BoxFuture<'static, Result<(), StartError>>>,
}

impl Watches {
    fn store<T: Resource>(&mut self, namespaces: Namespaces) -> Arc<Store<T>> {
        let store = Arc::new(Store::new(self.client.clone(), namespaces));

        self.fill(&store);
        store
    }

    fn fill<T: Resource>(&mut self, store: &Arc<Store<T>>) {
        for scope in store.namespaces().scopes() {
            let (store, namespace) = (store.clone(), scope.clone());
            let absorb =
                move |event: &WatchEvent, version: &str| store.absorb(&scope, event, version);
            self.follow(
                ApiResource::of::<T>(),
                namespace,
                ListOptions::default(),
                Box::new(absorb),
            );
        }
    }

    pub fn follow(
        &mut self,
        resource: ApiResource,
        namespace: String,
        options: ListOptions,
        absorb: Absorb,
    ) {
        let watcher = Watcher::new(self.client.clone(), resource.clone(), namespace, options);
        let (report, first_list) = oneshot::channel();
        self.tasks.spawn(follow(watcher, resource, absorb, report));
        self.syncs.push(first_list.map(|outcome| outcome.unwrap_or(Ok(()))).boxed());
    }
}

type Absorb = Box<dyn FnMut(&WatchEvent, &str) + Send>;

async fn follow(
    mut watcher: Watcher,
    resource: ApiResource,
    mut absorb: Absorb,
    report: oneshot::Sender<Result<(), StartError>>,
) {
    // Argo CD's installation knows nothing of these, and works without them.
    let is_not_installed = |error: &ApiError| {
        resource.group == ARGOSY_GROUP && matches!(error.code(), Some(403 | 404))
    };

    let started = Instant::now();
    let first_list = loop {
        let event = watcher.next().await;
        absorb(&event, watcher.version());
        match event {
            // Listing and watching are separate rights.
            WatchEvent::Synced => break watcher.connect().await,
            WatchEvent::Failed(error) if is_not_installed(&error) => break Ok(()),
            WatchEvent::Failed(error)
                if error.is_not_found() && started.elapsed() < NEW_CRD_GRACE => {}
            WatchEvent::Failed(error) => break Err(error),
            _ => {}
        }
    };
    let _ = report.send(first_list.map_err(|error| StartError::new(&resource, error)));

    loop {
        let event = watcher.next().await;
        if let WatchEvent::Failed(error) = &event
            && !is_not_installed(error)
        {
            tracing::warn!(kind = resource.kind, %error, "the watch failed, and is retried");
        }
        absorb(&event, watcher.version());
    }
}
