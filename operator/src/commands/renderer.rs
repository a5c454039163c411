//! `argosy renderer`

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use argosy_sources::{Sidecar, SidecarOptions, evaluate_jsonnet};
use tokio::signal::unix::{SignalKind, signal};

#[derive(clap::Args)]
pub struct Args {
    /// The socket to listen on. In a folder, it is named after the plugin, or renderer.sock
    #[arg(
        long,
        env = "ARGOSY_RENDERER_SOCKET",
        required_unless_present = "jsonnet",
        value_name = "PATH"
    )]
    socket: Option<PathBuf>,
    /// Serve this config management plugin
    #[arg(long, env = "ARGOSY_PLUGIN", value_name = "plugin.yaml")]
    plugin: Option<PathBuf>,
    /// How long a tool may run
    #[arg(long, env = "ARGOSY_RENDER_TIMEOUT", default_value = "90s", value_parser = argosy_model::duration::parse, value_name = "TIME")]
    timeout: Duration,
    /// How the renderer starts itself as a child, to evaluate Jsonnet under limits
    #[arg(long, hide = true)]
    jsonnet: bool,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Some(socket) = args.socket.filter(|_| !args.jsonnet) else { return jsonnet() };
    let mut terminated = signal(SignalKind::terminate())?;
    let sidecar =
        Sidecar::bind(SidecarOptions { socket, plugin: args.plugin, timeout: args.timeout })?;
    eprintln!("rendering on {}", sidecar.socket().display());
    tokio::select! {
        () = sidecar.serve() => {}
        _ = terminated.recv() => {}
        _ = tokio::signal::ctrl_c() => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn jsonnet() -> anyhow::Result<ExitCode> {
    let mut request = Vec::new();
    std::io::stdin().read_to_end(&mut request)?;
    match evaluate_jsonnet(&request) {
        Ok(json) => std::io::stdout().write_all(json.as_bytes())?,
        Err(message) => {
            eprintln!("{message}");
            return Ok(ExitCode::FAILURE);
        }
    }

    Ok(ExitCode::SUCCESS)
}
