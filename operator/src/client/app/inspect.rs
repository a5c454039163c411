//! The verbs that only read: list, diff and logs.

use std::process::ExitCode;

use argosy_model::names::annotation;
use argosy_model::{Application, Resource};
use futures::TryStreamExt;
use serde_json::Value;

use super::{Name, describe};
use crate::client::api::{Address, Api};
use crate::client::output::{Output, cells, say, text};
use crate::diff;

#[derive(clap::Args)]
pub struct Refresh {
    /// Compare with the sources as they are now
    #[arg(long)]
    refresh: bool,
    /// Also render them anew
    #[arg(long)]
    hard_refresh: bool,
}

impl Refresh {
    pub async fn get(&self, api: &Api, name: &Name) -> anyhow::Result<Application> {
        let kind = self.hard_refresh.then_some("hard").or(self.refresh.then_some("normal"));
        Ok(Application::from_value(api.get(name.address(&[]).with("refresh", kind)).await?)?)
    }
}

#[derive(clap::Args)]
pub struct List {
    #[arg(short = 'l', long)]
    selector: Option<String>,
    #[arg(short, long)]
    project: Vec<String>,
    #[arg(short, long, value_name = "URL")]
    repo: Option<String>,
    /// A cluster's name or URL
    #[arg(short, long)]
    cluster: Option<String>,
    #[arg(short = 'N', long, value_name = "NAMESPACE")]
    app_namespace: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let address = Address::new(&["applications"])
            .with("selector", self.selector)
            .with("projects", self.project);
        let mut applications = api
            .list(address.with("repo", self.repo).with("appNamespace", self.app_namespace))
            .await?;

        if let Some(cluster) = &self.cluster {
            let known = api.get(Address::new(&["clusters", cluster])).await.unwrap_or_default();
            let names = [cluster.as_str(), text(&known["name"]), text(&known["server"])];
            applications.retain(|app| {
                let given = cells(app, ["/spec/destination/name", "/spec/destination/server"]);
                given.iter().any(|name| !name.is_empty() && names.contains(&name.as_str()))
            });
        }

        let clusters = api.list(Address::new(&["clusters"])).await.unwrap_or_default();
        self.output.list(applications, describe::HEADINGS, |app| {
            Ok(describe::row(&Application::from_value(app.clone())?, &clusters))
        })
    }
}

#[derive(clap::Args)]
pub struct Diff {
    pub(super) name: Name,
    #[command(flatten)]
    refresh: Refresh,
    /// Compare the cluster with this revision in place of the target
    #[arg(long)]
    revision: Option<String>,
    /// With false, a difference does not change the exit code
    #[arg(long, default_value = "true")]
    exit_code: bool,
    /// The exit code for a difference
    #[arg(long = "diff-exit-code", default_value = "1", value_name = "N")]
    code_for_difference: u8,
}

impl Diff {
    pub async fn run(self, api: &Api) -> anyhow::Result<ExitCode> {
        self.refresh.get(api, &self.name).await?;
        let resources =
            api.list(self.name.address(&["diff"]).with("revision", self.revision)).await?;

        for resource in &resources {
            let [group, kind, namespace, name] =
                cells(resource, ["/group", "/kind", "/namespace", "/name"]);
            say(console::style(format!("===== {group}/{kind} {namespace}/{name} =====")).bold())?;
            let [live, predicted] = ["normalizedLiveState", "predictedLiveState"]
                .map(|field| state(text(&resource[field])));
            diff::coloured(&diff::unified(live.as_ref(), predicted.as_ref())).try_for_each(say)?;
        }

        Ok(ExitCode::from(if resources.is_empty() || !self.exit_code {
            0
        } else {
            self.code_for_difference
        }))
    }
}

fn state(json: &str) -> Option<Value> {
    let mut object = serde_json::from_str(json).ok().filter(Value::is_object)?;
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(annotation::LAST_APPLIED);
    }
    Some(object)
}

#[derive(clap::Args)]
pub struct Logs {
    #[arg(value_name = "NAME")]
    pub(super) application: Name,
    /// Only the Pods of resources in this API group
    #[arg(long)]
    group: Option<String>,
    /// Only the Pods of resources of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only the Pods in this namespace
    #[arg(long)]
    namespace: Option<String>,
    /// Only the Pods of the resource with this name
    #[arg(long)]
    name: Option<String>,
    #[arg(short, long)]
    container: Option<String>,
    #[arg(short, long)]
    follow: bool,
    /// The logs of the containers that ran before
    #[arg(short, long)]
    previous: bool,
    #[arg(long, value_name = "LINES")]
    tail: Option<u32>,
    #[arg(long, value_name = "N")]
    since_seconds: Option<u32>,
    #[arg(long, value_name = "TIME")]
    until_time: Option<String>,
    /// Only the lines that hold this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
}

impl Logs {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        let texts = [
            ("group", self.group),
            ("kind", self.kind),
            ("namespace", self.namespace),
            ("resourceName", self.name),
            ("container", self.container),
            ("untilTime", self.until_time),
            ("filter", self.filter),
        ];

        let address =
            texts.into_iter().fold(self.application.address(&["logs"]), |address, (key, value)| {
                address.with(key, value)
            });
        let address = address.with("follow", [self.follow]).with("previous", [self.previous]);
        let mut entries = api
            .stream(address.with("tailLines", self.tail).with("sinceSeconds", self.since_seconds))
            .await?;

        while let Some(entry) = entries.try_next().await?.filter(|entry| entry["last"] != true) {
            say(text(&entry["content"]))?;
        }
        Ok(())
    }
}
