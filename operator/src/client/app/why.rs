//! `argosy app why`: the server's verdict on an Application, and on the dependencies that hold it up.

use std::collections::HashSet;
use std::process::ExitCode;

use serde::Deserialize;

use super::Name;
use crate::client::api::Api;
use crate::client::output::say;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Verdict {
    sync: String,
    health: String,
    reasons: Vec<String>,
    waits_for: Option<String>,
}

pub async fn run(api: &Api, name: &Name) -> anyhow::Result<ExitCode> {
    let Verdict { sync, health, mut reasons, waits_for } = verdict_on(api, name).await?;
    let code = if reasons.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE };

    let (mut next, mut seen) = (waits_for, HashSet::new());
    while let Some(dependency) = next.take().filter(|name| seen.insert(name.clone())) {
        let Ok(verdict) = verdict_on(api, &Name::from(dependency.as_str())).await else { break };

        reasons.extend(verdict.reasons.iter().map(|reason| format!("{dependency}: {reason}")));
        next = verdict.waits_for;
    }

    say(format_args!("{name} is {sync} and {health}."))?;
    for reason in reasons {
        say(format_args!("- {}", reason.replace(char::is_control, " ")))?;
    }
    Ok(code)
}

async fn verdict_on(api: &Api, name: &Name) -> anyhow::Result<Verdict> {
    Ok(serde_json::from_value(api.get(name.address(&["verdict"])).await?)?)
}
