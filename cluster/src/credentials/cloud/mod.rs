//! Tokens for EKS, GKE and AKS. Argo CD gets them from its `argocd-k8s-auth` program; Secrets that
//! name it, or use `awsAuthConfig`, are served here without a program.

mod aws;
mod oauth;
mod sigv4;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use argosy_model::{AwsAuthConfig, ExecProviderConfig, Sensitive, error_chain};
use reqwest::RequestBuilder;

use super::{CredentialsError, Grant};
use crate::ConnectError;

const DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) struct Cloud {
    provider: Provider,
    variables: Variables,
}

#[derive(Clone, Debug, PartialEq)]
enum Provider {
    Aws(AwsAuthConfig),
    Gcp,
    Azure,
}

/// Those of the cluster's Secret, over the operator's own.
#[derive(Clone, Default)]
struct Variables(BTreeMap<String, Sensitive>);

impl Cloud {
    pub fn aws(config: &AwsAuthConfig) -> Self {
        Self { provider: Provider::Aws(config.clone()), variables: Variables::default() }
    }

    /// `None` for any other program.
    pub fn replacing(exec: &ExecProviderConfig) -> Result<Option<Self>, ConnectError> {
        if !Path::new(&exec.command).ends_with("argocd-k8s-auth") {
            return Ok(None);
        }
        let provider = Provider::from_arguments(&exec.args).ok_or(ConnectError::Setting {
            field: "execProviderConfig.args",
            expected: "`aws` with --cluster-name, --role-arn and --profile, or `gcp` or `azure`",
        })?;
        Ok(Some(Self { provider, variables: Variables(exec.env.clone()) }))
    }

    pub async fn grant(&self) -> Result<Grant, CredentialsError> {
        match &self.provider {
            Provider::Aws(config) => aws::grant(config, &self.variables).await,
            Provider::Gcp => oauth::gcp(&self.variables).await,
            Provider::Azure => oauth::azure(&self.variables).await,
        }
    }
}

impl Provider {
    fn from_arguments(arguments: &[String]) -> Option<Self> {
        let (provider, options) = arguments.split_first()?;
        match provider.as_str() {
            "aws" => aws_options(options).map(Self::Aws),
            "gcp" => Some(Self::Gcp),
            "azure" => Some(Self::Azure),
            _ => None,
        }
    }
}

fn aws_options(options: &[String]) -> Option<AwsAuthConfig> {
    let (mut config, mut words) = (AwsAuthConfig::default(), options.iter().map(String::as_str));
    while let Some(word) = words.next() {
        let (option, value) = word.split_once('=').or_else(|| Some((word, words.next()?)))?;
        let field = match option {
            "--cluster-name" => &mut config.cluster_name,
            "--role-arn" => &mut config.role_arn,
            "--profile" => &mut config.profile,
            _ => return None,
        };
        *field = value.into();
    }
    Some(config)
}

impl Variables {
    fn get(&self, name: &str) -> Option<String> {
        let own = self.0.get(name).map(|value| value.expose_secret().to_owned());
        own.or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    fn require(&self, name: &str) -> Result<String, CredentialsError> {
        self.get(name).ok_or_else(|| CredentialsError::Cloud(format!("{name} is not set")))
    }
}

/// For a service on the internet, which may lie behind the environment's proxy.
fn remote() -> Result<reqwest::Client, CredentialsError> {
    build(reqwest::Client::builder())
}

/// For an agent on the node, which a proxy could not reach.
fn local() -> Result<reqwest::Client, CredentialsError> {
    build(reqwest::Client::builder().no_proxy())
}

fn build(builder: reqwest::ClientBuilder) -> Result<reqwest::Client, CredentialsError> {
    let builder = builder.timeout(DEADLINE).redirect(reqwest::redirect::Policy::none());
    builder.build().map_err(|error| CredentialsError::Cloud(error_chain(&error)))
}

/// The text of a successful answer. `reason` picks from a refusal what is safe to show.
async fn ask(
    service: &str,
    request: RequestBuilder,
    reason: fn(&str) -> Option<String>,
) -> Result<String, CredentialsError> {
    // The address may hold a signature and a session token.
    let failed = |error: reqwest::Error| {
        CredentialsError::Cloud(format!("{service}: {}", error_chain(&error.without_url())))
    };
    let response = request.send().await.map_err(failed)?;
    let (status, text) = (response.status(), response.text().await.map_err(failed)?);
    if status.is_success() {
        return Ok(text);
    }
    let reason = reason(&text).map(|reason| format!(": {reason}")).unwrap_or_default();
    Err(CredentialsError::Cloud(format!("{service} answered {status}{reason}")))
}

fn unreadable(service: &str) -> CredentialsError {
    CredentialsError::Cloud(format!("the answer of {service} holds no credentials"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_of_argocd_k8s_auth_are_understood_or_refused() {
        let parse = |line: &str| {
            Provider::from_arguments(&line.split(' ').map(String::from).collect::<Vec<_>>())
        };
        let config = AwsAuthConfig {
            cluster_name: "prod".into(),
            role_arn: "a=b".into(),
            profile: String::new(),
        };
        assert_eq!(parse("aws --cluster-name=prod --role-arn a=b"), Some(Provider::Aws(config)));
        assert_eq!(parse("gcp"), Some(Provider::Gcp));
        for refused in ["aws --cluster-name", "aws --region x", "oracle"] {
            assert_eq!(parse(refused), None, "{refused}");
        }
    }
}
