//! The commands that call the API, with the verbs and flags of Argo CD's.
//!
//! With a login they call a server. Without one, the same API runs inside this process, on the
//! kubeconfig's credentials.

mod account;
mod api;
mod app;
mod appset;
mod cluster;
mod fleet;
mod hold;
mod login;
mod logins;
mod output;
mod project;
mod repo;
mod rollout;
mod sso;

use std::process::ExitCode;

use self::api::{Api, Connection};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in to a server. Later commands go to it
    Login(Box<login::Args>),
    /// Sign out. Later commands go through the kubeconfig
    Logout(Connection),
    /// List your logins, or switch to one
    Context(Box<account::Context>),
    /// Ask about accounts and their rights
    Account(Box<Group<account::Verb>>),
    /// Show the versions of this command and of the server
    Version {
        #[command(flatten)]
        connection: Connection,
        /// Only that of this command
        #[arg(long)]
        client: bool,
        /// For scripts written for argocd: it is always short
        #[arg(long = "short", hide = true)]
        _short: bool,
    },
    /// Manage Applications
    App(Box<Group<app::Verb>>),
    /// Manage ApplicationSets
    Appset(Box<Group<appset::Verb>>),
    /// Follow and steer the releases of a gated ApplicationSet
    Rollout(Box<Group<rollout::Verb>>),
    /// Keep automation away from Applications for a time
    Hold(Box<Group<hold::Verb>>),
    /// Show which version runs where
    Fleet(Box<fleet::Args>),
    /// Manage destination clusters
    Cluster(Box<Group<cluster::Verb>>),
    /// Manage repositories and their credentials
    Repo(Box<Group<repo::Verb>>),
    /// Manage projects
    Proj(Box<Group<project::Verb>>),
}

#[derive(clap::Args)]
#[command(mut_subcommands = with_valued_switches)]
pub struct Group<V: clap::Subcommand> {
    #[command(subcommand)]
    verb: V,
    #[command(flatten)]
    connection: Connection,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Login(args) => login::log_in(*args).await?,
            Self::Logout(connection) => login::log_out(&connection).await?,
            Self::Context(args) => args.run()?,
            Self::Account(group) => group.run(account::Verb::run).await?,
            Self::Version { connection, client, .. } => {
                output::say(format_args!("argosy: {}", env!("CARGO_PKG_VERSION")))?;
                if client {
                    return Ok(ExitCode::SUCCESS);
                }

                if let Some(login) = connection.login(None)? {
                    let answer = Api::remote(login)?.get(api::Address::version()).await?;
                    output::say(format_args!("server: {}", output::text(&answer["Version"])))?;
                }
            }
            Self::App(group) => {
                let on_error = group.verb.exit_code_for_errors();
                return Ok(group.run(app::Verb::run).await.unwrap_or_else(|error| {
                    eprintln!("error: {error:#}");
                    on_error
                }));
            }
            Self::Appset(group) => group.run(appset::Verb::run).await?,
            Self::Rollout(group) => group.run(rollout::Verb::run).await?,
            Self::Hold(group) => group.run(hold::Verb::run).await?,
            Self::Fleet(args) => Box::pin(fleet::run(*args)).await?,
            Self::Cluster(group) => group.run(cluster::Verb::run).await?,
            Self::Repo(group) => group.run(repo::Verb::run).await?,
            Self::Proj(group) => group.run(project::Verb::run).await?,
        }

        Ok(ExitCode::SUCCESS)
    }
}

impl<V: clap::Subcommand> Group<V> {
    async fn run<T>(
        self,
        run: impl AsyncFnOnce(V, &Api) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let api = Box::pin(self.connection.open()).await?;
        let outcome = Box::pin(run(self.verb, &api)).await;
        api.close().await;
        outcome
    }
}

/// Scripts written for `argocd` say `--prune=false` and `--prune=$WANTED`.
fn with_valued_switches(command: clap::Command) -> clap::Command {
    let take_a_value = |arg: clap::Arg| {
        if !matches!(arg.get_action(), clap::ArgAction::SetTrue) {
            return arg;
        }

        let arg = arg.action(clap::ArgAction::Set).num_args(0..=1).require_equals(true);
        let arg =
            if arg.get_default_values().is_empty() { arg.default_value("false") } else { arg };
        arg.default_missing_value("true").value_name("BOOL").hide_possible_values(true)
    };

    command.mut_args(take_a_value).mut_subcommands(with_valued_switches)
}

/// `KEY=VALUE`, for clap.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
