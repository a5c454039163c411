//! The one Prometheus registry. Each crate registers its own series.

use std::sync::Arc;

use parking_lot::RwLock;
use prometheus_client::collector::Collector;
use prometheus_client::registry::{Metric, Registry};

#[derive(Clone, Default)]
pub struct Metrics(Arc<RwLock<Registry>>);

impl Metrics {
    /// A counter's name gains `_total`, and the help text a full stop.
    pub fn register(&self, name: impl Into<String>, help: impl Into<String>, metric: impl Metric) {
        self.0.write().register(name, help, metric);
    }

    /// For series that are worked out when they are scraped.
    pub fn register_collector(&self, collector: impl Collector) {
        self.0.write().register_collector(Box::new(collector));
    }

    /// Every series, in the Prometheus text format.
    pub fn encode(&self) -> String {
        let mut text = String::new();
        if prometheus_client::encoding::prometheus_text::encode(&mut text, &self.0.read()).is_err()
        {
            tracing::warn!("a collector failed, so the metrics are incomplete");
        }
        text
    }
}
