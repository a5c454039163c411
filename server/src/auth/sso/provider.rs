//! Talks to the OpenID provider: its description, its keys, and the exchange of a code.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::Config;
use argosy_network::{HttpOptions, Proxy, Redirects, SetupError, Trust, read_body};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation};
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use super::SsoSettings;
use super::settings::unusable;
use crate::auth::tokens::{CLOCK_SKEW_SECONDS, refused, rejected};
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;

const DEADLINE: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;
const KEYS_LIFETIME: Duration = Duration::from_hours(1);
/// Anybody can send a token with an unknown key, so that alone may not cause much traffic.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(5);

/// Holds the provider for the current settings.
pub(crate) struct Providers {
    pub dex_server: String,
    current: parking_lot::Mutex<Option<Arc<Provider>>>,
}

pub(crate) struct Provider {
    pub settings: SsoSettings,
    pub(super) renewals: super::renewal::Renewals,
    http: Client,
    dex_server: String,
    published: parking_lot::Mutex<Option<Arc<Published>>>,
    last_fetch: tokio::sync::Mutex<Option<(Instant, Outcome<Arc<Published>>)>>,
}

pub(super) struct Published {
    pub description: Value,
    keys: Vec<Jwk>,
    at: Instant,
}

impl Providers {
    pub fn new(dex_server: &str) -> Self {
        let dex_server = dex_server.trim_end_matches('/').to_owned();
        Self { dex_server, current: parking_lot::Mutex::default() }
    }

    pub fn current(&self, config: &Config) -> Outcome<Arc<Provider>> {
        let settings = SsoSettings::read(config)?
            .ok_or_else(|| Code::FailedPrecondition.because("single sign-on is not configured"))?;
        let mut current = self.current.lock();
        if let Some(provider) = current.as_ref().filter(|provider| provider.settings == settings) {
            return Ok(Arc::clone(provider));
        }

        Ok(Arc::clone(current.insert(Arc::new(Provider {
            http: client(&settings).map_err(|error| unusable("oidc.config", &error.to_string()))?,
            settings,
            renewals: super::renewal::Renewals::default(),
            dex_server: self.dex_server.clone(),
            published: parking_lot::Mutex::default(),
            last_fetch: tokio::sync::Mutex::default(),
        }))))
    }
}

fn client(settings: &SsoSettings) -> Result<Client, SetupError> {
    let options = HttpOptions {
        trust: Trust::only(&settings.root_ca).or_any(settings.insecure),
        proxy: if settings.through_dex { Proxy::Direct } else { Proxy::FromEnvironment },
        redirects: Redirects::Never,
        client_certificate: None,
    };
    options.client(DEADLINE)
}

impl Provider {
    /// The claims of an ID token whose signature, algorithm, issuer, audience and expiry hold.
    pub async fn verify(&self, token: &str) -> Outcome<Value> {
        let header = jsonwebtoken::decode_header(token).map_err(|error| rejected(&error))?;
        if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
            return Err(refused("the provider's tokens must be signed with a public key"));
        }

        let published = self.published(&|published| !published.keys_for(&header).is_empty()).await;
        let published = published.map_err(|error| {
            tracing::warn!(%error, "could not verify a token");
            refused("the provider's keys are not available")
        })?;
        let validation = self.validation(header.alg);
        let mut outcome = Err(refused("the token's key is unknown"));
        for key in published.keys_for(&header) {
            outcome = outcome.or_else(|_| {
                let decoded = jsonwebtoken::decode::<Value>(token, &key, &validation);
                decoded.map(|token| token.claims).map_err(|error| rejected(&error))
            });
        }

