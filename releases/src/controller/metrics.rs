//! The engine's series.

use std::collections::BTreeMap;
use std::fmt;

use argosy_cluster::Hub;
use argosy_model::{ApplicationSet, ReleaseOutcome, Time};
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::{MetricType, counter::Counter, family::Family, gauge::ConstGauge};

pub struct Outcomes(Family<[(&'static str, String); 3], Counter>);

pub fn register(hub: &Hub) -> Outcomes {
    let outcomes = Family::default();
    hub.metrics().register(
        "argosy_releases",
        "Gated releases, by what became of them",
        outcomes.clone(),
    );

    hub.metrics().register_collector(Gates(hub.clone()));
    Outcomes(outcomes)
}

impl Outcomes {
    pub fn count(&self, set: &ApplicationSet, outcome: ReleaseOutcome) {
        let (namespace, name) = (set.metadata.namespace.clone(), set.metadata.name.clone());
        self.0
            .get_or_create(&[
                ("namespace", namespace),
                ("name", name),
                ("outcome", outcome.to_string()),
            ])
            .inc();
    }
}

struct Gates(Hub);

impl fmt::Debug for Gates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("release metrics")
    }
}

impl Collector for Gates {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let holds = self
            .0
            .gates()
            .holds
            .list()
            .iter()
            .map(|it| i64::from(it.is_active(Time::now())))
            .sum::<i64>();
        ConstGauge::new(holds).encode(encoder.encode_descriptor(
            "argosy_holds",
            "Holds in force",
            None,
            MetricType::Gauge,
        )?)?;

        let help = "The lanes whose step is in this phase";
        let mut family =
            encoder.encode_descriptor("argosy_rollout_lanes", help, None, MetricType::Gauge)?;
        for rollout in self.0.gates().rollouts.list() {
            let mut counts = BTreeMap::<_, i64>::new();
            for step in
                rollout.status.lanes.iter().flat_map(|lane| &lane.steps).filter(|it| it.members > 0)
            {
                *counts
                    .entry((step.name.replace(['"', '\\', '\n'], "_"), step.phase.as_str()))
                    .or_default() += 1;
            }

            for ((step, phase), count) in counts {
                let labels = [
                    ("namespace", &*rollout.metadata.namespace),
                    ("name", &rollout.metadata.name),
                    ("step", &step),
                    ("phase", phase),
                ];
                ConstGauge::new(count).encode(family.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}
