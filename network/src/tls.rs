//! Which certificates are accepted: the same as by kubectl, Git and Helm.

use std::sync::{Arc, LazyLock};

use argosy_model::Sensitive;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use crate::SetupError;

static PROVIDER: LazyLock<Arc<CryptoProvider>> =
    LazyLock::new(|| Arc::new(crypto::aws_lc_rs::default_provider()));

/// Read once, and only if some server is not covered by a listed certificate.
static SYSTEM: LazyLock<Authorities> =
    LazyLock::new(|| Authorities::new(rustls_native_certs::load_native_certs().certs));

/// Which servers to believe. By default, those that the system's authorities vouch for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trust {
    /// Accepts any certificate.
    pub insecure: bool,
    /// Authorities, or servers' own certificates, in PEM.
    listed: String,
    without_system: bool,
}

/// A certificate chain and its key, in PEM.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClientCertificate {
    pub chain: String,
    pub key: Sensitive,
}

impl Trust {
    pub fn system() -> Self {
        Self::default()
    }

    /// These certificates in place of the system's, unless there are none.
    pub fn only(pem: &str) -> Self {
        Self { without_system: !pem.trim().is_empty(), ..Self::default() }.and(pem)
    }

    pub fn and(mut self, pem: &str) -> Self {
        if !pem.trim().is_empty() {
            self.listed.extend([pem, "\n"]);
        }
        self
    }

    pub fn or_any(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// In PEM.
    pub fn listed(&self) -> &str {
        &self.listed
    }

    pub fn client_config(
        &self,
        identity: Option<&ClientCertificate>,
    ) -> Result<ClientConfig, SetupError> {
        let listed = certificates(&self.listed).map_err(SetupError::Authority)?;
        let verifier = Verifier {
            listed: Authorities::new(listed),
            insecure: self.insecure,
            without_system: self.without_system,
        };

        let builder = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .map_err(|error| SetupError::Tls(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));

        Ok(match identity {
            Some(identity) => builder.with_client_cert_resolver(Arc::new(identity.resolver()?)),
            None => builder.with_no_client_auth(),
        })
    }
}

impl ClientCertificate {
    /// Leaves the certificate unparsed: rustls cannot read those of version 1, which MicroK8s issues.
    fn resolver(&self) -> Result<SingleCertAndKey, SetupError> {
        let chain = certificates(&self.chain).map_err(SetupError::ClientCertificate)?;
        let key = PrivateKeyDer::from_pem_slice(self.key.expose_secret().as_bytes()).ok();
        let key = key.and_then(|key| PROVIDER.key_provider.load_private_key(key).ok());

        let unusable = || {
            SetupError::ClientCertificate(
                "its key is not an RSA, ECDSA or Ed25519 key in PEM".into(),
            )
        };
        Ok(CertifiedKey::new(chain, key.ok_or_else(unusable)?).into())
    }
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(pem.trim_start_matches('\u{feff}').as_bytes())
            .flatten()
            .collect();
    if found.is_empty() && !pem.trim().is_empty() {
        return Err("it holds no certificate in PEM".into());
    }
    Ok(found)
}

#[derive(Debug)]
struct Authorities {
    roots: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
}

impl Authorities {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Self { roots, certificates }
    }

    fn vouch_for(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let (parsed, algorithms) =
            (ParsedCertificate::try_from(server)?, PROVIDER.signature_verification_algorithms.all);

        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            algorithms,
        ) {
            // A listed certificate needs no issuer, and may be marked as an authority, as OpenSSL
            // marks a self-signed one. Its dates have been checked before either complaint.
            Err(Error::InvalidCertificate(problem))
                if (problem == CertificateError::UnknownIssuer || is_authority(&problem))
                    && self.certificates.iter().any(|listed| listed == server) =>
            {
                Ok(())
            }
            verdict => verdict,
        }
    }
}

fn is_authority(problem: &CertificateError) -> bool {
    matches!(problem, CertificateError::Other(other) if format!("{:?}", other.0) == "CaUsedAsEndEntity")
}

#[derive(Debug)]
struct Verifier {
    listed: Authorities,
    insecure: bool,
    without_system: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.insecure {
            let by_system =
                || !self.without_system && SYSTEM.vouch_for(server, intermediates, now).is_ok();
            self.listed
                .vouch_for(server, intermediates, now)
                .or_else(|error| by_system().then_some(()).ok_or(error))?;
            verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
        }

        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(crypto::verify_tls12_signature(
            message,
            server,
            signed,
            &PROVIDER.signature_verification_algorithms,
        ))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.unless_insecure(crypto::verify_tls13_signature(
            message,
            server,
            signed,
            &PROVIDER.signature_verification_algorithms,
        ))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

impl Verifier {
    /// A signature by an unchecked certificate proves nothing, and that may not even parse.
    fn unless_insecure(
        &self,
        verdict: Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.insecure { Ok(HandshakeSignatureValid::assertion()) } else { verdict }
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair, date_time_ymd};

    use super::*;

    fn params(name: &str, is_authority: bool, expires: i32) -> CertificateParams {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        params.is_ca =
            if is_authority { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::NoCa };
        params.not_after = date_time_ymd(expires, 1, 1);
        params
    }

    fn self_signed(name: &str, expires: i32) -> CertificateDer<'static> {
        params(name, true, expires).self_signed(&KeyPair::generate().unwrap()).unwrap().into()
    }

    #[test]
    fn a_server_needs_a_listed_issuer_or_to_be_listed_itself_and_always_its_name_and_dates() {
        let (key, authority) = (KeyPair::generate().unwrap(), params("ca.example", true, 2100));
        let root: CertificateDer = authority.self_signed(&key).unwrap().into();
        let issued = params("git.example", false, 2100)
            .signed_by(&KeyPair::generate().unwrap(), &Issuer::new(authority, key));
        let issued: CertificateDer = issued.unwrap().into();
        let [own, twin, misnamed, expired] = [
            ("git.example", 2100),
            ("git.example", 2100),
            ("other.example", 2100),
            ("git.example", 2001),
        ]
        .map(|(name, expires)| self_signed(name, expires));

        for (row, (listed, server, is_accepted)) in [
            (&root, &issued, true),
            (&issued, &issued, true),
            (&own, &own, true),
            (&twin, &own, false),
            (&own, &issued, false),
            (&misnamed, &misnamed, false),
            (&expired, &expired, false),
        ]
        .into_iter()
        .enumerate()
        {
            let verifier = Verifier {
                listed: Authorities::new(vec![listed.clone()]),
                insecure: false,
                without_system: true,
            };
            let verdict = verifier.verify_server_cert(
                server,
                &[],
                &"git.example".try_into().unwrap(),
                &[],
                UnixTime::now(),
            );
            assert_eq!(verdict.is_ok(), is_accepted, "row {row}: {verdict:?}");
        }
    }
}
