//! The ways of proving who we are to an API server.

mod cloud;
mod exec;

use std::path::PathBuf;

use argosy_model::{ClusterConfig, ExposeSecret};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, TimeDelta, Utc};
use http::HeaderValue;
use kube::config::AuthInfo;

use self::cloud::Cloud;
use self::exec::Program;
use crate::ConnectError;

/// The kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_LIFE: TimeDelta = TimeDelta::minutes(1);

#[derive(Clone)]
pub(crate) enum Credentials {
    /// No header, though there may be a client certificate.
    Anonymous,
    Fixed(HeaderValue),
    TokenFile(PathBuf),
    Program(Program),
    Cloud(Box<Cloud>),
}

/// Credentials as they stand at one time.
#[derive(Default)]
pub(crate) struct Grant {
    pub authorization: Option<HeaderValue>,
    pub identity: Option<Identity>,
    pub renew_at: Option<DateTime<Utc>>,
}

/// A client certificate and its key, in PEM.
#[derive(PartialEq, Eq)]
pub(crate) struct Identity {
    pub certificate: String,
    pub key: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CredentialsError {
    #[error("could not read {}", .0.display())]
    Read(PathBuf, #[source] std::io::Error),
    #[error(transparent)]
    Token(#[from] ConnectError),
    #[error("{command} {problem}")]
    Program { command: String, problem: String },
    #[error("{0}")]
    Cloud(String),
}

impl Credentials {
    pub fn of_kubeconfig(user: &AuthInfo) -> Result<Self, ConnectError> {
        let id_token = user.auth_provider.as_ref().and_then(|oidc| oidc.config.get("id-token"));
        let token = user.token.as_ref().map(ExposeSecret::expose_secret);
        Ok(if let Some(path) = &user.token_file {
            Self::TokenFile(path.into())
        } else if let Some(token) = token.or(id_token.map(String::as_str)) {
            Self::Fixed(bearer(token)?)
        } else if let (Some(name), Some(password)) = (&user.username, &user.password) {
            Self::Fixed(basic_authorization(name, password.expose_secret())?)
        } else {
            user.exec.as_ref().map_or(Self::Anonymous, |exec| Self::Program(exec.into()))
        })
    }

    pub fn of_cluster(config: &ClusterConfig) -> Result<Self, ConnectError> {
        Ok(if let Some(aws) = &config.aws_auth_config {
            Self::Cloud(Cloud::aws(aws).into())
        } else if let Some(exec) = &config.exec_provider_config {
            let program = || Self::Program(exec.into());
            Cloud::replacing(exec)?.map_or_else(program, |cloud| Self::Cloud(cloud.into()))
        } else if !config.bearer_token.is_empty() {
            Self::Fixed(bearer(config.bearer_token.expose_secret())?)
        } else if !config.username.is_empty() {
            Self::Fixed(basic_authorization(&config.username, config.password.expose_secret())?)
        } else {
            Self::Anonymous
        })
    }

    pub fn is_anonymous(&self) -> bool {
        matches!(self, Self::Anonymous)
    }

    pub async fn grant(&self) -> Result<Grant, CredentialsError> {
        match self {
            Self::Anonymous => Ok(Grant::default()),
            Self::Fixed(header) => {
                Ok(Grant { authorization: Some(header.clone()), ..Grant::default() })
            }
            Self::TokenFile(path) => {
                Grant::token(&read(path.clone()).await?, Utc::now() + TOKEN_FILE_LIFE)
            }
            Self::Program(program) => program.run().await,
            Self::Cloud(cloud) => cloud.grant().await,
        }
    }
}

impl Grant {
    fn token(token: &str, renew_at: DateTime<Utc>) -> Result<Self, CredentialsError> {
        Ok(Self { authorization: Some(bearer(token)?), identity: None, renew_at: Some(renew_at) })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.authorization == other.authorization && self.identity == other.identity
    }
}

async fn read(path: PathBuf) -> Result<String, CredentialsError> {
    tokio::fs::read_to_string(&path).await.map_err(|error| CredentialsError::Read(path, error))
}

pub(crate) fn basic_authorization(user: &str, password: &str) -> Result<HeaderValue, ConnectError> {
    authorization("Basic", &BASE64_STANDARD.encode(format!("{user}:{password}")))
}

fn bearer(token: &str) -> Result<HeaderValue, ConnectError> {
    authorization("Bearer", token.trim())
}

fn authorization(scheme: &str, token: &str) -> Result<HeaderValue, ConnectError> {
    let invalid = |_| ConnectError::Setting { field: "the token", expected: "one line of text" };
    let mut header = HeaderValue::try_from(format!("{scheme} {token}")).map_err(invalid)?;
    header.set_sensitive(true);
    Ok(header)
}
