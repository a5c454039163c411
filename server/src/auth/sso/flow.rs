//! The browser's way in and out: the authorization code flow with PKCE.
//!
//! A login in progress lives in a signed cookie, so it can end on another replica.

use std::collections::HashMap;

use argosy_model::Config;
use axum::Router;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use chrono::Utc;
use serde_json::{Value, json};
use url::Url;

use super::provider::Provider;
use super::settings::external_urls;
use super::{SsoSettings, WITH_GROUPS, names, renewal};
use crate::api::Api;
use crate::auth::tokens::{self, digest, random_text};
use crate::auth::{Origin, cookies};
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;

const PENDING_COOKIE: &str = "argosy.login";
const PENDING_ISSUER: &str = "argosy-login";
const PENDING_SECONDS: i64 = 600;
const MAX_RETURN_BYTES: usize = 2000;

type Parameters = HashMap<String, String>;

pub(crate) fn routes() -> Router<Api> {
    Router::new()
        .route("/auth/login", get(start))
        .route("/auth/callback", get(finish))
        .route("/auth/logout", get(log_out).post(log_out))
}

async fn start(
    State(api): State<Api>,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
) -> Response {
    page(redirect_to_provider(&api, &query, &headers).await)
}

async fn finish(
    State(api): State<Api>,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
) -> Response {
    let outcome = accept_callback(&api, &query, &headers).await;
    if let Err(error) = &outcome {
        tracing::warn!(target: "audit", %error, "single sign-on failed");
    }
    page(outcome)
}

async fn log_out(State(api): State<Api>, headers: HeaderMap) -> Response {
    page(end_session(&api, &headers).await)
}

/// Errors are plain text: they can repeat what the provider or the URL said.
fn page(outcome: Outcome<(HeaderMap, String)>) -> Response {
    match outcome {
        Ok((cookies, location)) if location.parse::<header::HeaderValue>().is_ok() => {
            (cookies, Redirect::to(&location)).into_response()
        }
        Ok(_) => (StatusCode::BAD_REQUEST, "the address to go to is not a URL\n").into_response(),
        Err(error) => (error.status, format!("{error}\n")).into_response(),
    }
}

async fn redirect_to_provider(
    api: &Api,
    query: &Parameters,
    headers: &HeaderMap,
) -> Outcome<(HeaderMap, String)> {
    let config = api.config();
    let provider = api.sessions().providers.current(&config)?;
    let (urls, base) = (external_urls(&config)?, base_url(&config, headers)?);
    let return_to = match query.get("return_url").filter(|url| !url.is_empty()) {
        Some(url) => return_address(url, &base, &urls)?,
        None => format!("{base}/"),
    };
    let pending = json!({
        "iss": PENDING_ISSUER, "exp": Utc::now().timestamp() + PENDING_SECONDS,
        "state": random_text::<24>(), "nonce": random_text::<24>(), "verifier": random_text::<32>(),
        "callback": format!("{base}/auth/callback"), "return": return_to,
    });

    let endpoint =
        provider.published(&|_| true).await?.description["authorization_endpoint"].clone();
    let location =
        authorization_url(endpoint.as_str().unwrap_or_default(), &provider.settings, &pending)?;
    let mut cookie = HeaderMap::new();
    api.cookie_scope().set(&mut cookie, PENDING_COOKIE, &tokens::sign(&config, &pending)?);
    Ok((cookie, location))
}

fn authorization_url(endpoint: &str, settings: &SsoSettings, pending: &Value) -> Outcome<String> {
    let mut url = Url::parse(endpoint)
        .map_err(|_| Code::Unavailable.because("the provider names no authorization_endpoint"))?;
    let mut query = url.query_pairs_mut();
    query.extend_pairs([
        ("response_type", "code"),
        ("client_id", &settings.client_id),
        ("redirect_uri", pending.text("callback")),
        ("scope", &settings.scopes().join(" ")),
        ("state", pending.text("state")),
        ("nonce", pending.text("nonce")),
        ("code_challenge", &digest(pending.text("verifier"))),
        ("code_challenge_method", "S256"),
    ]);

    if !settings.requested_claims.is_null() {
        query.append_pair("claims", &json!({"id_token": settings.requested_claims}).to_string());
    }

    if !settings.domain_hint.is_empty() {
        query.append_pair("domain_hint", &settings.domain_hint);
    }
    Ok(query.finish().to_string())
}

