//! Labels the Secrets that ask for it with their cluster's version, for generators to select by.

use std::time::Duration;

use argosy_cluster::{ApiResource, Claim, Hub, Patch, WriteOptions};
use argosy_model::Cluster;
use argosy_model::names::label::{AUTO_LABEL_CLUSTER_INFO, KUBERNETES_VERSION};
use futures::{StreamExt, stream};
use serde_json::json;

const INTERVAL: Duration = Duration::from_mins(1);
const VERSION_KEPT_FOR: Duration = Duration::from_mins(10);
const AT_ONCE: usize = 8;

pub async fn keep_current(hub: &Hub) {
    let mut changes = hub.config_changes();
    loop {
        let mut clusters = changes.borrow_and_update().clusters().to_vec();
        clusters.retain(|it| {
            it.labels.get(AUTO_LABEL_CLUSTER_INFO).is_some_and(|value| value == "true")
        });
        if hub.ownership().owns(&Claim::Duty("cluster labels".to_owned())) {
            stream::iter(clusters)
                .for_each_concurrent(AT_ONCE, |cluster| async move {
                    label(hub, &cluster).await.unwrap_or_default();
                })
                .await;
        }

        if let Ok(Err(_)) = tokio::time::timeout(INTERVAL, changes.changed()).await {
            return;
        }
    }
}

/// A cluster that is away keeps its label.
async fn label(hub: &Hub, cluster: &std::sync::Arc<Cluster>) -> Option<()> {
    let discovery =
        Box::pin(hub.connection(cluster).ok()?.discovery_within(VERSION_KEPT_FOR)).await.ok()?;
    let version = discovery.server_version().split(['-', '+']).next()?;
    let name = cluster
        .secret_name
        .as_ref()
        .filter(|_| cluster.labels.get(KUBERNETES_VERSION).is_none_or(|it| it != version))?;

    let patch = json!({"metadata": {"labels": {KUBERNETES_VERSION: version}}});
    let written = hub
        .client()
        .patch(
            &ApiResource::secrets(),
            hub.namespace(),
            name,
            Patch::Merge(&patch),
            &WriteOptions::default(),
        )
        .await;
    written
        .inspect_err(|error| tracing::warn!(name, %error, "could not label a cluster"))
        .ok()
        .map(drop)
}
