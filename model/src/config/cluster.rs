//! Destination clusters, as cluster Secrets describe them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::Deserialize;
use serde_json::Value;

use super::{Secret, Sensitive};
use crate::names::annotation::SKIP_RECONCILE;
use crate::{Application, ApplicationDestination, Unreadable};

/// Stands for whichever cluster the operator's own credentials name.
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
pub const IN_CLUSTER_NAME: &str = "in-cluster";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cluster {
    pub name: String,
    /// The API's URL, without a trailing slash.
    pub server: String,
    /// The project that the cluster is scoped to, if any.
    pub project: String,
    /// The only namespaces to use. Empty means the whole cluster.
    pub namespaces: Vec<String>,
    /// Whether cluster-scoped objects are managed although `namespaces` is set.
    pub cluster_resources: bool,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// `None` for the built-in `in-cluster`.
    pub secret_name: Option<String>,
    pub config: ClusterConfig,
    /// Why the Secret cannot be used. Such a cluster stays listed, so that a typo does not make
    /// an ApplicationSet delete its Applications, but it is nobody's destination.
    pub problem: Option<Unreadable>,
}

/// The JSON under a cluster Secret's `config` key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterConfig {
    pub username: String,
    pub password: Sensitive,
    pub bearer_token: Sensitive,
    pub tls_client_config: TlsClientConfig,
    pub aws_auth_config: Option<AwsAuthConfig>,
    pub exec_provider_config: Option<ExecProviderConfig>,
    pub proxy_url: String,
    pub disable_compression: bool,
}

