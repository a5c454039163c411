//! Credential programs, by Kubernetes' `ExecCredential` protocol.

use std::path::Path;
use std::process::{Output, Stdio};
use std::time::Duration;

use argosy_model::{AwsAuthConfig, ExecProviderConfig};
use argosy_network::ClientCertificate;
use chrono::{DateTime, Utc};
use kube::config::ExecConfig;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use super::{CredentialsError, Grant, bearer};

const DEADLINE: Duration = Duration::from_secs(30);
const DEFAULT_API_VERSION: &str = "client.authentication.k8s.io/v1beta1";
/// Argo CD's program for the clouds' tokens. `argosy k8s-auth` takes the same arguments.
const CLOUD_PROGRAM: &str = "argocd-k8s-auth";

#[derive(Clone)]
pub(crate) struct Program {
    command: String,
    args: Vec<String>,
    env: Vec<(String, String)>,
    api_version: String,
    install_hint: String,
}

#[derive(Deserialize)]
struct Credential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<DateTime<Utc>>,
}

impl Program {
    pub fn for_eks(config: &AwsAuthConfig) -> Self {
        let AwsAuthConfig { cluster_name, role_arn, profile } = config;
        let args =
            ["aws", "--cluster-name", cluster_name, "--role-arn", role_arn, "--profile", profile];
        let (command, args) = (CLOUD_PROGRAM.to_owned(), args.map(str::to_owned).into());
        Self::from(&ExecProviderConfig { command, args, ..ExecProviderConfig::default() })
    }

    /// The clouds' libraries read the process's variables, and each cluster may bring its own.
    fn command(&self) -> std::io::Result<Command> {
        if !Path::new(&self.command).ends_with(CLOUD_PROGRAM) {
            return Ok(Command::new(&self.command));
        }

        let mut command = Command::new(std::env::current_exe()?);
        command.arg("k8s-auth");
        Ok(command)
    }

    pub async fn run(&self) -> Result<Grant, CredentialsError> {
        let failed = |problem| CredentialsError::Program { command: self.command.clone(), problem };
        let status = self.output().await.and_then(|output| read(&output)).map_err(failed)?;
        let token = status.token.filter(|token| !token.is_empty());
        let pair = status.client_certificate_data.zip(status.client_key_data);
        let grant = Grant {
            authorization: token.as_deref().map(bearer).transpose()?,
            identity: pair.map(|(chain, key)| ClientCertificate { chain, key: key.into() }),
            renew_at: status.expiration_timestamp.map(|end| end - (end - Utc::now()) / 3),
            expires_at: status.expiration_timestamp,
        };

        if grant.is_like(&Grant::default()) {
            return Err(failed("printed neither a token nor a certificate with its key".into()));
        }
        Ok(grant)
    }

    async fn output(&self) -> Result<Output, String> {
        let version =
            if self.api_version.is_empty() { DEFAULT_API_VERSION } else { &self.api_version };
        let request = json!({"apiVersion": version, "kind": "ExecCredential", "spec": {"interactive": false}});
        let mut command = self.command().map_err(|error| format!("did not start: {error}"))?;
        command.args(&self.args).envs(self.env.iter().cloned());
        command.env("KUBERNETES_EXEC_INFO", request.to_string());

        let running = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let late = |_| format!("did not finish within {}s", DEADLINE.as_secs());
        let outcome = tokio::time::timeout(DEADLINE, running).await.map_err(late)?;
        outcome
            .map_err(|error| format!("did not start: {error} {}", self.install_hint).trim().into())
    }
}

/// Errors never quote standard output, where the credentials are.
fn read(output: &Output) -> Result<Status, String> {
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let last_line = complaint.trim().lines().last().unwrap_or_default();
        let last_line = &last_line[..last_line.floor_char_boundary(300)];
        return Err(format!("failed with {}: {last_line}", output.status));
    }

    let credential = serde_json::from_slice::<Credential>(&output.stdout);
    credential.map(|credential| credential.status).map_err(|_| "printed no ExecCredential".into())
}

impl From<&ExecProviderConfig> for Program {
    fn from(config: &ExecProviderConfig) -> Self {
        Self {
            command: config.command.clone(),
            args: config.args.clone(),
            env: config
                .env
                .iter()
                .map(|(name, value)| (name.clone(), value.expose_secret().into()))
                .collect(),
            api_version: config.api_version.clone(),
            install_hint: config.install_hint.clone(),
        }
    }
}

impl From<&ExecConfig> for Program {
    fn from(config: &ExecConfig) -> Self {
        let variables = config.env.iter().flatten();
        Self {
            command: config.command.clone().unwrap_or_default(),
            args: config.args.clone().unwrap_or_default(),
            env: variables
                .filter_map(|v| Some((v.get("name")?.clone(), v.get("value")?.clone())))
                .collect(),
            api_version: config.api_version.clone().unwrap_or_default(),
            install_hint: config.install_hint.clone().unwrap_or_default(),
        }
    }
}
