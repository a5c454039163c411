//! `argosy repo`.

use std::path::PathBuf;

use anyhow::Context;
use serde_json::json;

use super::api::{Address, Api};
use super::output::{Output, cells, say};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Register a repository, after checking that it opens
    Add(Box<Add>),
    /// List repositories
    List {
        /// Check each connection now
        #[arg(long, num_args = 0..=1, default_missing_value = "hard", value_parser = ["hard"])]
        refresh: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Forget repositories and their credentials
    Rm {
        #[arg(required = true)]
        urls: Vec<String>,
        #[arg(long)]
        project: Option<String>,
    },
}

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "flags")]
pub struct Add {
    url: String,
    #[arg(long = "type", default_value = "git", value_parser = ["git", "helm", "oci"])]
    kind: String,
    #[arg(long)]
    name: Option<String>,
    /// The only project that may use it
    #[arg(long)]
    project: Option<String>,
    #[arg(long)]
    username: Option<String>,
    #[arg(long, env = "ARGOSY_REPO_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    #[arg(long, value_name = "TOKEN")]
    bearer_token: Option<String>,
    #[arg(long, value_name = "FILE")]
    ssh_private_key_path: Option<PathBuf>,
    #[arg(long, value_name = "FILE", requires = "tls_client_cert_key_path")]
    tls_client_cert_path: Option<PathBuf>,
    #[arg(long, value_name = "FILE")]
    tls_client_cert_key_path: Option<PathBuf>,
    #[arg(long, value_name = "ID")]
    github_app_id: Option<i64>,
    #[arg(long, value_name = "ID")]
    github_app_installation_id: Option<i64>,
    #[arg(long, value_name = "FILE")]
    github_app_private_key_path: Option<PathBuf>,
    #[arg(long, value_name = "URL")]
    github_app_enterprise_base_url: Option<String>,
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    #[arg(long, value_name = "HOSTS")]
    no_proxy: Option<String>,
    /// Do not verify the repository's certificate or host key
    #[arg(long, alias = "insecure-ignore-host-key")]
    insecure_skip_server_verification: bool,
    #[arg(long)]
    enable_lfs: bool,
    /// The Helm repository is an OCI registry
    #[arg(long)]
    enable_oci: bool,
    /// Replace a repository with that URL
    #[arg(long)]
    upsert: bool,
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::Add(add) => add.run(api).await,
            Self::List { refresh, output } => {
                let listed = api
                    .list(Address::new(&["repositories"]).with("forceRefresh", [refresh.is_some()]))
                    .await?;
                output.list(
                    listed,
                    ["REPO", "TYPE", "NAME", "PROJECT", "STATUS", "MESSAGE"],
                    |repo| {
                        Ok(cells(
                            repo,
                            [
                                "/repo",
                                "/type",
                                "/name",
                                "/project",
                                "/connectionState/status",
                                "/connectionState/message",
                            ],
                        ))
                    },
                )
            }
            Self::Rm { urls, project } => {
                for url in urls {
                    api.delete(Address::new(&["repositories", &url]).with("appProject", &project))
                        .await?;
                    say(format_args!("Repository {url} removed"))?;
                }
                Ok(())
            }
        }
    }
}

impl Add {
    async fn run(self, api: &Api) -> anyhow::Result<()> {
        let read = |file: Option<PathBuf>| {
            file.map(|file| {
                std::fs::read_to_string(&file)
                    .with_context(|| format!("could not read {}", file.display()))
            })
            .transpose()
        };

        let repository = json!({
            "repo": self.url, "type": self.kind, "name": self.name, "project": self.project,
            "username": self.username, "password": self.password, "bearerToken": self.bearer_token,
            "sshPrivateKey": read(self.ssh_private_key_path)?,
            "tlsClientCertData": read(self.tls_client_cert_path)?,
            "tlsClientCertKey": read(self.tls_client_cert_key_path)?,
            "githubAppID": self.github_app_id,
            "githubAppInstallationID": self.github_app_installation_id,
            "githubAppPrivateKey": read(self.github_app_private_key_path)?,
            "githubAppEnterpriseBaseUrl": self.github_app_enterprise_base_url,
            "proxy": self.proxy, "noProxy": self.no_proxy,
            "insecure": self.insecure_skip_server_verification,
            "enableLfs": self.enable_lfs, "enableOCI": self.enable_oci,
        });

        let [url] = cells(
            &api.post(Address::new(&["repositories"]).with("upsert", [self.upsert]), &repository)
                .await?,
            ["/repo"],
        );
        say(format_args!("Repository {url} added"))
    }
}
