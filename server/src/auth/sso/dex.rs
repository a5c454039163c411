//! Dex, for SAML, LDAP and GitHub teams: its configuration, and the proxy in front of it.

use std::sync::LazyLock;
use std::time::Duration;

use argosy_cluster::Hub;
use argosy_model::Config;
use argosy_network::{HttpOptions, Proxy, Redirects, SetupError};
use axum::Router;
use axum::body::Body;
use axum::extract::{OriginalUri, Request, State};
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use serde_json::{Value, json};

use super::SsoSettings;
use super::settings::{expanded, external_urls};
use crate::api::Api;
use crate::auth::tokens::{digest, signing_key};
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;
use crate::messages::Connector;
use crate::protocols::read_form;
use crate::stored::{Document, Stored};

/// The Secret that the chart mounts into Dex, and its one key.
const SECRET: &str = "argosy-dex-config";
const FILE: &str = "config.yaml";
const WEB_CLIENT: &str = "argo-cd";
const CLI_CLIENT: &str = "argo-cd-cli";
/// The types of connector that send the browser elsewhere, and so need an address to return to.
const REDIRECTING: [&str; 11] = [
    "bitbucket-cloud",
    "gitea",
    "github",
    "gitlab",
    "google",
    "linkedin",
    "microsoft",
    "oauth",
    "oidc",
    "openshift",
    "saml",
];
const DEADLINE: Duration = Duration::from_secs(30);

static PROXY_CLIENT: LazyLock<Result<reqwest::Client, SetupError>> = LazyLock::new(|| {
    HttpOptions { proxy: Proxy::Direct, redirects: Redirects::Never, ..HttpOptions::default() }
        .client(DEADLINE)
});

/// Our side of Dex's `argo-cd` client, if `dex.config` is set.
pub(super) fn client_settings(config: &Config) -> Outcome<Option<SsoSettings>> {
    let Some(dex) = expanded(config, "dex.config")? else { return Ok(None) };
    let connectors: Vec<_> = dex.items("connectors").iter().map(|one| one.text("name")).collect();
    let scopes = ["openid", "profile", "email", "groups", "federated:id"];
    Ok(Some(SsoSettings {
        name: if let [only] = connectors[..] { only } else { "SSO" }.to_owned(),
        issuer: issuer(config)?,
        client_id: WEB_CLIENT.to_owned(),
        client_secret: client_secret(config)?,
        cli_client_id: CLI_CLIENT.to_owned(),
        requested_scopes: scopes.map(str::to_owned).into(),
        through_dex: true,
        ..SsoSettings::default()
    }))
}

fn issuer(config: &Config) -> Outcome<String> {
    Ok(format!("{}/api/dex", external_urls(config)?.first().map_or("", String::as_str)))
}

/// Derived as Argo CD derives it, so that the Dex of an existing installation accepts us.
fn client_secret(config: &Config) -> Outcome<String> {
    Ok(digest(signing_key(config)?).chars().take(40).collect())
}

/// The name and type of each connector, which anybody may know.
pub(crate) fn connectors(config: &Config) -> Vec<Connector> {
    let dex = expanded(config, "dex.config").ok().flatten().unwrap_or_default();
    let public =
        |one: &Value| Connector { name: one.text("name").into(), kind: one.text("type").into() };
    dex.items("connectors").iter().map(public).collect()
}

/// Dex's whole configuration file: `dex.config`, and what connects it to this server.
pub(super) fn configuration(config: &Config) -> Outcome<Option<Value>> {
    let Some(mut dex) = expanded(config, "dex.config")? else { return Ok(None) };
    let issuer = issuer(config)?;
    for connector in dex["connectors"].as_array_mut().into_iter().flatten() {
        if REDIRECTING.contains(&connector.text("type")) && connector["config"].is_object() {
            connector["config"]["redirectURI"] = format!("{issuer}/callback").into();
        }
    }

    if !dex["oauth2"].is_object() {
        dex["oauth2"] = json!({});
    }

    if dex["oauth2"]["skipApprovalScreen"].is_null() {
        dex["oauth2"]["skipApprovalScreen"] = true.into();
    }

    dex["staticClients"] = [&clients(config)?, dex.items("staticClients")].concat().into();
    dex["issuer"] = issuer.into();
    dex["storage"] = json!({"type": "memory"});
    dex["web"] = json!({"http": "0.0.0.0:5556"});
    dex["telemetry"] = json!({"http": "0.0.0.0:5558"});
    Ok(Some(dex))
}

