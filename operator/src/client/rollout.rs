//! `argosy rollout`.

use std::time::Duration;

use argosy_model::duration;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::api::Api;
use super::app::Name;
use super::appset::address;
use super::output::{Output, cells, facts, items, say, text};
use crate::table::Table;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show each lane's steps, what they wait for, and for how much longer
    Status {
        set: Name,
        /// Print it again whenever it changes
        #[arg(short, long)]
        watch: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Let the release that waits for approval go on
    Approve {
        #[command(flatten)]
        lanes: Lanes,
        /// Approve only the content with this token, from `status -o json`
        #[arg(long)]
        token: Option<String>,
    },
    /// Give no member a newer release. Drift is still healed
    Pause(Lanes),
    /// End a pause
    Resume(Lanes),
    /// Take every member back to the last release that passed every step
    Abort(Lanes),
    /// Ship a failed or aborted release again
    Retry(Lanes),
}

#[derive(clap::Args)]
pub struct Lanes {
    set: Name,
    /// [default: every lane]
    #[arg(long)]
    lane: Option<String>,
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let (verb, Lanes { set, lane }, token) = match self {
            Self::Status { set, watch, output } => return status(api, &set, watch, &output).await,
            Self::Approve { lanes, token } => ("approve", lanes, token),
            Self::Pause(lanes) => ("pause", lanes, None),
            Self::Resume(lanes) => ("resume", lanes, None),
            Self::Abort(lanes) => ("abort", lanes, None),
            Self::Retry(lanes) => ("retry", lanes, None),
        };

        let command = json!({"appsetNamespace": set.namespace, "lane": lane, "token": token});
        api.post(address(&set, &["rollout", verb]), &command).await?;
        say(format_args!("{set}: asked to {verb}"))
    }
}

async fn status(api: &Api, set: &Name, watch: bool, output: &Output) -> anyhow::Result<()> {
    let mut shown = Value::Null;

    loop {
        let report = api.get(address(set, &["rollout"])).await?;
        if report != shown {
            output.one(&report, || describe(&report))?;
            shown = report;
        }
        if !watch {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn describe(report: &Value) -> String {
    let [error, warning] = cells(report, ["/error", "/warning"]);
    let mut remarks = vec![("Nothing ships", error), ("Warning", warning)];
    let mut table =
        Table::new(["LANE", "STEP", "PHASE", "REVISION", "READY", "FOR", "LEFT", "WAITS FOR"]);

    for lane in items(&report["lanes"]) {
        let name = Some(text(&lane["name"])).filter(|name| !name.is_empty()).unwrap_or("-");
        let name =
            if lane["paused"] == true { format!("{name} (paused)") } else { name.to_owned() };
        remarks.push(("No new release", text(&lane["problem"]).to_owned()));

        for step in items(&lane["steps"]) {
            let [step_name, phase, revision, done, members, waits_for] =
                cells(step, ["/name", "/phase", "/revision", "/done", "/members", "/waitsFor"]);
            let (since, left) = (from_now(&step["since"]), from_now(&step["until"]));
            table.row([
                name.clone(),
                step_name,
                phase,
                revision,
                format!("{done}/{members}"),
                since,
                left,
                waits_for,
            ]);
        }
    }
    format!("{}{table}", facts(remarks))
}

/// How far a time is from now, in either direction.
pub(super) fn from_now(time: &Value) -> String {
    let distance = text(time)
        .parse::<DateTime<Utc>>()
        .ok()
        .and_then(|time| (time - Utc::now()).abs().to_std().ok());
    distance.map(duration::format).unwrap_or_default()
}
