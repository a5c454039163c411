//! Certificates for servers and clients on loopback.

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair,
};

/// A certificate and its key, both as PEM.
#[derive(Clone, Debug)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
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
