//! `argosy cluster`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use argosy_cluster::{ApiResource, Client, Patch, WriteOptions};
use argosy_model::{IN_CLUSTER_SERVER, Secret};
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use super::api::{Address, Api};
use super::output::{Consent, Output, cells, say, text};
use super::pair;

const RBAC: &str = "rbac.authorization.k8s.io";
const MANAGER: &str = "argocd-manager";

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Register a kubeconfig context's cluster, with a ServiceAccount made there for Argosy
    Add(Box<Add>),
    /// List clusters
    List(Output),
    /// Forget a cluster. What is deployed there stays, and so does the ServiceAccount
    Rm {
        /// Its name or URL
        cluster: String,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(clap::Args)]
pub struct Add {
    context: String,
    /// [default: the context's]
    #[arg(long)]
    name: Option<String>,
    /// The kubeconfig that has the context
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// An existing ServiceAccount to use, whose rights are left as they are
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// Where the ServiceAccount is
    #[arg(long, default_value = "kube-system", value_name = "NAMESPACE")]
    system_namespace: String,
    /// Manage only these namespaces
    #[arg(long = "namespace", value_delimiter = ',')]
    namespaces: Vec<String>,
    /// With --namespace, manage cluster-scoped objects too
    #[arg(long)]
    cluster_resources: bool,
    /// It is the cluster that Argosy runs in
    #[arg(long)]
    in_cluster: bool,
    #[arg(long = "label", value_parser = pair, value_name = "KEY=VALUE")]
    labels: Vec<(String, String)>,
    #[arg(long = "annotation", value_parser = pair, value_name = "KEY=VALUE")]
    annotations: Vec<(String, String)>,
    /// The only project that may use it
    #[arg(long)]
    project: Option<String>,
    /// Replace a cluster with that URL
    #[arg(long)]
    upsert: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Verb {
    pub async fn run(self, api: &Api) -> anyhow::Result<()> {
        match self {
            Self::Add(add) => add.run(api).await,
            Self::List(output) => {
                let headings = ["NAME", "SERVER", "VERSION", "APPLICATIONS", "STATUS", "MESSAGE"];
                let fields = [
                    "/name",
                    "/server",
                    "/serverVersion",
                    "/info/applicationsCount",
                    "/connectionState/status",
                    "/connectionState/message",
                ];
                output.list(api.list(Address::new(&["clusters"])).await?, headings, |cluster| {
                    Ok(cells(cluster, fields))
                })
            }
            Self::Rm { cluster, consent } => {
                consent.ask(format_args!(
                    "Forget {cluster}? ApplicationSets may then delete its Applications."
                ))?;
                api.delete(Address::new(&["clusters", &cluster])).await?;
                say(format_args!("Cluster {cluster} removed"))
            }
        }
    }
}

impl Add {
    async fn run(self, api: &Api) -> anyhow::Result<()> {
        let file = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
        let options = KubeConfigOptions {
            context: Some(self.context.clone()),
            ..KubeConfigOptions::default()
        };
        let config = kube::Config::from_custom_kubeconfig(file, &options).await?;
        let tls = json!({
            "insecure": config.accept_invalid_certs, "serverName": config.tls_server_name,
            "caData": config.root_cert.as_deref().map(|certificates| BASE64_STANDARD.encode(pem(certificates))),
        });
        let client = Client::from_kubeconfig(config)?;

        if self.service_account.is_none() {
            let reach = if self.namespaces.is_empty() {
                "the whole cluster".to_owned()
            } else {
                self.namespaces.join(", ")
            };
            self.consent.ask(format_args!(
                "Give a ServiceAccount {MANAGER} in {} every right in {reach}?",
                self.context
            ))?;
            self.grant(&client).await.context("could not set up the ServiceAccount")?;
        }

        let cluster = json!({
            "name": self.name.as_ref().unwrap_or(&self.context),
            "server": if self.in_cluster { IN_CLUSTER_SERVER } else { client.server() },
            "config": {"bearerToken": self.token(&client).await?, "tlsClientConfig": tls},
            "namespaces": self.namespaces, "clusterResources": self.cluster_resources, "project": self.project,
            "labels": BTreeMap::from_iter(self.labels), "annotations": BTreeMap::from_iter(self.annotations),
        });

        api.post(Address::new(&["clusters"]).with("upsert", [self.upsert]), &cluster).await?;
        say(format_args!("Cluster {} added", text(&cluster["server"])))
    }

    async fn grant(&self, client: &Client) -> anyhow::Result<()> {
        apply(client, &service_accounts(), &self.system_namespace, MANAGER, json!({})).await?;
        let whole = [String::new()];
        for namespace in if self.namespaces.is_empty() { &whole } else { &self.namespaces[..] } {
            let kind = if namespace.is_empty() { "ClusterRole" } else { "Role" };
            let resource = |kind: &str| {
                ApiResource::new(
                    RBAC,
                    "v1",
                    kind,
                    &format!("{}s", kind.to_lowercase()),
                    !namespace.is_empty(),
                )
            };
            let role = format!("{MANAGER}-role");
            let rules =
                json!({"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]});
            apply(client, &resource(kind), namespace, &role, rules).await?;
            let binding = json!({
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": role},
                "subjects": [{"kind": "ServiceAccount", "name": MANAGER, "namespace": self.system_namespace}],
            });
            apply(
                client,
                &resource(&format!("{kind}Binding")),
                namespace,
                &format!("{role}-binding"),
                binding,
            )
            .await?;
        }

        Ok(())
    }

    /// One that lasts, unless the cluster fills no token Secrets.
    async fn token(&self, client: &Client) -> anyhow::Result<String> {
        let (account, namespace) =
            (self.service_account.as_deref().unwrap_or(MANAGER), &self.system_namespace);
        let (secrets, name) = (ApiResource::secrets(), format!("{account}-long-lived-token"));
        let metadata = json!({"annotations": {"kubernetes.io/service-account.name": account}});
        apply(
            client,
            &secrets,
            namespace,
            &name,
            json!({"metadata": metadata, "type": "kubernetes.io/service-account-token"}),
        )
        .await?;

        for _ in 0..20 {
            let stored = Secret::from_value(
                &client.get(&secrets, namespace, &name).await?.unwrap_or_default(),
            );
            match stored.get("token") {
                Some(token) => return Ok(token.to_owned()),
                None => tokio::time::sleep(Duration::from_millis(250)).await,
            }
        }

        let request = json!({"spec": {"expirationSeconds": 365 * 24 * 3600}});
        let issued =
            client.create_below(&service_accounts(), namespace, account, "token", &request).await?;
        eprintln!(
            "warning: the cluster issued no lasting token; this one expires at {}",
            text(&issued["status"]["expirationTimestamp"])
        );
        Ok(text(&issued["status"]["token"]).to_owned())
    }
}

fn service_accounts() -> ApiResource {
    ApiResource::new("", "v1", "ServiceAccount", "serviceaccounts", true)
}

async fn apply(
    client: &Client,
    resource: &ApiResource,
    namespace: &str,
    name: &str,
    mut object: Value,
) -> anyhow::Result<()> {
    (object["apiVersion"], object["kind"]) =
        (resource.api_version().into(), resource.kind.as_str().into());
    object["metadata"]["name"] = name.into();
    client
        .patch(resource, namespace, name, Patch::Apply(&object), &WriteOptions::default())
        .await?;
    Ok(())
}

fn pem(certificates: &[Vec<u8>]) -> String {
    let block = |der: &Vec<u8>| {
        let lines: Vec<_> = der.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
    };
    certificates.iter().map(block).collect::<Vec<_>>().concat()
}
