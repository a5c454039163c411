//! An Application with its project, cluster and settings resolved: all that acting for it needs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{ApiResource, Client, DeleteOptions, Discovery, Hub, Propagation};
use argosy_model::names::annotation::{DELETION_APPROVED, MIGRATION_MANAGER};
use argosy_model::sync::{ActivePin, RequestedSources, Restriction};
use argosy_model::{
    AppProject, Application, ApplicationSource, Cluster, DestinationError, Hold,
    ManagedNamespaceMetadata, ObjectKey, ProjectError, Time, error_chain,
};
use parking_lot::Mutex;
use serde_json::Value;

use crate::apply::{ApplyError, Cause};
use crate::desired::{Desired, Manifest, Options, Placement};
use crate::diff::{Method, Migration};
use crate::live::{
    Address, Interest, Live, LiveCluster, LiveClusters, LiveError, LiveObject, WatchGuard,
};
use crate::object::Object;
use crate::settings::Settings;
use crate::tracking::is_namespace;

/// Each try after the first follows a conflict.
const DELETE_TRIES: usize = 5;

pub struct Scope {
    /// With the spec of its pin, if it has one.
    pub app: Arc<Application>,
    pub pin: Option<ActivePin>,
    pub hold: Option<Arc<Hold>>,
    /// Its set is gated, and it has no pin.
    pub awaits_release: bool,
    pub instance: String,
    pub project: Arc<AppProject>,
    pub cluster: Arc<Cluster>,
    pub settings: Arc<Settings>,
    pub live: Arc<LiveCluster>,
    /// What the jq expressions have taken so far.
    pub jq_time: Mutex<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error("project {project} does not accept Applications in namespace {namespace}")]
    ForeignNamespace { project: String, namespace: String },
    #[error(transparent)]
    Cluster(#[from] DestinationError),
    #[error("cluster {server} cannot be used: {message}")]
    BadCredentials { server: String, message: String },
    #[error("project {project} does not allow namespace {namespace:?} on cluster {server}")]
    Destination { project: String, server: String, namespace: String },
    #[error("project {project} does not allow repository {url}")]
    Repository { project: String, url: String },
    #[error("the spec has none of source, sources and sourceHydrator")]
    NoSource,
    #[error("{0}")]
    IncompleteSource(String),
}

impl SpecError {
    /// Whether the spec may well be right, and what it names is missing or unreadable for now.
    pub fn is_doubt(&self) -> bool {
        match self {
            Self::Cluster(DestinationError::Missing | DestinationError::Both { .. }) => false,
            Self::Cluster(_) | Self::Project(_) | Self::BadCredentials { .. } => true,
            _ => false,
        }
    }
}

impl Scope {
    pub fn resolve(
        app: Arc<Application>,
        hub: &Hub,
        settings: Arc<Settings>,
        clusters: &LiveClusters,
    ) -> Result<Self, SpecError> {
        let pin = hub.gates().pin_of(&app);
        let awaits_release = pin.is_none() && hub.is_gated(&app);
        let app = pin.as_ref().map(|pin| Arc::new(pin.release.put_into(&app))).unwrap_or(app);

        let cluster = hub.config().cluster_for(&app.spec.destination)?;
        let name = app.spec.project_name();
        let project = hub.project(name)?;
        if !project.permits_app_namespace(&app.metadata.namespace, hub.namespace()) {
            let namespace = app.metadata.namespace.clone();
            return Err(SpecError::ForeignNamespace { project: name.to_owned(), namespace });
        }

        let connection = hub.connection(&cluster).map_err(|error| SpecError::BadCredentials {
            server: cluster.server.clone(),
            message: error_chain(&error),
        })?;
        let live = clusters.get(connection, &cluster.namespaces, &settings.tracking);

        Ok(Self {
            instance: app.instance_name(hub.namespace()),
            hold: hub.hold_on(&app),
            app,
            pin,
            awaits_release,
            project,
            cluster,
            settings,
            live,
            jq_time: Mutex::default(),
        })
    }

    /// The sources of its pin, or else of its spec.
    pub fn requested(&self) -> RequestedSources {
        let revisions = self.pin.iter().flat_map(|pin| pin.release.revisions.clone()).collect();
        RequestedSources { revisions, ..RequestedSources::of_spec(&self.app) }
    }

    /// A field of a newer Argo CD may be one that forbids what we would do.
    pub fn unknown_field(&self) -> Option<Restriction> {
        let own = self.app.metadata.unknown_field_names().map(|field| format!("it has {field}"));
        let of_project = self
            .project
            .metadata
            .unknown_field_names()
            .map(|field| format!("its project has {field}"));
        own.chain(of_project).next().map(Restriction::UnknownField)
    }

    pub fn is_rolled_back(&self) -> bool {
        self.pin.as_ref().is_some_and(|pin| pin.is_rollback)
    }

