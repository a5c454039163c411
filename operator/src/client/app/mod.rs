//! `argosy app`.

mod describe;
mod edit;
mod fields;
mod inspect;
mod operate;
mod resources;
#[cfg(test)]
mod tests;
mod unset;
mod wait;
mod why;

use std::fmt;
use std::process::ExitCode;

use argosy_model::names::annotation::DELETION_APPROVED;
use argosy_model::{Application, Resource, Time};
use axum::http::Method;
use serde_json::json;

use super::api::{Address, Api};
use super::output::{Consent, Output, say};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Create an Application, from flags or from a file
    Create(Box<edit::Create>),
    /// Show an Application and its resources
    Get {
        name: Name,
        #[command(flatten)]
        refresh: inspect::Refresh,
        /// For scripts written for argocd: the operation is always shown
        #[arg(long = "show-operation", hide = true)]
        _show_operation: bool,
        /// Also list the Helm parameters
        #[arg(long)]
        show_params: bool,
        #[command(flatten)]
        output: Output,
    },
    /// List Applications
    List(inspect::List),
    /// Change an Application's settings
    Set(Box<edit::Set>),
    /// Remove settings of an Application's source
    Unset(Box<unset::Unset>),
    /// Show what a sync would change. Exits with 1 if there is a difference, and 2 on an error
    Diff(inspect::Diff),
    /// Sync Applications, and wait for the outcome
    Sync(Box<operate::Sync>),
    /// Wait until Applications are Synced and Healthy, or in the states that flags name
    Wait(wait::Args),
    /// Print the manifests that a sync would apply
    Manifests {
        name: Name,
        /// Those of this revision in place of the target
        #[arg(long)]
        revision: Option<String>,
        /// With `live`, the objects as the cluster has them
        #[arg(long, value_enum, default_value = "git")]
        source: resources::Source,
    },
    /// List an Application's live resources, and those that they own
    Resources {
        name: Name,
        /// List the objects in its namespace that nothing manages
        #[arg(long)]
        orphaned: bool,
        #[command(flatten)]
        output: Output,
    },
    /// List and run the actions of an Application's resources
    #[command(subcommand)]
    Actions(resources::Actions),
    /// Confirm the deletions that wait for it
    ConfirmDeletion { name: Name },
    /// List past deployments
    History {
        name: Name,
        #[command(flatten)]
        output: Output,
    },
    /// Deploy a past deployment again
    Rollback(operate::Rollback),
    /// Stop the running operation
    TerminateOp { name: Name },
    /// Print the logs of an Application's Pods
    Logs(Box<inspect::Logs>),
    /// Delete Applications
    Delete {
        #[command(flatten)]
        selection: Selection,
        /// Delete their resources too
        #[arg(long, default_value = "true")]
        cascade: bool,
        #[arg(short, long, value_parser = ["foreground", "background"])]
        propagation_policy: Option<String>,
        /// Wait until they are gone
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Say what keeps an Application from Synced and Healthy. Exits with 1 if anything does
    Why { name: Name },
}

/// `NAME`, or `NAMESPACE/NAME` outside the control namespace.
#[derive(Clone, Debug)]
pub struct Name {
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(clap::Args)]
pub struct Selection {
    /// NAME or NAMESPACE/NAME
    #[arg(required_unless_present_any = ["selector", "project"])]
    names: Vec<Name>,
    /// Also those with these labels
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Also those of this project
    #[arg(long)]
    project: Vec<String>,
}

