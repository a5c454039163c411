//! The metrics port: `/healthz`, `/readyz` and `/metrics`. It answers from the first moment, so
//! that a large fleet's first lists do not fail a liveness probe.

use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use argosy_cluster::Metrics;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tokio::net::TcpListener;

#[derive(Default)]
pub struct Probes {
    /// Set once the engines run.
    metrics: OnceLock<Metrics>,
    stopping: AtomicBool,
}

impl Probes {
    pub fn serve(listener: TcpListener) -> Arc<Self> {
        let probes = Arc::<Self>::default();
        let router = Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/metrics", get(metrics))
            .with_state(probes.clone());

        tokio::spawn(axum::serve(listener, router).into_future());
        probes
    }

    pub fn set_ready(&self, metrics: Metrics) {
        let _ = self.metrics.set(metrics);
    }

    pub fn set_stopping(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }
}

async fn readiness(State(probes): State<Arc<Probes>>) -> (StatusCode, &'static str) {
    match (probes.metrics.get(), probes.stopping.load(Ordering::Relaxed)) {
        (_, true) => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
        (None, _) => (StatusCode::SERVICE_UNAVAILABLE, "starting\n"),
        _ => (StatusCode::OK, "ok\n"),
    }
}

async fn metrics(State(probes): State<Arc<Probes>>) -> Response {
    let metrics = probes.metrics.get().cloned().unwrap_or_default();
    match tokio::task::spawn_blocking(move || metrics.encode()).await {
        Ok(text) => {
            ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
