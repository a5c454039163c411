//! `argosy notifications`: checks, tries and converts notification settings, with no cluster.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use argosy_model::{Config, Time, yaml};
use argosy_notifiers::offline::{Configuration, Outcome, Rehearsal, position_in_file};
use argosy_notifiers::{Destination, Problem, Severity};
use argosy_sources::{LocalRepos, Sources};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Find syntax errors, unknown templates and services, and misspelt fields; exit 1 on an error
    Check(Common),
    /// Show which triggers fire for an Application, and their messages; nothing is sent
    Test(Test),
    /// Print argocd-notifications-cm as argosy-notifications-cm, in Rhai and Tera
    Migrate(Common),
}

#[derive(clap::Args)]
struct Common {
    /// A file with argosy-notifications-cm or argocd-notifications-cm; `-` is standard input
    #[arg(short, long = "file", value_name = "CONFIG", required = true)]
    files: Vec<PathBuf>,
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    #[value(alias = "yaml")]
    Text,
    Json,
}

#[derive(clap::Args)]
struct Test {
    #[command(flatten)]
    common: Common,
    /// A file with one Application or ApplicationSet, and optionally its AppProject
    #[arg(long, value_name = "FILE")]
    app: PathBuf,
    /// The same resource before the change, for `previous` and `after`
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    /// Try only this trigger
    #[arg(long = "trigger", value_name = "NAME")]
    triggers: Vec<String>,
    /// Render for this destination, in place of the subscribed ones
    #[arg(long, value_name = "SERVICE[:RECIPIENT]")]
    to: Vec<String>,
    /// The time that scripts see, as in 2030-01-01T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = |text: &str| serde_json::from_value::<Time>(text.into()))]
    now: Option<Time>,
    /// A checkout to read commits from
    #[arg(long, value_name = "[URL=]DIR")]
    repo: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Check(common) => check(&common),
        Action::Test(test) => rehearse(test).await,
        Action::Migrate(common) => migrate(&common),
    }
}

struct File {
    path: PathBuf,
    text: String,
    documents: Vec<Value>,
}

impl File {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        let reading = match path.to_str() {
            Some("-") => std::io::stdin().read_to_end(&mut bytes),
            _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
        };
        reading.with_context(|| format!("could not read {}", path.display()))?;

        let documents = yaml::read_documents(&bytes).with_context(|| path.display().to_string())?;
        Ok(Self {
            path: path.to_owned(),
            text: String::from_utf8_lossy(&bytes).into_owned(),
            documents,
        })
    }
}

impl Common {
    fn read(&self) -> anyhow::Result<(Vec<File>, Configuration)> {
        let files =
            self.files.iter().map(|path| File::read(path)).collect::<anyhow::Result<Vec<_>>>()?;
        let documents: Vec<_> = files.iter().flat_map(|file| file.documents.clone()).collect();
        Ok((files, Configuration::new(&documents)?))
    }

    fn print(&self, json: &Value, text: &str) -> anyhow::Result<()> {
        let mut out = std::io::stdout().lock();
        Ok(if self.output == Format::Json {
            writeln!(out, "{json:#}")
        } else {
            write!(out, "{text}")
        }?)
    }
}

/// In the form that editors and CI systems link to its place.
fn describe(problem: &Problem, files: &[File], configuration: &Configuration) -> String {
    let in_file = |file: &File| {
        let (line, column) = position_in_file(configuration, problem, &file.text)?;
        Some(format!("{}:{line}:{column}: ", file.path.display()))
    };
    let severity = if problem.severity == Severity::Error { "error" } else { "warning" };
    format!("{}{severity}: {problem}\n", files.iter().rev().find_map(in_file).unwrap_or_default())
}

fn check(common: &Common) -> anyhow::Result<ExitCode> {
    let (files, configuration) = common.read()?;
    let problems = configuration.check();
    let text: String =
        problems.iter().map(|problem| describe(problem, &files, &configuration)).collect();
    common.print(&json!(problems), if text.is_empty() { "No problems.\n" } else { &text })?;

    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    anyhow::ensure!(errors == 0, "the settings have {errors} error(s)");
    Ok(ExitCode::SUCCESS)
}

async fn rehearse(test: Test) -> anyhow::Result<ExitCode> {
    let (files, configuration) = test.common.read()?;
    let local = (!test.repo.is_empty()).then(|| LocalRepos::parse(&test.repo)).transpose()?;
    let mut documents = File::read(&test.app)?.documents;
    let projects = files
        .iter()
        .flat_map(|file| &file.documents)
        .filter(|object| object["kind"] == "AppProject");
    documents.extend(projects.cloned());

    let rehearsal = Rehearsal {
        documents,
        previous: test
            .previous
            .as_deref()
            .map(File::read)
            .transpose()?
            .map(|file| file.documents)
            .unwrap_or_default(),
        triggers: test.triggers,
        destinations: test.to.iter().map(|to| Destination::parse(to)).collect(),
        now: test.now.map(|time| time.0),
        sources: local.map(|local| Sources::offline(local, Config::default())).transpose()?,
    };

    let outcome =
        configuration.rehearse(&rehearsal).await.with_context(|| test.app.display().to_string())?;
    for problem in &outcome.problems {
        eprint!("{}", describe(problem, &files, &configuration));
    }

    for error in &outcome.errors {
        eprintln!("error: {error}");
    }

    test.common.print(&json!(outcome), &narrate(&outcome)?)?;

    // A program reads the failures from the JSON, beside the triggers that fired.
    let passed = outcome.unmade_messages == 0 || test.common.output == Format::Json;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn narrate(outcome: &Outcome) -> anyhow::Result<String> {
    let fired = outcome.fired.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let mut text = format!("Fired: {}\n", if fired.is_empty() { "nothing" } else { &fired });
    for message in &outcome.messages {
        write!(
            text,
            "\n--- {} -> {}\n{}",
            message.trigger,
            message.to,
            yaml::write(&json!(message.content))
        )?;
    }

    Ok(text)
}

fn migrate(common: &Common) -> anyhow::Result<ExitCode> {
    let migration = common.read()?.1.migrate()?;
    common.print(&migration.config_map, &yaml::write(&migration.config_map))?;
    for leftover in &migration.leftovers {
        eprintln!("not converted: {}: {}", leftover.key, leftover.reason);
    }

    if !migration.leftovers.is_empty() {
        eprintln!("Keep argocd-notifications-cm for the keys above: both ConfigMaps are read.");
    }
    Ok(ExitCode::SUCCESS)
}
