//! Calls to the REST API, over the network or in this process.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use argosy_cluster::{Client, Hub, Role, StartError};
use argosy_server::Server;
use axum::body::{Body, Bytes};
use axum::http::{Method, Request, StatusCode, header};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use serde_json::Value;
use tempfile::TempDir;
use tower::ServiceExt;
use url::form_urlencoded;

use super::logins::{Login, Logins};
use crate::run::{backend, params};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Connection")]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
pub struct Connection {
    /// The server, as HOST:PORT or a URL [default: that of the last login, or $ARGOCD_SERVER]
    #[arg(long, global = true, env = "ARGOSY_SERVER")]
    server: Option<String>,
    /// A token to use in place of the last login's [default: $ARGOCD_AUTH_TOKEN]
    #[arg(
        long,
        global = true,
        env = "ARGOSY_AUTH_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    auth_token: Option<String>,
    /// Use HTTP without TLS
    #[arg(long, global = true)]
    plaintext: bool,
    /// Do not verify the server's certificate
    #[arg(long, global = true)]
    insecure: bool,
    /// A file of certificates to trust
    #[arg(long, global = true, value_name = "FILE")]
    server_crt: Option<PathBuf>,
    /// The path under which a proxy publishes the server
    #[arg(long, global = true, alias = "grpc-web-root-path", value_name = "PATH")]
    root_path: Option<String>,
    /// Go through the kubeconfig, even after a login
    #[arg(long, global = true)]
    core: bool,
    /// The control namespace, when going through the kubeconfig
    #[arg(short = 'n', long, global = true, value_name = "NAME")]
    control_namespace: Option<String>,
    /// Where logins are kept [default: ~/.config/argosy/logins.json]
    #[arg(long, global = true, env = "ARGOSY_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Accepted for scripts written for `argocd`. These commands use REST.
    #[arg(long, global = true, hide = true)]
    grpc_web: bool,
}

pub enum Api {
    Remote { http: reqwest::Client, login: Login },
    Local { routes: axum::Router, hub: Hub, _cache: TempDir },
}

/// The server's refusal, as opposed to a failure to reach it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(String);

/// A path below `/api/v1`, with its query.
#[derive(Clone)]
pub struct Address(String);

type Chunks = BoxStream<'static, anyhow::Result<Bytes>>;

impl Connection {
    pub fn logins(&self) -> anyhow::Result<Logins> {
        Logins::read(self.config.clone())
    }

    /// The stored login for `server`, or for the default one, as the flags change it.
    pub fn login(&self, server: Option<&str>) -> anyhow::Result<Option<Login>> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let named =
            server.map(String::from).or(self.server.clone()).or_else(|| variable("ARGOCD_SERVER"));
        let logins = self.logins()?;
        let Some(name) = named.or_else(|| logins.current.clone()) else { return Ok(None) };

        let mut login = logins.servers.get(&name).cloned().unwrap_or_else(|| Login::new(&name));
        if self.plaintext {
            login.url = login.url.replacen("https://", "http://", 1);
        }

        login.insecure |= self.insecure;
        if let Some(path) = &self.root_path {
            login.root_path = format!("/{}", path.trim_matches('/'));
        }

        if let Some(file) = &self.server_crt {
            login.certificates = std::fs::read_to_string(file)
                .with_context(|| format!("could not read {}", file.display()))?;
        }

        if let Some(token) = self.auth_token.clone().or_else(|| variable("ARGOCD_AUTH_TOKEN")) {
            login.token = token;
        }
        Ok(Some(login))
    }

    pub async fn open(&self) -> anyhow::Result<Api> {
        if let Some(login) = self.login(None)?.filter(|_| !self.core) {
            return Api::remote(login);
        }

        let client = Client::from_environment().await.map_err(StartError::from);
        let client = client.context("there is no login, so the kubeconfig was tried")?;
        let (mut args, _) = params::stored(&client, self.control_namespace.as_deref()).await?;
        let cache = tempfile::tempdir()?;
        args.cache_dir = Some(cache.path().to_owned());

        let options = args.hub.options(&client, Role::Command);
        let hub = Hub::connect_with(client, options).await?;
        let user = std::env::var("USER").unwrap_or_else(|_| "kubeconfig".to_owned());
        Ok(Api::Local {
            routes: Server::in_process(backend(&hub, &args)?, &user),
            hub,
            _cache: cache,
        })
    }
}

impl Address {
    pub fn new(segments: &[&str]) -> Self {
        let escaped = |text: &&str| {
            form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
        };
        Self(format!("/api/v1/{}?", segments.iter().map(escaped).collect::<Vec<_>>().join("/")))
    }

