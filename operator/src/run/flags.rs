//! The flags of `argosy run`. Those with a key in `argocd-cmd-params-cm` are listed in `params`.

use std::net::SocketAddr;

use argosy_cluster::{Client, HubOptions, Namespaces, Role};
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};

use crate::logging;

#[derive(clap::Args)]
#[command(mut_args = with_optional_value)]
pub struct Args {
    #[command(flatten)]
    pub hub: HubFlags,
    /// Where to serve the API, the web pages and webhooks
    #[arg(long, env = "ARGOSY_LISTEN", default_value = "[::]:8080", value_name = "ADDR")]
    pub listen: SocketAddr,
    /// Where to serve /metrics and the probes
    #[arg(long, env = "ARGOSY_METRICS_LISTEN", default_value = "[::]:8082", value_name = "ADDR")]
    pub metrics_listen: SocketAddr,
    #[command(flatten)]
    pub server: super::server::Flags,
    /// Where to keep mirrors and renders; it may be deleted at any time [default: ~/.cache/argosy/run]
    #[arg(long, env = "ARGOSY_CACHE_DIR", value_name = "DIR")]
    pub cache_dir: Option<std::path::PathBuf>,
    /// A name that no other running replica has, such as the pod's [default: HOST-PID]
    #[arg(long, env = "ARGOSY_REPLICA_NAME", value_name = "NAME")]
    pub replica_name: Option<String>,
    #[arg(long, env = "ARGOSY_LOG_FORMAT", default_value = "text", ignore_case = true)]
    pub log_format: logging::Format,
    /// error, warn, info, debug or trace; or a filter such as `info,argosy_sources=debug`
    #[arg(long, env = "ARGOSY_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    pub log_level: String,
    #[command(flatten)]
    pub notifications: super::notifications::Flags,
    #[command(flatten)]
    pub metrics: super::metrics::Flags,
    #[command(flatten)]
    pub reconciler: super::reconciler::Flags,
    #[command(flatten)]
    pub sources: super::sources::Flags,
    #[command(flatten)]
    pub traces: super::traces::Flags,
    #[command(flatten)]
    pub generators: super::generators::Flags,
}

impl Args {
    pub fn role(&self) -> Role {
        if self.reconciler.observe {
            Role::ReadOnly
        } else {
            Role::Replica { name: self.replica_name.clone() }
        }
    }

    pub fn cache_dir(&self) -> std::path::PathBuf {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let caches = variable("XDG_CACHE_HOME").map(std::path::PathBuf::from);
        let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let default = || caches.unwrap_or_else(std::env::temp_dir).join("argosy/run");
        self.cache_dir.clone().unwrap_or_else(default)
    }
}

/// Where the resources are.
#[derive(clap::Args)]
pub struct HubFlags {
    /// The namespace of the settings and projects [default: the pod's or the kubeconfig's, else argocd]
    #[arg(long, short, env = "ARGOSY_NAMESPACE")]
    namespace: Option<String>,
    /// Other namespaces that may hold Applications: names, globs and /regular expressions/
    #[arg(long, env = "ARGOSY_APPLICATION_NAMESPACES", value_name = "LIST")]
    pub application_namespaces: Option<Namespaces>,
    /// Other namespaces that may hold ApplicationSets
    #[arg(long, env = "ARGOSY_APPLICATIONSET_NAMESPACES", value_name = "LIST")]
    pub applicationset_namespaces: Option<Namespaces>,
}

impl HubFlags {
    pub fn namespace<'a>(&'a self, client: &'a Client) -> &'a str {
        let given = self.namespace.as_deref().filter(|namespace| !namespace.is_empty());
        let ambient = Some(client.default_namespace()).filter(|namespace| *namespace != "default");
        given.or(ambient).unwrap_or("argocd")
    }

    pub fn options(&self, client: &Client, role: Role) -> HubOptions {
        HubOptions {
            namespace: self.namespace(client).into(),
            application_namespaces: self.application_namespaces.clone().unwrap_or_default(),
            applicationset_namespaces: self.applicationset_namespaces.clone().unwrap_or_default(),
            role,
        }
    }
}

/// Lets every switch be written `--switch=false` too, to overrule a default or the ConfigMap.
fn with_optional_value(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }

    let arg = if arg.get_default_values().is_empty() { arg.default_value("false") } else { arg };
    arg.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .value_name("BOOL")
        .default_missing_value("true")
        .value_parser(BoolishValueParser::new())
        .hide_possible_values(true)
}
