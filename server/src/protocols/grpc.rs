//! gRPC, and gRPC-Web, which differs only in sending the trailers as a last frame.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use futures::stream::{self, BoxStream, StreamExt};
use http_body_util::StreamBody;
use hyper::body::Frame;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::{media_type, read_body, require_same_origin, wrong_media_type};
use crate::api::{Api, Reply, Route};
use crate::error::{CallError, Code, Outcome};
use crate::wire::{Message, encode_field};

const MESSAGE_FRAME: u8 = 0;
const COMPRESSED_FRAME: u8 = 1;
const TRAILER_FRAME: u8 = 0x80;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
/// Proxies refuse long headers, and the whole message would then be lost.
const MAX_MESSAGE_CHARS: usize = 4000;

type Messages = BoxStream<'static, Outcome<Vec<u8>>>;

pub(super) async fn serve(State(api): State<Api>, request: Request) -> Response {
    let (content_type, web) = match media_type(request.headers()).as_str() {
        "application/grpc" | "application/grpc+proto" => ("application/grpc", false),
        "application/grpc-web" | "application/grpc-web+proto" => {
            ("application/grpc-web+proto", true)
        }
        _ => return wrong_media_type("application/grpc or application/grpc-web").into_response(),
    };

    let content_type = [(header::CONTENT_TYPE, content_type)];
    match answer(&api, request).await {
        Ok(messages) => (content_type, body(messages, web)).into_response(),
        // In the headers: over gRPC-Web, `argocd` looks for an error nowhere else.
        Err(error) => (content_type, status(Some(&error)), Body::empty()).into_response(),
    }
}

async fn answer(api: &Api, request: Request) -> Outcome<Messages> {
    let (parts, body) = request.into_parts();
    let route = Route::named(parts.uri.path().trim_start_matches('/'))?;
    require_same_origin(&parts.headers)?;

    let caller = api.identify(route, &parts.headers).await?;
    let request = route.request.decode(only_message(&read_body(route, body).await?)?)?;
    Ok(match api.run(route, caller, request).await? {
        Reply::List { metadata, items } => {
            let encode = move || encode_list(route.reply, &metadata, items);
            stream::iter([Ok(tokio::task::spawn_blocking(encode).await?)]).boxed()
        }
        reply => reply.into_stream().map(|item| Ok(route.reply.encode(&item?))).boxed(),
    })
}

fn encode_list(list: &Message, metadata: &Value, items: impl Iterator<Item = Value>) -> Vec<u8> {
    let mut out = list.encode(&json!({"metadata": metadata}));
    if let Some(field) = list.field("items") {
        items.for_each(|item| encode_field(field, &Value::Array(vec![item]), &mut out));
    }
    out
}

fn only_message(body: &[u8]) -> Outcome<&[u8]> {
    match body.split_first_chunk::<5>() {
        Some(([COMPRESSED_FRAME, ..], _)) => {
            Err(Code::Unimplemented.because("compressed messages are not supported"))
        }
        Some(([MESSAGE_FRAME, length @ ..], rest))
            if u32::from_be_bytes(*length) as usize == rest.len() =>
        {
            Ok(rest)
        }
        _ => Err(CallError::invalid("the body is not one whole gRPC message")),
    }
}

fn body(messages: Messages, web: bool) -> Body {
    let frames = stream::unfold(Some(messages), move |messages| async move {
        let mut messages = messages?;
        Some(match messages.next().await {
            Some(Ok(message)) => (framed(MESSAGE_FRAME, message), Some(messages)),
            Some(Err(error)) => (trailers(Some(&error), web), None),
            None => (trailers(None, web), None),
        })
    });
    Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))
}

fn framed(flag: u8, mut content: Vec<u8>) -> Frame<Bytes> {
    let length = u32::try_from(content.len()).unwrap_or(u32::MAX).to_be_bytes();
    content.splice(..0, [flag].into_iter().chain(length));
    Frame::data(content.into())
}

fn trailers(error: Option<&CallError>, web: bool) -> Frame<Bytes> {
    let status = status(error);
    if !web {
        return Frame::trailers(status);
    }

    let lines = status
        .iter()
        .map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    framed(TRAILER_FRAME, lines.flatten().collect())
}

fn status(error: Option<&CallError>) -> HeaderMap {
    let mut status = HeaderMap::new();
    status.insert("grpc-status", error.map_or(0, |error| error.code as u16).into());
    let message: String =
        error.iter().flat_map(|error| error.message.chars()).take(MAX_MESSAGE_CHARS).collect();
    let escaped = HeaderValue::try_from(utf8_percent_encode(&message, ESCAPED).to_string());

    if let Some(message) = escaped.ok().filter(|message| !message.is_empty()) {
        status.insert("grpc-message", message);
    }
    status
}
