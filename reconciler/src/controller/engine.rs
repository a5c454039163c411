//! What all passes share.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::backoff::Backoff;
use argosy_model::{Application, ConfigMap};
use argosy_sources::Sources;
use parking_lot::Mutex;

use super::dependencies::Dependencies;
use super::memory::Worklist;
use super::warm_up::WarmUp;
use crate::health::Customizations;
use crate::live::LiveClusters;
use crate::metrics::Counters;
use crate::scope::{Scope, SpecError};
use crate::settings::Settings;
use crate::status::StatusWriter;

pub struct ReconcilerOptions {
    /// Compare, write nothing, and report where the stored status says otherwise.
    pub observe: bool,
    /// A sync that runs longer, retries included, is terminated.
    pub sync_timeout: Option<Duration>,
    pub heal_backoff: Backoff,
    pub customizations: Customizations,
}

pub struct Engine {
    pub hub: Hub,
    pub sources: Sources,
    pub options: ReconcilerOptions,
    pub counters: Counters,
    pub(super) worklist: Arc<Worklist>,
    pub(super) warm_up: WarmUp,
    pub(super) dependencies: Dependencies,
    clusters: LiveClusters,
    settings: Mutex<Option<ReadSettings>>,
}

/// Settings, and the `argocd-cm` that they were read from.
type ReadSettings = (Option<Arc<ConfigMap>>, Arc<Settings>);

impl Engine {
    pub fn new(hub: Hub, sources: Sources, options: ReconcilerOptions) -> Self {
        let worklist = Arc::new(Worklist::new(hub.clone()));
        Self {
            counters: Counters::register(hub.metrics()),
            clusters: LiveClusters::new(worklist.clone()),
            warm_up: WarmUp::default(),
            dependencies: Dependencies::default(),
            settings: Mutex::default(),
            hub,
            sources,
            options,
            worklist,
        }
    }

    /// The same `Arc` for as long as the data of `argocd-cm` stays the same.
    pub fn settings(&self) -> Arc<Settings> {
        let mut cached = self.settings.lock();
        let config = self.hub.config();
        let source = config.config_map("argocd-cm");
        cached.take_if(|(known, _)| match (known.as_ref(), source) {
            (Some(known), Some(source)) => !Arc::ptr_eq(known, source) && known.data != source.data,
            (known, source) => known.is_some() != source.is_some(),
        });

        let read = || {
            let settings = Settings::new(&config, &self.options.customizations);
            let errors = settings.errors.iter().map(ToString::to_string);
            for problem in errors.chain(settings.health.problems().iter().cloned()) {
                tracing::warn!("{problem}");
            }
            (source.cloned(), Arc::new(settings))
        };
        cached.get_or_insert_with(read).1.clone()
    }

    pub fn with_true_revision(&self, app: Arc<Application>) -> Arc<Application> {
        self.worklist.revisions.put_into(&self.hub, app)
    }

    pub fn scope(&self, app: Arc<Application>) -> Result<Scope, SpecError> {
        Scope::resolve(app, &self.hub, self.settings(), &self.clusters)
    }

    /// Whether this replica may act for the Application now.
    pub(super) fn is_responsible_for(&self, app: &Application) -> bool {
        let cluster = self.hub.config().cluster_for(&app.spec.destination);
        let is_paused = app.is_paused() || cluster.is_ok_and(|cluster| cluster.is_paused());

        !is_paused && self.hub.ownership().owns_application(app)
    }

    pub(super) fn writer(&self) -> StatusWriter<'_> {
        StatusWriter { hub: &self.hub, counters: &self.counters }
    }
}
