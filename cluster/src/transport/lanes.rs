//! The connections to one server.
//!
//! HTTP/2 carries all of a cluster's watches on one socket, and its pings expose a dead one. But a
//! server allows as few as 100 streams, and hyper queues the rest behind watches that never end.
//! So requests fill one lane (a hyper client, with its one connection) and then open the next.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::TryFutureExt;
use http::Uri;
use http_body_util::Full;
use hyper_rustls::{
    FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream,
};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::client::ConfigExt;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::{ConnectError, Endpoint};
use crate::credentials::{Identity, basic_authorization};

const STREAMS_PER_LANE: usize = 80;
const STREAM_WINDOW: u32 = 512 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) type Lane = Client<Connector, Full<Bytes>>;
type Socket = MaybeHttpsStream<TokioIo<TcpStream>>;
type Dialer = BoxCloneSyncService<Uri, Socket, BoxError>;
type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>;

pub(super) struct Lanes {
    connector: Connector,
    /// Each stream holds its lane's `Arc`, and so is counted.
    open: Mutex<Vec<Arc<Lane>>>,
}

impl Lanes {
    pub fn new(
        endpoint: &Endpoint,
        identity: Option<&Identity>,
    ) -> Result<Arc<Self>, ConnectError> {
        let mut builder =
            HttpsConnectorBuilder::new().with_tls_config(endpoint.tls(identity)?).https_or_http();
        if let Some(name) = &endpoint.network.tls_server_name {
            let name = ServerName::try_from(name.clone()).map_err(ConnectError::tls)?;
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
        }
        let dialer = dialer(endpoint.network.proxy_url.as_ref())?;
        let connector = with_deadline(builder.enable_all_versions().wrap_connector(dialer));
        Ok(Arc::new(Self { connector, open: Mutex::default() }))
    }

    pub fn pick(&self) -> Arc<Lane> {
        let mut open = self.open.lock();
        if let Some(lane) = open.iter().find(|lane| Arc::strong_count(lane) <= STREAMS_PER_LANE) {
            return lane.clone();
        }
        let lane = Arc::new(self.lane());
        open.push(lane.clone());
        lane
    }

    fn lane(&self) -> Lane {
        Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            // Otherwise the pool forgets a connection that carries only watches, and opens another.
            .pool_idle_timeout(None)
            .pool_max_idle_per_host(8)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_keep_alive_while_idle(true)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            // Room for every stream, so that a slow reader cannot starve the others.
            .http2_initial_connection_window_size(STREAM_WINDOW * 128)
            .build(self.connector.clone())
    }
}

/// Covers the proxy's and TLS's handshakes too.
fn with_deadline(connector: HttpsConnector<Dialer>) -> Connector {
    Connector::new(tower::service_fn(move |uri| {
        tokio::time::timeout(CONNECT_TIMEOUT, connector.clone().oneshot(uri))
            .unwrap_or_else(|_| Err("the connection timed out".into()))
    }))
}

fn dialer(proxy: Option<&Uri>) -> Result<Dialer, ConnectError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(PING_INTERVAL));
    let direct = Dialer::new(tcp.map_response(Socket::Http).map_err(BoxError::from));
    let Some(proxy) = proxy else { return Ok(direct) };
    match proxy.scheme_str() {
        Some("http") => Ok(tunnel(proxy, direct)),
        Some("https") => Ok(tunnel(proxy, secure_dialer(proxy)?)),
        Some("socks5" | "socks5h") => Ok(socks(proxy, direct)),
        _ => Err(ConnectError::Proxy),
    }
}

/// A proxy's certificate is checked against the system's roots, not the cluster's.
fn secure_dialer(proxy: &Uri) -> Result<Dialer, ConnectError> {
    let connector = kube::Config::new(proxy.clone()).rustls_https_connector();
    Ok(Dialer::new(connector.map_err(ConnectError::tls)?))
}

fn tunnel(proxy: &Uri, dialer: Dialer) -> Dialer {
    let mut tunnel = Tunnel::new(proxy.clone(), dialer);
    if let Some(login) =
        login(proxy).and_then(|(user, word)| basic_authorization(&user, &word).ok())
    {
        tunnel = tunnel.with_auth(login);
    }
    Dialer::new(tunnel.map_err(BoxError::from))
}

fn socks(proxy: &Uri, dialer: Dialer) -> Dialer {
    let mut socks = SocksV5::new(proxy.clone(), dialer);
    if let Some((user, password)) = login(proxy) {
        socks = socks.with_auth(user, password);
    }
    Dialer::new(socks.map_err(|error| BoxError::from(error.to_string())))
}

fn login(proxy: &Uri) -> Option<(String, String)> {
    let (login, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}
