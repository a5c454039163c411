//! Microsoft Entra ID: access tokens, by the variables that kubelogin reads or by a Secret's keys.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::ServicePrincipal;
use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::TokenCredential;
use azure_core::http::{ClientMethodOptions, ClientOptions, Transport};
use azure_identity::{
    ClientAssertion, ClientAssertionCredential, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{DateTime, Utc};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use sha1::{Digest, Sha1};

use super::{CloudError, Token, variable};
use crate::{HttpOptions, Proxy, Redirects};

const DEADLINE: Duration = Duration::from_secs(15);

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Credential = Result<Arc<dyn TokenCredential>, Failure>;

/// A token for the application with this id or address.
pub async fn token(resource: &str) -> Result<Token, CloudError> {
    request(credential(), resource).await
}

/// The same for an identity that is not the operator's own.
pub async fn token_for(
    principal: &ServicePrincipal,
    proxy: Proxy,
    resource: &str,
) -> Result<Token, CloudError> {
    request(credential_of(principal, proxy), resource).await
}

async fn request(credential: Credential, resource: &str) -> Result<Token, CloudError> {
    let scope = format!("{resource}/.default");
    let outcome = async { Ok::<_, Failure>(credential?.get_token(&[&scope], None).await?) };
    let token = outcome.await.map_err(|error| CloudError::new("Azure", &*error))?;

    let expires = DateTime::from_timestamp(token.expires_on.unix_timestamp(), 0);
    Ok(Token { secret: token.token.secret().into(), expires })
}

/// `AZURE_…`, or kubelogin's older name for it.
fn setting(name: &str) -> Option<String> {
    let older = || variable(&format!("AAD_SERVICE_PRINCIPAL_{}", name.trim_end_matches("_PATH")));
    variable(&format!("AZURE_{name}")).or_else(older)
}

fn required(name: &str) -> Result<String, Failure> {
    Ok(setting(name).ok_or_else(|| format!("AZURE_{name} is not set"))?)
}

fn credential_of(principal: &ServicePrincipal, proxy: Proxy) -> Credential {
    let cloud = if principal.authority.is_empty() {
        CloudConfiguration::AzurePublic
    } else {
        let mut custom = CustomConfiguration::default();
        custom.authority_host.clone_from(&principal.authority);
        custom.into()
    };
    let client_options = ClientOptions { cloud: Some(Arc::new(cloud)), ..options(proxy)? };

    Ok(ClientSecretCredential::new(
        &principal.tenant_id,
        principal.client_id.clone(),
        principal.client_secret.expose_secret().to_owned().into(),
        Some(ClientSecretCredentialOptions { client_options }),
    )?)
}

fn credential() -> Credential {
    Ok(match variable("AAD_LOGIN_METHOD").as_deref().unwrap_or("workloadidentity") {
        "workloadidentity" => {
            let credential_options = ClientAssertionCredentialOptions {
                client_options: options(Proxy::FromEnvironment)?,
            };
            WorkloadIdentityCredential::new(Some(WorkloadIdentityCredentialOptions {
                credential_options,
                ..Default::default()
            }))?
        }
        "msi" => ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
            user_assigned_id: setting("CLIENT_ID").map(UserAssignedId::ClientId),
            client_options: options(Proxy::Direct)?,
        }))?,
        "spn" => service_principal()?,
        other => {
            return Err(format!(
                "AAD_LOGIN_METHOD must be workloadidentity, msi or spn, not {other}"
            )
            .into());
        }
    })
}

fn service_principal() -> Credential {
    let (tenant, client) = (required("TENANT_ID")?, required("CLIENT_ID")?);
    let client_options = options(Proxy::FromEnvironment)?;

    let Some(path) = setting("CLIENT_CERTIFICATE_PATH") else {
        let (secret, options) =
            (required("CLIENT_SECRET")?, ClientSecretCredentialOptions { client_options });
        return Ok(ClientSecretCredential::new(&tenant, client, secret.into(), Some(options))?);
    };

    let file = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
    let assertion =
        Signed::new(&file, &tenant, &client).map_err(|error| format!("{path}: {error}"))?;
    Ok(ClientAssertionCredential::new(
        tenant,
        client,
        assertion,
        Some(ClientAssertionCredentialOptions { client_options }),
    )?)
}

fn options(proxy: Proxy) -> Result<ClientOptions, Failure> {
    let client = HttpOptions { proxy, redirects: Redirects::Never, ..HttpOptions::default() }
        .client(DEADLINE)?;
    let cloud = national_cloud().map(|(cloud, _)| Arc::new(cloud));
    Ok(ClientOptions {
        transport: Some(Transport::new(Arc::new(client))),
        cloud,
        ..ClientOptions::default()
    })
}

fn national_cloud() -> Option<(CloudConfiguration, &'static str)> {
    match variable("AAD_ENVIRONMENT_NAME").filter(|_| setting("AUTHORITY_HOST").is_none())?.as_str()
    {
        "AzureChinaCloud" => {
            Some((CloudConfiguration::AzureChina, "https://login.chinacloudapi.cn"))
        }
        "AzureUSGovernmentCloud" => {
            Some((CloudConfiguration::AzureGovernment, "https://login.microsoftonline.us"))
        }
        _ => None,
    }
}

/// Proof of holding a certificate's key. The SDK can make this only with OpenSSL.
#[derive(Debug)]
struct Signed(argosy_model::Sensitive);

impl Signed {
    fn new(file: &[u8], tenant: &str, client: &str) -> Result<Self, Failure> {
        let (certificate, key) = certificate_and_key(file)?;
        let usual = national_cloud().map_or("https://login.microsoftonline.com", |(_, host)| host);
        let authority = setting("AUTHORITY_HOST").unwrap_or_else(|| usual.to_owned());

        let mut header = Header::new(Algorithm::RS256);
        header.x5t = Some(BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(certificate)));
        let now = Utc::now().timestamp();
        let claims = json!({
            "aud": format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/')),
            "iss": client, "sub": client, "jti": rand::random::<u128>().to_string(),
            "nbf": now, "exp": now + 600,
        });
        Ok(Self(jsonwebtoken::encode(&header, &claims, &key)?.into()))
    }
}

/// From PEM or PKCS #12.
fn certificate_and_key(file: &[u8]) -> Result<(Vec<u8>, EncodingKey), Failure> {
    let (certificate, label, key) =
        match (CertificateDer::from_pem_slice(file), PrivateKeyDer::from_pem_slice(file)) {
            (Ok(certificate), Ok(PrivateKeyDer::Pkcs1(key))) => {
                (certificate.to_vec(), "RSA PRIVATE KEY", key.secret_pkcs1_der().to_vec())
            }
            (Ok(certificate), Ok(key)) => {
                (certificate.to_vec(), "PRIVATE KEY", key.secret_der().to_vec())
            }
            _ => {
                let password = setting("CLIENT_CERTIFICATE_PASSWORD").unwrap_or_default();
                let store = KeyStore::from_pkcs12(file, &password, Pkcs12ImportPolicy::default())?;
                let (_, chain) = store.private_key_chain().ok_or("it holds no key")?;
                let certificate = chain.certs().first().ok_or("it holds no certificate")?;
                (certificate.as_der().to_vec(), "PRIVATE KEY", chain.key().as_der().to_vec())
            }
        };

    Ok((
        certificate,
        EncodingKey::from_rsa_pem(pem::encode(&pem::Pem::new(label, key)).as_bytes())?,
    ))
}

#[async_trait::async_trait]
impl ClientAssertion for Signed {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.expose_secret().to_owned())
    }
}
