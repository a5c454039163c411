//! `argosy fleet`: which version runs where.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::api::{Address, Connection};
use super::output::{Output, say, text, texts};
use crate::table::Table;

#[derive(clap::Args)]
pub struct Args {
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Show images in place of revisions
    #[arg(long)]
    images: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let api = args.connection.open().await?;
    let entries = api.list(Address::new(&["fleet"]).with("selector", args.selector)).await?;

    if args.output.is_table() {
        return say(grid(&entries, args.images).trim_end());
    }
    args.output.list(entries, ["APPLICATION"], |entry| Ok([text(&entry["application"]).to_owned()]))
}

/// Services by clusters. Each reason for waiting is told once, below.
fn grid(entries: &[Value], shows_images: bool) -> String {
    let clusters: BTreeSet<_> = entries.iter().map(|entry| text(&entry["cluster"])).collect();
    let (mut rows, mut reasons) = (BTreeMap::<_, BTreeMap<_, Vec<_>>>::new(), Vec::new());

    for entry in entries {
        let images =
            texts(&entry["images"]).into_iter().filter_map(|image| image.rsplit('/').next());
        let version = if shows_images {
            images.collect::<Vec<_>>().join(",")
        } else {
            text(&entry["revision"]).to_owned()
        };
        let mut words = vec![if version.is_empty() { "none".to_owned() } else { version }];
        words.extend(Some(text(&entry["health"]).to_owned()).filter(|health| health != "Healthy"));

        if let Some(reason) = entry["waiting"].as_str() {
            let known = reasons.iter().position(|other| *other == reason);
            reasons.extend(known.is_none().then_some(reason));
            words.push(format!("[{}]", known.map_or(reasons.len(), |at| at + 1)));
        }
        rows.entry(text(&entry["service"]))
            .or_default()
            .entry(text(&entry["cluster"]))
            .or_default()
            .push(words.join(" "));
    }

    let mut table = Table::new(["SERVICE"].into_iter().chain(clusters.iter().copied()));
    for (service, cells) in rows {
        let cells = clusters
            .iter()
            .map(|cluster| cells.get(cluster).map_or_else(|| "-".to_owned(), |it| it.join("; ")));
        table.row([service.to_owned()].into_iter().chain(cells));
    }

    let mut notes = Table::default();
    notes.extend(
        reasons
            .iter()
            .zip(1..)
            .map(|(reason, number)| [format!("[{number}]"), (*reason).to_owned()]),
    );
    format!("{table}\n{notes}")
}