fn clients(config: &Config) -> Outcome<Vec<Value>> {
    let callbacks: Vec<_> =
        external_urls(config)?.iter().map(|url| format!("{url}/auth/callback")).collect();
    let loopback = ["http://localhost", "http://localhost:8085/auth/callback"];
    Ok(vec![
        json!({"id": WEB_CLIENT, "name": "Argosy", "secret": client_secret(config)?, "redirectURIs": callbacks}),
        json!({"id": CLI_CLIENT, "name": "Argosy CLI", "public": true, "redirectURIs": loopback}),
    ])
}

/// Keeps Dex's Secret equal to the settings. Settings that do not parse leave it as it is.
pub(crate) async fn publish(hub: &Hub) -> Outcome<()> {
    let config = hub.config();
    if let Err(error) = SsoSettings::read(&config) {
        tracing::error!(%error, "single sign-on is off");
    }

    let stored = config.secret(SECRET);
    let wanted = match (configuration(&config), stored) {
        (Ok(Some(dex)), _) => format!("{dex:#}\n"),
        (Ok(None), Some(stored)) => {
            return Stored::Secret(SECRET).delete(hub, &stored.metadata.uid).await;
        }
        _ => return Ok(()),
    };

    if stored.and_then(|secret| secret.get(FILE)) == Some(&wanted) {
        return Ok(());
    }

    let write = |secret: &mut Document| {
        secret.set(FILE, &wanted);
        Ok(())
    };
    Stored::Secret(SECRET).edit(hub, &write).await
}

pub(crate) fn routes() -> Router<Api> {
    Router::new().route("/api/dex/{*path}", any(proxy))
}

async fn proxy(
    State(api): State<Api>,
    OriginalUri(uri): OriginalUri,
    request: Request,
) -> Response {
    let outcome = forward(&api, &uri, request).await;
    outcome.unwrap_or_else(|error| (error.status, format!("{error}\n")).into_response())
}

async fn forward(api: &Api, uri: &Uri, request: Request) -> Outcome<Response> {
    let server = &api.sessions().providers.dex_server;
    let target = url::Url::parse(&format!(
        "{server}{}",
        uri.path_and_query().map_or("", |path| path.as_str())
    ));

    // Parsing resolves `..`, which must not lead out of Dex's own paths.
    let target = target.ok().filter(|target| target.path() == uri.path());
    let Some(target) = target.filter(|_| api.config().setting("dex.config").is_some()) else {
        return Err(CallError::not_found("page", uri.path()));
    };

    let unreachable = |error: &dyn std::error::Error| {
        tracing::warn!(error = argosy_model::error_chain(error), "could not reach Dex");
        Code::Unavailable.because("Dex is not reachable")
    };
    let (parts, body) = request.into_parts();
    let client = PROXY_CLIENT.as_ref().map_err(|error| unreachable(error))?;
    let outgoing = client.request(parts.method, target).headers(passed_on(parts.headers));
    let reply =
        outgoing.body(read_form(body).await?).send().await.map_err(|error| unreachable(&error))?;
    let (status, headers) = (reply.status(), passed_on(reply.headers().clone()));
    Ok((status, headers, Body::from_stream(reply.bytes_stream())).into_response())
}

/// Without the headers that concern one connection, and without our session cookie.
fn passed_on(mut headers: HeaderMap) -> HeaderMap {
    use header::{CONNECTION, CONTENT_LENGTH, COOKIE, HOST, TE, TRANSFER_ENCODING, UPGRADE};
    for name in [CONNECTION, CONTENT_LENGTH, COOKIE, HOST, TE, TRANSFER_ENCODING, UPGRADE] {
        headers.remove(name);
    }
    headers.remove("keep-alive");
    headers
}
