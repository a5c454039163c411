//! Wires the engines and the server to one hub.

use anyhow::anyhow;
use argosy_cluster::Hub;
use argosy_generators::Generators;
use argosy_notifiers::Notifier;
use argosy_reconciler::Reconciler;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::Args;

/// They stop when this is dropped.
#[derive(Default)]
pub struct Engines(JoinSet<anyhow::Error>);

pub fn start(hub: &Hub, args: &Args, listener: TcpListener) -> anyhow::Result<Engines> {
    let mut engines = Engines::default();
    let options = args.sources.options(args.cache_dir());
    let sources = argosy_sources::Sources::new(options, hub.config_changes(), Some(hub.metrics()))?;
    engines.spawn("polling", sources.clone().run());
    let reconciler = Reconciler::new(hub.clone(), sources.clone(), args.reconciler.options()?);
    engines.spawn("the reconciler", reconciler.clone().run());
    let generators = Generators::new(hub.clone(), sources.clone(), args.generators.options()?);
    let notifier = Notifier::new(hub.clone(), sources.clone(), args.notifications.options());
    if !args.reconciler.observe {
        engines.spawn("the generators", generators.clone().run());
        engines.spawn("the notifier", notifier.clone().run());
    }

    let backend =
        argosy_server::Backend { hub: hub.clone(), sources, reconciler, generators, notifier };
    let server =
        argosy_server::Server::new(args.server.options(args.reconciler.customizations()?), backend);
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
