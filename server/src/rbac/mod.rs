//! Who may do what, from `argocd-rbac-cm` and the roles of projects.
//!
//! A request is allowed if the default role, the caller, or one of the caller's groups is
//! allowed it. Each of those is judged alone, with every role that it inherits: it needs a rule
//! that allows the request and none that denies it.

mod policy;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use argosy_model::{Config, ConfigMap};
use parking_lot::Mutex;

pub use policy::{Policy, Request};
pub use rules::PolicyError;
pub(crate) use rules::check_project_rule;

pub const ACCOUNTS: &str = "accounts";
pub const APPLICATIONS: &str = "applications";
pub const APPLICATION_SETS: &str = "applicationsets";
pub const CERTIFICATES: &str = "certificates";
pub const CLUSTERS: &str = "clusters";
pub const GPG_KEYS: &str = "gpgkeys";
pub const LOGS: &str = "logs";
pub const PROJECTS: &str = "projects";
pub const REPOSITORIES: &str = "repositories";
pub const WRITE_REPOSITORIES: &str = "write-repositories";

/// The policy in force, which is parsed again only when its ConfigMap has changed.
#[derive(Default)]
pub(crate) struct CurrentPolicy(Mutex<Parsed>);

#[derive(Default)]
struct Parsed {
    from: Option<Arc<ConfigMap>>,
    policy: Arc<Policy>,
}

impl CurrentPolicy {
    pub fn get(&self, config: &Config) -> Arc<Policy> {
        let source = config.config_map("argocd-rbac-cm");
        let mut parsed = self.0.lock();
        if parsed.from.as_ref().map(Arc::as_ptr) != source.map(Arc::as_ptr) {
            parsed.from = source.cloned();
            // Skipping only the bad line could drop a denial, and so widen someone's rights.
            match source.map_or_else(|| Ok(Policy::default()), |map| Policy::parse(&map.data)) {
                Ok(policy) => parsed.policy = Arc::new(policy),
                Err(error) => tracing::error!(%error, "argocd-rbac-cm: keeping the last policy"),
            }
        }

        Arc::clone(&parsed.policy)
    }
}
