//! How to reach one API server, from a kubeconfig, a pod's account or a cluster Secret.

use std::path::PathBuf;

use argosy_model::{Cluster, ClusterConfig, ExposeSecret};
use argosy_network::{ClientCertificate, Proxy, SetupError, Trust};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};
use kube::config::{AuthInfo, KubeConfigOptions};
use url::Url;

use crate::credentials::Credentials;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    #[error(
        "no cluster to connect to ({0}); set KUBECONFIG, or run in a pod with a ServiceAccount"
    )]
    NoConfiguration(String),
    #[error("the server must be an http(s) URL, not {0:?}")]
    Address(String),
    #[error("{field} is not {expected}")]
    Setting { field: &'static str, expected: &'static str },
    #[error("could not read {path}: {cause}")]
    File { path: String, cause: String },
    #[error(transparent)]
    Network(#[from] SetupError),
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// Without a trailing slash. It may have a path.
    pub(super) server: String,
    pub(super) server_name: Option<String>,
    pub(super) proxy: Option<Url>,
    pub(super) certificate: Option<ClientCertificate>,
    pub(super) credentials: Credentials,
    pub(super) headers: HeaderMap,
    trust: Trust,
    /// A pod's, which the kubelet keeps current.
    authority_file: Option<PathBuf>,
    default_namespace: String,
}

impl Endpoint {
    pub async fn from_environment() -> Result<Self, ConnectError> {
        let error = match kube::Config::from_kubeconfig(&KubeConfigOptions::default()).await {
            Ok(config) => return Self::from_kubeconfig(config),
            Err(error) => error,
        };

        // A broken KUBECONFIG must not quietly become another cluster.
        let named = std::env::var_os("KUBECONFIG").is_some_and(|path| !path.is_empty());
        let in_pod = if named { None } else { kube::Config::incluster().ok() };
        let in_pod = in_pod.ok_or_else(|| ConnectError::NoConfiguration(describe(&error)))?;
        Ok(Self { proxy: None, ..Self::from_kubeconfig(in_pod)? })
    }

    /// kube only reads the file. It would run a credential program without a deadline, and does not
    /// renew after a 401.
    pub fn from_kubeconfig(config: kube::Config) -> Result<Self, ConnectError> {
        let user = &config.auth_info;
        let key = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
        let certificate = client_certificate(
            inline_or_file(
                "client-certificate-data",
                user.client_certificate_data.as_deref(),
                user.client_certificate.as_deref(),
            )?,
            inline_or_file("client-key-data", key, user.client_key.as_deref())?,
        );

        let authorities =
            config.root_cert.into_iter().flatten().map(|der| pem::Pem::new("CERTIFICATE", der));
        let authorities = pem::encode_many(&authorities.collect::<Vec<_>>());

        // kube fills in the environment's proxy, but reads NO_PROXY in a way of its own.
        let own_proxy =
            config.proxy_url.map(|url| url.to_string()).filter(|url| !is_from_environment(url));
        Ok(Self {
            server_name: config.tls_server_name,
            certificate,
            credentials: Credentials::of_kubeconfig(user)?,
            headers: impersonation(user)?,
            trust: Trust::only(&authorities).or_any(config.accept_invalid_certs),
            authority_file: config.root_cert_file,
            default_namespace: config.default_namespace,
            ..Self::through(&config.cluster_url.to_string(), &own_proxy.unwrap_or_default())?
        })
    }

    /// Anonymous, through this proxy or else the environment's.
    pub fn through(server: &str, proxy: &str) -> Result<Self, ConnectError> {
        let with_scheme =
            if server.contains("://") { server.into() } else { format!("https://{server}") };
        let url =
            Url::parse(&with_scheme).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| ConnectError::Address(server.into()))?;

