//! `argosy migrate`: the steps from a running Argo CD to Argosy.

mod adopt;
mod values;
pub mod verdict;

use std::io::Write;
use std::process::ExitCode;

use argosy_cluster::{Client, Hub, Role, StartError};

pub use self::values::Installation;
use crate::run::{backend, params};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
    /// Argo CD's namespace [default: the kubeconfig's, else argocd]
    #[arg(long, short, env = "ARGOSY_NAMESPACE", global = true)]
    namespace: Option<String>,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Print the chart values that carry this installation over
    Values,
    /// Print what a take-over would create, change, delete, judge otherwise or send; exit with 2 if anything
    Verdict,
    /// Make the CRDs, settings, Secrets and projects outlast a `helm uninstall` of Argo CD
    Adopt,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = Client::from_environment().await.map_err(StartError::from)?;
    let (run, mut parameters) = params::stored(&client, args.namespace.as_deref()).await?;
    let namespace = run.hub.namespace(&client).to_owned();

    let (lines, code) = match args.step {
        Step::Values => (vec![Installation::read(&client, &namespace).await?.values()], 0),
        Step::Adopt => (adopt::run(&client, &namespace).await?, 0),
        Step::Verdict => {
            parameters.extend(Installation::read(&client, &namespace).await?.parameters());
            let (mut run, cache) =
                (params::in_namespace(&namespace, &parameters)?, tempfile::tempdir()?);
            run.cache_dir = Some(cache.path().to_owned());

            let options = run.hub.options(&client, Role::ReadOnly);
            let backend = backend(&Hub::connect_with(client, options).await?, &run)?;
            match [
                verdict::of_sets_and_triggers(&backend).await,
                verdict::of_statuses(&backend).await,
            ]
            .concat()
            {
                lines if lines.is_empty() => {
                    (vec!["A take-over would change nothing.".to_owned()], 0)
                }
                lines => (lines, 2),
            }
        }
    };

    writeln!(std::io::stdout(), "{}", lines.join("\n").trim_end())?;
    Ok(code.into())
}
