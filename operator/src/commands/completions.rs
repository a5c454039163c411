//! `argosy completions`

use std::process::ExitCode;

use clap::CommandFactory;
use tokio::io::AsyncWriteExt;

use crate::cli::Cli;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "argosy", &mut script);
    let mut stdout = tokio::io::stdout();
    stdout.write_all(&script).await?;
    stdout.flush().await?;
    Ok(ExitCode::SUCCESS)
}
