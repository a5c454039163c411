//! The server's certificate, which follows its Secret without a restart.

use std::fmt;
use std::sync::Arc;

use argosy_cluster::Hub;
use argosy_model::{Config, Secret};
use parking_lot::Mutex;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ConfigBuilder, ServerConfig, WantsVerifier, version};
use tokio_rustls::TlsAcceptor;

/// The Secrets that may hold `tls.crt` and `tls.key`, best first.
const HOLDERS: [&str; 2] = ["argocd-server-tls", "argocd-secret"];

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("could not make a self-signed certificate")]
    SelfSign(#[from] rcgen::Error),
    #[error("the certificate or its key is not PEM")]
    Pem(#[from] rustls::pki_types::pem::Error),
    #[error("the certificate and its key cannot be used")]
    Unusable(#[from] rustls::Error),
    #[error("the TLS versions and cipher suites that are allowed leave nothing to use")]
    Policy(#[source] rustls::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsVersion {
    /// Nothing older is spoken, whatever is allowed.
    V1_2,
    V1_3,
}

/// What clients may negotiate. The default is all that is safe.
#[derive(Clone, Debug, Default)]
pub struct TlsPolicy {
    pub min_version: Option<TlsVersion>,
    pub max_version: Option<TlsVersion>,
    /// The IANA names of the cipher suites for TLS 1.2. Empty means all.
    pub ciphers: Vec<String>,
}

impl TlsPolicy {
    fn builder(&self) -> Result<ConfigBuilder<ServerConfig, WantsVerifier>, rustls::Error> {
        let mut provider = default_provider();
        provider.cipher_suites.retain(|suite| {
            let is_named = |name: &String| Some(name.trim()) == suite.suite().as_str();
            suite.tls13().is_some() || self.ciphers.is_empty() || self.ciphers.iter().any(is_named)
        });

        let allowed = self.min_version.unwrap_or(TlsVersion::V1_2)
            ..=self.max_version.unwrap_or(TlsVersion::V1_3);
        let versions = [(TlsVersion::V1_2, &version::TLS12), (TlsVersion::V1_3, &version::TLS13)];
        let versions: Vec<_> =
            versions.into_iter().filter(|(it, _)| allowed.contains(it)).map(|(_, it)| it).collect();
        ServerConfig::builder_with_provider(Arc::new(provider)).with_protocol_versions(&versions)
    }
}

pub(crate) struct PemPair {
    pub certificate: String,
    pub key: String,
}

impl PemPair {
    pub fn self_signed(namespace: &str) -> Result<Self, TlsError> {
        let mut names = vec!["localhost".to_owned()];
        for service in ["argosy", "argocd-server"] {
            names.push(service.to_owned());
            let suffixes = ["", ".svc", ".svc.cluster.local"];
            names.extend(suffixes.map(|suffix| format!("{service}.{namespace}{suffix}")));
        }

        let made = rcgen::generate_simple_self_signed(names)?;
        Ok(Self { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() })
    }

    fn within(secret: &Secret) -> Option<Self> {
        let part = |key| secret.get(key).map(str::to_owned);
        let pair = Self { certificate: part("tls.crt")?, key: part("tls.key")? };
        (!pair.certificate.is_empty()).then_some(pair)
    }

    fn load(&self) -> Result<Arc<CertifiedKey>, TlsError> {
        let chain = CertificateDer::pem_slice_iter(self.certificate.as_bytes());
        let chain = chain.collect::<Result<_, _>>()?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())?;
        Ok(Arc::new(CertifiedKey::from_der(chain, key, &default_provider())?))
    }
}

/// The Secret that the certificate comes from, if any holds one.
pub(crate) fn holder(config: &Config) -> Option<&Arc<Secret>> {
    let mut present = HOLDERS.iter().filter_map(|name| config.secret(name));
    present.find(|secret| PemPair::within(secret).is_some())
}

/// Presents `fallback` until a Secret holds a usable certificate.
pub(crate) fn acceptor(
    hub: Hub,
    fallback: &PemPair,
    policy: &TlsPolicy,
) -> Result<TlsAcceptor, TlsError> {
    let current = Mutex::new(Current { read_from: None, key: fallback.load()? });
    let mut config = policy
        .builder()
        .map_err(TlsError::Policy)?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Resolver { hub, current }));

    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(TlsAcceptor::from(Arc::new(config)))
}

struct Resolver {
    hub: Hub,
    current: Mutex<Current>,
}

struct Current {
    read_from: Option<Arc<Secret>>,
    key: Arc<CertifiedKey>,
}

impl Current {
    fn follow(&mut self, secret: &Arc<Secret>) {
        if self.read_from.as_ref().is_some_and(|known| Arc::ptr_eq(known, secret)) {
            return;
        }

        self.read_from = Some(Arc::clone(secret));
        match PemPair::within(secret).map(|pair| pair.load()) {
            Some(Ok(key)) => self.key = key,
            Some(Err(error)) => {
                let error = argosy_model::error_chain(&error);
                tracing::error!(
                    secret = secret.metadata.name,
                    error,
                    "keeping the last certificate"
                );
            }
            None => {}
        }
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let mut current = self.current.lock();
        if let Some(secret) = holder(&self.hub.config()) {
            current.follow(secret);
        }
        Some(Arc::clone(&current.key))
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Resolver").finish_non_exhaustive()
    }
}
