//! Logs go to standard error, so that standard output holds only a command's result.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

/// Short-lived commands report through their output, and log only if `ARGOSY_LOG_LEVEL` asks.
pub fn for_command() {
    let Ok(filter) = EnvFilter::try_from_env("ARGOSY_LOG_LEVEL") else { return };
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
}
