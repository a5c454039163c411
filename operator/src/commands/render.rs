//! `argosy render`: the operator's renderers, run on Applications from files.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use argosy_model::Application;
use argosy_sources::{Capabilities, LocalRepos, RenderRequest, Sources, SourcesOptions};

use crate::documents::{Documents, Format};

#[derive(clap::Args)]
pub struct Args {
    /// A file of Applications, with any ConfigMaps and repository Secrets, or - for standard input
    #[arg(short, long = "file", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// A folder that stands for a repository, or without URL= for all of them, at every revision
    #[arg(long = "repo", value_name = "[URL=]DIR")]
    repos: Vec<String>,
    /// The control namespace
    #[arg(short, long, default_value = "argocd")]
    namespace: String,
    /// The Kubernetes version that charts see [default: Helm's]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// The APIs that charts see, as GROUP/VERSION or GROUP/VERSION/KIND
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "kube_version")]
    api_versions: Vec<String>,
    /// A folder of plugins' YAML files. Their commands run as you
    #[arg(long, value_name = "DIR")]
    plugin_dir: Option<PathBuf>,
    #[arg(short, long, default_value = "yaml")]
    output: Format,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let documents = Documents::read(&args.files)?;
    let applications = documents.resources::<Application>()?;
    ensure!(!applications.is_empty(), "the files hold no Application");

    let options = SourcesOptions {
        local: LocalRepos::parse(&args.repos)?,
        plugin_dir: args.plugin_dir,
        ..SourcesOptions::default()
    };
    let sources = Sources::offline_with(options, documents.config(&args.namespace))?;
    let capabilities =
        args.kube_version.map(|version| Arc::new(Capabilities::new(version, args.api_versions)));
    let (mut objects, mut failed) = (Vec::new(), 0);
    for app in &applications {
        let request = RenderRequest {
            instance_name: &app.instance_name(&args.namespace),
            sources: &app.spec.dry_sources(),
            capabilities: capabilities.clone(),
            ..RenderRequest::of(app)
        };
        let rendered = match sources.render(request).await {
            Ok(rendered) => rendered,
            Err(error) => {
                eprintln!(
                    "error: Application {}: {}",
                    app.metadata.name,
                    argosy_model::error_chain(&error)
                );
                failed += 1;
                continue;
            }
        };

        for source in rendered.sources {
            source.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
            objects.extend(source.manifests.objects());
        }
    }

    ensure!(failed == 0, "{failed} of {} Applications do not render", applications.len());
    std::io::stdout().write_all(args.output.objects(objects).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
