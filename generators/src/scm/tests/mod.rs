//! The code hosts and the plugin protocol, against mocks that follow their API documentation.

mod code_commit;
mod doubt;
mod providers;
mod sharing;

use std::{collections::HashMap, ops::DerefMut, sync::Arc};

use axum::{Router, body::Body, extract::Request, response::Response};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::testing::World;

const TOKEN_REF: &str = "{secretName: scm, key: token}";

fn world() -> World {
    World::new().secret(&json!({"name": "scm"}), &json!({"token": "s3cret\n"}))
}

#[derive(Clone)]
struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl Answer {
    fn header(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

struct Seen {
    target: String,
    headers: http::HeaderMap,
    body: Value,
}

#[derive(Default)]
struct State {
    answers: HashMap<String, Answer>,
    /// Each is given once, before the lasting answer.
    passing: HashMap<String, Answer>,
    seen: Vec<Seen>,
}

/// Answers exact paths and queries, and 404 to the rest. It honours `If-None-Match`.
struct Host {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Host {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = host.state.clone();
        let router = Router::new().fallback(move |request| respond(state.clone(), request));
        tokio::spawn(async { axum::serve(listener, router).await });
        host
    }

    fn on(&self, target: &str, body: Value) -> impl DerefMut<Target = Answer> + '_ {
        let answer = Answer { status: 200, headers: Vec::new(), body };
        parking_lot::MutexGuard::map(self.state.lock(), |state| {
            state.answers.entry(target.to_owned()).insert_entry(answer).into_mut()
        })
    }

    fn once(&self, target: &str, body: Value) {
        let answer = Answer { status: 200, headers: Vec::new(), body };
        self.state.lock().passing.insert(target.to_owned(), answer);
    }

    /// One header of each request so far.
    fn headers(&self, name: &str) -> Vec<String> {
        let value = |seen: &Seen| {
            seen.headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned()
        };
        self.state.lock().seen.iter().map(value).collect()
    }

    fn requests(&self) -> usize {
        self.state.lock().seen.len()
    }

    #[track_caller]
    fn assert_always_sent(&self, name: &str, value: &str) {
        assert_eq!(self.headers(name), vec![value; self.requests().max(1)]);
    }
}

async fn respond(state: Arc<Mutex<State>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = serde_json::from_slice(&axum::body::to_bytes(body, 1 << 20).await.unwrap())
        .unwrap_or_default();
    let seen = Seen { target: parts.uri.to_string(), headers: parts.headers, body };
    let mut state = state.lock();
    let missing =
        Answer { status: 404, headers: Vec::new(), body: json!({"message": "Not Found"}) };
    let lasting = state.answers.get(&seen.target).cloned().unwrap_or(missing);
    let answer = state.passing.remove(&seen.target).unwrap_or(lasting);
    let unchanged = answer.headers.iter().any(|(name, tag)| {
        *name == "etag" && seen.headers.get("if-none-match").is_some_and(|sent| sent == tag)
    });
    state.seen.push(seen);
    if unchanged {
        return Response::builder().status(304).body(Body::empty()).unwrap();
    }

    let response =
        answer.headers.iter().fold(Response::builder(), |r, (name, value)| r.header(*name, value));
    response.status(answer.status).body(answer.body.to_string().into()).unwrap()
}

const GITHUB_PULLS: &str = "/api/v3/repos/acme/shop/pulls?per_page=100";

fn github_pull(number: u64, branch: &str, labels: &[&str]) -> Value {
    json!({
        "number": number, "title": format!("Change {number}"), "user": {"login": "ada"},
        "head": {"ref": branch, "sha": "0123456789abcdef"}, "base": {"ref": "main"},
        "labels": labels.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
    })
}

/// A pull request generator for acme/shop, with more fields inside and outside `github`.
fn github(host: &Host, inside: &str, outside: &str) -> String {
    let access = format!("api: '{}', owner: acme, repo: shop, tokenRef: {TOKEN_REF}", host.url);
    format!("pullRequest: {{github: {{{access}, {inside}}}, {outside}}}")
}
