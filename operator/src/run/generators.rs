//! The flags of the ApplicationSet engine.

use std::path::PathBuf;

use anyhow::Context;
use argosy_generators::{GeneratorsOptions, Policy};

#[derive(clap::Args)]
#[group(id = "generators")]
#[command(next_help_heading = "ApplicationSets")]
#[expect(clippy::struct_excessive_bools, reason = "independent switches")]
pub struct Flags {
    /// The policy of every set: sync, create-only, create-update or create-delete [default: each set's own]
    #[arg(long, env = "ARGOSY_APPLICATIONSET_POLICY", value_name = "POLICY")]
    applicationset_policy: Option<Policy>,
    /// Let a set's own policy win over --applicationset-policy
    #[arg(long, env = "ARGOSY_APPLICATIONSET_POLICY_OVERRIDE")]
    applicationset_policy_override: bool,
    /// Generate and report, but create, change and delete no Application
    #[arg(long, env = "ARGOSY_APPLICATIONSET_DRY_RUN")]
    applicationset_dry_run: bool,
    /// How often Git and cluster decision generators are read, unless they say so themselves
    #[arg(long, env = "ARGOSY_APPLICATIONSET_REQUEUE_AFTER", default_value = "3m", value_name = "DURATION", value_parser = argosy_model::duration::parse)]
    applicationset_requeue_after: std::time::Duration,
    /// The most Applications that a set's status lists
    #[arg(long, env = "ARGOSY_APPLICATIONSET_MAX_STATUS_RESOURCES", default_value_t = GeneratorsOptions::default().max_status_resources, value_name = "N")]
    applicationset_max_status_resources: usize,
    /// Annotations that no set changes or removes on its Applications
    #[arg(long, env = "ARGOSY_PRESERVED_ANNOTATIONS", value_delimiter = ',', value_name = "LIST")]
    preserved_annotations: Vec<String>,
    /// Labels that no set changes or removes on its Applications
    #[arg(long, env = "ARGOSY_PRESERVED_LABELS", value_delimiter = ',', value_name = "LIST")]
    preserved_labels: Vec<String>,
    /// Honour the RollingSync strategy
    #[arg(long, env = "ARGOSY_PROGRESSIVE_SYNCS", default_value = "true")]
    progressive_syncs: bool,
    /// In the Git generator's file patterns, let only `**` cross a `/`
    #[arg(long, env = "ARGOSY_NEW_GIT_FILE_GLOBBING")]
    new_git_file_globbing: bool,
    /// Allow the pull request and SCM provider generators
    #[arg(long, env = "ARGOSY_SCM_PROVIDERS", default_value = "true")]
    scm_providers: bool,
    /// The only `api` URLs that those generators may name
    #[arg(long, env = "ARGOSY_ALLOWED_SCM_PROVIDERS", value_delimiter = ',', value_name = "LIST")]
    allowed_scm_providers: Vec<String>,
    /// Let a `tokenRef` name only Secrets labelled argocd.argoproj.io/secret-type=scm-creds
    #[arg(long, env = "ARGOSY_STRICT_TOKEN_REFS")]
    strict_token_refs: bool,
    /// A PEM file of more authorities to trust for code hosts
    #[arg(long, env = "ARGOSY_SCM_ROOT_CA_PATH", value_name = "FILE")]
    scm_root_ca_path: Option<PathBuf>,
}

impl Flags {
    pub fn options(&self) -> anyhow::Result<GeneratorsOptions> {
        let read = |path: &PathBuf| {
            std::fs::read_to_string(path)
                .with_context(|| format!("could not read {}", path.display()))
        };
        let token = |variable| {
            let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty())?;
            Some((variable, token.trim().into()))
        };

        Ok(GeneratorsOptions {
            default_tokens: GeneratorsOptions::TOKEN_VARIABLES
                .into_iter()
                .filter_map(token)
                .collect(),
            policy: self.applicationset_policy,
            policy_override: self.applicationset_policy_override,
            dry_run: self.applicationset_dry_run,
            progressive_syncs: self.progressive_syncs,
            new_git_file_globbing: self.new_git_file_globbing,
            scm_providers: self.scm_providers,
            allowed_scm_providers: trimmed(&self.allowed_scm_providers),
            strict_token_refs: self.strict_token_refs,
            scm_root_ca: self.scm_root_ca_path.as_ref().map(read).transpose()?.unwrap_or_default(),
            preserved_annotations: trimmed(&self.preserved_annotations),
            preserved_labels: trimmed(&self.preserved_labels),
            requeue_after: self.applicationset_requeue_after,
            max_status_resources: self.applicationset_max_status_resources,
        })
    }
}

fn trimmed(list: &[String]) -> Vec<String> {
    list.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}
