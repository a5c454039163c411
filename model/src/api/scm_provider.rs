//! The generator that lists an organisation's repositories, and references to credentials.
//!
//! In each provider, `api` replaces the public service's URL, `all_branches` gives a result for
//! every branch in place of the default one, and `insecure` skips TLS verification.

use std::collections::BTreeMap;

use super::ApplicationSetTemplate;

api_types! {
    pub struct ScmProviderGenerator {
        github: Option<ScmProviderGeneratorGithub>,
        gitlab: Option<ScmProviderGeneratorGitlab>,
        gitea: Option<ScmProviderGeneratorGitea>,
        bitbucket: Option<ScmProviderGeneratorBitbucket>,
        bitbucket_server: Option<ScmProviderGeneratorBitbucketServer>,
        azure_dev_ops: Option<ScmProviderGeneratorAzureDevOps>,
        aws_code_commit: Option<ScmProviderGeneratorAwsCodeCommit>,
        /// A repository is kept if it meets every condition of any one filter.
        filters: Vec<ScmProviderGeneratorFilter>,
        /// ssh or https.
        clone_protocol: String,
        requeue_after_seconds: Option<i64>,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct ScmProviderGeneratorFilter {
        repository_match: Option<String>,
        branch_match: Option<String>,
        label_match: Option<String>,
        paths_exist: Vec<String>,
        paths_do_not_exist: Vec<String>,
    }

    pub struct ScmProviderGeneratorGithub {
        exclude_archived_repos: bool,
        organization: String [Required],
        api: String,
        token_ref: Option<SecretRef>,
        /// A repo-creds Secret that holds a GitHub App's key.
        app_secret_name: String,
        all_branches: bool,
    }

    pub struct ScmProviderGeneratorGitlab {
        /// Archived projects are left out only if this is false.
        include_archived_repos: Option<bool>,
        group: String [Required],
        include_subgroups: bool,
        /// The default is true.
        include_shared_projects: Option<bool>,
        topic: String,
        api: String,
        token_ref: Option<SecretRef>,
        ca_ref: Option<ConfigMapKeyRef>,
        all_branches: bool,
        insecure: bool,
    }

    pub struct ScmProviderGeneratorGitea {
        exclude_archived_repos: bool,
        owner: String [Required],
        api: String [Required],
        token_ref: Option<SecretRef>,
        all_branches: bool,
        insecure: bool,
    }

    pub struct ScmProviderGeneratorBitbucket {
        owner: String [Required],
        user: String [Required],
        app_password_ref: Option<SecretRef> [Required],
        all_branches: bool,
    }

    pub struct ScmProviderGeneratorBitbucketServer {
        project: String [Required],
        api: String [Required],
        basic_auth: Option<BasicAuthBitbucketServer>,
        bearer_token: Option<BearerTokenBitbucket>,
        ca_ref: Option<ConfigMapKeyRef>,
        all_branches: bool,
        insecure: bool,
    }

    pub struct ScmProviderGeneratorAzureDevOps {
        organization: String [Required],
        team_project: String [Required],
        api: String,
        access_token_ref: Option<SecretRef> [Required],
        all_branches: bool,
    }

    pub struct ScmProviderGeneratorAwsCodeCommit {
        region: String,
        /// An IAM role to assume.
        role: String,
        tag_filters: Vec<TagFilter>,
        all_branches: bool,
    }

    pub struct TagFilter {
        key: String [Required],
        value: String,
    }

    /// A key of a Secret in the ApplicationSet's namespace.
    pub struct SecretRef {
        secret_name: String [Required],
        key: String [Required],
    }

    /// A key of a ConfigMap in the ApplicationSet's namespace.
    pub struct ConfigMapKeyRef {
        config_map_name: String [Required],
        key: String [Required],
    }

    pub struct BasicAuthBitbucketServer {
        username: String [Required],
        password_ref: Option<SecretRef> [Required],
    }

    pub struct BearerTokenBitbucket {
        token_ref: Option<SecretRef> [Required],
    }
}