        Ok(Self {
            // A query only tells apart two Secrets for one cluster.
            server: with_scheme
                .split('?')
                .next()
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned(),
            server_name: None,
            proxy: Proxy::configured(proxy, "").for_url(&url)?,
            certificate: None,
            credentials: Credentials::Anonymous,
            headers: HeaderMap::new(),
            trust: Trust::system(),
            authority_file: None,
            default_namespace: "default".to_owned(),
        })
    }

    /// `None` if the cluster is `home` itself, with no credentials of its own.
    pub fn of_cluster(cluster: &Cluster, home: &Self) -> Result<Option<Self>, ConnectError> {
        let (credentials, tls) =
            (Credentials::of_cluster(&cluster.config)?, &cluster.config.tls_client_config);
        let certificate = client_certificate(
            decode("tlsClientConfig.certData", &tls.cert_data)?,
            decode("tlsClientConfig.keyData", tls.key_data.expose_secret())?,
        );

        let route = if !cluster.is_in_cluster() {
            Self::routed_as(&cluster.server, &cluster.config)?
        } else if credentials.is_anonymous() && certificate.is_none() {
            return Ok(None);
        } else {
            Self { headers: HeaderMap::new(), ..home.clone() }
        };
        Ok(Some(Self { certificate, credentials, ..route }))
    }

    fn routed_as(server: &str, config: &ClusterConfig) -> Result<Self, ConnectError> {
        let tls = &config.tls_client_config;
        let authorities = if tls.insecure {
            String::new()
        } else {
            decode("tlsClientConfig.caData", &tls.ca_data)?
        };

        Ok(Self {
            server_name: Some(tls.server_name.clone()).filter(|name| !name.is_empty()),
            trust: Trust::only(&authorities).or_any(tls.insecure),
            ..Self::through(server, &config.proxy_url)?
        })
    }

    pub fn default_namespace(&self) -> &str {
        &self.default_namespace
    }

    pub(super) fn trust(&self) -> Result<Trust, ConnectError> {
        match &self.authority_file {
            Some(path) => Ok(Trust::only(&read(&path.to_string_lossy())?)),
            None => Ok(self.trust.clone()),
        }
    }
}

/// A parse error quotes the lines around it, which may hold a token.
fn describe(error: &kube::config::KubeconfigError) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
}

fn is_from_environment(proxy: &str) -> bool {
    let mut values =
        ["HTTPS_PROXY", "https_proxy"].into_iter().filter_map(|name| std::env::var(name).ok());
    values.any(|value| value.trim_end_matches('/') == proxy.trim_end_matches('/'))
}

fn impersonation(user: &AuthInfo) -> Result<HeaderMap, ConnectError> {
    let name = user.impersonate.iter().map(|name| ("impersonate-user", name));
    let groups = user.impersonate_groups.iter().flatten().map(|group| ("impersonate-group", group));

    let mut headers = HeaderMap::new();
    for (header, value) in name.chain(groups) {
        let invalid =
            |_| ConnectError::Setting { field: "the kubeconfig's `as`", expected: "a name" };
        headers.append(header, HeaderValue::from_str(value).map_err(invalid)?);
    }
    Ok(headers)
}

fn client_certificate(chain: String, key: String) -> Option<ClientCertificate> {
    (!chain.is_empty() || !key.is_empty()).then(|| ClientCertificate { chain, key: key.into() })
}

fn inline_or_file(
    field: &'static str,
    inline: Option<&str>,
    path: Option<&str>,
) -> Result<String, ConnectError> {
    match (inline, path) {
        (None, Some(path)) => read(path),
        _ => decode(field, inline.unwrap_or_default()),
    }
}

fn read(path: &str) -> Result<String, ConnectError> {
    std::fs::read_to_string(path)
        .map_err(|error| ConnectError::File { path: path.to_owned(), cause: error.to_string() })
}

/// Empty for a field that is not set.
fn decode(field: &'static str, encoded: &str) -> Result<String, ConnectError> {
    let unwrapped: String = encoded.split_whitespace().collect();
    let text =
        BASE64_STANDARD.decode(unwrapped).ok().and_then(|bytes| String::from_utf8(bytes).ok());

    let pem = text.filter(|text| text.is_empty() || text.contains("-----BEGIN"));
    pem.ok_or(ConnectError::Setting { field, expected: "PEM in base64" })
}