    /// Whether the project allows deploying these sources to the Application's destination.
    pub fn check(&self, sources: &[ApplicationSource]) -> Result<(), SpecError> {
        let (project, namespace) = (|| self.project.metadata.name.clone(), self.namespace());
        if sources.is_empty() {
            return Err(SpecError::NoSource);
        }
        if let Some(omission) = sources.iter().find_map(ApplicationSource::omission) {
            return Err(SpecError::IncompleteSource(omission));
        }

        if let Some(source) = sources.iter().find(|source| !self.project.permits_source(source)) {
            return Err(SpecError::Repository {
                project: project(),
                url: without_credentials(&source.repo_url),
            });
        }

        if !self.project.permits_destination(&self.cluster, namespace) {
            let (server, namespace) = (self.cluster.server.clone(), namespace.to_owned());
            return Err(SpecError::Destination { project: project(), server, namespace });
        }
        Ok(())
    }

    /// Why the project forbids touching this object, if it does.
    pub fn prohibition(&self, key: &ObjectKey) -> Option<String> {
        let (project, namespaced) = (&self.project.metadata.name, !key.namespace.is_empty());
        if !self.project.permits_resource(&key.group, &key.kind, &key.name, namespaced) {
            Some(format!(
                "resource {}:{} is not permitted in project {project}",
                key.group, key.kind
            ))
        } else if namespaced && !self.project.permits_destination(&self.cluster, &key.namespace) {
            Some(format!("namespace {} is not permitted in project {project}", key.namespace))
        } else {
            None
        }
    }

    /// How many requests the Application may have in flight.
    pub fn parallel_requests(&self) -> usize {
        self.live.client().parallel_requests()
    }

    pub fn namespace(&self) -> &str {
        &self.app.spec.destination.namespace
    }

