//! The connections to one server.
//!
//! HTTP/2 carries all of a cluster's watches on one socket, and its pings expose a dead one. But a
//! server allows as few as 100 streams, and hyper queues the rest behind watches that never end.
//! So requests fill one lane (a hyper client, with its one connection) and then open the next.

use std::sync::Arc;
use std::time::Duration;

use argosy_network::{ClientCertificate, Dialer, Socket, dialer};
use bytes::Bytes;
use futures::TryFutureExt;
use http::Uri;
use http_body_util::Full;
use hyper_rustls::{
    FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream,
};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;
use rustls::pki_types::ServerName;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::{ConnectError, Endpoint};

const STREAMS_PER_LANE: usize = 80;
const STREAM_WINDOW: u32 = 512 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) type Lane = Client<Connector, Full<Bytes>>;
type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>;

pub(super) struct Lanes {
    connector: Connector,
    /// Each stream holds its lane's `Arc`, and so is counted.
    open: Mutex<Vec<Arc<Lane>>>,
}

impl Lanes {
    pub fn new(
        endpoint: &Endpoint,
        identity: Option<&ClientCertificate>,
    ) -> Result<Arc<Self>, ConnectError> {
        // A credential program's certificate takes the place of a fixed one.
        let tls = endpoint.trust()?.client_config(identity.or(endpoint.certificate.as_ref()))?;
        let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        if let Some(name) = &endpoint.server_name {
            let name = ServerName::try_from(name.clone()).map_err(|_| ConnectError::Setting {
                field: "the TLS server name",
                expected: "a host name",
            })?;
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
        }

        let dialer = dialer(endpoint.proxy.as_ref())?;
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
