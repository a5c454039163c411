//! `argosy proj`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use argosy_model::{AppProject, Resource};
use axum::http::Method;
use serde_json::{Value, json};

use super::api::{Address, Api};
use super::output::{Consent, Output, cells, facts, items, say, text, texts};
use crate::documents::Documents;

const ALLOWED_CLUSTER_KINDS: &str = "clusterResourceWhitelist";
const DENIED_NAMESPACED_KINDS: &str = "namespaceResourceBlacklist";

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Create a project, from flags or from a file
    Create(Create),
    /// Show a project
    Get {
        name: String,
        #[command(flatten)]
        output: Output,
    },
    /// List projects
    List(Output),
    /// Delete a project that has no Applications
    Delete {
        name: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Allow a repository
    AddSource { name: String, url: String },
    /// Take a repository off the list
    RemoveSource { name: String, url: String },
    /// Allow a namespace of a cluster
    AddDestination(Destination),
    /// Take a destination off the list
    RemoveDestination(Destination),
    /// Allow a cluster-scoped kind
    AllowClusterResource(Kind),
    /// Take a cluster-scoped kind off the list of allowed ones
    DenyClusterResource(Kind),
    /// Take a namespaced kind off the list of denied ones
    AllowNamespaceResource(Kind),
    /// Deny a namespaced kind
    DenyNamespaceResource(Kind),
    /// Manage a project's roles
    #[command(subcommand)]
    Role(Role),
}

#[derive(clap::Args)]
pub struct Create {
    #[arg(required_unless_present = "file")]
    name: Option<String>,
    #[arg(short, long)]
    file: Option<PathBuf>,
    #[arg(long)]
    description: Option<String>,
    /// A repository to allow
    #[arg(short, long = "src", value_name = "URL")]
    sources: Vec<String>,
    /// A destination to allow
    #[arg(short, long = "dest", value_name = "SERVER,NAMESPACE")]
    destinations: Vec<String>,
    #[arg(long, value_name = "GROUP/KIND")]
    allow_cluster_resource: Vec<String>,
    #[arg(long, value_name = "GROUP/KIND")]
    deny_cluster_resource: Vec<String>,
    #[arg(long, value_name = "GROUP/KIND")]
    allow_namespaced_resource: Vec<String>,
    #[arg(long, value_name = "GROUP/KIND")]
    deny_namespaced_resource: Vec<String>,
    /// Where its Applications may live, beside the control namespace
    #[arg(long, value_name = "NAMESPACES", value_delimiter = ',')]
    source_namespaces: Vec<String>,
    /// Replace a project of that name
    #[arg(long)]
    upsert: bool,
}

#[derive(clap::Args)]
pub struct Destination {
    project: String,
    /// The cluster's URL or, with --name, its name
    cluster: String,
    namespace: String,
    #[arg(long)]
    name: bool,
}

#[derive(clap::Args)]
pub struct Kind {
    project: String,
    group: String,
    #[arg(value_name = "KIND")]
    name: String,
}

#[derive(clap::Subcommand)]
pub enum Role {
    /// Add a role
    Create { project: String, role: String },
    /// Let a role do something with the project's Applications
    AddPolicy {
        project: String,
        role: String,
        #[arg(short, long)]
        action: String,
        /// A pattern of Applications' names
        #[arg(short, long, default_value = "*")]
        object: String,
        #[arg(short, long, default_value = "allow", value_parser = ["allow", "deny"])]
        permission: String,
    },
    /// Print a new token for a role
    CreateToken {
        project: String,
        role: String,
        /// Such as 12h; 0 means never
        #[arg(short, long, default_value = "0", value_parser = argosy_model::duration::parse)]
        expires_in: Duration,
        #[arg(short, long)]
        id: Option<String>,
    },
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        const HEADINGS: [&str; 5] = ["NAME", "DESCRIPTION", "SOURCES", "DESTINATIONS", "ROLES"];
        match self {
            Self::Create(create) => create.run(api).await,
            Self::Get { name, output } => {
                let project = api.get(Address::new(&["projects", &name])).await?;
                output.one(&project, || {
                    facts(
                        ["Name", "Description", "Sources", "Destinations", "Roles"]
                            .into_iter()
                            .zip(row(&project)),
                    )
                })
            }
            Self::List(output) => {
                output.list(api.list(Address::new(&["projects"])).await?, HEADINGS, |project| {
                    Ok(row(project))
                })
            }
            Self::Delete { name, consent } => {
                consent.ask(format_args!("Delete the project {name}?"))?;
                api.delete(Address::new(&["projects", &name])).await?;
                say(format_args!("Project {name} deleted"))
            }
            Self::AddSource { name, url } => {
                edit(api, &name, |spec| add(&mut spec["sourceRepos"], url.into())).await
            }
            Self::RemoveSource { name, url } => {
                edit(api, &name, |spec| remove(&mut spec["sourceRepos"], &url.into())).await
            }
            Self::AddDestination(to) => {
                edit(api, &to.project, |spec| add(&mut spec["destinations"], to.rule())).await
            }
            Self::RemoveDestination(to) => {
                edit(api, &to.project, |spec| remove(&mut spec["destinations"], &to.rule())).await
            }
            Self::AllowClusterResource(kind) => kind.add_to(api, ALLOWED_CLUSTER_KINDS).await,
            Self::DenyClusterResource(kind) => kind.remove_from(api, ALLOWED_CLUSTER_KINDS).await,
            Self::AllowNamespaceResource(kind) => {
                kind.remove_from(api, DENIED_NAMESPACED_KINDS).await
            }
            Self::DenyNamespaceResource(kind) => kind.add_to(api, DENIED_NAMESPACED_KINDS).await,
            Self::Role(verb) => verb.run(api).await,
        }
    }
}

