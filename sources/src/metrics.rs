//! What fetching and rendering cost.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use argosy_cluster::Metrics;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;

use crate::SourceType;

type Labels = Vec<(&'static str, String)>;
type Durations = Family<Labels, Histogram, fn() -> Histogram>;

#[derive(Clone)]
pub(crate) struct Counters {
    git_requests: Family<Labels, Counter>,
    git_failures: Family<Labels, Counter>,
    git_seconds: Durations,
    render_seconds: Durations,
    renders: Arc<AtomicU64>,
    lookups: Family<[(&'static str, &'static str); 1], Counter>,
    pub cache_bytes: Gauge,
}

impl Counters {
    pub fn new(metrics: Option<&Metrics>) -> Self {
        let buckets = || Histogram::new([0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 20.0]);
        let counters = Self {
            git_requests: Family::default(),
            git_failures: Family::default(),
            git_seconds: Family::new_with_constructor(buckets),
            render_seconds: Family::new_with_constructor(buckets),
            renders: Arc::default(),
            lookups: Family::default(),
            cache_bytes: Gauge::default(),
        };

        if let Some(metrics) = metrics {
            counters.clone().register(metrics);
        }
        counters
    }

    fn register(self, metrics: &Metrics) {
        metrics.register("argocd_git_request", "Fetches from Git", self.git_requests);
        metrics.register("argocd_git_fetch_fail", "Fetches that failed", self.git_failures);
        metrics.register(
            "argocd_git_request_duration_seconds",
            "Time of fetches",
            self.git_seconds,
        );

        metrics.register("argosy_render_duration_seconds", "Time of renders", self.render_seconds);
        metrics.register("argosy_render_cache", "Lookups in the render cache", self.lookups);
        metrics.register("argosy_render_cache_bytes", "Renders kept in memory", self.cache_bytes);
    }

    pub fn fetched(&self, url: &str, duration: Duration, succeeded: bool) {
        let labels = vec![("repo", url.to_owned()), ("request_type", "fetch".into())];
        self.git_requests.get_or_create(&labels).inc();
        self.git_seconds.get_or_create(&labels).observe(duration.as_secs_f64());
        if !succeeded {
            self.git_failures.get_or_create(&labels[..1].to_vec()).inc();
        }
    }

    pub fn rendered(&self, tool: SourceType, duration: Duration) {
        self.renders.fetch_add(1, Ordering::Relaxed);
        let labels = vec![("tool", tool.as_str().to_owned())];
        self.render_seconds.get_or_create(&labels).observe(duration.as_secs_f64());
    }

    pub fn looked_up(&self, hit: bool) {
        self.lookups.get_or_create(&[("result", if hit { "hit" } else { "miss" })]).inc();
    }

    pub fn renders(&self) -> u64 {
        self.renders.load(Ordering::Relaxed)
    }
}
