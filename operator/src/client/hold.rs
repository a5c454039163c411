//! `argosy hold`.

use std::time::Duration;

use anyhow::Context;
use argosy_model::{Time, duration};
use serde_json::json;

use super::api::{Address, Api};
use super::output::{Output, cells, say, text};
use super::rollout::from_now;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Stop automated syncs, self-heal, pruning and deletion by a set. A sync by hand still works
    Add {
        name: String,
        #[command(flatten)]
        target: Target,
        /// How long, such as 2h
        #[arg(long = "for", value_parser = duration::parse, value_name = "TIME")]
        length: Duration,
        #[arg(long)]
        reason: String,
    },
    /// List the holds in force
    List(Output),
    /// End a hold
    Release { name: String },
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Target {
    /// One Application
    #[arg(long)]
    app: Option<String>,
    /// The Applications on this cluster
    #[arg(long)]
    cluster: Option<String>,
    /// The Applications with these labels
    #[arg(short = 'l', long)]
    selector: Option<String>,
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::Add { name, target: Target { app, cluster, selector }, length, reason } => {
                let until = Time::now()
                    .0
                    .checked_add_signed(chrono::TimeDelta::from_std(length)?)
                    .context("--for is too long")?;
                let request = json!({"name": name, "application": app, "cluster": cluster, "selector": selector, "reason": reason, "until": Time::from(until)});

                let hold = api.post(Address::new(&["holds"]), &request).await?;
                say(format_args!(
                    "Hold {name} is on {} Applications until {}",
                    hold["applications"],
                    text(&hold["until"])
                ))
            }
            Self::List(output) => {
                let holds = api.list(Address::new(&["holds"])).await?;
                output.list(holds, ["NAME", "ON", "APPLICATIONS", "LEFT", "BY", "REASON"], |hold| {
                    let [name, count, by, reason] =
                        cells(hold, ["/name", "/applications", "/requestedBy", "/reason"]);
                    let on = cells(hold, ["/application", "/cluster", "/selector"]).join(" ");
                    Ok([name, on, count, from_now(&hold["until"]), by, reason])
                })
            }
            Self::Release { name } => {
                api.delete(Address::new(&["holds", &name])).await?;
                say(format_args!("Hold {name} released"))
            }
        }
    }
}
