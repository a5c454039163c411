//! `argosy health`: the operator's health rules, run on objects from files.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use argosy_model::{Config, HealthStatus, ObjectKey, yaml};
use argosy_reconciler::health::{Customizations, HealthRules};
use serde_json::{Value, json};

use crate::documents::Documents;
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// A YAML or JSON file of objects, or - for standard input
    #[arg(short, long = "file", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A folder of checks, laid out as <group>/<Kind>/health.lua or health.rhai
    #[arg(long, value_name = "DIR")]
    customizations: Option<PathBuf>,
    /// A file that holds argocd-cm, whose checks then apply
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(short, long, default_value = "table")]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    Yaml,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let rules = rules(args)?;
    let mut assessed = Vec::new();
    for (file, object) in Documents::read(&args.files)?.iter() {
        let key = ObjectKey::of(object);
        ensure!(
            object["apiVersion"].is_string(),
            "{}: a {} has no apiVersion",
            file.display(),
            key.kind
        );
        assessed.push((key, rules.assess(object).map(|found| found.health)));
    }

    let text = match args.output {
        Output::Table => table(&assessed).to_string(),
        Output::Json => format!("{:#}\n", report(&assessed)),
        Output::Yaml => yaml::write(&report(&assessed)),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn rules(args: &Args) -> anyhow::Result<HealthRules> {
    let folder = args.customizations.as_deref().map(Customizations::load).transpose()?;
    let config = args.config.as_deref().map(read_config).transpose()?;
    let rules = HealthRules::new(&config.unwrap_or_default(), &folder.unwrap_or_default());
    for problem in rules.problems() {
        eprintln!("warning: {problem}");
    }
    Ok(rules)
}

fn read_config(file: &Path) -> anyhow::Result<Config> {
    let config = Documents::read(&[file.to_owned()])?.config("argocd");
    ensure!(
        config.config_map("argocd-cm").is_some(),
        "{} has no ConfigMap argocd-cm",
        file.display()
    );
    Ok(config)
}

fn table(assessed: &[(ObjectKey, Option<HealthStatus>)]) -> Table {
    let mut table = Table::new(["KIND", "NAMESPACE", "NAME", "HEALTH", "MESSAGE"]);
    for (key, health) in assessed {
        let (status, message) =
            health.as_ref().map_or(("", ""), |health| (health.status.as_str(), &health.message));
        table.row([&key.kind, &key.namespace, &key.name, status, message]);
    }
    table
}

fn report(assessed: &[(ObjectKey, Option<HealthStatus>)]) -> Value {
    let entry = |health: &Option<HealthStatus>| match health {
        Some(health) => json!({"status": health.status, "message": health.message}),
        None => json!({"status": null, "message": ""}),
    };
    assessed.iter().map(|(_, health)| entry(health)).collect()
}
