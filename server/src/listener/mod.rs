//! One port for HTTP/1.1 and HTTP/2, with or without TLS.

mod probes;
pub(crate) mod tls;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

const MAX_CONNECTIONS: usize = 4096;
const MAX_STREAMS_PER_CONNECTION: u32 = 256;
const MAX_HEADER_BYTES: u32 = 128 * 1024;
/// For the TLS handshake, and again for the head of each request.
const HEAD_DEADLINE: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(30);
/// The first byte that a TLS client sends.
const TLS_HANDSHAKE: u8 = 0x16;

trait Transport: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Transport for T {}

#[derive(Clone)]
struct Site {
    routes: Router,
    /// What a client without TLS gets on a port that has it.
    redirects: Router,
    tls: Option<TlsAcceptor>,
}

/// Serves `routes` and the probes until dropped, which also closes every connection.
pub(crate) async fn serve(listener: TcpListener, routes: Router, tls: Option<TlsAcceptor>) {
    let site = Site { routes: probes::in_front_of(routes), redirects: probes::or_redirect(), tls };
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut connections = JoinSet::new();
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let socket = accept(&listener).await;
        while connections.try_join_next().is_some() {}
        let site = site.clone();
        connections.spawn(async move {
            site.converse(socket).await;
            drop(place);
        });
    }
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => return socket,
            Err(error) => {
                // Usually a lack of file descriptors, which an immediate retry would not cure.
                tracing::warn!(%error, "could not accept a connection");
                sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

impl Site {
    async fn converse(self, socket: TcpStream) {
        match timeout(HEAD_DEADLINE, self.negotiate(socket)).await {
            Ok(Ok((transport, routes))) => speak_http(transport, routes).await,
            Ok(Err(error)) => tracing::debug!(%error, "connection failed before its first request"),
            Err(_) => tracing::debug!("connection stayed silent"),
        }
    }

    async fn negotiate(self, socket: TcpStream) -> std::io::Result<(Box<dyn Transport>, Router)> {
        socket.set_nodelay(true)?;
        let Some(tls) = self.tls else { return Ok((Box::new(socket), self.routes)) };
        let mut first = [0];
        socket.peek(&mut first).await?;

        if first == [TLS_HANDSHAKE] {
            Ok((Box::new(tls.accept(socket).await?), self.routes))
        } else {
            Ok((Box::new(socket), self.redirects))
        }
    }
}

async fn speak_http(transport: Box<dyn Transport>, routes: Router) {
    let asked = Arc::new(AtomicBool::new(false));
    let service = hyper::service::service_fn({
        let asked = Arc::clone(&asked);
        move |request: hyper::Request<Incoming>| {
            asked.store(true, Ordering::Relaxed);
            routes.clone().oneshot(request.map(axum::body::Body::new))
        }
    });

    let protocols = protocols();
    tokio::select! {
        outcome = protocols.serve_connection(TokioIo::new(transport), service) => {
            if let Err(error) = outcome {
                tracing::debug!(%error, "connection failed");
            }
        }
        () = never_asks(&asked) => tracing::debug!("connection sent no request"),
    }
}

/// Hyper's own deadlines start only once it knows which protocol the client speaks.
async fn never_asks(asked: &AtomicBool) {
    sleep(HEAD_DEADLINE).await;
    if asked.load(Ordering::Relaxed) {
        std::future::pending::<()>().await;
    }
}

fn protocols() -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_DEADLINE)
        .max_buf_size(MAX_HEADER_BYTES as usize);

    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_INTERVAL)
        .max_concurrent_streams(MAX_STREAMS_PER_CONNECTION)
        .max_header_list_size(MAX_HEADER_BYTES);
    builder
}
