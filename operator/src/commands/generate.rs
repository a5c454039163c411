//! `argosy generate`: the operator's generators, run on ApplicationSets from files.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use argosy_generators::{Expander, GeneratorsOptions};
use argosy_model::{Application, ApplicationSet, Resource};
use argosy_sources::{LocalRepos, Sources};

use crate::documents::{Documents, Format};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// A file of ApplicationSets, cluster Secrets and ConfigMaps, or - for standard input
    #[arg(short, long = "file", value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// A folder that stands for a repository, or without URL= for all of them, at every revision
    #[arg(long = "repo", value_name = "[URL=]DIR")]
    repos: Vec<String>,
    /// The namespace of a set that names none
    #[arg(short, long, default_value = "argocd")]
    namespace: String,
    /// In the Git generator's file patterns, let only `**` cross a `/`
    #[arg(long, env = "ARGOSY_NEW_GIT_FILE_GLOBBING")]
    new_git_file_globbing: bool,
    #[arg(short, long, default_value = "table")]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Yaml,
    Json,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let documents = Documents::read(&args.files)?;
    let sets = documents.resources::<ApplicationSet>()?;
    ensure!(!sets.is_empty(), "the files hold no ApplicationSet");

    let config = documents.config(&args.namespace);
    let sources =
        Sources::offline(LocalRepos::parse(&args.repos)?, documents.config(&args.namespace))?;
    let expander =
        Expander::new(sources, GeneratorsOptions::offline(&config, args.new_git_file_globbing));
    let (mut applications, mut complete) = (Vec::new(), true);

    for mut set in sets {
        if set.metadata.namespace.is_empty() {
            set.metadata.namespace.clone_from(&args.namespace);
        }
        let generated = expander.generate(&set, &config).await;
        for failure in &generated.failures {
            eprintln!("error: ApplicationSet {}: {failure}", set.metadata.name);
            complete = false;
        }
        applications.extend(generated.applications);
    }

    let mut names = HashSet::new();
    for name in applications.iter().map(|app| app.metadata.object_name()) {
        if !names.insert(name.clone()) {
            eprintln!("error: Application {name} is generated more than once");
            complete = false;
        }
    }

    std::io::stdout().write_all(printed(&applications, args.output).as_bytes())?;
    Ok(if complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn printed(applications: &[Application], output: Output) -> String {
    let objects = applications.iter().map(Resource::to_value);
    match output {
        Output::Table => table(applications).to_string(),
        Output::Yaml => Format::Yaml.objects(objects.collect()),
        Output::Json => Format::Json.objects(objects.collect()),
    }
}

fn table(applications: &[Application]) -> Table {
    let mut table = Table::new(["NAME", "PROJECT", "CLUSTER", "NAMESPACE", "SOURCE", "REVISION"]);
    for Application { metadata, spec, .. } in applications {
        let (destination, sources) = (&spec.destination, spec.sources());
        let cluster =
            if destination.name.is_empty() { &destination.server } else { &destination.name };
        let places = sources.iter().map(|s| {
            [&s.chart, &s.path].into_iter().find(|p| !p.is_empty()).unwrap_or(&s.repo_url)
        });
        let places = places.map(String::as_str).collect::<Vec<_>>().join(",");
        let revisions = sources
            .iter()
            .map(|source| source.target_revision.as_str())
            .collect::<Vec<_>>()
            .join(",");
        table.row([
            &metadata.name,
            &spec.project,
            cluster,
            &destination.namespace,
            &places,
            &revisions,
        ]);
    }

    table
}
