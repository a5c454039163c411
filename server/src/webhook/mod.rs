//! `/api/webhook`: push and pull request events from Git hosts.
//!
//! A body is capped while it is read and authenticated before it is parsed. All that is taken from
//! it is which repository to look at, so even a forged event can only cause a fetch.

mod payload;
mod provider;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::{Config, RepoKey};
use argosy_sources::{SourceEvent, Sources};
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use futures::StreamExt;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::sync::broadcast::error::RecvError;

use self::payload::{Notice, Topic};
use self::provider::Provider;

const DEFAULT_LIMIT_MB: usize = 50;
/// Of all bodies that are being read at one time.
const BUDGET_BYTES: usize = 128 << 20;
const READ_TIME: Duration = Duration::from_secs(30);

type Refusal = (StatusCode, String);

struct Endpoint {
    hub: Hub,
    sources: Sources,
    budget: Semaphore,
}

pub fn router(hub: Hub, sources: Sources) -> Router {
    let endpoint = Endpoint { hub, sources, budget: Semaphore::new(BUDGET_BYTES) };
    Router::new().route("/api/webhook", post(deliver)).with_state(Arc::new(endpoint))
}

async fn deliver(
    State(endpoint): State<Arc<Endpoint>>,
    headers: HeaderMap,
    body: Body,
) -> Result<(), Refusal> {
    let received = receive(&endpoint.hub.config(), &endpoint.budget, &headers, body).await;
    let notice = received.inspect_err(|(_, reason)| tracing::info!(reason, "refused a webhook"))?;
    if let Some(notice) = notice {
        announce(&endpoint.sources, &notice);
        // If this fails, the other replicas' next poll finds the commit.
        if let Err(error) = endpoint.hub.ownership().announce(&json!(notice)).await {
            tracing::warn!(%error, "could not pass a webhook on to the other replicas");
        }
    }

    Ok(())
}

/// Acts on the events that reached other replicas.
pub async fn follow_replicas(hub: Hub, sources: Sources) {
    let mut announcements = hub.ownership().announcements();
    loop {
        match announcements.recv().await.map(serde_json::from_value) {
            Ok(Ok(notice)) => announce(&sources, &notice),
            Ok(Err(_)) | Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return,
        }
    }
}

fn announce(sources: &Sources, notice: &Notice) {
    let mut repositories: Vec<_> = notice.urls.iter().map(|url| RepoKey::new(url)).collect();
    repositories.sort();
    repositories.dedup();
    match notice.topic {
        Topic::Push => sources.announce_push(&repositories),
        Topic::PullRequests => {
            for each in repositories {
                sources.announce(SourceEvent::PullRequests(each));
            }
        }
    }
}

/// `None` for an event that concerns no Application, such as a ping.
async fn receive(
    config: &Config,
    budget: &Semaphore,
    headers: &HeaderMap,
    body: Body,
) -> Result<Option<Notice>, Refusal> {
    let bad = |reason: String| (StatusCode::BAD_REQUEST, reason);
    let provider =
        Provider::of(headers).ok_or_else(|| bad("the headers name no known Git host".into()))?;
    let limit =
        config.setting("webhook.maxPayloadSizeMB").and_then(|limit| limit.trim().parse().ok());
    let body =
        tokio::time::timeout(READ_TIME, read(body, limit.unwrap_or(DEFAULT_LIMIT_MB), budget));
    let body = body
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body came too slowly".into()))??;
    if !provider.is_authentic(config, headers, &body) {
        let reason =
            format!("the event does not match {} in argocd-secret", provider.secret_keys()[0]);
        return Err((StatusCode::UNAUTHORIZED, reason));
    }
    payload::notice(provider.event(headers), &body).map_err(bad)
}

async fn read(body: Body, limit_mb: usize, budget: &Semaphore) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes, mut held) = (body.into_data_stream(), Vec::new(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        if bytes.len() + chunk.len() > limit_mb.saturating_mul(1 << 20) {
            let reason = format!("the body is larger than webhook.maxPayloadSizeMB, {limit_mb}");
            return Err((StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
        // A tiny chunk costs more to keep track of than it holds.
        let permits =
            budget.try_acquire_many(u32::try_from(chunk.len().max(64)).unwrap_or(u32::MAX));
        held.push(permits.map_err(|_| {
            (StatusCode::SERVICE_UNAVAILABLE, "too many large events at once".into())
        })?);
        bytes.extend_from_slice(&chunk);
    }

    Ok(bytes)
}
