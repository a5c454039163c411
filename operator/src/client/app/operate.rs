//! `argosy app sync` and `argosy app rollback`.

use anyhow::{Context, bail};
use argosy_model::{Application, Resource};
use futures::future::join_all;
use serde_json::{Value, json};

use super::wait::{self, Goal, Timeout};
use super::{Name, Selection};
use crate::client::api::Api;
use crate::client::output::say;
use crate::client::pair;

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
pub struct Sync {
    #[command(flatten)]
    pub(super) selection: Selection,
    /// Sync to this revision in place of the target
    #[arg(long)]
    revision: Option<String>,
    /// Only this resource, as GROUP:KIND:NAME or GROUP:KIND:NAMESPACE/NAME
    #[arg(long = "resource", value_parser = resource)]
    resources: Vec<Value>,
    /// `apply` skips hooks
    #[arg(long, default_value = "hook", value_parser = ["hook", "apply"])]
    strategy: String,
    /// Delete and create again what cannot be updated
    #[arg(long)]
    force: bool,
    /// Replace objects whole
    #[arg(long)]
    replace: bool,
    /// Apply on the server
    #[arg(long)]
    server_side: bool,
    #[arg(long, value_name = "N")]
    retry_limit: Option<i64>,
    #[arg(long, value_name = "DURATION")]
    retry_backoff_duration: Option<String>,
    #[arg(long, value_name = "N")]
    retry_backoff_factor: Option<i64>,
    #[arg(long, value_name = "DURATION")]
    retry_backoff_max_duration: Option<String>,
    /// A note to record with the operation
    #[arg(long, value_parser = pair, value_name = "KEY=VALUE")]
    info: Vec<(String, String)>,
    /// Do not wait for the outcome
    #[arg(long = "async")]
    detach: bool,
    /// For scripts written for argocd: only what differs is ever applied
    #[arg(long = "apply-out-of-sync-only", hide = true)]
    _apply_out_of_sync_only: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct Rollback {
    pub(super) name: Name,
    /// An ID from `argosy app history` [default: the one before the last]
    id: Option<i64>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Delete the resources that the sources no longer have
    #[arg(long)]
    prune: bool,
    /// Change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    timeout: Timeout,
}

impl Sync {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let notes: Value =
            self.info.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let backoff = json!({
            "duration": self.retry_backoff_duration, "factor": self.retry_backoff_factor,
            "maxDuration": self.retry_backoff_max_duration,
        });
        let request = json!({
            "revision": self.revision, "resources": self.resources, "infos": notes,
            "strategy": {self.strategy: {"force": self.force}},
            "retryStrategy": self.retry_limit.map(|limit| json!({"limit": limit, "backoff": backoff})),
        });

        let switches = [("Replace=", self.replace), ("ServerSideApply=", self.server_side)];
        let turned_on: Vec<_> =
            switches.iter().filter_map(|(name, on)| on.then_some(name)).collect();

        let sync = async |name: &Name| {
            let mut request = request.clone();
            if !turned_on.is_empty() {
                let mut options =
                    name.get(api).await?.spec.sync_policy.unwrap_or_default().sync_options;
                options.retain(|option| !turned_on.iter().any(|it| option.starts_with(*it)));
                options.extend(turned_on.iter().map(|option| format!("{option}true")));
                request["syncOptions"] = json!({"items": options});
            }
            self.common.operate(api, name, "sync", request, self.detach).await
        };

        let names = self.selection.resolve(api).await?;
        wait::all_succeeded(&names, join_all(names.iter().map(sync)).await)
    }
}

impl Rollback {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let history = self.name.get(api).await?.status.history;
        let id = self
            .id
            .or(history.iter().rev().nth(1).map(|entry| entry.id))
            .context("there is no earlier deployment")?;
        self.common.operate(api, &self.name, "rollback", json!({"id": id}), false).await
    }
}

impl Common {
    async fn operate(
        &self,
        api: &Api,
        name: &Name,
        verb: &str,
        mut request: Value,
        detach: bool,
    ) -> anyhow::Result<()> {
        (request["prune"], request["dryRun"]) = (self.prune.into(), self.dry_run.into());
        let started = Application::from_value(api.post(name.address(&[verb]), &request).await?)?;
        if detach {
            return say(format_args!("{name}: {verb} started"));
        }

        let since = started.metadata.resource_version.parse().unwrap_or(0);
        let app = self.timeout.on(wait::until(api, name, Goal::idle(), since)).await?;
        let state = app.status.operation_state.context("the operation was withdrawn")?;
        if state.phase != argosy_model::OperationPhase::Succeeded {
            bail!("the {verb} ended as {}: {}", state.phase, state.message);
        }

        let unpruned =
            app.status.resources.iter().filter(|resource| resource.requires_pruning).count();
        let whole = verb == "sync" && request["resources"].as_array().is_none_or(Vec::is_empty);
        if unpruned > 0 && whole && !self.prune && !self.dry_run {
            bail!("{unpruned} resources require pruning; sync with --prune");
        }

        say(format_args!("{name}: {verb} succeeded"))
    }
}

fn resource(text: &str) -> Result<Value, &'static str> {
    let [group, kind, name] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
        return Err("expected GROUP:KIND:NAME");
    };
    let Name { namespace, name } = name.into();
    Ok(json!({"group": group, "kind": kind, "namespace": namespace, "name": name}))
}
