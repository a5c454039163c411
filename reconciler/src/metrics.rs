//! The reconciler's Prometheus series. Those named `argocd_*` have Argo CD's labels.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use argosy_cluster::{Hub, Metrics};
use argosy_model::{Application, OperationState};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;

type Labels = Vec<(&'static str, String)>;

const RECONCILE_BUCKETS: [f64; 9] = [0.01, 0.05, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];

#[derive(Clone, Copy)]
pub enum Tier {
    Remembered,
    Local,
    Server,
}

pub struct Counters {
    tiers: [Counter; 3],
    reconciles: Family<Labels, Histogram, fn() -> Histogram>,
    syncs: Family<Labels, Counter>,
    sync_seconds: Family<Labels, Counter<f64, AtomicU64>>,
    orphans: Family<Labels, Gauge>,
    /// Applications that are being worked on, or wait for their turn.
    pub active: Gauge,
    pub disagreements: Gauge,
}

impl Counters {
    pub fn register(metrics: &Metrics) -> Self {
        let judged = Family::<Labels, Counter>::default();
        let counters = Self {
            tiers: ["remembered", "local", "server"]
                .map(|tier| judged.get_or_create(&vec![("tier", tier.into())]).clone()),
            reconciles: Family::new_with_constructor(|| Histogram::new(RECONCILE_BUCKETS)),
            syncs: Family::default(),
            sync_seconds: Family::default(),
            orphans: Family::default(),
            active: Gauge::default(),
            disagreements: Gauge::default(),
        };

        metrics.register("argosy_diff", "Objects judged, by the tier that decided", judged);
        metrics.register(
            "argocd_app_reconcile",
            "Seconds that reconciling an Application took",
            counters.reconciles.clone(),
        );

        metrics.register("argocd_app_sync", "Finished syncs", counters.syncs.clone());
        metrics.register(
            "argocd_app_sync_duration_seconds",
            "Seconds spent in syncs",
            counters.sync_seconds.clone(),
        );

        metrics.register(
            "argocd_app_orphaned_resources_count",
            "Orphans in an Application's namespace",
            counters.orphans.clone(),
        );
        metrics.register(
            "argosy_reconcile_queue_depth",
            "Applications in hand or waiting their turn",
            counters.active.clone(),
        );

        metrics.register(
            "argosy_observe_disagreements",
            "Applications whose stored status differs from ours",
            counters.disagreements.clone(),
        );
        counters
    }

    pub fn judged(&self, tier: Tier) {
        self.tiers[tier as usize].inc();
    }

    pub fn reconciled(&self, app: &Application, server: &str, took: Duration) {
        let labels =
            vec![("namespace", app.metadata.namespace.clone()), ("dest_server", server.to_owned())];
        self.reconciles.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub fn synced(&self, hub: &Hub, app: &Application, state: &OperationState) {
        let server =
            hub.config().cluster_for(&app.spec.destination).map(|cluster| cluster.server.clone());
        let mut labels = identity(app);
        labels.push(("dest_server", server.unwrap_or_default()));

        if let (Some(started), Some(finished)) = (state.started_at, state.finished_at) {
            self.sync_seconds
                .get_or_create(&labels)
                .inc_by((finished.0 - started.0).as_seconds_f64().max(0.0));
        }

        let dry_run = state.operation.sync.as_ref().is_some_and(|request| request.dry_run);
        labels.extend([("phase", state.phase.to_string()), ("dry_run", dry_run.to_string())]);
        self.syncs.get_or_create(&labels).inc();
    }

    pub fn orphaned(&self, app: &Application, count: usize) {
        self.orphans.get_or_create(&identity(app)).set(i64::try_from(count).unwrap_or(i64::MAX));
    }

    /// Drops a deleted Application's series, which would otherwise pile up with every preview.
    pub fn forget(&self, app: &Application, server: &str) {
        let mut labels = identity(app);
        self.orphans.remove(&labels);
        labels.push(("dest_server", server.to_owned()));
        self.sync_seconds.remove(&labels);

        for phase in argosy_model::OperationPhase::ALL {
            for dry_run in [false, true] {
                let outcome = [("phase", phase.to_string()), ("dry_run", dry_run.to_string())];
                self.syncs.remove(&labels.iter().cloned().chain(outcome).collect());
            }
        }
    }
}

fn identity(app: &Application) -> Labels {
    let metadata = &app.metadata;
    vec![
        ("namespace", metadata.namespace.clone()),
        ("name", metadata.name.clone()),
        ("project", app.spec.project_name().to_owned()),
    ]
}