impl Verb {
    pub fn exit_code_for_errors(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::Diff(_) | Self::Why { .. }) { 2 } else { 1 })
    }

    pub async fn run(self, api: &Api) -> anyhow::Result<ExitCode> {
        let (named, outcome) = (self.named(), Box::pin(self.carry_out(api)).await);

        if outcome.as_ref().is_err_and(|error| error.to_string() == "permission denied") {
            for name in named {
                anyhow::ensure!(
                    !name.is_absent(api).await.unwrap_or(false),
                    "there is no Application {name}"
                );
            }
        }

        outcome
    }

    fn named(&self) -> Vec<Name> {
        let name = match self {
            Self::Create(_) | Self::List(_) => return Vec::new(),
            Self::Delete { selection, .. } => return selection.names.clone(),
            Self::Sync(args) => return args.selection.names.clone(),
            Self::Wait(args) => return args.selection.names.clone(),
            Self::Get { name, .. }
            | Self::Manifests { name, .. }
            | Self::Resources { name, .. }
            | Self::ConfirmDeletion { name }
            | Self::History { name, .. }
            | Self::TerminateOp { name }
            | Self::Why { name } => name,
            Self::Set(args) => &args.name,
            Self::Unset(args) => &args.name,
            Self::Diff(args) => &args.name,
            Self::Rollback(args) => &args.name,
            Self::Logs(args) => &args.application,
            Self::Actions(
                resources::Actions::List { targets, .. } | resources::Actions::Run { targets, .. },
            ) => &targets.name,
        };

        vec![name.clone()]
    }

    async fn carry_out(self, api: &Api) -> anyhow::Result<ExitCode> {
        match self {
            Self::Diff(args) => return args.run(api).await,
            Self::Why { name } => return why::run(api, &name).await,
            Self::Create(args) => args.run(api).await?,
            Self::Set(args) => args.run(api).await?,
            Self::Unset(args) => args.run(api).await?,
            Self::List(args) => args.run(api).await?,
            Self::Logs(args) => args.run(api).await?,
            Self::Sync(args) => args.run(api).await?,
            Self::Rollback(args) => args.run(api).await?,
            Self::Wait(args) => args.run(api).await?,
            Self::Get { name, refresh, show_params, output, .. } => {
                let app = refresh.get(api, &name).await?;
                let tree = if output.is_tree() {
                    Some(api.get(name.address(&["resource-tree"])).await?)
                } else {
                    None
                };
                output
                    .one(&app.to_value(), || describe::whole(&app, tree.as_ref(), show_params))?;
            }
            Self::History { name, output } => describe::history(&name.get(api).await?, &output)?,
            Self::Manifests { name, revision, source } => {
                resources::manifests(api, &name, revision, source).await?;
            }
            Self::Resources { name, orphaned, output } => {
                resources::list(api, &name, orphaned, &output).await?;
            }
            Self::Actions(actions) => actions.run(api).await?,
            Self::ConfirmDeletion { name } => {
                let patch = json!({"metadata": {"annotations": {DELETION_APPROVED: Time::now()}}});
                let request = json!({"patchType": "merge", "patch": patch.to_string()});
                api.send(Method::PATCH, name.address(&[]), &request).await?;
                say(format_args!("The deletions of {name} are confirmed"))?;
            }
            Self::TerminateOp { name } => {
                api.delete(name.address(&["operation"])).await?;
                say(format_args!("The operation of {name} is being terminated"))?;
            }
            Self::Delete { selection, cascade, propagation_policy, wait, consent } => {
                for name in selection.resolve(api).await? {
                    let reach =
                        if cascade { "and all its resources" } else { "and leave its resources" };
                    consent.ask(format_args!("Delete {name} {reach}?"))?;
                    api.delete(
                        name.address(&[])
                            .with("cascade", [cascade])
                            .with("propagationPolicy", &propagation_policy),
                    )
                    .await?;
                    if wait {
                        wait::until(api, &name, wait::Goal::gone(), 0).await?;
                    }
                    say(format_args!("Application {name} deleted"))?;
                }
            }
        }

        Ok(ExitCode::SUCCESS)
    }
}

impl Name {
    fn of(app: &Application) -> Self {
        Self { namespace: Some(app.metadata.namespace.clone()), name: app.metadata.name.clone() }
    }

    fn address(&self, below: &[&str]) -> Address {
        Address::new(&[&["applications", &self.name], below].concat())
            .with("appNamespace", &self.namespace)
    }

    async fn get(&self, api: &Api) -> anyhow::Result<Application> {
        Ok(Application::from_value(api.get(self.address(&[])).await?)?)
    }

    /// The API hides whether an Application exists, which is no secret to whoever may see them all.
    async fn is_absent(&self, api: &Api) -> anyhow::Result<bool> {
        let sees_all =
            api.get(Address::new(&["account", "can-i", "applications", "get", "*", "*"])).await?;
        let named = Address::new(&["applications"])
            .with("name", [&self.name])
            .with("appNamespace", &self.namespace);

        Ok(sees_all["value"] == "yes" && api.list(named).await?.is_empty())
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        match text.split_once('/') {
            Some((namespace, name)) => {
                Self { namespace: Some(namespace.into()), name: name.into() }
            }
            None => Self { namespace: None, name: text.into() },
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.namespace.iter().try_for_each(|namespace| write!(out, "{namespace}/"))?;
        out.write_str(&self.name)
    }
}

impl Selection {
    async fn resolve(mut self, api: &Api) -> anyhow::Result<Vec<Name>> {
        if self.selector.is_some() || !self.project.is_empty() {
            let found = api
                .list(
                    Address::new(&["applications"])
                        .with("selector", self.selector)
                        .with("projects", self.project),
                )
                .await?;
            anyhow::ensure!(!found.is_empty(), "no Application matches");
            for app in found {
                self.names.push(Name::of(&Application::from_value(app)?));
            }
        }

        Ok(self.names)
    }
}
