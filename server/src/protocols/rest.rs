//! JSON over HTTP, with Argo CD's paths.

use std::convert::Infallible;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::{Value, json};

use super::{media_type, read_body, require_same_origin, wrong_media_type};
use crate::api::{Api, Binding, Reply, Route};
use crate::auth::header_token;
use crate::error::{CallError, Outcome};
use crate::json::Fields;

const JSON: &str = "application/json";
const ITEMS_PER_CHUNK: usize = 32;

pub(super) async fn serve(State(api): State<Api>, request: Request) -> Response {
    answer(&api, request).await.into_response()
}

impl IntoResponse for CallError {
    fn into_response(self) -> Response {
        let body = json!({"error": self.message, "code": self.code as u8, "message": self.message});
        (self.status, Json(body)).into_response()
    }
}

async fn answer(api: &Api, request: Request) -> Outcome<Response> {
    let (parts, body) = request.into_parts();
    let (route, binding, captures) = Route::at(&parts.method, parts.uri.path())?;
    let caller = api.identify(route, &parts.headers).await?;
    if parts.method != Method::GET {
        refuse_forgery(&parts.headers)?;
    }

    let mut request = from_body(route, binding, &read_body(route, body).await?)?;
    let query = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
    for (field, text) in query {
        route.request.set(&mut request, &field, &text)?;
    }

    for (field, text) in captures {
        route.request.set(&mut request, field, &text)?;
    }

    let reply = api.run(route, caller, request).await?;
    Ok(respond(api, route, &parts, reply))
}

/// Another site can make a browser send a form with its cookies, but neither a token in a header
/// nor JSON.
fn refuse_forgery(headers: &HeaderMap) -> Outcome<()> {
    let has_token = header_token(headers).is_some();
    if !has_token {
        require_same_origin(headers)?;
    }

    match media_type(headers).as_str() {
        JSON => Ok(()),
        "" if has_token => Ok(()),
        _ => Err(wrong_media_type(JSON)),
    }
}

fn from_body(route: &Route, binding: &Binding, body: &[u8]) -> Outcome<Value> {
    let Some(field) = binding.body.filter(|_| !body.trim_ascii().is_empty()) else {
        return Ok(json!({}));
    };
    let value = serde_json::from_slice(body)
        .map_err(|error| CallError::invalid(format!("the body is not JSON: {error}")))?;
    let request = if field == "*" { value } else { Value::from_iter([(field, value)]) };
    Ok(route.request.conform(request)?)
}

fn respond(api: &Api, route: &Route, request: &Parts, reply: Reply) -> Response {
    match reply {
        Reply::One(session) if route.reply.name == "SessionResponse" => {
            (api.cookie_scope().session(session.text("token")), Json(session)).into_response()
        }
        Reply::One(value) => Json(value).into_response(),
        Reply::List { metadata, items } => chunked(list(&metadata, items)),
        Reply::Stream(items) if wants_events(&request.headers) => {
            let events =
                items.map(|item| Ok::<_, Infallible>(Event::default().data(envelope(item))));
            let unbuffered = [("x-accel-buffering", "no")];
            (unbuffered, Sse::new(events).keep_alive(KeepAlive::new())).into_response()
        }
        Reply::Stream(items) => chunked(items.map(|item| envelope(item) + "\n").boxed()),
    }
}

fn wants_events(headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|types| types.contains("text/event-stream"))
}

fn chunked(parts: BoxStream<'static, String>) -> Response {
    let body = Body::from_stream(parts.map(|part| Ok::<_, Infallible>(Bytes::from(part))));
    ([(header::CONTENT_TYPE, JSON)], body).into_response()
}

fn list(
    metadata: &Value,
    items: Box<dyn Iterator<Item = Value> + Send>,
) -> BoxStream<'static, String> {
    let texts = items
        .enumerate()
        .map(|(index, item)| format!("{}{item}", if index == 0 { "" } else { "," }));
    let chunks = stream::iter(texts).chunks(ITEMS_PER_CHUNK).map(|texts| texts.concat());
    let opening = format!(r#"{{"metadata":{metadata},"items":["#);
    stream::iter([opening]).chain(chunks).chain(stream::iter(["]}".to_owned()])).boxed()
}

/// One item of a stream, whose status line has already been sent.
fn envelope(item: Outcome<Value>) -> String {
    match item {
        Ok(result) => format!(r#"{{"result":{result}}}"#),
        Err(CallError { code, status, message }) => {
            json!({"error": {"grpc_code": code as u8, "http_code": status.as_u16(), "message": message}}).to_string()
        }
    }
}