/// The three `_data` fields are PEM in base64, as in a kubeconfig.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TlsClientConfig {
    pub insecure: bool,
    pub server_name: String,
    pub ca_data: String,
    pub cert_data: String,
    pub key_data: Sensitive,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AwsAuthConfig {
    pub cluster_name: String,
    #[serde(rename = "roleARN", alias = "roleArn")]
    pub role_arn: String,
    pub profile: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecProviderConfig {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, Sensitive>,
    pub api_version: String,
    pub install_hint: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DestinationError {
    #[error("the destination needs a server or a name")]
    Missing,
    #[error("the destination cannot have both a name and a server: {name} {server}")]
    Both { name: String, server: String },
    #[error("cluster {0:?} not found: no cluster Secret has that server")]
    UnknownServer(String),
    #[error("cluster {0:?} not found: no cluster Secret has that name")]
    UnknownName(String),
    #[error("several clusters are named {0:?}")]
    Ambiguous(String),
    #[error("the in-cluster destination is disabled by cluster.inClusterEnabled in argocd-cm")]
    InClusterDisabled,
    #[error(transparent)]
    Unusable(Unreadable),
    #[error("cluster {wanted:?} not found, unless it is that of {suspect}")]
    Unidentified { wanted: String, suspect: Unreadable },
}

impl DestinationError {
    /// Whether it is certain that no such cluster is registered.
    pub fn is_absent(&self) -> bool {
        matches!(self, Self::UnknownServer(_) | Self::UnknownName(_) | Self::InClusterDisabled)
    }
}

/// Whoever writes anything but a no there means to pause.
fn asks_for_pause(annotations: &BTreeMap<String, String>) -> bool {
    let value = annotations.get(SKIP_RECONCILE).filter(|value| !value.trim().is_empty());
    value.is_some_and(|value| super::objects::parse_flag(value) != Some(false))
}

impl Application {
    pub fn is_paused(&self) -> bool {
        asks_for_pause(&self.metadata.annotations)
    }
}

impl Cluster {
    pub fn in_cluster() -> Self {
        Self { name: IN_CLUSTER_NAME.into(), server: IN_CLUSTER_SERVER.into(), ..Self::default() }
    }

    pub fn is_in_cluster(&self) -> bool {
        self.server == IN_CLUSTER_SERVER
    }

    pub fn is_paused(&self) -> bool {
        asks_for_pause(&self.annotations)
    }

    pub fn from_secret(secret: &Secret) -> Self {
        let namespaces = secret.word("namespaces");
        let namespaces = namespaces.split(',').map(str::trim).filter(|name| !name.is_empty());
        let mut cluster = Self {
            name: secret.word("name"),
            server: secret.word("server").trim_end_matches('/').to_owned(),
            project: secret.word("project"),
            namespaces: namespaces.map(str::to_owned).collect(),
            labels: secret.metadata.labels.clone(),
            annotations: secret.metadata.annotations.clone(),
            secret_name: Some(secret.metadata.name.clone()),
            ..Self::default()
        };

        if let Err(reason) = cluster.read_access(secret) {
            let secret = format!("cluster Secret {}", secret.metadata.name);
            cluster.problem = Some(Unreadable::new(secret, reason));
        }
        cluster
    }

    fn read_access(&mut self, secret: &Secret) -> Result<(), String> {
        if self.server.is_empty() {
            return Err("it has no server".into());
        }
        self.cluster_resources = secret.flag("clusterResources")?;
        self.config = parse_config(&secret.word("config"))?;
        Ok(())
    }
}

/// The errors give a place and never a value, which could be a credential.
fn parse_config(json: &str) -> Result<ClusterConfig, String> {
    if matches!(json, "" | "null") {
        return Ok(ClusterConfig::default());
    }

    let mut config: Value =
        serde_json::from_str(json).map_err(|error| format!("config is not JSON: {error}"))?;
    drop_nulls(&mut config);
    crate::parse_value(config).map_err(|error| match error.path.as_str() {
        "" => "config is not a JSON object".to_owned(),
        path => format!("config.{path} has the wrong type"),
    })
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

/// Every cluster, indexed so that resolving a destination does not depend on the fleet's size.
#[derive(Debug)]
pub(super) struct Clusters {
    pub all: Vec<Arc<Cluster>>,
    by_server: HashMap<String, Arc<Cluster>>,
    by_name: HashMap<String, Vec<Arc<Cluster>>>,
}

impl Clusters {
    pub fn new(
        mut clusters: Vec<Cluster>,
        in_cluster_enabled: &Result<Option<bool>, Unreadable>,
    ) -> Self {
        if *in_cluster_enabled == Ok(Some(false)) {
            clusters.retain(|cluster| !cluster.is_in_cluster());
        } else if !clusters.iter().any(Cluster::is_in_cluster) {
            clusters.push(Cluster::in_cluster());
        }
        if let Err(unreadable) = in_cluster_enabled {
            for cluster in clusters.iter_mut().filter(|cluster| cluster.is_in_cluster()) {
                cluster.problem = Some(unreadable.clone());
            }
        }

        let all: Vec<_> = clusters.into_iter().map(Arc::new).collect();
        let (mut by_server, mut by_name) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for cluster in &all {
            by_server.entry(cluster.server.clone()).or_insert_with(|| cluster.clone());
            by_name.entry(cluster.name.clone()).or_default().push(cluster.clone());
        }
        Self { all, by_server, by_name }
    }

    pub fn resolve(&self, to: &ApplicationDestination) -> Result<Arc<Cluster>, DestinationError> {
        let cluster = match (to.name.as_str(), to.server.trim_end_matches('/')) {
            ("", "") => Err(DestinationError::Missing),
            ("", server) => self.with_server(server),
            (name, "") => self.named(name),
            (name, server) => {
                Err(DestinationError::Both { name: name.into(), server: server.into() })
            }
        }?;

        match &cluster.problem {
            Some(problem) => Err(DestinationError::Unusable(problem.clone())),
            None => Ok(cluster.clone()),
        }
    }

    fn with_server(&self, server: &str) -> Result<&Arc<Cluster>, DestinationError> {
        self.by_server.get(server).ok_or_else(|| match server {
            IN_CLUSTER_SERVER => DestinationError::InClusterDisabled,
            _ => self.unknown(server, DestinationError::UnknownServer),
        })
    }

    /// A Secret that does not say which cluster it is for may be for the one that is wanted.
    fn unknown(&self, wanted: &str, absent: fn(String) -> DestinationError) -> DestinationError {
        match self.by_server.get("").and_then(|cluster| cluster.problem.clone()) {
            Some(suspect) => DestinationError::Unidentified { wanted: wanted.to_owned(), suspect },
            None => absent(wanted.to_owned()),
        }
    }

    fn named(&self, name: &str) -> Result<&Arc<Cluster>, DestinationError> {
        match self.by_name.get(name).map(Vec::as_slice) {
            Some([only]) => Ok(only),
            Some(_) => Err(DestinationError::Ambiguous(name.to_owned())),
            None if name == IN_CLUSTER_NAME => self.with_server(IN_CLUSTER_SERVER),
            None => Err(self.unknown(name, DestinationError::UnknownName)),
        }
    }
}
