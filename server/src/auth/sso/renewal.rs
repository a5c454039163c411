//! Renews a browser's session before its ID token expires.
//!
//! The refresh token travels in a cookie, encrypted and tied to the session, so any replica can use it.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::Config;
use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::digest::{SHA256, digest};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::Utc;
use tokio::sync::OnceCell;

use super::flow::session_token;
use super::provider::Provider;
use crate::api::Api;
use crate::auth::{Caller, cookies, tokens};
use crate::error::{CallError, Outcome};

pub(super) const COOKIE: &str = "argosy.refresh";

/// By session, with its end. A page makes many requests at once, and a provider may take each
/// refresh token only once.
pub(super) type Renewals =
    parking_lot::Mutex<HashMap<String, (i64, Arc<OnceCell<Option<HeaderMap>>>)>>;

pub(crate) async fn renew(State(api): State<Api>, request: Request, next: Next) -> Response {
    let logs_out =
        request.uri().path().ends_with("/logout") || request.method() == axum::http::Method::DELETE;
    let cookies = if logs_out { None } else { new_cookies(&api, request.headers()).await };

    let mut response = next.run(request).await;
    for (name, value) in cookies.iter().flatten() {
        response.headers_mut().append(name, value.clone());
    }
    response
}

async fn new_cookies(api: &Api, headers: &HeaderMap) -> Option<HeaderMap> {
    let (sealed, token) = (cookies::get(headers, COOKIE)?, cookies::session(headers)?);
    let config = api.config();
    let provider = api.sessions().providers.current(&config).ok()?;
    let caller = api.sessions().verify(&token).await.ok()?;

    let (now, end) = (Utc::now().timestamp(), caller.token.expires_at?);
    if end.abs_diff(now) > provider.settings.renews_within()?.as_secs() {
        return None;
    }

    let refresh_token = open(&config, sealed, &token)?;
    let once = {
        let mut renewals = provider.renewals.lock();
        renewals.retain(|_, (end, _)| *end > now);
        renewals.entry(caller.token.id.clone()).or_insert((end, Arc::default())).1.clone()
    };
    let attempt = || async {
        let outcome = refresh(api, &provider, &caller, &refresh_token).await;
        outcome.inspect_err(|error| tracing::warn!(%error, "could not renew a session")).ok()
    };
    once.get_or_init(attempt).await.clone()
}

async fn refresh(
    api: &Api,
    provider: &Provider,
    caller: &Caller,
    refresh_token: &str,
) -> Outcome<HeaderMap> {
    let config = api.config();
    let granted = provider
        .exchange(&[("grant_type", "refresh_token"), ("refresh_token", refresh_token)])
        .await?;
    let token = session_token(&config, provider, &granted, None).await?;
    if api.sessions().verify(&token).await?.subject != caller.subject {
        return Err(tokens::refused("the renewed token is somebody else's"));
    }

    let next = granted["refresh_token"].as_str().unwrap_or(refresh_token);
    let mut cookies = api.cookie_scope().session(&token);
    api.cookie_scope().set(&mut cookies, COOKIE, &seal(&config, next, &token)?);
    Ok(cookies)
}

/// Derived from the key that signs sessions, by signing a text that is no token.
fn key(config: &Config) -> Outcome<RandomizedNonceKey> {
    let secret = tokens::sign(config, &serde_json::json!({"purpose": COOKIE}))?;
    RandomizedNonceKey::new(&AES_256_GCM, digest(&SHA256, secret.as_bytes()).as_ref())
        .map_err(unsealable)
}

fn unsealable(_: aws_lc_rs::error::Unspecified) -> CallError {
    tokens::refused("the refresh token cannot be encrypted")
}

/// Empty if the provider gave none.
pub(super) fn seal(config: &Config, refresh_token: &str, session: &str) -> Outcome<String> {
    if refresh_token.is_empty() {
        return Ok(String::new());
    }

    let mut bytes = refresh_token.as_bytes().to_vec();
    let nonce = key(config)?
        .seal_in_place_append_tag(Aad::from(session), &mut bytes)
        .map_err(unsealable)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode([&nonce.as_ref()[..], &bytes].concat()))
}

fn open(config: &Config, sealed: &str, session: &str) -> Option<String> {
    let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
    let (nonce, sealed) = bytes.split_at_mut_checked(NONCE_LEN)?;

    let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
    String::from_utf8(
        key(config).ok()?.open_in_place(nonce, Aad::from(session), sealed).ok()?.to_vec(),
    )
    .ok()
}
