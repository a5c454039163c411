//! Calls about destination clusters.

use std::collections::BTreeMap;

use argosy_model::Time;

use super::Base64;
use crate::wire::describe_messages;

describe_messages! {
    pub struct ClusterQuery {
        1 server: String,
        2 name: String,
        3 id: ClusterId,
    }

    /// A server, or with the type `name` or `name_escaped`, a name.
    pub struct ClusterId {
        1 kind: String as "type",
        2 value: String,
    }

    pub struct ClusterCreateRequest {
        1 cluster: Cluster,
        2 upsert: bool,
    }

    pub struct ClusterUpdateRequest {
        1 cluster: Option<Cluster>,
        2 updated_fields: Vec<String>,
        3 id: ClusterId,
    }

    pub struct Cluster {
        1 server: String,
        2 name: String [Always],
        3 config: ClusterConfig [Always],
        4 connection_state: ConnectionState,
        5 server_version: String,
        6 namespaces: Vec<String>,
        8 info: ClusterInfo,
        9 shard: Option<i64>,
        10 cluster_resources: bool,
        11 project: String,
        12 labels: BTreeMap<String, String>,
        13 annotations: BTreeMap<String, String>,
    }

    pub struct ClusterConfig {
        1 username: String,
        2 password: String,
        3 bearer_token: String,
        4 tls_client_config: TlsClientConfig [Always],
        5 aws_auth_config: Option<AwsAuthConfig>,
        6 exec_provider_config: Option<ExecProviderConfig>,
        7 disable_compression: bool,
        8 proxy_url: String,
    }

    pub struct TlsClientConfig {
        1 insecure: bool [Always],
        2 server_name: String,
        3 cert_data: Base64,
        4 key_data: Base64,
        5 ca_data: Base64,
    }

    pub struct AwsAuthConfig {
        1 cluster_name: String,
        2 role_arn: String as "roleARN",
        3 profile: String,
    }

    pub struct ExecProviderConfig {
        1 command: String,
        2 args: Vec<String>,
        3 env: BTreeMap<String, String>,
        4 api_version: String,
        5 install_hint: String,
    }

    pub struct ConnectionState {
        1 status: String [Always],
        2 message: String [Always],
        3 attempted_at: Option<Time>,
    }

    pub struct ClusterInfo {
        1 connection_state: ConnectionState,
        2 server_version: String [Always],
        4 applications_count: i64 [Always],
    }
}
