//! The verbs about an Application's resources.

use anyhow::ensure;
use serde_json::{Value, json};

use super::Name;
use crate::client::api::Api;
use crate::client::output::{Output, cells, items, say, text, texts};
use crate::documents::Format;

const IDENTITY: [&str; 4] = ["/group", "/kind", "/namespace", "/name"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Source {
    Git,
    Live,
}

pub async fn manifests(
    api: &Api,
    name: &Name,
    revision: Option<String>,
    source: Source,
) -> anyhow::Result<()> {
    let manifests = match source {
        Source::Git => {
            api.get(name.address(&["manifests"]).with("revision", revision)).await?["manifests"]
                .take()
        }
        Source::Live => {
            let managed = api.list(name.address(&["managed-resources"])).await?;
            managed
                .into_iter()
                .map(|mut it| it["liveState"].take())
                .filter(|live| live != "null")
                .collect()
        }
    };

    let objects = texts(&manifests).into_iter().map(serde_json::from_str);
    say(Format::Yaml.objects(objects.collect::<Result<_, _>>()?).trim_end())
}

pub async fn list(api: &Api, name: &Name, orphaned: bool, output: &Output) -> anyhow::Result<()> {
    let tree = api.get(name.address(&["resource-tree"])).await?;
    let headings = ["NAME", "KIND", "NAMESPACE", "OWNER", "HEALTH", "MESSAGE"];
    let fields =
        ["/name", "/kind", "/namespace", "/parentRefs/0/name", "/health/status", "/health/message"];

    let nodes = items(&tree[if orphaned { "orphanedNodes" } else { "nodes" }]);
    output.list(nodes.to_vec(), headings, |node| Ok(cells(node, fields)))
}

#[derive(clap::Subcommand)]
pub enum Actions {
    /// List the actions of an Application's resources
    List {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        output: Output,
    },
    /// Run an action, such as restart
    Run {
        #[command(flatten)]
        targets: Targets,
        action: String,
        /// Run it on every resource that matches
        #[arg(long)]
        all: bool,
    },
}

#[derive(clap::Args)]
pub struct Targets {
    pub(super) name: Name,
    #[arg(long)]
    group: Option<String>,
    #[arg(long)]
    kind: Option<String>,
    #[arg(long)]
    namespace: Option<String>,
    #[arg(long, value_name = "NAME")]
    resource_name: Option<String>,
}

impl Targets {
    async fn find(&self, api: &Api) -> anyhow::Result<Vec<Value>> {
        let fits =
            |wanted: &Option<String>, actual: &str| wanted.as_ref().is_none_or(|it| it == actual);
        let mut resources = self.name.get(api).await?.status.resources;
        resources.retain(|it| {
            fits(&self.group, &it.group)
                && fits(&self.kind, &it.kind)
                && fits(&self.namespace, &it.namespace)
                && fits(&self.resource_name, &it.name)
        });

        ensure!(!resources.is_empty(), "no resource of {} matches", self.name);
        Ok(resources.iter().map(|resource| json!(resource)).collect())
    }
}

impl Actions {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::List { targets, output } => list_actions(api, &targets, &output).await,
            Self::Run { targets, action, all } => run_action(api, &targets, &action, all).await,
        }
    }
}

async fn list_actions(api: &Api, targets: &Targets, output: &Output) -> anyhow::Result<()> {
    let mut found = Vec::new();

    for resource in targets.find(api).await? {
        let [group, kind, namespace, name] = cells(&resource, IDENTITY);
        let address = targets
            .name
            .address(&["resource", "actions"])
            .with("group", [&group])
            .with("kind", [&kind]);
        let address = address.with("namespace", [namespace]).with("resourceName", [&name]);

        for action in
            items(&api.get(address.with("version", [text(&resource["version"])])).await?["actions"])
        {
            found.push(json!({
                "Group": group, "Kind": kind, "Name": name,
                "Action": action["name"], "Disabled": action["disabled"] == true,
            }));
        }
    }

    output.list(found, ["ACTION", "GROUP", "KIND", "NAME", "DISABLED"], |action| {
        Ok(cells(action, ["/Action", "/Group", "/Kind", "/Name", "/Disabled"]))
    })
}

async fn run_action(api: &Api, targets: &Targets, action: &str, all: bool) -> anyhow::Result<()> {
    let resources = targets.find(api).await?;
    ensure!(
        all || resources.len() == 1,
        "{} resources match; choose one with --resource-name, or give --all",
        resources.len()
    );

    for resource in resources {
        let [group, kind, namespace, name] = cells(&resource, IDENTITY);
        let request = json!({
            "group": group, "kind": kind, "namespace": namespace, "resourceName": name,
            "version": resource["version"], "action": action, "appNamespace": targets.name.namespace,
        });

        api.post(targets.name.address(&["resource", "actions", "v2"]), &request).await?;
        say(format_args!("{kind} {name}: {action} has run"))?;
    }

    Ok(())
}
