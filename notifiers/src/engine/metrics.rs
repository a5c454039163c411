//! Argo CD's two notification series, and ours.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};

use super::leadership::Leadership;

type Counters = Family<Vec<(&'static str, String)>, Counter>;

#[derive(Default)]
pub(super) struct Metrics {
    attempts: Counters,
    evaluations: Counters,
    failures: Counters,
    problems: Gauge,
}

impl Metrics {
    pub fn register(
        registry: &argosy_cluster::Metrics,
        leadership: Arc<Mutex<Weak<Leadership>>>,
    ) -> Self {
        let metrics = Self::default();
        for (name, help, counters) in [
            (
                "argocd_notifications_deliveries",
                "Attempts to deliver a notification",
                &metrics.attempts,
            ),
            (
                "argocd_notifications_trigger_eval",
                "Evaluations of a trigger's conditions",
                &metrics.evaluations,
            ),
            (
                "argosy_notifications_failed",
                "Notifications that were refused, expired or could not be made",
                &metrics.failures,
            ),
        ] {
            registry.register(name, help, counters.clone());
        }

        let help = "Errors and warnings in the notification settings";
        registry.register("argosy_notifications_settings_problems", help, metrics.problems.clone());
        registry.register_collector(Pending(leadership));
        metrics
    }

    pub fn count_attempt(&self, trigger: &str, service: &str, succeeded: bool) {
        let succeeded = ("succeeded", succeeded.to_string());
        self.attempts
            .get_or_create(&vec![
                ("service", service.into()),
                succeeded,
                ("trigger", trigger.into()),
            ])
            .inc();
    }

    pub fn count_evaluation(&self, trigger: &str, triggered: bool) {
        self.evaluations
            .get_or_create(&vec![("name", trigger.into()), ("triggered", triggered.to_string())])
            .inc();
    }

    pub fn count_failure(&self, trigger: &str, service: &str) {
        self.failures
            .get_or_create(&vec![("service", service.into()), ("trigger", trigger.into())])
            .inc();
    }

    pub fn set_problems(&self, count: usize) {
        self.problems.set(i64::try_from(count).unwrap_or(i64::MAX));
    }
}

/// Counts the outbox at each scrape.
#[derive(Debug)]
struct Pending(Arc<Mutex<Weak<Leadership>>>);

impl Collector for Pending {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let Some(leadership) = self.0.lock().upgrade() else { return Ok(()) };
        let (loaded, pending) = (leadership.shared.loaded(), leadership.outbox.pending());
        let mut counts: BTreeMap<&str, i64> =
            loaded.settings.services.keys().map(|name| (name.as_str(), 0)).collect();

        for entry in &pending {
            *counts.entry(&entry.to.service).or_default() += 1;
        }

        let help = "Notifications that wait in the outbox.";
        let mut family = encoder.encode_descriptor(
            "argosy_notifications_pending",
            help,
            None,
            MetricType::Gauge,
        )?;

        for (service, count) in counts {
            ConstGauge::new(count).encode(family.encode_family(&[("service", service)])?)?;
        }
        Ok(())
    }
}
