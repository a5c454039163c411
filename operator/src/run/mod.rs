//! `argosy run`: the operator.
//!
//! ```text
//! flags ◄─ argocd-cmd-params-cm ─► logs ─► ports ─► Hub (stores, Lease) ─► engines ─► ready
//!                                                                            │
//!                            SIGTERM: hand over and exit ◄───────────────────┤
//!                            evicted: start afresh in the same process ◄─────┘
//! ```

mod engines;
mod flags;
mod generators;
mod metrics;
mod notifications;
pub mod params;
mod probes;
mod reconciler;
mod server;
mod sources;
mod traces;

use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use anyhow::Context;
use argosy_cluster::{Client, Hub, StartError};
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub use self::engines::backend;
pub use self::flags::Args;
use self::probes::Probes;
use self::traces::Traces;
use crate::logging;

enum Ending {
    Asked,
    Evicted,
    Failed(anyhow::Error),
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut stop = StopSignals::listen()?;
    let (client, args, ignored) = tokio::select! {
        configured = configure(args) => configured?,
        () = stop.received() => return Ok(ExitCode::SUCCESS),
    };
    let traces = Traces::start(&args.traces).await?;
    logging::start(args.log_format, &args.log_level, traces.layer())?;

    for key in ignored {
        tracing::warn!("{key} in {} has no effect on Argosy", params::CONFIG_MAP);
    }

    let ending = Box::pin(operate(client, &args, &mut stop)).await;
    traces.flush().await;
    match ending.unwrap_or_else(Ending::Failed) {
        Ending::Asked => Ok(ExitCode::SUCCESS),
        Ending::Evicted => Err(start_afresh()),
        Ending::Failed(error) => Err(error),
    }
}

/// Also returns the parameters that Argosy does not honour.
async fn configure(args: Args) -> anyhow::Result<(Client, Args, Vec<String>)> {
    let client = Client::from_environment().await.map_err(StartError::from)?;
    let stored = params::read(&client, args.hub.namespace(&client)).await?;
    let args = params::beneath_command_line(&stored)?;
    Ok((client, args, params::ignored(&stored).map(String::from).collect()))
}

async fn operate(client: Client, args: &Args, stop: &mut StopSignals) -> anyhow::Result<Ending> {
    let listener = bind(args.listen, "--listen").await?;
    let probes = Probes::serve(bind(args.metrics_listen, "--metrics-listen").await?);
    let options = args.hub.options(&client, args.role());
    let hub = tokio::select! {
        hub = Hub::connect_with(client, options) => hub?,
        () = stop.received() => return Ok(Ending::Asked),
    };
    let ending = supervise(&hub, args, listener, &probes, stop).await;
    probes.set_stopping();
    hub.ownership().leave().await;
    ending
}

/// The engines end with this function, before the Lease is given up.
async fn supervise(
    hub: &Hub,
    args: &Args,
    listener: TcpListener,
    probes: &Probes,
    stop: &mut StopSignals,
) -> anyhow::Result<Ending> {
    metrics::register(hub, &args.metrics);
    let mut engines = engines::start(hub, args, listener)?;
    probes.set_ready(hub.metrics().clone());
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        replica = hub.ownership().replica(),
        namespace = hub.namespace(),
        listen = %args.listen,
        applications = hub.applications().len(),
        "running",
    );

    Ok(tokio::select! {
        error = engines.failure() => Ending::Failed(error),
        () = hub.ownership().evicted() => Ending::Evicted,
        () = stop.received() => {
            tracing::info!("stopping");
            Ending::Asked
        }
    })
}

async fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    let taken = || format!("could not listen on {address}; choose another address with {flag}");
    TcpListener::bind(address).await.with_context(taken)
}

/// Whatever an evicted replica had under way now belongs to others. Replacing the process image
/// drops all of it for certain, and needs no supervisor. This returns only if that fails.
fn start_afresh() -> anyhow::Error {
    tracing::warn!("other replicas have taken this one's work; starting afresh");
    let failure = match std::env::current_exe() {
        Ok(program) => std::process::Command::new(program).args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    anyhow::Error::new(failure).context("could not restart after losing the Lease")
}

struct StopSignals([Signal; 2]);

impl StopSignals {
    fn listen() -> std::io::Result<Self> {
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn received(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
