//! The `argosy` binary: the operator (`argosy run`) and the tools around it.
//!
//! ```text
//! main ─► cli ─┬─► run/        the long-lived operator: wires the engines to one Hub
//!              └─► commands/   one short-lived subcommand per file or folder
//! ```

mod cli;
mod commands;
mod documents;
mod logging;
mod run;
mod table;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().execute().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
