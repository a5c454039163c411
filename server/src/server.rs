//! Puts the parts together.

use argosy_cluster::Hub;
use argosy_sources::Sources;
use tokio::net::TcpListener;

use crate::listener::tls::{self, PemPair, TlsError};
use crate::{listener, webhook};

#[derive(Clone, Debug, Default)]
pub struct ServerOptions {
    /// Serves plain HTTP, for use behind a proxy that ends TLS.
    pub insecure: bool,
    /// The path under which a proxy publishes the server, such as `/argosy`.
    pub root_path: String,
    /// Dex's address inside the cluster.
    pub dex_server: String,
}

/// What the API reads and asks. The engines need not be running.
#[derive(Clone)]
pub struct Backend {
    pub hub: Hub,
    pub sources: Sources,
}

pub struct Server {
    options: ServerOptions,
    backend: Backend,
}

impl Server {
    pub fn new(options: ServerOptions, backend: Backend) -> Self {
        Self { options, backend }
    }

    /// Serves until dropped.
    pub async fn serve(self, listener: TcpListener) -> Result<(), TlsError> {
        let hub = &self.backend.hub;
        let secure = !self.options.insecure;
        let fallback = secure.then(|| PemPair::self_signed(hub.namespace())).transpose()?;
        let tls = fallback.as_ref().map(|pair| tls::acceptor(hub.clone(), pair)).transpose()?;
        let routes = webhook::router(hub.clone(), self.backend.sources.clone());
        listener::serve(listener, routes, tls).await;
        Ok(())
    }
}