impl Create {
    async fn run(self, api: &Api) -> anyhow::Result<()> {
        let mut project = match self.file {
            Some(file) => Documents::read(&[file])?
                .resources::<AppProject>()?
                .pop()
                .context("the file holds no AppProject")?,
            None => AppProject::default(),
        };

        project.metadata.name = self.name.unwrap_or(project.metadata.name);
        project.spec.description = self.description.unwrap_or(project.spec.description);
        project.spec.source_repos.extend(self.sources);
        project.spec.source_namespaces.extend(self.source_namespaces);

        let mut object = project.to_value();
        for destination in &self.destinations {
            let (server, namespace) =
                destination.split_once(',').context("--dest takes SERVER,NAMESPACE")?;
            add(
                &mut object["spec"]["destinations"],
                json!({"server": server, "namespace": namespace}),
            )?;
        }

        for (list, kinds) in [
            (ALLOWED_CLUSTER_KINDS, self.allow_cluster_resource),
            ("clusterResourceBlacklist", self.deny_cluster_resource),
            ("namespaceResourceWhitelist", self.allow_namespaced_resource),
            (DENIED_NAMESPACED_KINDS, self.deny_namespaced_resource),
        ] {
            for kind in kinds {
                let (group, kind) = kind.split_once('/').unwrap_or(("", &kind));
                add(&mut object["spec"][list], json!({"group": group, "kind": kind}))?;
            }
        }

        api.post(Address::new(&["projects"]), &json!({"project": object, "upsert": self.upsert}))
            .await?;
        say(format_args!("Project {} written", project.metadata.name))
    }
}

impl Destination {
    fn rule(&self) -> Value {
        json!({(if self.name { "name" } else { "server" }): self.cluster, "namespace": self.namespace})
    }
}

impl Kind {
    async fn add_to(&self, api: &Api, list: &str) -> anyhow::Result<()> {
        edit(api, &self.project, |spec| add(&mut spec[list], self.rule())).await
    }

    async fn remove_from(&self, api: &Api, list: &str) -> anyhow::Result<()> {
        edit(api, &self.project, |spec| remove(&mut spec[list], &self.rule())).await
    }

    fn rule(&self) -> Value {
        json!({"group": self.group, "kind": self.name})
    }
}

impl Role {
    async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::Create { project, role } => {
                edit(api, &project, |spec| add(&mut spec["roles"], json!({"name": role}))).await
            }
            Self::AddPolicy { project, role, action, object, permission } => {
                let line = format!(
                    "p, proj:{project}:{role}, applications, {action}, {project}/{object}, {permission}"
                );
                let extend = |spec: &mut Value| {
                    let found = spec["roles"]
                        .as_array_mut()
                        .into_iter()
                        .flatten()
                        .find(|each| each["name"] == role);
                    add(
                        &mut found.with_context(|| format!("there is no role {role}"))?["policies"],
                        line.into(),
                    )
                };
                edit(api, &project, extend).await
            }
            Self::CreateToken { project, role, expires_in, id } => {
                let request = json!({"expiresIn": expires_in.as_secs(), "id": id});
                say(text(
                    &api.post(
                        Address::new(&["projects", &project, "roles", &role, "token"]),
                        &request,
                    )
                    .await?["token"],
                ))
            }
        }
    }
}

/// The project goes back with its resourceVersion, so a change made meanwhile is not overwritten.
async fn edit(
    api: &Api,
    name: &str,
    change: impl FnOnce(&mut Value) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let address = Address::new(&["projects", name]);
    let mut project = AppProject::from_value(api.get(address.clone()).await?)?.to_value();
    change(&mut project["spec"])?;
    api.send(Method::PUT, address, &json!({"project": project})).await?;
    say(format_args!("Project {name} updated"))
}

fn add(list: &mut Value, item: Value) -> anyhow::Result<()> {
    ensure!(!items(list).contains(&item), "the project already has {item}");
    *list = items(list).iter().cloned().chain([item]).collect();
    Ok(())
}

fn remove(list: &mut Value, item: &Value) -> anyhow::Result<()> {
    ensure!(items(list).contains(item), "the project does not have {item}");
    *list = items(list).iter().filter(|each| *each != item).cloned().collect();
    Ok(())
}

fn row(project: &Value) -> [String; 5] {
    let ([name, description], spec) =
        (cells(project, ["/metadata/name", "/spec/description"]), &project["spec"]);
    let destination = |to: &Value| {
        format!("{}{},{}", text(&to["server"]), text(&to["name"]), text(&to["namespace"]))
    };
    let destinations: Vec<_> = items(&spec["destinations"]).iter().map(destination).collect();
    let roles: Vec<_> = items(&spec["roles"]).iter().map(|role| text(&role["name"])).collect();

    [
        name,
        description,
        texts(&spec["sourceRepos"]).join(" "),
        destinations.join(" "),
        roles.join(" "),
    ]
}
