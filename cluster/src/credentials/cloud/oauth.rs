//! GKE and AKS take OAuth access tokens.

use chrono::{TimeDelta, Utc};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::Value;

use super::{Variables, ask, local, remote, unreadable};
use crate::credentials::{CredentialsError, Grant, read};

/// The application that stands for every AKS cluster's API server.
const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";

/// By Workload Identity.
pub(super) async fn gcp(variables: &Variables) -> Result<Grant, CredentialsError> {
    if variables.get("GOOGLE_APPLICATION_CREDENTIALS").is_some() {
        return Err(unsupported("GOOGLE_APPLICATION_CREDENTIALS", "gke-gcloud-auth-plugin"));
    }
    let host =
        variables.get("GCE_METADATA_HOST").unwrap_or_else(|| "metadata.google.internal".into());
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    access_token("the GKE metadata server", local()?.get(url).header("metadata-flavor", "Google"))
        .await
}

/// By workload identity, or by a service principal's secret.
pub(super) async fn azure(variables: &Variables) -> Result<Grant, CredentialsError> {
    let server = variables.get("AAD_SERVER_APPLICATION_ID").unwrap_or_else(|| AKS_SERVER.into());
    let mut form = vec![
        ("grant_type", "client_credentials".to_owned()),
        ("client_id", variables.require("AZURE_CLIENT_ID")?),
        ("scope", format!("{server}/.default")),
    ];
    match variables.get("AAD_LOGIN_METHOD").as_deref() {
        Some("spn") => form.push(("client_secret", variables.require("AZURE_CLIENT_SECRET")?)),
        Some("workloadidentity") | None => {
            let assertion = read(variables.require("AZURE_FEDERATED_TOKEN_FILE")?.into()).await?;
            let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
            form.extend([
                ("client_assertion_type", kind.into()),
                ("client_assertion", assertion.trim().into()),
            ]);
        }
        Some(method) => {
            return Err(unsupported(&format!("AAD_LOGIN_METHOD={method}"), "kubelogin"));
        }
    }
    let tenant = variables.require("AZURE_TENANT_ID")?;
    let url =
        format!("{}/{tenant}/oauth2/v2.0/token", azure_authority(variables).trim_end_matches('/'));
    access_token("Microsoft Entra ID", remote()?.post(url).form(&form)).await
}

fn azure_authority(variables: &Variables) -> String {
    let usual = match variables.get("AAD_ENVIRONMENT_NAME").as_deref() {
        Some("AzureChinaCloud") => "https://login.chinacloudapi.cn",
        Some("AzureUSGovernmentCloud") => "https://login.microsoftonline.us",
        _ => "https://login.microsoftonline.com",
    };
    variables.get("AZURE_AUTHORITY_HOST").unwrap_or_else(|| usual.into())
}

async fn access_token(service: &str, request: RequestBuilder) -> Result<Grant, CredentialsError> {
    #[derive(Deserialize)]
    struct Token {
        access_token: String,
        expires_in: u32,
    }
    let reason = |refusal: &str| {
        let refusal: Value = serde_json::from_str(refusal).ok()?;
        refusal["error_description"].as_str()?.lines().next().map(String::from)
    };
    let answer = ask(service, request, reason).await?;
    let token: Token = serde_json::from_str(&answer).map_err(|_| unreadable(service))?;
    Grant::token(
        &token.access_token,
        Utc::now() + TimeDelta::seconds(i64::from(token.expires_in / 2)),
    )
}

fn unsupported(setting: &str, program: &str) -> CredentialsError {
    CredentialsError::Cloud(format!(
        "{setting} is not supported; add {program} to the image, and name it in execProviderConfig"
    ))
}
