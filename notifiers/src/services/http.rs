//! What the HTTP services share: clients, and the reading of an answer.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Config, error_chain};
use argosy_network::{HttpOptions, read_body};
use argosy_sources::GitHubApp;
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;
use url::Url;

use super::{Attempt, Failure};
use crate::message::shorten;

const CERTIFICATES: &str = "argocd-tls-certs-cm";
/// Statuses that refuse the message itself. Any other may pass with a new token or route.
const ABOUT_THE_CONTENT: [u16; 5] = [400, 413, 414, 415, 422];
/// How PagerDuty, Pushover and Telegram say, with a 400, that the fault is in the settings.
const ABOUT_THE_SETTINGS: [&str; 4] =
    ["routing key", "token is invalid", "identifier is invalid", "chat not found"];
/// GitHub asks for this pause after a secondary rate limit that names none.
const SECONDARY_LIMIT_PAUSE: Duration = Duration::from_mins(1);
/// A page of a pull request's comments is the largest answer that is read.
const MAX_ANSWER: usize = 8 * 1024 * 1024;

/// Connections and tokens that last from one message to the next.
pub(crate) struct Transport {
    config: Arc<Config>,
    clients: Mutex<HashMap<(String, bool), Client>>,
    pub(super) github: GitHubApp,
}

impl Transport {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, clients: Mutex::default(), github: GitHubApp::default() }
    }

    /// Whether it trusts the same certificates as one made from this configuration.
    pub fn suits(&self, config: &Config) -> bool {
        let [ours, theirs] = [&*self.config, config]
            .map(|config| config.config_map(CERTIFICATES).map(|map| &map.data));
        ours == theirs
    }

    pub(super) fn certificates(&self, host: &str) -> Option<&String> {
        self.config.config_map(CERTIFICATES)?.data.get(host)
    }

    fn client(&self, url: &Url, insecure: bool) -> Result<Client, Failure> {
        let key = (url.origin().ascii_serialization(), insecure);
        if let Some(client) = self.clients.lock().get(&key) {
            return Ok(client.clone());
        }

        let mut options = HttpOptions::for_url(&self.config, &key.0);
        options.trust.insecure = insecure;
        let client = options
            .client_with(|builder| builder)
            .map_err(|error| Failure::retry(error_chain(&error)))?;
        self.clients.lock().insert(key, client.clone());
        Ok(client)
    }
}

impl Attempt<'_> {
    pub(super) fn client(&self, url: &str) -> Result<(Client, Url), Failure> {
        // Not quoted, because many of these URLs are credentials. Mended settings end the retries.
        let not_a_url = || Failure::retry("the service's address is not an HTTP URL");
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(not_a_url)?;
        Ok((self.transport.client(&url, self.settings().flag("insecureSkipVerify"))?, url))
    }

    pub(super) fn request(&self, method: Method, url: &str) -> Result<RequestBuilder, Failure> {
        let (client, url) = self.client(url)?;
        Ok(client.request(method, url).timeout(self.service.timeout))
    }

    pub(super) fn post(&self, url: &str, body: &Value) -> Result<RequestBuilder, Failure> {
        let request = self.request(Method::POST, url)?;
        Ok(request.header(CONTENT_TYPE, "application/json").body(body.to_string()))
    }
}

pub(super) fn join(base: &str, path: &str) -> String {
    match path.trim() {
        "" => base.trim().to_owned(),
        path => format!("{}/{}", base.trim().trim_end_matches('/'), path.trim_start_matches('/')),
    }
}

pub(super) struct Reply {
    pub headers: HeaderMap,
    /// Null unless the body is JSON.
    pub json: Value,
    /// The start of the body.
    pub excerpt: String,
}

pub(super) async fn call(request: RequestBuilder) -> Result<Reply, Failure> {
    let mut response =
        request.send().await.map_err(|error| Failure::retry(error_chain(&error.without_url())))?;
    // The status has told the outcome already, so a body that breaks off is no failure.
    let body = read_body(&mut response, MAX_ANSWER).await.unwrap_or_default();
    let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    let excerpt = shorten(String::from_utf8_lossy(&body).trim(), 2000);
    if status.is_success() {
        return Ok(Reply { headers, json, excerpt });
    }

    let reason = format!("HTTP {status} {excerpt}").trim_end().to_owned();
    let in_body = json["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
    let words = excerpt.to_lowercase();
    let is_secondary_limit = words.contains("secondary rate limit");
    let retry_after =
        retry_after(&headers).or(in_body).or(is_secondary_limit.then_some(SECONDARY_LIMIT_PAUSE));

    let is_final = ABOUT_THE_CONTENT.contains(&status.as_u16())
        && !ABOUT_THE_SETTINGS.iter().any(|sign| words.contains(sign));
    Err(if is_final {
        Failure::Permanent(reason)
    } else {
        Failure::Temporary { reason, retry_after }
    })
}

/// From `Retry-After`, in seconds or as a date, or from GitHub's spent rate limit.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let until = |time: DateTime<Utc>| (time - Utc::now()).to_std().unwrap_or_default();
    if let Some(text) = header(RETRY_AFTER.as_str()) {
        let date = || DateTime::parse_from_rfc2822(text).ok().map(|time| until(time.to_utc()));
        return text.parse().ok().map(Duration::from_secs).or_else(date);
    }

    let reset =
        header("x-ratelimit-reset").filter(|_| header("x-ratelimit-remaining") == Some("0"))?;
    DateTime::from_timestamp(reset.parse().ok()?, 0).map(until)
}
