//! The ways of proving who we are to an API server.

mod exec;

use std::path::PathBuf;

use argosy_model::{ClusterConfig, ExposeSecret};
use argosy_network::ClientCertificate;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, TimeDelta, Utc};
use http::HeaderValue;
use kube::config::AuthInfo;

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
}

/// Credentials as they stand at one time.
#[derive(Default)]
pub(crate) struct Grant {
    pub authorization: Option<HeaderValue>,
    pub identity: Option<ClientCertificate>,
    pub renew_at: Option<DateTime<Utc>>,
    /// Until then they serve if a renewal fails. `None` if that is not known.
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CredentialsError {
    #[error("could not read {}", .0.display())]
    Read(PathBuf, #[source] std::io::Error),
    #[error(transparent)]
    Token(#[from] ConnectError),
    #[error("{command} {problem}")]
    Program { command: String, problem: String },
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
            Self::Program(Program::for_eks(aws))
        } else if let Some(exec) = &config.exec_provider_config {
            Self::Program(exec.into())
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
                let token = tokio::fs::read_to_string(path)
                    .await
                    .map_err(|error| CredentialsError::Read(path.clone(), error))?;
                let renew_at = Some(Utc::now() + TOKEN_FILE_LIFE);
                Ok(Grant { authorization: Some(bearer(&token)?), renew_at, ..Grant::default() })
            }
            Self::Program(program) => program.run().await,
        }
    }
}

impl Grant {
    pub fn is_like(&self, other: &Self) -> bool {
        self.authorization == other.authorization && self.identity == other.identity
    }
}

fn basic_authorization(user: &str, password: &str) -> Result<HeaderValue, ConnectError> {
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
