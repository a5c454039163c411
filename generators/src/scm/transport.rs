//! The HTTP layer under every code host and plugin, shared by all sets.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use argosy_model::Config;
use argosy_network::{BodyError, HttpOptions, Redirects, SetupError, read_body};
use bytes::Bytes;
use parking_lot::Mutex;
use reqwest::{
    Client, RequestBuilder, StatusCode, Url,
    header::{ETAG, HeaderMap, IF_NONE_MATCH, LINK},
};
use serde_json::Value;

use super::{
    authorization::Authorization,
    error::HostError,
    rate_limits::RateLimits,
    responses::{Responses, Stored},
};
use crate::error::shortened;

const REQUEST_TIMEOUT: Duration = Duration::from_mins(1);
pub(super) const MAX_BODY_BYTES: usize = 32 << 20;
const MAX_CLIENTS: usize = 64;
/// The longest waits for a rate limit to end: at the start of a scan, and within one.
const FIRST_WAIT: Duration = Duration::from_secs(5);
const LATER_WAIT: Duration = Duration::from_mins(20);
const MAX_WAITS: u32 = 8;

#[derive(Clone, Default)]
pub(crate) struct Transport(Arc<Shared>);

#[derive(Default)]
struct Shared {
    clients: Mutex<HashMap<HttpOptions, Client>>,
    responses: Responses,
    limits: RateLimits,
}

/// How a host's certificate is checked.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Trust {
    pub(crate) insecure: bool,
    /// PEM certificates, in addition to the system's.
    pub(crate) authorities: String,
}

#[derive(Clone)]
pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

/// Who asks.
#[derive(Clone)]
pub(super) struct Caller {
    pub(super) client: Client,
    pub(super) authorization: Authorization,
    /// Whether its scan has got anywhere, and so has something to lose by starting again.
    pub(super) has_progress: Arc<AtomicBool>,
}

impl Transport {
    pub(super) fn client(
        &self,
        config: &Config,
        url: &Url,
        trust: &Trust,
    ) -> Result<Client, SetupError> {
        let mut options = HttpOptions {
            redirects: Redirects::SameOrigin,
            ..HttpOptions::for_url(config, url.as_str())
        };
        options.trust = options.trust.and(&trust.authorities).or_any(trust.insecure);

        let mut clients = self.0.clients.lock();
        if let Some(client) = clients.get(&options) {
            return Ok(client.clone());
        }

        let client = options.client(REQUEST_TIMEOUT)?;
        if clients.len() >= MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(options, client.clone());
        Ok(client)
    }

    /// The answer to a request that was sent no earlier than `not_before`, by whichever set, and
    /// the time when it was sent.
    pub(super) async fn get(
        &self,
        caller: &Caller,
        url: &Url,
        not_before: Instant,
    ) -> Result<(Reply, Instant), HostError> {
        let slot = self.0.responses.slot(caller.authorization.fingerprint(), url);
        let mut stored = slot.lock().await;
        if let Some(recent) = stored.as_ref().filter(|stored| stored.asked_at >= not_before) {
            return Ok((checked(url, recent.reply.clone())?, recent.asked_at));
        }

        let asked_at = Instant::now();
        let mut request = caller.client.get(url.clone());
        if let Some(etag) = stored.as_ref().and_then(|stored| stored.etag.clone()) {
            request = request.header(IF_NONE_MATCH, etag);
        }

        let reply = self.send_patiently(caller, url, request).await?;
        if let Some(known) = stored.as_mut().filter(|_| reply.status == StatusCode::NOT_MODIFIED) {
            known.asked_at = asked_at;
            return Ok((known.reply.clone(), asked_at));
        }

        if reply.status.is_success() || reply.status == StatusCode::NOT_FOUND {
            let etag = reply.headers.get(ETAG).filter(|_| can_revalidate(&reply)).cloned();
            *stored = Some(Stored { reply: reply.clone(), etag, asked_at });
            drop(stored);
            self.0.responses.grew_by(reply.body.len());
        }

        Ok((checked(url, reply)?, asked_at))
    }

    pub(super) async fn post(
        &self,
        caller: &Caller,
        url: &Url,
        body: &Value,
        timeout: Duration,
    ) -> Result<Reply, HostError> {
        let request = caller.client.post(url.clone()).json(body).timeout(timeout);
        checked(url, self.send(caller, url, request).await?)
    }

    async fn send_patiently(
        &self,
        caller: &Caller,
        url: &Url,
        request: RequestBuilder,
    ) -> Result<Reply, HostError> {
        for copy in (0..MAX_WAITS).map_while(|_| request.try_clone()) {
            let outcome = self.send(caller, url, copy).await;
            let had_progress = caller.has_progress.fetch_or(outcome.is_ok(), Ordering::Relaxed);

            let Err(HostError::RateLimited { until, .. }) = &outcome else { return outcome };
            // The time is in whole seconds.
            let wait = (until.0 - chrono::Utc::now()).to_std().unwrap_or_default();
            if wait > if had_progress { LATER_WAIT } else { FIRST_WAIT } {
                return outcome;
            }
            tokio::time::sleep(wait + Duration::from_secs(1)).await;
        }

        self.send(caller, url, request).await
    }

    async fn send(
        &self,
        caller: &Caller,
        url: &Url,
        request: RequestBuilder,
    ) -> Result<Reply, HostError> {
        let account = (url.origin().ascii_serialization(), caller.authorization.fingerprint());
        self.0.limits.check(&account)?;
        let unreachable = |error: reqwest::Error| HostError::Unreachable {
            url: url.to_string(),
            source: error.without_url(),
        };
        let request = caller.authorization.sign(request).header("accept", "application/json");
        let mut response = request.send().await.map_err(unreachable)?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        self.0.limits.observe(&account, status, &headers)?;

        let body = read_body(&mut response, MAX_BODY_BYTES).await.map_err(|error| match error {
            BodyError::Transfer(error) => unreachable(error),
            other => HostError::unusable(url, &other),
        })?;
        Ok(Reply { status, headers, body: body.into() })
    }
}

/// An ETag covers the body only. A last page that is full can stay the same while another page
/// appears after it, and "not modified" would hide that.
fn can_revalidate(reply: &Reply) -> bool {
    let items = serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(&reply.body);
    let full = items.is_ok_and(|items| items.len() >= super::api::PAGE_SIZE);
    reply.status.is_success() && (!full || reply.next_link().is_some())
}

fn checked(url: &Url, reply: Reply) -> Result<Reply, HostError> {
    if reply.status.is_success() {
        return Ok(reply);
    }

    // Only an API's own message is repeated: the address may be that of any internal service.
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let message = ["/message", "/error/message", "/errors/0/message", "/error"]
        .into_iter()
        .find_map(|pointer| body.pointer(pointer)?.as_str());
    let explanation = message.map(|text| format!(": {}", shortened(text, 200))).unwrap_or_default();
    Err(HostError::Refused { url: url.to_string(), status: reply.status, explanation })
}

impl Reply {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
    }

    pub(super) fn next_link(&self) -> Option<&str> {
        let headers = self.headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
        headers.flat_map(|links| links.split('<')).find_map(|link| {
            let (target, parameters) = link.split_once('>')?;
            let is_next = |parameter: &str| matches!(parameter.trim(), "rel=\"next\"" | "rel=next");
            parameters.split([';', ',']).any(is_next).then_some(target)
        })
    }
}