        outcome
    }

    fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.set_required_spec_claims(&["exp", "iss", "sub"]);
        if !self.settings.skip_audience_check_when_token_has_no_audience {
            validation.required_spec_claims.insert("aud".to_owned());
        }

        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&self.settings.audiences());
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation
    }

    /// What the provider publishes: fetched again if it is old or does not suffice. While the
    /// provider is down, the last copy keeps sessions alive.
    pub(super) async fn published(
        &self,
        suffices: &(dyn Fn(&Published) -> bool + Sync),
    ) -> Outcome<Arc<Published>> {
        let usable = self.published.lock().clone().filter(|known| suffices(known));
        let mut last = match (&usable, self.last_fetch.try_lock()) {
            (Some(known), turn) if turn.is_err() || known.at.elapsed() < KEYS_LIFETIME => {
                return Ok(Arc::clone(known));
            }
            (_, Ok(turn)) => turn,
            (_, Err(_)) => self.last_fetch.lock().await,
        };

        let outcome = match &*last {
            Some((at, outcome)) if at.elapsed() < MIN_FETCH_INTERVAL => outcome.clone(),
            _ => {
                let outcome = self.fetch().await;
                last.insert((Instant::now(), outcome)).1.clone()
            }
        };
        outcome.or_else(|error| usable.ok_or(error))
    }

    async fn fetch(&self) -> Outcome<Arc<Published>> {
        let issuer = &self.settings.issuer;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let description = json_reply(self.http.get(self.reachable(&url))).await?;
        if description.text("issuer") != issuer {
            let named = description.text("issuer");
            return Err(failed(&format!("it calls itself {named:?}, not {issuer:?}")));
        }

        let keys = json_reply(self.http.get(self.reachable(description.text("jwks_uri")))).await?;
        let signing = keys.items("keys").iter().filter(|key| key.text("use") != "enc");
        let keys = signing.filter_map(|key| Jwk::deserialize(key).ok()).collect();
        let published = Arc::new(Published { description, keys, at: Instant::now() });
        *self.published.lock() = Some(Arc::clone(&published));
        Ok(published)
    }

    /// Trades an authorization code or a refresh token for the provider's tokens.
    pub(super) async fn exchange(&self, grant: &[(&str, &str)]) -> Outcome<Value> {
        let description = &self.published(&|_| true).await?.description;
        let SsoSettings { client_id, client_secret, azure, .. } = &self.settings;
        let request = || self.http.post(self.reachable(description.text("token_endpoint")));
        let post = |proof: &[(&str, &str)]| {
            json_reply(request().form(&[grant, &[("client_id", client_id)], proof].concat()))
        };

        if azure.use_workload_identity {
            let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
            return post(&[
                ("client_assertion_type", kind),
                ("client_assertion", federated_token().await?.trim()),
            ])
            .await;
        }
        if client_secret.is_empty() {
            return post(&[]).await;
        }

        // A provider lists the methods of all its clients, and may hold ours to either.
        let methods = description.texts("token_endpoint_auth_methods_supported");
        if methods.is_empty() || methods.iter().any(|name| name == "client_secret_basic") {
            let escape = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            let basic = request().basic_auth(escape(client_id), Some(escape(client_secret)));
            match json_reply(basic.form(grant)).await {
                Err(error) if !error.message.ends_with("invalid_grant") => {}
                outcome => return outcome,
            }
        }
        post(&[("client_secret", client_secret)]).await
    }

    pub(super) async fn user_info(&self, access_token: &str) -> Outcome<Value> {
        let url = match self.settings.user_info_path.trim_start_matches('/') {
            "" => self.published(&|_| true).await?.description.text("userinfo_endpoint").to_owned(),
            path => format!("{}/{path}", self.settings.issuer.trim_end_matches('/')),
        };
        json_reply(self.http.get(self.reachable(&url)).bearer_auth(access_token)).await
    }

    /// Dex's public address is our own, which may not be reachable from inside the cluster.
    fn reachable(&self, url: &str) -> String {
        match url::Url::parse(url) {
            Ok(url) if self.settings.through_dex => format!("{}{}", self.dex_server, url.path()),
            _ => url.to_owned(),
        }
    }
}

impl Published {
    fn keys_for(&self, header: &Header) -> Vec<DecodingKey> {
        let named = |key: &&Jwk| header.kid.is_none() || key.common.key_id == header.kid;
        let keys = self.keys.iter().filter(named).filter_map(|key| DecodingKey::from_jwk(key).ok());
        keys.filter(|key| key.family() == header.alg.family()).collect()
    }
}

/// The kubelet replaces the file before the token in it expires.
async fn federated_token() -> Outcome<String> {
    let lacking = |cause: &dyn std::fmt::Display| {
        unusable(
            "oidc.config",
            &format!("useWorkloadIdentity needs AZURE_FEDERATED_TOKEN_FILE: {cause}"),
        )
    };

    let path = std::env::var("AZURE_FEDERATED_TOKEN_FILE").map_err(|error| lacking(&error))?;
    tokio::fs::read_to_string(path).await.map_err(|error| lacking(&error))
}

async fn json_reply(request: RequestBuilder) -> Outcome<Value> {
    let broken = |error: reqwest::Error| failed(&argosy_model::error_chain(&error));
    let mut response = request.header("accept", "application/json").send().await.map_err(broken)?;
    let body = read_body(&mut response, MAX_REPLY_BYTES)
        .await
        .map_err(|error| failed(&error.to_string()))?;

    let (status, url) = (response.status(), response.url());
    match serde_json::from_slice::<Value>(&body) {
        Ok(reply) if status.is_success() => Ok(reply),
        Ok(reply) => Err(failed(&format!("{url} answered {status} {}", reply.text("error")))),
        Err(_) => Err(failed(&format!("{url} answered {status}, and not in JSON"))),
    }
}

fn failed(problem: &str) -> CallError {
    Code::Unavailable.because(format!("the identity provider failed: {problem}"))
}
