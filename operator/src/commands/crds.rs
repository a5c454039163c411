//! `argosy crds`

use std::process::ExitCode;

use argosy_model::{crds, yaml};
use tokio::io::AsyncWriteExt;

#[derive(clap::Args)]
pub struct Args {
    /// Only those of argosy.dev, for a cluster that keeps the CRDs of Argo CD
    #[arg(long)]
    own: bool,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let wanted = crds::shared().into_iter().filter(|_| !args.own).chain(crds::own());
    let documents = wanted.map(|crd| yaml::write(&crd)).collect::<Vec<_>>().join("---\n");
    let mut stdout = tokio::io::stdout();
    stdout.write_all(documents.as_bytes()).await?;
    stdout.flush().await?;
    Ok(ExitCode::SUCCESS)
}
