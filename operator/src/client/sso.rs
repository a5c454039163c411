//! The code flow with PKCE, for a program that has no secret and listens on loopback.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, bail};
use axum::extract::Query;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use super::logins::Login;
use super::output::{text, texts};

const PATIENCE: Duration = Duration::from_mins(5);

/// Returns an ID token. `settings` are the server's.
pub async fn sign_in(login: &Login, settings: &Value, port: u16) -> anyhow::Result<String> {
    let oidc = &settings["oidcConfig"];
    let (issuer, client_id) = match oidc["issuer"].as_str() {
        Some(issuer) => {
            (issuer.to_owned(), oidc["cliClientID"].as_str().unwrap_or(text(&oidc["clientID"])))
        }
        None if settings["dexConfig"].is_object() => {
            (format!("{}/api/dex", login.base()), "argo-cd-cli")
        }
        None => bail!("the server has no single sign-on"),
    };

    let http = login.client()?;
    let discovery =
        http.get(format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')));
    let provider: Value = discovery.send().await?.error_for_status()?.json().await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .context("could not listen on --sso-port")?;
    let [state, verifier] = [(); 2].map(|()| BASE64.encode(rand::random::<[u8; 32]>()));
    let redirect = format!("http://localhost:{port}/auth/callback");
    let scopes = Some(texts(&oidc["scopes"]).join(" ")).filter(|scopes| !scopes.is_empty());
    let common = [("client_id", client_id), ("redirect_uri", &redirect)];
    let mut page = url::Url::parse(text(&provider["authorization_endpoint"]))
        .context("the provider has no sign-in page")?;
    page.query_pairs_mut().extend_pairs(common).extend_pairs([
        ("response_type", "code"),
        ("scope", scopes.as_deref().unwrap_or("openid profile email groups")),
        ("state", &state),
        ("code_challenge", &BASE64.encode(Sha256::digest(&verifier))),
        ("code_challenge_method", "S256"),
    ]);

    eprintln!("Open this address in a browser:\n{page}");
    let code = tokio::time::timeout(PATIENCE, callback(listener, state))
        .await
        .context("nobody signed in")??;
    let grant =
        [("grant_type", "authorization_code"), ("code", &code), ("code_verifier", &verifier)];
    let reply = http
        .post(text(&provider["token_endpoint"]))
        .form(&[&common[..], &grant].concat())
        .send()
        .await?;

    let tokens: Value = reply.json().await?;
    let token = tokens["id_token"].as_str().map(str::to_owned);
    token.with_context(|| format!("the provider gave no ID token: {}", text(&tokens["error"])))
}

async fn callback(listener: TcpListener, state: String) -> anyhow::Result<String> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    let page = async move |Query(fields): Query<HashMap<String, String>>| {
        if fields.get("state") != Some(&state) {
            return "This is not the sign-in that was started.";
        }
        sender.try_send(fields).ok();
        "You can close this page, and go back to the terminal."
    };

    tokio::spawn(
        axum::serve(
            listener,
            axum::Router::new().route("/auth/callback", axum::routing::get(page)),
        )
        .into_future(),
    );

    let mut fields = receiver.recv().await.context("the listener stopped")?;
    fields.remove("code").with_context(|| {
        format!("the provider refused: {}", fields.remove("error").unwrap_or_default())
    })
}
