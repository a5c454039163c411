//! Wires the engines and the server to one hub.

use anyhow::anyhow;
use argosy_cluster::Hub;
use argosy_generators::Generators;
use argosy_notifiers::Notifier;
use argosy_reconciler::{Hydrator, Reconciler};
use argosy_releases::Releases;
use argosy_server::{Backend, Server};
use argosy_sources::Sources;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::Args;

/// They stop when this is dropped.
#[derive(Default)]
pub struct Engines(JoinSet<anyhow::Error>);

/// The engines, ready to be asked and not yet running.
pub fn backend(hub: &Hub, args: &Args) -> anyhow::Result<Backend> {
    let options = args.sources.options(args.cache_dir());
    let sources = Sources::new(options, hub.config_changes(), Some(hub.metrics()))?;
    Ok(Backend {
        reconciler: Reconciler::new(hub.clone(), sources.clone(), args.reconciler.options()?),
        generators: Generators::new(hub.clone(), sources.clone(), args.generators.options()?),
        notifier: Notifier::new(hub.clone(), sources.clone(), args.notifications.options()),
        hub: hub.clone(),
        sources,
    })
}

pub fn start(hub: &Hub, args: &Args, listener: TcpListener) -> anyhow::Result<Engines> {
    let (mut engines, backend) = (Engines::default(), backend(hub, args)?);
    let Backend { sources, reconciler, generators, notifier, .. } = backend.clone();
    engines.spawn("polling", sources.clone().run());
    engines.spawn("the reconciler", reconciler.run());

    if !args.reconciler.observe {
        engines.spawn("the generators", generators.run());
        engines.spawn("releases", Releases::new(hub.clone(), sources.clone()).run());
        engines.spawn("the notifier", notifier.run());
        if args.reconciler.hydrator {
            engines.spawn("the hydrator", Hydrator::new(hub.clone(), sources).run());
        }
    }

    if args.reconciler.observe {
        engines.spawn("observing", crate::migrate::verdict::log_changes(backend.clone()));
    }

    let server = Server::new(args.server.options(args.reconciler.customizations()?), backend);
    engines.spawn_fallible("the server", async { Ok(server.serve(listener).await?) });
    Ok(engines)
}

impl Engines {
    fn spawn(&mut self, name: &'static str, engine: impl Future<Output = ()> + Send + 'static) {
        self.spawn_fallible(name, async {
            engine.await;
            Ok(())
        });
    }

    fn spawn_fallible(
        &mut self,
        name: &'static str,
        engine: impl Future<Output = anyhow::Result<()>> + Send + 'static,
    ) {
        self.0.spawn(async move {
            let cause = engine.await.err().unwrap_or_else(|| anyhow!("it ended by itself"));
            cause.context(format!("{name} stopped"))
        });
    }

    /// No engine ends unless something is badly wrong, and then a restart is the cure.
    pub async fn failure(&mut self) -> anyhow::Error {
        match self.0.join_next().await {
            Some(Ok(error)) => error,
            Some(Err(panic)) => panic.into(),
            None => std::future::pending().await,
        }
    }
}
