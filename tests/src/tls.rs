//! Certificates for servers and clients on loopback.

use std::{net::TcpListener, sync::Arc};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair,
};
use rustls::{
    RootCertStore, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::WebPkiClientVerifier,
};
use tokio_rustls::TlsAcceptor;

use crate::recorder::RUNTIME;

/// A certificate and its key, both as PEM.
#[derive(Clone, Debug)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    /// Puts TLS before an HTTP server, and returns the new address. With an authority, clients
    /// need a certificate of it.
    pub fn serve(&self, plain_url: &str, clients: Option<&Authority>) -> String {
        let der = |pem: &str| {
            CertificateDer::from_pem_slice(pem.as_bytes()).expect("invalid certificate")
        };
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates([der(&authority.certificate)]);
            WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                .build()
                .expect("invalid authority")
        });
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).expect("invalid key");
        let config =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config
            .expect("could not set up TLS")
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![der(&self.certificate)], key);
        let acceptor = TlsAcceptor::from(Arc::new(config.expect("could not set up TLS")));

        let listener = TcpListener::bind("127.0.0.1:0").expect("could not listen");
        let url = format!("https://{}", listener.local_addr().expect("could not listen"));
        RUNTIME.spawn(forward(listener, acceptor, plain_url.replace("http://", "")));
        url
    }
}

async fn forward(
    listener: TcpListener,
    acceptor: TlsAcceptor,
    target: String,
) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;

    loop {
        let (handshake, target) = (acceptor.accept(listener.accept().await?.0), target.clone());
        tokio::spawn(async move {
            let mut behind = tokio::net::TcpStream::connect(target).await?;
            tokio::io::copy_bidirectional(&mut handshake.await?, &mut behind).await
        });
    }
}

/// A certificate authority that nothing else trusts.
pub struct Authority {
    /// As PEM.
    pub certificate: String,
    issuer: Issuer<'static, KeyPair>,
}

impl Authority {
    pub fn generate() -> Self {
        let key = new_key();
        let mut params = named("Argosy test authority", &[]);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let certificate = params.self_signed(&key).expect("could not sign").pem();
        Self { certificate, issuer: Issuer::new(params, key) }
    }

    /// Valid for `localhost` and `127.0.0.1`.
    pub fn server(&self) -> Identity {
        self.issue(&named("localhost", &["localhost", "127.0.0.1"]))
    }

    pub fn client(&self, user: &str, group: &str) -> Identity {
        let mut params = named(user, &[]);
        params.distinguished_name.push(DnType::OrganizationName, group);
        self.issue(&params)
    }

    fn issue(&self, params: &CertificateParams) -> Identity {
        let key = new_key();
        let certificate = params.signed_by(&key, &self.issuer).expect("could not sign").pem();
        Identity { certificate, key: key.serialize_pem() }
    }
}

pub(crate) fn new_key() -> KeyPair {
    KeyPair::generate().expect("could not generate a key")
}

fn named(common_name: &str, hosts: &[&str]) -> CertificateParams {
    let hosts: Vec<_> = hosts.iter().map(ToString::to_string).collect();
    let mut params = CertificateParams::new(hosts).expect("invalid host name");
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}
