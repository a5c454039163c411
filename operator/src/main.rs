//! The `argosy` binary: the operator (`argosy run`) and the tools around it.
//!
//! ```text
//! main ─► cli ─┬─► run/        the long-lived operator: wires the engines to one Hub
//!              ├─► client/     the verbs that call the API: login, app, cluster and so on
//!              ├─► doctor/     what is missing, and what differs from Argo CD
//!              ├─► plan/       what a change in Git would do
//!              └─► commands/   the other short-lived subcommands, one per file
//! ```

mod cli;
mod client;
mod commands;
mod diff;
mod doctor;
mod documents;
mod logging;
mod migrate;
mod plan;
mod run;
mod table;

use std::process::ExitCode;

/// The C library's allocator would keep what a rollout has freed; this one gives it back.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> ExitCode {
    cli::execute().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