    pub fn version() -> Self {
        Self("/api/version".into())
    }

    /// Adds the parameter once for each value.
    pub fn with(mut self, key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let start = self.0.find('?').map_or(0, |at| at + 1);
        let mut query = form_urlencoded::Serializer::for_suffix(&mut self.0, start);
        query.extend_pairs(values.into_iter().map(|value| (key, value.to_string()))).finish();
        self
    }
}

impl Api {
    pub fn remote(login: Login) -> anyhow::Result<Self> {
        Ok(Self::Remote { http: login.client()?, login })
    }

    pub async fn close(self) {
        if let Self::Local { hub, .. } = self {
            hub.flush_events().await;
        }
    }

    pub async fn get(&self, address: Address) -> anyhow::Result<Value> {
        self.send(Method::GET, address, &Value::Null).await
    }

    pub async fn list(&self, address: Address) -> anyhow::Result<Vec<Value>> {
        Ok(if let Value::Array(items) = self.get(address).await?["items"].take() {
            items
        } else {
            Vec::new()
        })
    }

    pub async fn post(&self, address: Address, body: &Value) -> anyhow::Result<Value> {
        self.send(Method::POST, address, body).await
    }

    pub async fn delete(&self, address: Address) -> anyhow::Result<()> {
        self.send(Method::DELETE, address, &Value::Null).await.map(drop)
    }

    pub async fn send(
        &self,
        method: Method,
        address: Address,
        body: &Value,
    ) -> anyhow::Result<Value> {
        const PATIENCE: Duration = Duration::from_mins(4);
        let exchange = async { whole(self.open(method, address, body).await?).await };
        let bytes = tokio::time::timeout(PATIENCE, exchange)
            .await
            .context("the server did not answer")??;
        serde_json::from_slice(&bytes).context("the answer is not JSON; is this the right server?")
    }

    /// The results of a streaming call, which sends one on each line.
    pub async fn stream(
        &self,
        address: Address,
    ) -> anyhow::Result<BoxStream<'static, anyhow::Result<Value>>> {
        let mut pending = Vec::new();
        let lines = self.open(Method::GET, address, &Value::Null).await?.map_ok(move |chunk| {
            pending.extend_from_slice(&chunk);
            let complete = pending.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            let lines: Vec<_> =
                pending[..complete].split_inclusive(|byte| *byte == b'\n').map(result_of).collect();
            pending.drain(..complete);
            stream::iter(lines)
        });
        Ok(lines.try_flatten().boxed())
    }

    async fn open(
        &self,
        method: Method,
        Address(path): Address,
        body: &Value,
    ) -> anyhow::Result<Chunks> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, chunks) = match self {
            Self::Remote { http, login } => {
                let mut request = http.request(method, format!("{}{path}", login.base()));
                if !login.token.is_empty() {
                    request = request.bearer_auth(&login.token);
                }
                let reply = request
                    .header(header::CONTENT_TYPE, "application/json")
                    .body(body)
                    .send()
                    .await;
                let reply = reply
                    .map_err(reqwest::Error::without_url)
                    .with_context(|| format!("could not reach {}", login.url))?;
                (reply.status(), reply.bytes_stream().err_into().boxed())
            }
            Self::Local { routes, .. } => {
                let request = Request::builder()
                    .method(method)
                    .uri(&path)
                    .header(header::CONTENT_TYPE, "application/json");
                let reply = routes.clone().oneshot(request.body(Body::from(body))?).await?;
                (reply.status(), reply.into_body().into_data_stream().err_into().boxed())
            }
        };

        if status.is_success() {
            return Ok(chunks);
        }

        let answer: Value = serde_json::from_slice(&whole(chunks).await?).unwrap_or_default();
        match answer["message"].as_str() {
            Some(message)
                if status == StatusCode::UNAUTHORIZED && !path.starts_with("/api/v1/session") =>
            {
                bail!(Refused(format!("{message}; sign in with `argosy login`")))
            }
            Some(message) => bail!(Refused(message.to_owned())),
            None => bail!("the server answered {status}"),
        }
    }
}

async fn whole(chunks: Chunks) -> anyhow::Result<Vec<u8>> {
    Ok(chunks.try_collect::<Vec<_>>().await?.concat())
}

fn result_of(line: &[u8]) -> anyhow::Result<Value> {
    let mut envelope: serde_json::Map<String, Value> = serde_json::from_slice(line)?;
    let refusal = envelope
        .get("error")
        .map(|error| Refused(error["message"].as_str().unwrap_or_default().to_owned()));
    envelope
        .remove("result")
        .ok_or_else(|| refusal.map_or_else(|| anyhow!("the stream is malformed"), Into::into))
}
