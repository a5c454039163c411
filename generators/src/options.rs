//! What an administrator decides for every set.

use std::{collections::BTreeMap, time::Duration};

use argosy_model::{Config, SecretString};

use crate::Policy;

/// Settings of the engine. The defaults are Argo CD's, except where a field says otherwise.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct GeneratorsOptions {
    /// The policy of every set. Without it, each set chooses its own.
    pub policy: Option<Policy>,
    /// Lets a set's own policy win over [`Self::policy`].
    pub policy_override: bool,
    /// Generates and reports, but writes no Application.
    pub dry_run: bool,
    /// Honours `RollingSync`. On by default.
    pub progressive_syncs: bool,
    /// In Git file patterns, `*` stops at `/` and only `**` crosses it.
    pub new_git_file_globbing: bool,
    /// Allows the pull request and SCM provider generators.
    pub scm_providers: bool,
    /// The only `api` addresses that those generators may name.
    pub allowed_scm_providers: Vec<String>,
    /// A `tokenRef` may name only a Secret labelled as `scm-creds`. That always holds outside the
    /// control namespace.
    pub strict_token_refs: bool,
    /// For generators without a `tokenRef`, by the name in [`Self::TOKEN_VARIABLES`].
    pub default_tokens: BTreeMap<&'static str, SecretString>,
    /// PEM certificates to trust for code hosts.
    pub scm_root_ca: String,
    /// Annotations that are left as they are on every generated Application.
    pub preserved_annotations: Vec<String>,
    /// Labels that are left as they are on every generated Application.
    pub preserved_labels: Vec<String>,
    /// How often Git and cluster decisions are read, unless a generator says so itself.
    pub requeue_after: Duration,
    /// The most entries in each list of a set's status. Lower than Argo CD's 5,000.
    pub max_status_resources: usize,
}

impl Default for GeneratorsOptions {
    fn default() -> Self {
        Self {
            policy: None,
            policy_override: false,
            dry_run: false,
            progressive_syncs: true,
            new_git_file_globbing: false,
            scm_providers: true,
            allowed_scm_providers: Vec::new(),
            strict_token_refs: false,
            default_tokens: BTreeMap::new(),
            scm_root_ca: String::new(),
            preserved_annotations: Vec::new(),
            preserved_labels: Vec::new(),
            requeue_after: Duration::from_mins(3),
            max_status_resources: 1000,
        }
    }
}

impl GeneratorsOptions {
    pub const TOKEN_VARIABLES: [&str; 3] = ["GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"];

    /// For the offline commands: what decides a set's Applications, from `argocd-cmd-params-cm` if
    /// that is among their files.
    pub fn offline(config: &Config, new_git_file_globbing: bool) -> Self {
        let params = config.config_map("argocd-cmd-params-cm");
        let param =
            |key: &str| Some(params?.data.get(&format!("applicationsetcontroller.{key}"))?.trim());
        Self {
            new_git_file_globbing: new_git_file_globbing
                || param("enable.new.git.file.globbing") == Some("true"),
            policy: param("policy").and_then(|word| word.parse().ok()),
            policy_override: param("enable.policy.override") == Some("true"),
            ..Self::default()
        }
    }
}
