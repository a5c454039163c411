//! The subcommands. Each has an `Args` and a `run`.

mod completions;
mod crds;
mod generate;
mod health;
mod k8s_auth;
mod notifications;
mod render;
mod renderer;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the operator
    Run(Box<crate::run::Args>),
    #[command(flatten)]
    Client(crate::client::Command),
    /// Run Helm, Kustomize, Jsonnet or a plugin for the operator, as its sidecar
    Renderer(renderer::Args),
    /// Print the manifests of the Applications in a file
    Render(render::Args),
    /// Show what a change in a Git checkout would do to every cluster
    Plan(crate::plan::Args),
    /// Print the Applications that the ApplicationSets in a file generate
    Generate(generate::Args),
    /// Assess the health of the objects in a file
    Health(health::Args),
    /// Check, try and convert notification settings
    Notifications(notifications::Args),
    /// Check an installation, and list what differs from Argo CD
    Doctor(crate::doctor::Args),
    /// Prepare and judge the switch from a running Argo CD
    Migrate(crate::migrate::Args),
    /// Print the CustomResourceDefinitions, for `kubectl apply`
    Crds(crds::Args),
    /// Print a cloud's token for a cluster, as a credential program of kubectl
    #[command(subcommand)]
    K8sAuth(k8s_auth::Cloud),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => Box::pin(crate::run::run(*args)).await,
            Self::Client(command) => Box::pin(command.run()).await,
            Self::Renderer(args) => renderer::run(args).await,
            Self::Render(args) => Box::pin(render::run(args)).await,
            Self::Plan(args) => Box::pin(crate::plan::run(args)).await,
            Self::Generate(args) => Box::pin(generate::run(args)).await,
            Self::Health(args) => health::run(&args),
            Self::Notifications(args) => Box::pin(notifications::run(args)).await,
            Self::Doctor(args) => Box::pin(crate::doctor::run(args)).await,
            Self::Migrate(args) => Box::pin(crate::migrate::run(args)).await,
            Self::K8sAuth(cloud) => Box::pin(k8s_auth::run(cloud)).await,
            Self::Crds(args) => crds::run(args).await,
            Self::Completions(args) => completions::run(args).await,
        }
    }
}
