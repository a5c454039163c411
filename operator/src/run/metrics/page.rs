//! Writes families of samples that were worked out on the spot.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

pub struct Page<'a>(pub DescriptorEncoder<'a>);

#[derive(Default)]
pub struct Labels<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Labels<'a> {
    pub fn with(mut self, name: &'a str, value: impl Into<Cow<'a, str>>) -> Self {
        self.0.push((name.into(), value.into()));
        self
    }

    /// Kubernetes labels under Argo CD's names: `team-name` becomes `label_team_name`.
    pub fn with_chosen(mut self, chosen: &[String], labels: &'a BTreeMap<String, String>) -> Self {
        for key in chosen {
            let name = format!("label_{}", key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            if self.0.iter().all(|(taken, _)| *taken != name) {
                self.0.push((name.into(), labels.get(key).map_or("", String::as_str).into()));
            }
        }
        self
    }
}

impl Page<'_> {
    pub fn gauge<'a>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a>, usize)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        samples.into_iter().try_for_each(|(labels, value)| {
            family.encode_family(&labels.0)?.encode_gauge(&i64::try_from(value).unwrap_or(i64::MAX))
        })
    }

    /// A gauge of ones, whose labels carry the information.
    pub fn info<'a>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = Labels<'a>>,
    ) -> fmt::Result {
        self.gauge(name, help, samples.into_iter().map(|labels| (labels, 1)))
    }

    pub fn counter<'a>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a>, u64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        samples.into_iter().try_for_each(|(labels, value)| {
            family.encode_family(&labels.0)?.encode_counter::<NoLabelSet, _, u64>(&value, None)
        })
    }
}
