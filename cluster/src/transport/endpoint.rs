//! How to reach one API server, from a kubeconfig, a pod's account or a cluster Secret.

use argosy_model::{Cluster, ClusterConfig, error_chain};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue, Uri};
use kube::client::ConfigExt;
use kube::config::{AuthInfo, KubeConfigOptions};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::credentials::{Credentials, Identity};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConnectError {
    #[error(
        "no cluster to connect to ({0}); set KUBECONFIG, or run in a pod with a ServiceAccount"
    )]
    NoConfiguration(String),
    #[error("the server must be an http(s) URL, not {0:?}")]
    Address(String),
    #[error("the proxy must be an http, https or socks5 URL")]
    Proxy,
    #[error("{field} is not {expected}")]
    Setting { field: &'static str, expected: &'static str },
    #[error("could not set up TLS: {0}")]
    Tls(String),
}

impl ConnectError {
    pub(super) fn tls(cause: impl std::error::Error) -> Self {
        Self::Tls(error_chain(&cause))
    }
}

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// Without a trailing slash. It may have a path.
    pub(super) server: String,
    /// Trust, proxy and a fixed client certificate. Other credentials are never left to kube,
    /// which runs a credential program without a deadline and does not renew after a 401.
    pub(super) network: kube::Config,
    pub(super) credentials: Credentials,
    pub(super) headers: HeaderMap,
}

impl Endpoint {
    pub async fn from_environment() -> Result<Self, ConnectError> {
        let config = match kube::Config::from_kubeconfig(&KubeConfigOptions::default()).await {
            Ok(config) => config,
            Err(error) => {
                // A broken KUBECONFIG must not quietly become another cluster.
                let named = std::env::var_os("KUBECONFIG").is_some_and(|path| !path.is_empty());
                let in_pod = if named { None } else { kube::Config::incluster().ok() };
                in_pod.ok_or_else(|| ConnectError::NoConfiguration(describe(&error)))?
            }
        };
        Self::from_kubeconfig(config)
    }

    pub fn from_kubeconfig(mut network: kube::Config) -> Result<Self, ConnectError> {
        let user = std::mem::take(&mut network.auth_info);
        let (credentials, headers) = (Credentials::of_kubeconfig(&user)?, impersonation(&user)?);
        network.auth_info = AuthInfo {
            client_certificate: user.client_certificate,
            client_certificate_data: user.client_certificate_data,
            client_key: user.client_key,
            client_key_data: user.client_key_data,
            ..AuthInfo::default()
        };
        let server = network.cluster_url.to_string().trim_end_matches('/').to_owned();
        Ok(Self { server, network, credentials, headers })
    }

    pub fn anonymous(server: &str) -> Result<Self, ConnectError> {
        let with_scheme =
            if server.contains("://") { server.into() } else { format!("https://{server}") };
        let is_web = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        let uri = with_scheme.parse().ok().filter(is_web);
        Self::from_kubeconfig(kube::Config::new(
            uri.ok_or_else(|| ConnectError::Address(server.into()))?,
        ))
    }

    /// `None` if the cluster is `home` itself, with no credentials of its own.
    pub fn of_cluster(cluster: &Cluster, home: &Self) -> Result<Option<Self>, ConnectError> {
        let config = &cluster.config;
        let credentials = Credentials::of_cluster(config)?;
        let auth_info = client_certificate(config)?;
        let mut endpoint = if !cluster.is_in_cluster() {
            Self::anonymous(&cluster.server)?.routed_as(config)?
        } else if credentials.is_anonymous() && auth_info.client_key_data.is_none() {
            return Ok(None);
        } else {
            Self { headers: HeaderMap::new(), ..home.clone() }
        };
        endpoint.credentials = credentials;
        endpoint.network.auth_info = auth_info;
        Ok(Some(endpoint))
    }

    fn routed_as(mut self, config: &ClusterConfig) -> Result<Self, ConnectError> {
        let (tls, network) = (&config.tls_client_config, &mut self.network);
        network.accept_invalid_certs = tls.insecure;
        network.tls_server_name = Some(tls.server_name.clone()).filter(|name| !name.is_empty());
        if tls.insecure {
            // Spares loading the system's roots, which would not be used.
            network.root_cert = Some(Vec::new());
        } else if !tls.ca_data.is_empty() {
            network.root_cert = Some(authorities(&tls.ca_data)?);
        }
        network.proxy_url = match config.proxy_url.as_str() {
            "" => proxy_from_environment(&network.cluster_url),
            proxy => Some(proxy.parse().map_err(|_| ConnectError::Proxy)?),
        };
        Ok(self)
    }

    pub fn default_namespace(&self) -> &str {
        &self.network.default_namespace
    }

    /// A credential program's certificate takes the place of a fixed one.
    pub(super) fn tls(
        &self,
        identity: Option<&Identity>,
    ) -> Result<rustls::ClientConfig, ConnectError> {
        let mut network = self.network.clone();
        if let Some(Identity { certificate, key }) = identity {
            network.auth_info = certificate_of(certificate.as_bytes(), key.as_bytes());
        }
        network.rustls_client_config().map_err(ConnectError::tls)
    }
}

/// A parse error quotes the lines around it, which may hold a token.
fn describe(error: &kube::config::KubeconfigError) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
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

fn proxy_from_environment(server: &Uri) -> Option<Uri> {
    let kubeconfig = serde_json::json!({
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": server.to_string()}}],
    });
    // kube applies HTTPS_PROXY and NO_PROXY only while it loads a kubeconfig.
    let kubeconfig: kube::config::Kubeconfig = serde_json::from_value(kubeconfig).ok()?;
    kube::Config::try_from(kubeconfig).ok()?.proxy_url
}

fn client_certificate(config: &ClusterConfig) -> Result<AuthInfo, ConnectError> {
    let tls = &config.tls_client_config;
    if tls.cert_data.is_empty() && tls.key_data.is_empty() {
        return Ok(AuthInfo::default());
    }
    let certificate = decode("tlsClientConfig.certData", &tls.cert_data)?;
    Ok(certificate_of(
        &certificate,
        &decode("tlsClientConfig.keyData", tls.key_data.expose_secret())?,
    ))
}

fn certificate_of(certificate: &[u8], key: &[u8]) -> AuthInfo {
    AuthInfo {
        client_certificate_data: Some(BASE64_STANDARD.encode(certificate)),
        client_key_data: Some(BASE64_STANDARD.encode(key).into()),
        ..AuthInfo::default()
    }
}

fn authorities(encoded: &str) -> Result<Vec<Vec<u8>>, ConnectError> {
    let field = "tlsClientConfig.caData";
    let pem = decode(field, encoded)?;
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(&pem).flatten().map(|der| der.to_vec()).collect();
    if found.is_empty() { Err(not_pem(field)) } else { Ok(found) }
}

fn decode(field: &'static str, encoded: &str) -> Result<Vec<u8>, ConnectError> {
    let unwrapped: String = encoded.split_whitespace().collect();
    BASE64_STANDARD.decode(unwrapped).ok().filter(|pem| !pem.is_empty()).ok_or(not_pem(field))
}

fn not_pem(field: &'static str) -> ConnectError {
    ConnectError::Setting { field, expected: "PEM in base64" }
}
