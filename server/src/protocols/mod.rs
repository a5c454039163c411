//! REST, gRPC and gRPC-Web, each a thin translation to and from the table's JSON.

mod grpc;
mod openapi;
mod rest;

use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{any, get, post};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::api::{Access, Api, Route, routes as table};
use crate::error::{CallError, Code, Outcome};

/// Kubernetes stores no object over 1.5 MiB, and JSON inside JSON grows by its escapes.
const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_PUBLIC_BODY_BYTES: usize = 64 << 10;
const BODY_DEADLINE: Duration = Duration::from_secs(30);

pub(crate) fn routes() -> Router<Api> {
    let mut services: Vec<_> =
        table().iter().filter_map(|route| route.method.split('/').next()).collect();
    services.sort_unstable();
    services.dedup();

    let router = Router::new()
        .route("/api/v1/{*path}", any(rest::serve))
        .route("/api/version", any(rest::serve))
        .route("/api/openapi.json", get(openapi::serve))
        .route("/swagger.json", get(openapi::serve));
    let paths = services.into_iter().map(|service| format!("/{service}/{{method}}"));
    paths.fold(router, |router, path| router.route(&path, post(grpc::serve)))
}

/// Defaults that suit data. A page sets its own.
pub(crate) async fn with_safety_headers(
    axum::extract::State(frames): axum::extract::State<HeaderValue>,
    mut response: Response,
) -> Response {
    for (name, value) in
        [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-store")]
    {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response.headers_mut().entry(header::X_FRAME_OPTIONS).or_insert(frames);
    response
}

/// Reads a body from somebody who has not logged in.
pub(crate) async fn read_form(body: Body) -> Outcome<Bytes> {
    // A SAML response with many groups is the largest.
    read_at_most(body, 8 * MAX_PUBLIC_BODY_BYTES).await
}

async fn read_body(route: &Route, body: Body) -> Outcome<Bytes> {
    let public = matches!(route.access, Access::Public);
    read_at_most(body, if public { MAX_PUBLIC_BODY_BYTES } else { MAX_BODY_BYTES }).await
}

async fn read_at_most(body: Body, limit: usize) -> Outcome<Bytes> {
    match tokio::time::timeout(BODY_DEADLINE, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            let error =
                Code::ResourceExhausted.because(format!("the request is over {limit} bytes"));
            Err(error.with_status(StatusCode::PAYLOAD_TOO_LARGE))
        }
        Ok(Err(error)) => Err(Code::InvalidArgument.caused_by(&*error)),
        Err(_) => {
            let error =
                CallError::invalid(format!("the request took over {BODY_DEADLINE:?} to arrive"));
            Err(error.with_status(StatusCode::REQUEST_TIMEOUT))
        }
    }
}

/// Without parameters, in lower case; empty if there is none.
fn media_type(headers: &HeaderMap) -> String {
    let value = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    value.and_then(|value| value.split(';').next()).unwrap_or_default().trim().to_ascii_lowercase()
}

fn wrong_media_type(wanted: &str) -> CallError {
    CallError::invalid(format!("Content-Type must be {wanted}"))
        .with_status(StatusCode::UNSUPPORTED_MEDIA_TYPE)
}

fn require_same_origin(headers: &HeaderMap) -> Outcome<()> {
    if crate::auth::cookies::is_same_origin(headers) {
        return Ok(());
    }
    Err(CallError::denied().during("a request from another site"))
}
