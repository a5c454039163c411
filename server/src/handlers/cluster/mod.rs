//! Destination clusters. A reply is built from what may be shown, so it has no credential.

pub(crate) mod write;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{Connection, ConnectionState};
use argosy_model::names::{annotation::LAST_APPLIED, label::SECRET_TYPE};
use argosy_model::{Cluster, ClusterConfig};
use percent_encoding::percent_decode_str;

use tokio::time::timeout;

use crate::api::{Call, List};
use crate::error::{Code, Outcome};
use crate::messages::{self, ClusterInfo, ClusterQuery};
use crate::names::without_password;
use crate::rbac::CLUSTERS;

const PROBE_SHARED_FOR: Duration = Duration::from_secs(2);
const PROBE_DEADLINE: Duration = Duration::from_secs(15);

/// How policies name a cluster or a repository.
pub(super) fn scoped(project: &str, address: &str) -> String {
    if project.is_empty() { address.to_owned() } else { format!("{project}/{address}") }
}

fn object(cluster: &Cluster) -> String {
    scoped(&cluster.project, &cluster.server)
}

/// The cluster that the request names, as policies name it.
pub fn addressed(call: &Call, query: &ClusterQuery) -> Outcome<String> {
    named(call, query).map(|cluster| object(&cluster))
}

fn named(call: &Call, query: &ClusterQuery) -> Outcome<Arc<Cluster>> {
    let id = query.id.value.as_str();
    let (server, name) = match query.id.kind.as_str() {
        "name" => ("", id.into()),
        "name_escaped" => ("", percent_decode_str(id).decode_utf8_lossy()),
        _ if !id.is_empty() => (id, id.into()),
        _ => (query.server.as_str(), query.name.as_str().into()),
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

pub fn list(call: &Call, query: &ClusterQuery) -> List<messages::Cluster> {
    let (server, name) = match &query.id {
        id if id.value.is_empty() => (&query.server, &query.name),
        id if id.kind.starts_with("name") => (&query.server, &id.value),
        id => (&id.value, &query.name),
    };

    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    shown_where(call, &|cluster| fits(server, &cluster.server) && fits(name, &cluster.name))
        .into_iter()
        .collect()
}

pub async fn get(call: Call, query: ClusterQuery) -> Outcome<messages::Cluster> {
    let cluster = named(&call, &query)?;
    if let Ok(connection) = call.hub().connection(&cluster) {
        // The connection's state records the outcome.
        drop(timeout(PROBE_DEADLINE, connection.discovery_within(PROBE_SHARED_FOR)).await);
    }
    Ok(show(&call, &cluster.server))
}

pub async fn rediscover(call: Call, query: ClusterQuery) -> Outcome<messages::Cluster> {
    let cluster = named(&call, &query)?;
    let connection =
        call.hub().connection(&cluster).map_err(|error| Code::Unavailable.caused_by(&error))?;
    connection.rediscover().await?;
    Ok(show(&call, &cluster.server))
}

fn show(call: &Call, server: &str) -> messages::Cluster {
    shown_where(call, &|cluster| cluster.server == server).pop().unwrap_or_default()
}

/// Those of the clusters that the caller may see. Asks none of them anything.
pub(super) fn shown_where(
    call: &Call,
    wanted: &dyn Fn(&Cluster) -> bool,
) -> Vec<messages::Cluster> {
    let (config, rights) = (call.api.config(), call.rights());
    let applications = call.hub().application_counts();

    let connections = call.hub().connections();
    let connections: HashMap<_, _> =
        connections.iter().map(|one| (one.cluster().server.as_str(), &**one)).collect();
    let visible = config
        .clusters()
        .iter()
        .filter(|cluster| wanted(cluster) && rights.allow(CLUSTERS, "get", &object(cluster)));
    let shown = visible.map(|cluster| {
        let count = applications.get(&cluster.server).copied().unwrap_or_default();
        shown(
            cluster,
            connections.get(cluster.server.as_str()).copied(),
            count.try_into().unwrap_or(i64::MAX),
        )
    });
    shown.collect()
}

fn shown(
    cluster: &Cluster,
    connection: Option<&Connection>,
    applications: i64,
) -> messages::Cluster {
    let (status, message) =
        match (&cluster.problem, connection.map(Connection::state).unwrap_or_default()) {
            (Some(problem), _) => ("Failed", problem.to_string()),
            (None, ConnectionState::Failed(problem)) => ("Failed", without_password(&problem)),
            (None, ConnectionState::Connected) => ("Successful", String::new()),
            (None, ConnectionState::Unknown) => {
                ("Unknown", "This replica has not used the cluster.".to_owned())
            }
        };
    let connection_state = messages::ConnectionState {
        status: status.into(),
        message,
        attempted_at: connection.and_then(Connection::checked_at),
    };
    let discovery = connection.and_then(Connection::cached_discovery);
    let server_version = discovery.map(|it| it.server_version().to_owned()).unwrap_or_default();

    let Cluster { name, server, project, namespaces, mut labels, mut annotations, .. } =
        cluster.clone();
    labels.remove(SECRET_TYPE);
    // A copy of the whole Secret, credentials and all.
    annotations.remove(LAST_APPLIED);

    messages::Cluster {
        name,
        server,
        project,
        namespaces,
        labels,
        annotations,
        cluster_resources: cluster.cluster_resources,
        shard: None,
        config: shown_config(&cluster.config),
        info: ClusterInfo {
            connection_state: connection_state.clone(),
            server_version: server_version.clone(),
            applications_count: applications,
        },
        connection_state,
        server_version,
    }
}

/// An exec plugin's arguments and environment often hold credentials, so all of it is left out.
fn shown_config(config: &ClusterConfig) -> messages::ClusterConfig {
    let tls_client_config = messages::TlsClientConfig {
        server_name: config.tls_client_config.server_name.clone(),
        insecure: config.tls_client_config.insecure,
        ..messages::TlsClientConfig::default()
    };
    let aws_auth_config = config.aws_auth_config.clone().map(|aws| messages::AwsAuthConfig {
        cluster_name: aws.cluster_name,
        role_arn: aws.role_arn,
        profile: aws.profile,
    });

    messages::ClusterConfig {
        tls_client_config,
        aws_auth_config,
        proxy_url: without_password(&config.proxy_url),
        disable_compression: config.disable_compression,
        ..messages::ClusterConfig::default()
    }
}
