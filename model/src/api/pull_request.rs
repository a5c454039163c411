//! The generator that lists a repository's pull requests.
//!
//! In each provider, `api` replaces the public service's URL, a pull request needs all of
//! `labels`, and `insecure` skips TLS verification.

use std::collections::BTreeMap;

use super::{
    ApplicationSetTemplate, BasicAuthBitbucketServer, BearerTokenBitbucket, ConfigMapKeyRef,
    SecretRef,
};

api_types! {
    pub struct PullRequestGenerator {
        github: Option<PullRequestGeneratorGithub>,
        gitlab: Option<PullRequestGeneratorGitlab>,
        gitea: Option<PullRequestGeneratorGitea>,
        bitbucket: Option<PullRequestGeneratorBitbucket>,
        bitbucket_server: Option<PullRequestGeneratorBitbucketServer>,
        azuredevops: Option<PullRequestGeneratorAzureDevOps>,
        /// A pull request is kept if it meets every condition of any one filter.
        filters: Vec<PullRequestGeneratorFilter>,
        /// Treats a repository that is not found as one without pull requests.
        continue_on_repo_not_found_error: bool,
        requeue_after_seconds: Option<i64>,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct PullRequestGeneratorFilter {
        branch_match: Option<String>,
        target_branch_match: Option<String>,
        title_match: Option<String>,
    }

    pub struct PullRequestGeneratorGithub {
        owner: String [Required],
        repo: String [Required],
        api: String,
        token_ref: Option<SecretRef>,
        /// A repo-creds Secret that holds a GitHub App's key.
        app_secret_name: String,
        labels: Vec<String>,
    }

    pub struct PullRequestGeneratorGitlab {
        /// The project's number or full path.
        project: String [Required],
        api: String,
        token_ref: Option<SecretRef>,
        ca_ref: Option<ConfigMapKeyRef>,
        labels: Vec<String>,
        /// opened, closed, merged or locked. Empty means all.
        pull_request_state: String,
        insecure: bool,
    }

    pub struct PullRequestGeneratorGitea {
        owner: String [Required],
        repo: String [Required],
        api: String [Required],
        token_ref: Option<SecretRef>,
        labels: Vec<String>,
        insecure: bool,
    }

    pub struct PullRequestGeneratorBitbucket {
        owner: String [Required],
        repo: String [Required],
        api: String,
        basic_auth: Option<BasicAuthBitbucketServer>,
        bearer_token: Option<BearerTokenBitbucket>,
    }

    pub struct PullRequestGeneratorBitbucketServer {
        project: String [Required],
        repo: String [Required],
        api: String [Required],
        basic_auth: Option<BasicAuthBitbucketServer>,
        bearer_token: Option<BearerTokenBitbucket>,
        ca_ref: Option<ConfigMapKeyRef>,
        insecure: bool,
    }

    pub struct PullRequestGeneratorAzureDevOps {
        organization: String [Required],
        project: String [Required],
        repo: String [Required],
        api: String,
        token_ref: Option<SecretRef>,
        labels: Vec<String>,
    }
}
