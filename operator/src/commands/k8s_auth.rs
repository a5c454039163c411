//! `argosy k8s-auth`: prints a cloud's token for a cluster, as kubectl's credential programs do.
//! The operator runs it for `awsAuthConfig`, and in place of Argo CD's `argocd-k8s-auth`.

use std::os::unix::process::CommandExt;
use std::process::ExitCode;

use argosy_model::Time;
use argosy_network::cloud::{aws, azure, google};
use serde_json::json;

/// The application that stands for every AKS cluster's API server.
const AKS_SERVER: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";

#[derive(clap::Subcommand)]
pub enum Cloud {
    /// For EKS
    Aws {
        #[arg(long)]
        cluster_name: String,
        /// A role to assume
        #[arg(long, default_value = "")]
        role_arn: String,
        /// A profile's name, or the path of a file whose default profile is meant
        #[arg(long, default_value = "")]
        profile: String,
    },
    /// For GKE
    Gcp,
    /// For AKS
    Azure {
        #[arg(long, env = "AAD_SERVER_APPLICATION_ID", default_value = AKS_SERVER)]
        server_id: String,
    },
}

pub async fn run(cloud: Cloud) -> anyhow::Result<ExitCode> {
    let token = match cloud {
        Cloud::Aws { cluster_name, role_arn, profile } if profile.starts_with('/') => {
            // The library takes the place of its files only from the environment.
            let mut again = std::process::Command::new(std::env::current_exe()?);
            again.args([
                "k8s-auth",
                "aws",
                "--cluster-name",
                &cluster_name,
                "--role-arn",
                &role_arn,
                "--profile",
                "default",
            ]);
            return Err(again
                .env("AWS_CONFIG_FILE", &profile)
                .env("AWS_SHARED_CREDENTIALS_FILE", &profile)
                .exec()
                .into());
        }
        Cloud::Aws { cluster_name, role_arn: role, profile } => {
            let account = aws::Account { role, profile, ..aws::Account::default() };
            aws::Signer::new(&account).await?.eks_token(&cluster_name)?
        }
        Cloud::Gcp => google::default_token().await?,
        Cloud::Azure { server_id } => azure::token(&server_id).await?,
    };

    let status = json!({"token": token.secret.expose_secret(), "expirationTimestamp": token.expires.map(Time::from)});
    println!(
        "{}",
        json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": status})
    );
    Ok(ExitCode::SUCCESS)
}