async fn accept_callback(
    api: &Api,
    query: &Parameters,
    headers: &HeaderMap,
) -> Outcome<(HeaderMap, String)> {
    let config = api.config();
    let given = |name| query.get(name).map_or("", String::as_str);
    let pending = cookies::get(headers, PENDING_COOKIE)
        .and_then(|cookie| tokens::verify(&config, cookie, &[PENDING_ISSUER]).ok())
        .filter(|pending| pending.text("state") == given("state"))
        .ok_or_else(|| CallError::invalid("this browser began no such login, or too long ago"))?;
    if !given("error").is_empty() {
        let problem = format!("{} {}", given("error"), given("error_description"));
        return Err(Code::Unauthenticated.because(problem).during("the provider refused"));
    }

    let provider = api.sessions().providers.current(&config)?;
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", given("code")),
        ("code_verifier", pending.text("verifier")),
        ("redirect_uri", pending.text("callback")),
    ];
    let granted = provider.exchange(&grant).await?;
    let token = session_token(&config, &provider, &granted, Some(&pending["nonce"])).await?;
    let caller = api.sessions().verify(&token).await?;
    tracing::info!(target: "audit", user = caller.username, "signed in through the provider");

    let mut cookies = api.cookie_scope().session(&token);
    api.cookie_scope().set(&mut cookies, PENDING_COOKIE, "");
    if provider.settings.renews_within().is_some() {
        api.cookie_scope().set(
            &mut cookies,
            renewal::COOKIE,
            &renewal::seal(&config, granted.text("refresh_token"), &token)?,
        );
    }
    Ok((cookies, pending.text("return").to_owned()))
}

/// A renewed token answers no login, and so has no `nonce` to match.
pub(super) async fn session_token(
    config: &Config,
    provider: &Provider,
    granted: &Value,
    nonce: Option<&Value>,
) -> Outcome<String> {
    let id_token = granted.text("id_token");
    let claims = provider.verify(id_token).await?;
    if nonce.is_some_and(|nonce| claims["nonce"] != *nonce) {
        return Err(tokens::refused("the token answers another login"));
    }
    if !provider.settings.enable_user_info_groups {
        return Ok(id_token.to_owned());
    }

    let info = provider.user_info(granted.text("access_token")).await?;
    if info["sub"] != claims["sub"] {
        return Err(tokens::refused("the provider's user info describes somebody else"));
    }

    let groups = names(&info["groups"]);
    tokens::sign(
        config,
        &json!({"iss": WITH_GROUPS, "exp": claims["exp"], "idToken": id_token, "groups": groups}),
    )
}

async fn end_session(api: &Api, headers: &HeaderMap) -> Outcome<(HeaderMap, String)> {
    if !cookies::is_same_origin(headers) {
        return Err(CallError::denied().during("logging out from another site"));
    }

    let config = api.config();
    let scope = api.cookie_scope();
    let mut location = base_url(&config, headers).unwrap_or_else(|_| scope.path.clone());
    let token = cookies::session(headers).unwrap_or_default();

    if let Ok(caller) = api.sessions().verify(&token).await {
        api.sessions().log_out(&caller).await?;
        tracing::info!(target: "audit", user = caller.username, "logged out");
        let settings = SsoSettings::read(&config)?.filter(|_| caller.origin == Origin::Provider);
        if let Some(url) =
            settings.map(|settings| settings.logout_url).filter(|url| !url.is_empty())
        {
            let envelope = tokens::verify(&config, &token, &[WITH_GROUPS]);
            let id_token =
                envelope.as_ref().map_or(token.as_str(), |claims| claims.text("idToken"));
            location =
                url.replace("{{token}}", id_token).replace("{{logoutRedirectURL}}", &location);
        }
    }

    let mut removals = scope.session("");
    if cookies::get(headers, renewal::COOKIE).is_some() {
        scope.set(&mut removals, renewal::COOKIE, "");
    }
    Ok((removals, location))
}

/// The configured address that the browser came to, or else the main one.
fn base_url(config: &Config, headers: &HeaderMap) -> Outcome<String> {
    let urls = external_urls(config)?;
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let reached = urls.iter().find(|url| url.split('/').nth(2) == host);
    Ok(reached.or(urls.first()).cloned().unwrap_or_default())
}

/// Only our own pages, or a link to the login would lead anywhere.
pub(super) fn return_address(wanted: &str, base: &str, own: &[String]) -> Outcome<String> {
    let resolved = Url::parse(&format!("{base}/")).and_then(|base| base.join(wanted));
    let is_own = |url: &Url| {
        let mut own = own.iter().filter_map(|own| Url::parse(own).ok());
        own.any(|own| {
            own.origin() == url.origin()
                && format!("{}/", url.path())
                    .starts_with(&format!("{}/", own.path().trim_end_matches('/')))
        })
    };

    let accepted =
        resolved.ok().filter(|url| url.as_str().len() <= MAX_RETURN_BYTES && is_own(url));
    accepted
        .map(String::from)
        .ok_or_else(|| CallError::invalid("return_url is not one of this server's pages"))
}
