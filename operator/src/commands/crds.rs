//! `argosy crds`

use std::process::ExitCode;

use argosy_model::{crds, yaml};
use tokio::io::AsyncWriteExt;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> anyhow::Result<ExitCode> {
    let documents = crds::all().map(|crd| yaml::write(&crd)).join("---\n");
    let mut stdout = tokio::io::stdout();
    stdout.write_all(documents.as_bytes()).await?;
    stdout.flush().await?;
    Ok(ExitCode::SUCCESS)
}
