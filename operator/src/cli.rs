//! The command line, and the runtime that a command runs on.

use std::process::ExitCode;

use anyhow::Context;
use clap::Parser;

use crate::commands::Command;
use crate::logging;

/// GitOps for fleets of Kubernetes clusters, compatible with Argo CD.
#[derive(clap::Parser)]
#[command(name = "argosy", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

pub fn execute() -> anyhow::Result<ExitCode> {
    match Cli::try_parse() {
        Ok(cli) => cli.execute(),
        // For a plan, the usual 2 would mean "there are changes".
        Err(error)
            if error.use_stderr()
                && std::env::args_os().nth(1).is_some_and(|word| word == "plan") =>
        {
            Ok(error.print().map(|()| ExitCode::FAILURE)?)
        }
        Err(error) => error.exit(),
    }
}

impl Cli {
    fn execute(self) -> anyhow::Result<ExitCode> {
        if !matches!(self.command, Command::Run(_)) {
            logging::for_command();
        }

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()
            .context("could not start the async runtime")?;
        let outcome = runtime.block_on(self.command.run());

        // A blocked thread (a script, a read of stdin) must not hold up the exit.
        runtime.shutdown_background();
        outcome
    }
}
