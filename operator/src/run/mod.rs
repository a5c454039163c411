//! `argosy run`: the operator.
//!
//! ```text
//! flags ◄─ argocd-cmd-params-cm ─► logs ─► ports ─► Hub (stores, Lease) ─► engines ─► ready
//!                                                                            │
//!                            SIGTERM: hand over and exit ◄───────────────────┤
//!                            evicted: start afresh in the same process ◄─────┘
//! ```

pub mod argo_cd;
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
    /// For this reason.
    Restart(&'static str),
    Failed(anyhow::Error),
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut stop = StopSignals::listen()?;
    let (client, mut args, ignored) = tokio::select! {
        configured = configure(args) => configured?,
        () = stop.received() => return Ok(ExitCode::SUCCESS),
    };
    let traces = Traces::start(&args.traces).await?;
    logging::start(args.log_format, &args.log_level, traces.layer())?;

    for key in ignored {
        tracing::warn!("{key} in {} has no effect on Argosy", params::CONFIG_MAP);
    }

    let ending = Box::pin(operate(client, &mut args, &mut stop)).await;
    traces.flush().await;
    match ending.unwrap_or_else(Ending::Failed) {
        Ending::Asked => Ok(ExitCode::SUCCESS),
        Ending::Restart(reason) => Err(start_afresh(reason)),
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

async fn operate(
    client: Client,
    args: &mut Args,
    stop: &mut StopSignals,
) -> anyhow::Result<Ending> {
    let listener = bind(args.listen, "--listen").await?;
    let probes = Probes::serve(bind(args.metrics_listen, "--metrics-listen").await?);
    let mut argo_cd = argo_cd::Controllers::watch(&client, args.hub.namespace(&client));
    let running = tokio::select! {
        running = argo_cd.until(|_| true) => running,
        () = stop.received() => return Ok(Ending::Asked),
    };
    let (is_told_to_observe, stands_back) = (args.reconciler.observe, !running.is_empty());
    if stands_back && !is_told_to_observe {
        tracing::warn!(
            "only observing, since Argo CD runs here ({}); Argosy takes over once that has stopped",
            running.join(", ")
        );
        args.reconciler.observe = true;
    }

    let options = args.hub.options(&client, args.role());
    let hub = tokio::select! {
        hub = Hub::connect_with(client, options) => hub?,
        () = stop.received() => return Ok(Ending::Asked),
    };
    let ending = tokio::select! {
        ending = supervise(&hub, args, listener, &probes, stop) => ending,
        _ = argo_cd.until(|running| running.is_empty() == stands_back), if !is_told_to_observe => {
            Ok(Ending::Restart(if stands_back { "Argo CD has stopped" } else { "Argo CD has started" }))
        }
    };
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
        () = hub.ownership().evicted() => Ending::Restart("other replicas have taken this one's work"),
        () = stop.received() => {
            tracing::info!("stopping");
            Ending::Asked
        }
    })
}

async fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    let taken = || format!("could not listen on {address}; choose another address with {flag}");

    // `[::]` takes IPv4 as well, and so stands for IPv4 alone where there is no IPv6.
    let ipv4 =
        address.ip().is_unspecified().then(|| SocketAddr::from(([0, 0, 0, 0], address.port())));
    let addresses: Vec<_> = [address].into_iter().chain(ipv4).collect();
    TcpListener::bind(&*addresses).await.with_context(taken)
}

/// Whatever the replica had under way now belongs to others. Replacing the process image
/// drops all of it for certain, and needs no supervisor. This returns only if that fails.
fn start_afresh(reason: &str) -> anyhow::Error {
    tracing::warn!("{reason}; starting afresh");
    let failure = match std::env::current_exe() {
        Ok(program) => std::process::Command::new(program).args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    anyhow::Error::new(failure).context(format!("{reason}, and the restart failed"))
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
