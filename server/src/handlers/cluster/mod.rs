//! Destination clusters. A reply is built from what may be shown, so it has no credential.

pub(crate) mod write;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{Connection, ConnectionState};
use argosy_model::{Cluster, ClusterConfig, SECRET_TYPE_LABEL, Time};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::api::{Call, Reply};
use crate::error::{Code, Outcome};
use crate::json::{Fields, compact};
use crate::names::without_password;
use crate::rbac::CLUSTERS;

const PROBE_DEADLINE: Duration = Duration::from_secs(15);
/// A copy of the whole Secret, credentials and all.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How policies name a cluster or a repository.
pub(super) fn scoped(project: &str, address: &str) -> String {
    if project.is_empty() { address.to_owned() } else { format!("{project}/{address}") }
}

fn object(cluster: &Cluster) -> String {
    scoped(&cluster.project, &cluster.server)
}

/// The cluster that the request names, as policies name it.
pub fn addressed(call: &Call) -> Outcome<String> {
    named(call).map(|cluster| object(&cluster))
}

fn named(call: &Call) -> Outcome<Arc<Cluster>> {
    let id = call.text("id.value");
    let (server, name) = match call.text("id.type") {
        "name" => ("", id.into()),
        "name_escaped" => ("", percent_decode_str(id).decode_utf8_lossy()),
        _ if !id.is_empty() => (id, id.into()),
        _ => (
            call.first_text(&["server", "cluster.server"]),
            call.first_text(&["name", "cluster.name"]).into(),
        ),
    };
    let config = call.api.config();
    let clusters = || config.clusters().iter();
    let by_server = clusters()
        .find(|cluster| !server.is_empty() && cluster.server == server.trim_end_matches('/'));
    let found =
        by_server.or_else(|| clusters().find(|cluster| !name.is_empty() && cluster.name == name));
    found
        .cloned()
        .ok_or_else(|| call.hidden("cluster", if name.is_empty() { server } else { &name }))
}

pub fn list(call: &Call) -> Reply {
    let by_name = call.text("id.type").starts_with("name");
    let server = call.first_text(if by_name { &["server"] } else { &["id.value", "server"] });
    let name = call.first_text(if by_name { &["id.value", "name"] } else { &["name"] });
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    Reply::items(shown_where(call, &|cluster| {
        fits(server, &cluster.server) && fits(name, &cluster.name)
    }))
}

pub async fn get(call: Call) -> Outcome<Reply> {
    let cluster = named(&call)?;
    if let Ok(connection) = call.hub().connection(&cluster) {
        // The connection's state records the outcome.
        drop(timeout(PROBE_DEADLINE, connection.discovery()).await);
    }
    Ok(show(&call, &cluster.server))
}

pub async fn rediscover(call: Call) -> Outcome<Reply> {
    let cluster = named(&call)?;
    let connection =
        call.hub().connection(&cluster).map_err(|error| Code::Unavailable.caused_by(&error))?;
    connection.rediscover().await?;
    Ok(show(&call, &cluster.server))
}

fn show(call: &Call, server: &str) -> Reply {
    shown_where(call, &|cluster| cluster.server == server)
        .pop()
        .map_or_else(Reply::empty, Reply::One)
}

/// Those of the clusters that the caller may see. Asks none of them anything.
pub(super) fn shown_where(call: &Call, wanted: &dyn Fn(&Cluster) -> bool) -> Vec<Value> {
    let (config, rights) = (call.api.config(), call.rights());
    let mut applications: HashMap<String, usize> = HashMap::new();
    for app in call.hub().applications().list() {
        if let Ok(cluster) = config.cluster_for(&app.spec.destination) {
            *applications.entry(cluster.server.clone()).or_default() += 1;
        }
    }
    let connections = call.hub().connections();
    let connections: HashMap<_, _> =
        connections.iter().map(|one| (one.cluster().server.as_str(), &**one)).collect();
    let visible = config
        .clusters()
        .iter()
        .filter(|cluster| wanted(cluster) && rights.allow(CLUSTERS, "get", &object(cluster)));
    let shown = visible.map(|cluster| {
        let count = applications.get(&cluster.server).copied().unwrap_or_default();
        shown(cluster, connections.get(cluster.server.as_str()).copied(), count)
    });
    shown.collect()
}

fn shown(cluster: &Cluster, connection: Option<&Connection>, applications: usize) -> Value {
    let (status, message) =
        match (&cluster.problem, connection.map(Connection::state).unwrap_or_default()) {
            (Some(problem), _) => ("Failed", problem.to_string()),
            (None, ConnectionState::Failed(problem)) => ("Failed", without_password(&problem)),
            (None, ConnectionState::Connected) => ("Successful", String::new()),
            (None, ConnectionState::Unknown) => {
                ("Unknown", "This replica has not used the cluster.".to_owned())
            }
        };
    let state = json!({"status": status, "message": message, "attemptedAt": Time::now()});
    let discovery = connection.and_then(Connection::cached_discovery);
    let version = discovery.as_ref().map(|discovery| discovery.server_version());
    let (mut labels, mut annotations) = (cluster.labels.clone(), cluster.annotations.clone());
    labels.remove(SECRET_TYPE_LABEL);
    annotations.remove(LAST_APPLIED);
    let mut shown = compact(json!({
        "server": cluster.server, "project": cluster.project,
        "namespaces": cluster.namespaces, "clusterResources": cluster.cluster_resources,
        "labels": labels, "annotations": annotations, "config": shown_config(&cluster.config),
        "connectionState": state, "serverVersion": version,
        "info": {"connectionState": state, "serverVersion": version.unwrap_or_default(), "applicationsCount": applications},
    }));
    shown["name"] = cluster.name.as_str().into();
    shown
}

/// An exec plugin's arguments and environment often hold credentials, so all of it is left out.
fn shown_config(config: &ClusterConfig) -> Value {
    let tls = &config.tls_client_config;
    let mut shown_tls = compact(json!({"serverName": tls.server_name}));
    shown_tls["insecure"] = tls.insecure.into();
    let aws = config.aws_auth_config.as_ref();
    compact(json!({
        "tlsClientConfig": shown_tls,
        "awsAuthConfig": aws.map(|aws| compact(json!({"clusterName": aws.cluster_name, "roleARN": aws.role_arn, "profile": aws.profile}))),
        "proxyUrl": without_password(&config.proxy_url),
        "disableCompression": config.disable_compression,
    }))
}
