//! Which ServiceAccount a sync acts as.

use crate::{AppProject, Application, Cluster, glob};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ServiceAccountError {
    #[error(
        "no matching service account found for destination server {server} and namespace {namespace}"
    )]
    NoMatch { server: String, namespace: String },
    #[error("default service account {0:?} is not a name or namespace:name")]
    Invalid(String),
}

impl AppProject {
    /// `None` where no account matches and none is `enforced`: the operator then acts as itself.
    pub fn account_to_impersonate(
        &self,
        cluster: &Cluster,
        app: &Application,
        enforced: bool,
    ) -> Result<Option<String>, ServiceAccountError> {
        match self.service_account(cluster, app) {
            Err(ServiceAccountError::NoMatch { .. }) if !enforced => Ok(None),
            account => account.map(Some),
        }
    }

    /// The user to impersonate, as `system:serviceaccount:NAMESPACE:NAME`.
    pub fn service_account(
        &self,
        cluster: &Cluster,
        app: &Application,
    ) -> Result<String, ServiceAccountError> {
        let (server, namespace) = (&cluster.server, &app.spec.destination.namespace);
        let mut entries = self.spec.destination_service_accounts.iter();
        let account = entries
            .find(|to| glob::matches(&to.server, server) && glob::matches(&to.namespace, namespace))
            .map(|entry| entry.default_service_account.trim())
            .ok_or_else(|| ServiceAccountError::NoMatch {
                server: server.clone(),
                namespace: namespace.clone(),
            })?;

        let home = if namespace.is_empty() { &app.metadata.namespace } else { namespace };
        let (home, name) = account.split_once(':').unwrap_or((home, account));
        if is_name(home) && is_name(name) {
            Ok(format!("system:serviceaccount:{home}:{name}"))
        } else {
            Err(ServiceAccountError::Invalid(account.to_owned()))
        }
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '.')
}
