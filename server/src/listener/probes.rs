//! `/healthz` and `/readyz`, which answer without a login, and with or without TLS.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

/// The port opens only once the watches are synced, so answering at all shows readiness.
fn probes() -> Router {
    let ok = get(async || "ok\n");
    Router::new().route("/healthz", ok.clone()).route("/readyz", ok)
}

pub(super) fn in_front_of(routes: Router) -> Router {
    probes().fallback_service(routes)
}

pub(super) fn or_redirect() -> Router {
    probes().fallback(async |uri: Uri, headers: HeaderMap| to_https(&uri, &headers))
}

fn to_https(uri: &Uri, headers: &HeaderMap) -> Response {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let Some(host) = host.or(uri.authority().map(axum::http::uri::Authority::as_str)) else {
        return (StatusCode::BAD_REQUEST, "this port needs TLS\n").into_response();
    };
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    Redirect::temporary(&format!("https://{host}{path}")).into_response()
}
