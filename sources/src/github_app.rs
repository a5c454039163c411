//! Installation tokens of GitHub Apps.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::{Client, Method};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::SourceError;
use crate::cache::{Freshness, Key, Memo};
use crate::error::Result;
use crate::http::download;
use crate::limits::MB;

/// GitHub's tokens last an hour.
const REUSE: Duration = Duration::from_mins(50);

#[derive(Clone, Debug)]
pub struct GitHubAppKey {
    pub app_id: String,
    /// Looked up by the repository's owner if it is not given.
    pub installation_id: Option<String>,
    pub private_key: SecretString,
    /// The API of GitHub Enterprise. Empty means github.com.
    pub api_url: String,
}

/// A cache of tokens. Clones share it.
#[derive(Clone)]
pub struct GitHubApp {
    tokens: Arc<Memo<SecretString>>,
}

impl Default for GitHubApp {
    fn default() -> Self {
        Self { tokens: Arc::new(Memo::new(MB, |_| 100)) }
    }
}

impl GitHubApp {
    /// A token that is good for at least ten more minutes. `owner` is an organisation or user.
    pub async fn token(
        &self,
        http: &Client,
        key: &GitHubAppKey,
        owner: &str,
    ) -> Result<SecretString> {
        self.token_with(|| Ok(http.clone()), key, owner).await
    }

    /// Builds the client only if a token must be issued.
    pub(crate) async fn token_with(
        &self,
        http: impl FnOnce() -> Result<Client>,
        key: &GitHubAppKey,
        owner: &str,
    ) -> Result<SecretString> {
        let installation = key.installation_id.as_deref().ok_or(owner);
        let id = Key::of(key.private_key.expose_secret()).with_json(&(
            &key.api_url,
            &key.app_id,
            installation,
        ));

        let freshness = Freshness { values: Instant::now().checked_sub(REUSE), failures: None };
        let issue = || async {
            key.issue(&http()?, owner).await.map_err(|cause| SourceError::Fetch {
                url: key.api().into(),
                message: format!("no token for GitHub App {}: {cause}", key.app_id),
            })
        };
        self.tokens.get(id, freshness, issue).await
    }
}

#[derive(Debug, thiserror::Error)]
enum TokenError {
    #[error("its private key cannot be used: {0}")]
    Key(#[from] jsonwebtoken::errors::Error),
    #[error("{0}")]
    Request(String),
    #[error("no installation for {owner}: {cause}")]
    NoInstallation { owner: String, cause: Box<Self> },
    #[error("the answer holds no {0}")]
    Missing(&'static str),
}

impl GitHubAppKey {
    fn api(&self) -> &str {
        let url = self.api_url.trim_end_matches('/');
        if url.is_empty() { "https://api.github.com" } else { url }
    }

    async fn issue(&self, http: &Client, owner: &str) -> Result<SecretString, TokenError> {
        let installation = match &self.installation_id {
            Some(id) => id.clone(),
            None => self.installation_for(http, owner).await?,
        };
        let path = format!("app/installations/{installation}/access_tokens");
        let answer = self.call(http, Method::POST, &path).await?;
        Ok(answer["token"].as_str().ok_or(TokenError::Missing("token"))?.into())
    }

    async fn installation_for(&self, http: &Client, owner: &str) -> Result<String, TokenError> {
        let owner: String = url::form_urlencoded::byte_serialize(owner.as_bytes()).collect();
        let found = match self.call(http, Method::GET, &format!("orgs/{owner}/installation")).await
        {
            Err(TokenError::Request(_)) => {
                self.call(http, Method::GET, &format!("users/{owner}/installation")).await
            }
            found => found,
        };

        let found =
            found.map_err(|cause| TokenError::NoInstallation { owner, cause: cause.into() })?;
        Ok(found["id"].as_u64().ok_or(TokenError::Missing("installation"))?.to_string())
    }

    async fn call(&self, http: &Client, method: Method, path: &str) -> Result<Value, TokenError> {
        let request = http.request(method, format!("{}/{path}", self.api()));
        let request = request.header("accept", "application/vnd.github+json");
        let mut body = Vec::new();
        let response = request.bearer_auth(self.proof()?).send().await;
        download(response, MB, &mut body)
            .await
            .map_err(|error| TokenError::Request(error.to_string()))?;
        serde_json::from_slice(&body).map_err(|error| TokenError::Request(error.to_string()))
    }

    fn proof(&self) -> Result<String, TokenError> {
        let key = EncodingKey::from_rsa_pem(self.private_key.expose_secret().as_bytes());
        // Backdated, since GitHub refuses a token from its own future.
        let now = chrono::Utc::now().timestamp();
        let claims = json!({"iss": self.app_id, "iat": now - 60, "exp": now + 480});
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key?)?)
    }
}
