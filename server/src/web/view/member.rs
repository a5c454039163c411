//! An Application as lists and grids see it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use argosy_model::sync::SyncRecord;
use argosy_model::{
    Application, ApplicationSource, Config, IN_CLUSTER_SERVER, OwnerReference, SyncStatusCode,
    Time, short_revision,
};
use serde_json::{Value, json};

use super::{State, application_path};
use crate::Rights;
use crate::names::without_password;
use crate::rbac::CLUSTERS;

/// Clusters' names, by their servers.
pub type ClusterNames = HashMap<String, String>;

/// Of the clusters that these rights allow seeing, and of those that one of these Applications
/// names: a cluster that some reach by its name and some by its address is still one.
pub fn cluster_names(config: &Config, rights: &Rights, apps: &[Arc<Application>]) -> ClusterNames {
    let named: HashSet<_> = apps.iter().map(|app| &app.spec.destination.name).collect();

    let visible = config.clusters().iter().filter(|cluster| match cluster.project.as_str() {
        _ if named.contains(&cluster.name) => true,
        "" => rights.allow(CLUSTERS, "get", &cluster.server),
        project => rights.allow(CLUSTERS, "get", &format!("{project}/{}", cluster.server)),
    });
    visible.map(|cluster| (cluster.server.clone(), cluster.name.clone())).collect()
}

#[derive(Clone, Copy)]
pub struct FleetCell<'a> {
    pub app: &'a Application,
    pub cluster: &'a str,
    pub state: State,
}

impl<'a> FleetCell<'a> {
    pub fn new(app: &'a Application, names: &'a ClusterNames) -> Self {
        let destination = &app.spec.destination;
        let server = destination.server.trim_end_matches('/');
        let cluster = match names.get(server).filter(|name| !name.is_empty()) {
            Some(name) => name,
            None if server.is_empty() => &destination.name,
            None if server == IN_CLUSTER_SERVER => "in-cluster",
            None => server.trim_start_matches("https://"),
        };
        Self { app, cluster, state: State::of(app) }
    }

    pub fn name(&self) -> &'a str {
        &self.app.metadata.name
    }

    pub fn owner(&self) -> Option<&'a OwnerReference> {
        self.app.metadata.owner_references.iter().find(|owner| owner.kind == "ApplicationSet")
    }

    pub fn last_deployed(&self) -> Option<Time> {
        self.app.status.history.last()?.deployed_at
    }

    /// What the sources name now.
    pub fn target_revision(&self) -> String {
        short_revisions(&self.app.status.sync.revision, &self.app.status.sync.revisions)
    }

    /// What the cluster runs: the target if that is what was deployed, or else the last deployment.
    pub fn running_revision(&self) -> String {
        let has_target = SyncRecord::of(self.app).is_some_and(|record| {
            record.attempt.is_some_and(|it| it.content == record.compared && it.failure.is_none())
        });

        match self.app.status.history.last() {
            _ if self.app.status.sync.status == SyncStatusCode::Synced => self.target_revision(),
            Some(_) if has_target && self.app.status.sync.status == SyncStatusCode::OutOfSync => {
                self.target_revision()
            }
            Some(last) => short_revisions(&last.revision, &last.revisions),
            None => String::new(),
        }
    }

    /// What every list shows of it.
    pub fn summary(&self) -> Value {
        json!({
            "name": self.name(),
            "path": application_path(&self.app.metadata.object_name()),
            "cluster": self.cluster,
            "state": self.state,
            "group": self.state.group().as_str(),
            "reason": self.state.reason(self.app),
            "sync": self.app.status.sync.status,
            "health": self.app.status.health.status,
            "running": self.running_revision(),
            "target": self.target_revision(),
        })
    }
}

pub fn short_revisions(one: &str, several: &[String]) -> String {
    let mut revisions: Vec<_> = several.iter().map(|revision| short_revision(revision)).collect();
    revisions.dedup();
    if revisions.is_empty() { short_revision(one).to_owned() } else { revisions.join(", ") }
}

pub fn describe_source(source: &ApplicationSource) -> Value {
    let url = without_password(&source.repo_url);
    json!({
        "repository": url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).trim_end_matches(".git"),
        "url": url,
        "path": if source.chart.is_empty() { &source.path } else { &source.chart },
        "revision": if source.target_revision.is_empty() { "HEAD".to_owned() } else { short_revisions(&source.target_revision, &[]) },
    })
}
