//! Repositories that are reached with an identity at Azure or Google Cloud.

use std::sync::Arc;

use argosy_network::cloud::{Token, azure, google};
use chrono::{TimeDelta, Utc};
use futures::FutureExt;
use secrecy::SecretString;
use serde_json::Value;

use crate::access::Access;
use crate::error::Result;
use crate::limits::MB;

const AZURE_DEVOPS: &str = "499b84ac-1321-427f-aa17-267ca6975798";
const AZURE_MANAGEMENT: &str = "https://management.core.windows.net";
const AZURE_DOMAINS: [&str; 5] =
    [".azurecr.cn", ".azurecr.io", ".azurecr.us", ".dev.azure.com", ".visualstudio.com"];
/// Longer than a fetch may take.
const MARGIN: TimeDelta = TimeDelta::minutes(6);

#[derive(Clone, Copy)]
pub(crate) enum Audience {
    Git,
    Registry,
}

/// The last token for one repository.
pub(crate) type Issued = Arc<tokio::sync::Mutex<Option<Token>>>;

impl Access {
    /// `None` for a repository without a cloud identity.
    pub(crate) async fn cloud_token(&self, audience: Audience) -> Result<Option<SecretString>> {
        let repository = &self.repository;
        if repository.gcp_service_account_key.is_empty() && !repository.signs_in_at_azure() {
            return Ok(None);
        }

        let mut issued = self.issued.lock().await;
        let expires = issued.as_ref().and_then(|token| token.expires);
        if expires.is_none_or(|end| end < Utc::now() + MARGIN) {
            *issued = Some(self.new_token(audience).boxed().await?);
        }
        Ok(issued.as_ref().map(|token| token.secret.expose_secret().into()))
    }

    async fn new_token(&self, audience: Audience) -> Result<Token> {
        if self.repository.signs_in_at_azure() {
            return self.azure_token(audience).await;
        }

        let key = self.repository.gcp_service_account_key.expose_secret();
        google::token_for_key(key).await.map_err(|error| self.failed(&error))
    }

    async fn azure_token(&self, audience: Audience) -> Result<Token> {
        let authority = self.address.origin.split_once("://").unwrap_or_default().1;
        let principal = self.repository.azure_service_principal.as_ref();
        if principal.is_none() && !may_get_our_token(authority) {
            return Err(self.failed(
                &"useAzureWorkloadIdentity is for Azure DevOps and Azure Container Registry",
            ));
        }

        let management =
            std::env::var("AZURE_ARM_TOKEN_RESOURCE").unwrap_or_else(|_| AZURE_MANAGEMENT.into());
        let resource = if let Audience::Git = audience { AZURE_DEVOPS } else { &management };
        let token = match principal {
            Some(principal) => azure::token_for(principal, self.http.proxy.clone(), resource).await,
            None => azure::token(resource).await,
        };
        let token = token.map_err(|error| self.failed(&error))?;

        match audience {
            Audience::Git => Ok(token),
            Audience::Registry => self.exchange(authority, token).await,
        }
    }

    /// A registry takes no Entra token as a password, but trades it for one of its own.
    async fn exchange(&self, registry: &str, token: Token) -> Result<Token> {
        let form = [
            ("grant_type", "access_token"),
            ("service", registry),
            ("access_token", token.secret.expose_secret()),
        ];
        let request = crate::http::client(&self.http)?
            .post(format!("https://{registry}/oauth2/exchange"))
            .form(&form);

        let mut answer = Vec::new();
        crate::http::download(request.send().await, MB, &mut answer)
            .await
            .map_err(|error| self.failed(&error))?;

        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        let secret =
            answer["refresh_token"].as_str().ok_or_else(|| self.failed(&"it granted no token"))?;
        Ok(Token { secret: secret.into(), ..token })
    }
}

/// Whoever may add a repository must not be able to have the operator's token sent to a server of theirs.
fn may_get_our_token(authority: &str) -> bool {
    let host = format!(".{}", authority.split(':').next().unwrap_or_default());
    AZURE_DOMAINS.iter().any(|domain| host.ends_with(domain))
        || [".localhost", ".127.0.0.1"].contains(&host.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operators_azure_token_goes_only_to_azure() {
        for (authority, expected) in [
            ("dev.azure.com", true),
            ("shop.azurecr.io:443", true),
            ("shop.azurecr.io.example.com", false),
            ("notdev.azure.com", false),
        ] {
            assert_eq!(may_get_our_token(authority), expected, "{authority}");
        }
    }
}
