//! Google Cloud: OAuth access tokens.

use std::io;

use chrono::DateTime;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde::Deserialize;
use yup_oauth2::authenticator::ApplicationDefaultCredentialsTypes as DefaultCredentials;
use yup_oauth2::authorized_user::AuthorizedUserSecret;
use yup_oauth2::external_account::ExternalAccountSecret;
use yup_oauth2::{
    ApplicationDefaultCredentialsAuthenticator, ApplicationDefaultCredentialsFlowOpts,
    AuthorizedUserAuthenticator, CustomHyperClientBuilder, ExternalAccountAuthenticator,
    ServiceAccountAuthenticator, ServiceAccountKey,
};

use super::{CloudError, Token, variable};
use crate::{Proxy, Trust};

const SCOPES: [&str; 2] = [
    "https://www.googleapis.com/auth/cloud-platform",
    "https://www.googleapis.com/auth/userinfo.email",
];
const TOKEN_SERVICE: &str = "https://oauth2.googleapis.com";

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Deserialize)]
#[serde(untagged)]
enum KeyFile {
    ServiceAccount(ServiceAccountKey),
    /// Workload identity federation.
    External(ExternalAccountSecret),
    User(AuthorizedUserSecret),
}

/// By the file that `GOOGLE_APPLICATION_CREDENTIALS` names, or else from the metadata service.
pub async fn default_token() -> Result<Token, CloudError> {
    let outcome = async { token(default_key().await?).await };
    outcome.await.map_err(|error| failed(&*error))
}

async fn default_key() -> Result<Option<KeyFile>, Failure> {
    let Some(path) = variable("GOOGLE_APPLICATION_CREDENTIALS") else { return Ok(None) };

    let text =
        tokio::fs::read_to_string(&path).await.map_err(|error| format!("{path}: {error}"))?;
    Ok(serde_json::from_str(&text)
        .map_err(|_| format!("{path} is not a file of Google credentials"))?)
}

/// By a service account's key, as JSON. Other kinds would let its author read our files.
pub async fn token_for_key(json: &str) -> Result<Token, CloudError> {
    let key = serde_json::from_str(json).map_err(|_| {
        failed(&io::Error::other("gcpServiceAccountKey is not a service account's key"))
    })?;

    // The compiler cannot prove the authenticator's future to be `Send`, so it stays on one thread.
    let runtime = tokio::runtime::Handle::current();
    let exchange = move || runtime.block_on(token(Some(KeyFile::ServiceAccount(key))));
    let outcome = tokio::task::spawn_blocking(exchange).await.map_err(|error| failed(&error))?;
    outcome.map_err(|error| failed(&*error))
}

fn failed(cause: &dyn std::error::Error) -> CloudError {
    CloudError::new("Google Cloud", cause)
}

async fn token(key: Option<KeyFile>) -> Result<Token, Failure> {
    let service = match &key {
        Some(KeyFile::ServiceAccount(key)) => &key.token_uri,
        Some(KeyFile::External(secret)) => &secret.token_url,
        _ => TOKEN_SERVICE,
    };
    // No proxy can reach the metadata service.
    let proxy = if key.is_some() { Proxy::FromEnvironment } else { Proxy::Direct };
    let dialer = crate::dialer(proxy.for_url(&service.parse()?)?.as_ref())?;
    let tls = HttpsConnectorBuilder::new().with_tls_config(Trust::system().client_config(None)?);
    let connector = tls.https_or_http().enable_http1().wrap_connector(dialer);
    let client =
        CustomHyperClientBuilder::from(Client::builder(TokioExecutor::new()).build(connector));

    let authenticator = match key {
        Some(KeyFile::ServiceAccount(key)) => {
            ServiceAccountAuthenticator::with_client(key, client).build().await?
        }
        Some(KeyFile::External(secret)) => {
            ExternalAccountAuthenticator::with_client(secret, client).build().await?
        }
        Some(KeyFile::User(secret)) => {
            AuthorizedUserAuthenticator::with_client(secret, client).build().await?
        }
        None => match ApplicationDefaultCredentialsAuthenticator::with_client(
            metadata_service(),
            client,
        )
        .await
        {
            DefaultCredentials::InstanceMetadata(builder) => builder.build().await?,
            DefaultCredentials::ServiceAccount(builder) => builder.build().await?,
        },
    };

    let token = authenticator.token(&SCOPES).await?;
    Ok(Token {
        secret: token.token().ok_or("the answer holds no access token")?.into(),
        expires: token
            .expiration_time()
            .and_then(|time| DateTime::from_timestamp(time.unix_timestamp(), 0)),
    })
}

fn metadata_service() -> ApplicationDefaultCredentialsFlowOpts {
    let url =
        |host| format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    ApplicationDefaultCredentialsFlowOpts { metadata_url: variable("GCE_METADATA_HOST").map(url) }
}
