//! The subcommands. Each has an `Args` and a `run`.

mod completions;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Completions(args) => completions::run(args).await,
        }
    }
}
