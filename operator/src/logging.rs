//! Logs go to standard error, so that standard output holds only a command's result.

use std::io::{IsTerminal, stderr};

use anyhow::Context;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer, Registry, fmt};

pub type BoxedLayer = Box<dyn Layer<Registry> + Send + Sync>;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Short-lived commands report through their output, and log only if `ARGOSY_LOG_LEVEL` asks.
pub fn for_command() {
    if let Ok(level) = std::env::var("ARGOSY_LOG_LEVEL") {
        let _ = start(Format::Text, &level, None);
    }
}

pub fn start(format: Format, level: &str, traces: Option<BoxedLayer>) -> anyhow::Result<()> {
    let lines = fmt::layer().with_writer(stderr);
    let lines = match format {
        Format::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    let layers: Vec<_> =
        traces.into_iter().chain([lines.with_filter(filter(level)?).boxed()]).collect();
    Ok(tracing_subscriber::registry().with(layers).try_init()?)
}

/// A bare level is for Argosy's own crates: at `debug`, libraries print what they send and receive.
/// It never silences the audit trail.
fn filter(level: &str) -> anyhow::Result<EnvFilter> {
    let invalid = || format!("the log level {level:?} is not error, warn, info, debug or trace");
    if level.contains('=') {
        return EnvFilter::try_new(level).with_context(invalid);
    }
    let level: LevelFilter = level.replace("warning", "warn").parse().ok().with_context(invalid)?;
    Ok(EnvFilter::new(format!("{},argosy={level},audit=info", level.min(LevelFilter::WARN))))
}
