//! The engine's series, under Argo CD's names.

use std::{fmt, time::Duration};

use argosy_cluster::Hub;
use argosy_model::ObjectName;
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{MetricType, family::Family, gauge::ConstGauge, histogram::Histogram},
};

use crate::HeldDeletions;

type Labels = Vec<(&'static str, String)>;

pub(super) struct PassTimes(Family<Labels, Histogram, fn() -> Histogram>);

pub(super) fn register(hub: &Hub) -> PassTimes {
    let histogram: fn() -> Histogram = || Histogram::new([0.01, 0.05, 0.25, 1.0, 5.0, 30.0, 120.0]);
    let times = Family::new_with_constructor(histogram);
    hub.metrics().register(
        "argocd_appset_reconcile",
        "Seconds spent in a pass over a set",
        times.clone(),
    );

    hub.metrics().register_collector(Sets(hub.clone()));
    PassTimes(times)
}

fn labels(set: &ObjectName) -> Labels {
    vec![("namespace", set.namespace.clone()), ("name", set.name.clone())]
}

impl PassTimes {
    pub(super) fn observe(&self, set: &ObjectName, time: Duration) {
        self.0.get_or_create(&labels(set)).observe(time.as_secs_f64());
    }

    pub(super) fn forget(&self, set: &ObjectName) {
        self.0.remove(&labels(set));
    }
}

struct Sets(Hub);

impl fmt::Debug for Sets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApplicationSet metrics")
    }
}

impl Collector for Sets {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let (name, help) = ("argosy_appset_held_deletions", "The deletions that wait for approval");
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
        for set in self.0.application_sets().list() {
            let count: i64 =
                HeldDeletions::of(&set).and_then(|held| held.count.try_into().ok()).unwrap_or(0);
            ConstGauge::new(count)
                .encode(family.encode_family(&labels(&set.metadata.object_name()))?)?;
        }

        Ok(())
    }
}
