//! `argosy health`: the operator's health rules, run on objects from files.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use argosy_model::{Config, ConfigMap, HealthStatus, ObjectKey, yaml};
use argosy_reconciler::health::{Customizations, HealthRules};
use serde_json::{Value, json};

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
    for file in &args.files {
        let assess =
            |object| (ObjectKey::of(object), rules.assess(object).map(|found| found.health));
        assessed.extend(read_objects(file)?.iter().map(assess));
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
    let is_settings =
        |object: &Value| object["kind"] == "ConfigMap" && object["metadata"]["name"] == "argocd-cm";
    let settings = read_objects(file)?.into_iter().find(is_settings);
    let settings =
        settings.with_context(|| format!("{} has no ConfigMap argocd-cm", file.display()))?;
    Ok(Config::new("argocd", [Arc::new(ConfigMap::from_value(&settings))], []))
}

/// The objects of every document, with lists such as kubectl's flattened.
fn read_objects(file: &Path) -> anyhow::Result<Vec<Value>> {
    let name = file.display();
    let bytes = if file == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(file)
    };
    let bytes = bytes.with_context(|| format!("could not read {name}"))?;
    let documents =
        yaml::read_documents(&bytes).with_context(|| format!("could not read {name}"))?;
    let objects: Vec<_> = documents.into_iter().flat_map(flatten).collect();
    for (index, object) in objects.iter().enumerate() {
        let is_typed = object["apiVersion"].is_string() && object["kind"].is_string();
        ensure!(is_typed, "{name}: object {} lacks an apiVersion or a kind", index + 1);
    }
    Ok(objects)
}

fn flatten(mut document: Value) -> Vec<Value> {
    if document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"))
        && document["items"].is_array()
    {
        document = document["items"].take();
    }
    if let Value::Array(items) = document { items } else { vec![document] }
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
