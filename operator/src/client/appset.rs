//! `argosy appset`.

use std::path::PathBuf;

use anyhow::ensure;
use argosy_model::{ApplicationSet, Resource};
use serde_json::{Value, json};

use super::api::{Address, Api};
use super::app::Name;
use super::output::{Consent, Output, cells, facts, items, say, text, texts};
use crate::documents::Documents;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show an ApplicationSet and its Applications
    Get {
        name: Name,
        #[command(flatten)]
        output: Output,
    },
    /// List ApplicationSets
    List {
        #[arg(short = 'l', long)]
        selector: Option<String>,
        #[arg(short, long)]
        project: Vec<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Create the ApplicationSets in files
    Create {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Replace a set of that name
        #[arg(long)]
        upsert: bool,
        /// Write nothing, and list the Applications that it would generate
        #[arg(long)]
        dry_run: bool,
    },
    /// Delete ApplicationSets and their Applications
    Delete {
        #[arg(required = true)]
        names: Vec<Name>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Release the deletions that the guard holds
    Approve {
        name: Name,
        /// Approve only the list with this token, from the DeletionHeld condition
        #[arg(long)]
        token: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::Get { name, output } => {
                let set = api.get(address(&name, &[])).await?;
                output.one(&set, || describe(&set))
            }
            Self::List { selector, project, output } => {
                let sets = api
                    .list(
                        Address::new(&["applicationsets"])
                            .with("selector", selector)
                            .with("projects", project),
                    )
                    .await?;
                output.list(sets, ["NAME", "PROJECT", "APPLICATIONS", "CONDITIONS"], |set| {
                    let [namespace, name, project, count] = cells(
                        set,
                        [
                            "/metadata/namespace",
                            "/metadata/name",
                            PROJECT,
                            "/status/resourcesCount",
                        ],
                    );
                    let conditions: Vec<_> =
                        raised(set).map(|condition| text(&condition["type"])).collect();
                    Ok([format!("{namespace}/{name}"), project, count, conditions.join(",")])
                })
            }
            Self::Create { files, upsert, dry_run } => create(api, &files, upsert, dry_run).await,
            Self::Delete { names, consent } => {
                for name in names {
                    consent.ask(format_args!("Delete {name} and all its Applications?"))?;
                    api.delete(address(&name, &[])).await?;
                    say(format_args!("ApplicationSet {name} deleted"))?;
                }
                Ok(())
            }
            Self::Approve { name, token, consent } => {
                let held = api.get(address(&name, &["held-deletions"])).await?;
                ensure!(held["token"].is_string(), "{name} holds no deletion");
                say(texts(&held["names"]).join("\n"))?;
                consent.ask("Delete these Applications?")?;
                let request = json!({"token": token.as_deref().unwrap_or(text(&held["token"]))});
                api.post(address(&name, &["held-deletions", "approve"]), &request).await?;
                say("Deletion approved")
            }
        }
    }
}

const PROJECT: &str = "/spec/template/spec/project";

pub(super) fn address(set: &Name, below: &[&str]) -> Address {
    Address::new(&[&["applicationsets", &set.name], below].concat())
        .with("appsetNamespace", &set.namespace)
}

async fn create(api: &Api, files: &[PathBuf], upsert: bool, dry_run: bool) -> anyhow::Result<()> {
    let sets = Documents::read(files)?.resources::<ApplicationSet>()?;
    ensure!(!sets.is_empty(), "the files hold no ApplicationSet");
    for set in sets {
        let address =
            Address::new(&["applicationsets"]).with("upsert", [upsert]).with("dryRun", [dry_run]);
        let written = api.post(address, &set.to_value()).await?;
        let outcome = if dry_run {
            format!("would be:\n{}", describe(&written))
        } else {
            "written".to_owned()
        };
        say(format_args!("ApplicationSet {} {outcome}", set.metadata.name))?;
    }

    Ok(())
}

fn raised(set: &Value) -> impl Iterator<Item = &Value> {
    items(&set["status"]["conditions"]).iter().filter(|condition| condition["status"] == "True")
}

fn describe(set: &Value) -> String {
    let own = ["Name", "Namespace", "Project"]
        .into_iter()
        .zip(cells(set, ["/metadata/name", "/metadata/namespace", PROJECT]));
    let conditions = raised(set)
        .map(|condition| (text(&condition["type"]), text(&condition["message"]).to_owned()));
    let mut members = Table::new(["APPLICATION", "STATUS", "HEALTH"]);
    members.extend(
        items(&set["status"]["resources"])
            .iter()
            .map(|member| cells(member, ["/name", "/status", "/health/status"])),
    );
    format!("{}\n{members}", facts(own.chain(conditions)))
}