    pub fn options(&self) -> Options<'_> {
        options_of(&self.app)
    }

    pub fn managed_namespace_metadata(&self) -> Option<&ManagedNamespaceMetadata> {
        self.app.spec.managed_namespace_metadata()
    }

    /// Whether this is the destination namespace, and the sync policy keeps it in being.
    pub fn manages_namespace(&self, key: &ObjectKey) -> bool {
        is_namespace(key)
            && key.name == self.namespace()
            && (self.managed_namespace_metadata().is_some()
                || self.options().enabled("CreateNamespace"))
    }

    /// Whether somebody has confirmed deletions since `time`. An older approval was for others.
    pub fn deletion_approved_since(&self, time: Option<Time>) -> bool {
        let approval = self.app.metadata.annotations.get(DELETION_APPROVED);
        let approved = approval.and_then(|text| chrono::DateTime::parse_from_rfc3339(text).ok());
        approved.zip(time).is_some_and(|(approved, time)| approved >= time.0)
    }

    pub fn method(&self, options: Options<'_>) -> Method<'_> {
        if !options.enabled("ServerSideApply") {
            return Method::Client;
        }

        let is_off = options.disabled("ClientSideApplyMigration")
            || options.enabled("DisableClientSideApplyMigration");
        let named = self.app.metadata.annotation(MIGRATION_MANAGER);
        Method::Server(if is_off { Migration::Off } else { Migration::On(named) })
    }

    pub fn is_self(&self, key: &ObjectKey) -> bool {
        is_own_key(key, &self.app)
    }

    /// The client for writes: the project's ServiceAccount, where impersonation is on.
    pub fn writer(&self) -> Result<Client, ApplyError> {
        if !self.settings.impersonate {
            return Ok(self.live.client().clone());
        }

        let account = self.project.account_to_impersonate(
            &self.cluster,
            &self.app,
            self.settings.enforces_impersonation,
        );
        let (account, client) = (
            account.map_err(|error| ApplyError::invalid(error_chain(&error)))?,
            self.live.client(),
        );
        Ok(account.map_or_else(|| client.clone(), |account| client.impersonating(account)))
    }

    pub fn desired(&self, objects: Vec<Value>, discovery: &Discovery) -> Desired {
        let placement = Placement {
            instance: &self.instance,
            namespace: self.namespace(),
            server: &self.cluster.server,
            settings: &self.settings,
            scope: &|group, kind| Some(discovery.preferred(group, kind)?.namespaced),
        };
        Desired::new(objects, &placement)
    }

    /// The live objects that the Application owns or `desired` names, as far as its project lets
    /// it see them.
    pub async fn view(
        &self,
        desired: &Desired,
        watch_guard: &mut Option<WatchGuard>,
    ) -> Result<Live, LiveError> {
        let status = &self.app.status;
        let results = status
            .operation_state
            .iter()
            .flat_map(|state| &state.sync_result)
            .flat_map(|result| &result.resources);

        let former = status
            .resources
            .iter()
            .map(|resource| Address { key: resource.key(), version: &resource.version });

        // A sync lists the namespace that it created, which is no resource of the Application.
        let synced = results
            .filter(|result| result.kind != "Namespace")
            .map(|result| Address { key: result.key(), version: &result.version });
        let mut interest = Interest {
            objects: desired.manifests().map(address_of).collect(),
            former: former
                .chain(synced)
                .filter(|address| self.is_in_bounds(&address.key))
                .collect(),
        };

        interest.objects.retain(|address| self.may_see(&address.key));
        interest.former.retain(|address| self.may_see(&address.key));
        if let Some(outside) =
            interest.objects.iter().find(|address| !self.is_in_bounds(&address.key))
        {
            return Err(LiveError::OutOfBounds {
                server: self.cluster.server.clone(),
                key: outside.key.to_string(),
            });
        }

        // The guard before this one keeps the watches running until the new one has them.
        let _before = watch_guard.take();
        let mut live =
            self.live.view(&interest, watch_guard.insert(WatchGuard::new(&self.instance))).await?;
        live.objects.retain(|key, _| self.may_see(key));
        Ok(live)
    }

    /// Starts watching every kind that holds objects marked as the Application's. A new status
    /// does not list the kinds that an earlier Application of this name left behind.
    pub async fn watch_inherited(&self, since: Instant) -> Result<WatchGuard, LiveError> {
        let is_managed = |resource: &ApiResource| {
            !self.settings.filter.excludes(&resource.group, &resource.kind, &self.cluster.server)
        };
        let samples = self.live.inventory(&self.instance, since, is_managed).await?;

        let visible = samples.into_iter().filter(|key| self.may_see(key) && self.is_in_bounds(key));
        let former = visible.map(|key| Address { key, version: "" }).collect();
        let mut watch_guard = WatchGuard::new(&self.instance);
        self.live.view(&Interest { objects: Vec::new(), former }, &mut watch_guard).await?;
        Ok(watch_guard)
    }

    fn may_see(&self, key: &ObjectKey) -> bool {
        self.prohibition(key).is_none()
            && !self.settings.filter.excludes(&key.group, &key.kind, &self.cluster.server)
    }

    fn is_in_bounds(&self, key: &ObjectKey) -> bool {
        let Cluster { namespaces, cluster_resources, .. } = &*self.cluster;
        namespaces.is_empty()
            || namespaces.contains(&key.namespace)
            || (key.namespace.is_empty() && *cluster_resources)
    }

    /// Deletes this very object. False if it is left alone: another object has taken its name
    /// since it was seen, or another Application has taken it over.
    pub async fn delete(
        &self,
        client: &Client,
        key: &ObjectKey,
        object: &LiveObject,
        propagation: Propagation,
    ) -> Result<bool, ApplyError> {
        let (resource, ObjectKey { namespace, name, .. }) = (self.resource(key).await?, key);
        let failed = |error| ApplyError::new(&error, &[]);
        let mut version = object.resource_version;
        for _ in 0..DELETE_TRIES {
            let options = DeleteOptions {
                uid: Some(object.uid.to_string()),
                resource_version: (version != 0).then(|| version.to_string()),
                propagation,
                dry_run: false,
            };
            match client.delete(&resource, namespace, name, &options).await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome.map(|()| true).map_err(failed),
            }
            let now = self.live.client().get(&resource, namespace, name).await.map_err(failed)?;
            let Some(now) = now.map(|now| LiveObject::new(now, &self.settings.tracking)) else {
                return Ok(true);
            };
            if (&now.uid, &now.owner) != (&object.uid, &object.owner) {
                return Ok(false);
            }
            version = now.resource_version;
        }

        Err(ApplyError { cause: Cause::Unavailable, message: format!("{key} keeps changing") })
    }

    pub async fn resource(&self, key: &ObjectKey) -> Result<ApiResource, ApplyError> {
        let discovery = self.live.discovery().await?;
        let resource = discovery.preferred(&key.group, &key.kind).cloned();
        resource.ok_or_else(|| ApplyError::invalid(format!("the cluster has no kind {}", key.kind)))
    }
}

/// Whether the key is the Application's own, as in an app-of-apps that manages itself.
pub fn is_own_key(key: &ObjectKey, app: &Application) -> bool {
    (&*key.group, &*key.kind) == ("argoproj.io", "Application")
        && (&key.namespace, &key.name) == (&app.metadata.namespace, &app.metadata.name)
}

pub fn options_of(app: &Application) -> Options<'_> {
    Options::new(app.spec.sync_policy.as_ref().map_or(&[], |policy| &policy.sync_options))
}

fn address_of(manifest: &Manifest) -> Address<'_> {
    Address { key: manifest.key.clone(), version: manifest.body.version() }
}

pub fn without_credentials(url: &str) -> String {
    match url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split_once('@')?))) {
        Some((scheme, (user, place))) if !user.contains('/') => format!("{scheme}://{place}"),
        _ => url.to_owned(),
    }
}

impl From<LiveError> for ApplyError {
    fn from(error: LiveError) -> Self {
        Self { cause: Cause::Unavailable, message: error.to_string() }
    }
}
