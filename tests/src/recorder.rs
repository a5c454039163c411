//! An HTTP server that keeps each request and answers as a test tells it to.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use axum::{body::Body, extract::State, response::Response};
use parking_lot::Mutex;
use reqwest::blocking::Client;
use serde_json::{Value, json};
use tokio::{runtime::Runtime, task::JoinHandle};

use crate::free_port;

pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("no async runtime"));

/// A client for plain HTTP on loopback. It follows no redirect.
pub fn http() -> &'static Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        let builder = Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        let builder = builder.redirect(reqwest::redirect::Policy::none());
        builder.timeout(Duration::from_mins(1)).build().expect("could not build an HTTP client")
    });
    &CLIENT
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    pub at: Instant,
    /// The status that it was answered with.
    pub status: u16,
}

impl Request {
    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the request's body is not JSON")
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }
}

type Responder = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

struct Shared {
    requests: Mutex<Vec<Request>>,
    responder: Mutex<Responder>,
}

/// It stops listening when dropped.
pub struct Recorder {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Recorder {
    /// Answers everything with 200 and `{"ok": true}`.
    pub fn start() -> Self {
        Self::answering(|_| Reply::json(200, json!({"ok": true})))
    }

    /// The responder runs on a thread of its own, and may block.
    pub fn answering(responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::on_port(free_port(), responder)
    }

    /// For a service that comes up after its address was handed out.
    pub fn on_port(
        port: u16,
        responder: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let responder: Mutex<Responder> = Mutex::new(Arc::new(responder));
        let shared = Arc::new(Shared { requests: Mutex::default(), responder });
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).expect("the port is taken");
        listener.set_nonblocking(true).expect("could not set up a socket");

        let router = axum::Router::new().fallback(answer).with_state(shared.clone());
        let server = RUNTIME.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).expect("could not listen");
            axum::serve(listener, router).await.expect("could not serve");
        });
        Self { url: format!("http://127.0.0.1:{port}"), shared, server }
    }

    pub fn respond_with(&self, responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        *self.shared.responder.lock() = Arc::new(responder);
    }

    /// The requests that have been answered, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.at("")
    }

    /// Those whose path starts in this way.
    pub fn at(&self, prefix: &str) -> Vec<Request> {
        let requests = self.shared.requests.lock();
        requests.iter().filter(|request| request.path.starts_with(prefix)).cloned().collect()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(State(shared): State<Arc<Shared>>, incoming: axum::extract::Request) -> Response {
    let (head, body) = incoming.into_parts();
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
        return response(Reply::new(400, "the client hung up"));
    };

    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let headers =
        head.headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes())));
    let request = Request {
        method: head.method.to_string(),
        path: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        headers: headers.collect(),
        body: body.into(),
        at: Instant::now(),
        status: 0,
    };

    let reply = tokio::task::spawn_blocking(move || {
        let responder = shared.responder.lock().clone();
        let reply = responder(&request);
        shared.requests.lock().push(Request { status: reply.status, ..request });
        reply
    });
    response(reply.await.unwrap_or_else(|_| Reply::new(500, "the responder panicked")))
}

fn response(reply: Reply) -> Response {
    let start = Response::builder().status(reply.status);
    let head =
        reply.headers.into_iter().fold(start, |head, (name, value)| head.header(name, value));
    head.body(Body::from(reply.body)).expect("the reply has an invalid status or header")
}
