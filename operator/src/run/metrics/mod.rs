//! The series that describe the fleet, read from the stores at each scrape. A replica reports only
//! what it owns, so that sums over replicas are right. The engines register their own counters.

mod applications;
mod clusters;
mod page;
mod replica;

use std::fmt;

use argosy_cluster::Hub;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;

use self::page::Page;

#[derive(Clone, clap::Args)]
#[group(id = "metrics")]
#[command(next_help_heading = "Metrics")]
pub struct Flags {
    /// Labels to publish in argocd_app_labels
    #[arg(long = "metrics-application-labels", env = "ARGOSY_METRICS_APPLICATION_LABELS")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    application_labels: Vec<String>,
    /// Condition types to publish in argocd_app_condition [default: all]
    #[arg(long = "metrics-application-conditions", env = "ARGOSY_METRICS_APPLICATION_CONDITIONS")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    conditions: Vec<String>,
    /// Labels to publish in argocd_appset_labels
    #[arg(long = "metrics-applicationset-labels", env = "ARGOSY_METRICS_APPLICATIONSET_LABELS")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    set_labels: Vec<String>,
    /// Labels to publish in argocd_cluster_labels
    #[arg(long = "metrics-cluster-labels", env = "ARGOSY_METRICS_CLUSTER_LABELS")]
    #[arg(value_name = "LIST", value_delimiter = ',')]
    cluster_labels: Vec<String>,
}

struct Fleet {
    hub: Hub,
    flags: Flags,
}

pub fn register(hub: &Hub, flags: &Flags) {
    hub.metrics().register_collector(Fleet { hub: hub.clone(), flags: flags.clone() });
}

impl Collector for Fleet {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let page = &mut Page(encoder);
        applications::report(page, &self.hub, &self.flags)?;
        applications::report_sets(page, &self.hub, &self.flags)?;
        clusters::report(page, &self.hub, &self.flags)?;
        replica::report(page, &self.hub)
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Fleet")
    }
}
