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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_in_the_manual_is_one() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let pages =
            std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
        let manual: String = pages
            .chain([root.join("README.md")])
            .filter_map(|page| std::fs::read_to_string(page).ok())
            .collect();

        // Those with brackets give a syntax, and no example.
        let examples = manual
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("argosy ") && !line.contains(['[', '(']));
        let examples: Vec<_> = examples.collect();

        assert!(examples.len() > 15, "{examples:?}");
        for example in examples {
            let words =
                example.split_whitespace().take_while(|word| !word.starts_with(['#', '|', '>']));
            assert_eq!(
                Cli::try_parse_from(words).err().map(|error| error.to_string()),
                None,
                "{example}"
            );
        }
    }
}
