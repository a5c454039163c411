//! Puts the parts together.

use argosy_cluster::Hub;
use argosy_generators::Generators;
use argosy_notifiers::Notifier;
use argosy_reconciler::Reconciler;
use argosy_scripts::Customizations;
use argosy_sources::Sources;
use axum::Router;
use axum::http::HeaderValue;
use tokio::net::TcpListener;

use crate::api::Api;
use crate::auth::{Caller, Origin, bootstrap, sso};
use crate::listener::tls::{self, PemPair, TlsError, TlsPolicy};
use crate::{listener, protocols, web, webhook};

#[derive(Clone, Debug, Default)]
pub struct ServerOptions {
    /// Serves plain HTTP, for use behind a proxy that ends TLS.
    pub insecure: bool,
    /// The path under which a proxy publishes the server, such as `/argosy`.
    pub root_path: String,
    /// Dex's address inside the cluster.
    pub dex_server: String,
    pub tls: TlsPolicy,
    /// Refuses requests to sync with `Replace=true`.
    pub forbids_replace: bool,
    /// The `X-Frame-Options` of every answer. `None` means `sameorigin`.
    pub frame_options: Option<HeaderValue>,
    /// Resource actions from a folder.
    pub customizations: Customizations,
}

/// What the API reads and asks. The engines need not be running.
#[derive(Clone)]
pub struct Backend {
    pub hub: Hub,
    pub sources: Sources,
    pub reconciler: Reconciler,
    pub generators: Generators,
    pub notifier: Notifier,
}

pub struct Server {
    api: Api,
}

impl Server {
    pub fn new(mut options: ServerOptions, backend: Backend) -> Self {
        options.root_path = match options.root_path.trim_matches('/') {
            "" => String::new(),
            path => format!("/{path}"),
        };
        Self { api: Api::new(options, backend, None) }
    }

    /// The REST API without a login or a policy, to be called in process and never served on a
    /// port. It acts with the Hub's own credentials, and records `username` as who asked.
    pub fn in_process(backend: Backend, username: &str) -> Router {
        let caller = Caller::new(username, Origin::Trusted);
        protocols::routes().with_state(Api::new(ServerOptions::default(), backend, Some(caller)))
    }

    /// Serves until dropped.
    pub async fn serve(self, listener: TcpListener) -> Result<(), TlsError> {
        let hub = self.api.hub();
        let secure = !self.api.options().insecure;
        let fallback = secure.then(|| PemPair::self_signed(hub.namespace())).transpose()?;
        let tls = fallback
            .as_ref()
            .map(|pair| tls::acceptor(hub.clone(), pair, &self.api.options().tls))
            .transpose()?;
        tokio::join!(
            listener::serve(listener, self.routes(), tls),
            bootstrap::keep_secrets(hub.clone(), fallback),
            webhook::follow_replicas(hub.clone(), self.api.backend().sources.clone()),
        );
        Ok(())
    }

    fn routes(&self) -> Router {
        let routes = protocols::routes()
            .merge(sso::flow::routes())
            .merge(sso::dex::routes())
            .merge(web::routes())
            .layer(axum::middleware::from_fn_with_state(self.api.clone(), sso::renewal::renew));
        let Backend { hub, sources, .. } = self.api.backend().clone();
        let routes = routes.with_state(self.api.clone()).merge(webhook::router(hub, sources));
        let routes = match self.api.options().root_path.as_str() {
            "" => routes,
            // Plain gRPC has no notion of a root path, so the routes also stay at the top.
            root => routes.clone().nest_service(root, routes),
        };

        let frames = self.api.options().frame_options.clone();
        let frames = frames.unwrap_or(HeaderValue::from_static("sameorigin"));
        routes.layer(axum::middleware::map_response_with_state(
            frames,
            protocols::with_safety_headers,
        ))
    }
}
