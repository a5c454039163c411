//! The APIs of code hosts, one file each, over one shared HTTP layer.
//!
//! Every listing is complete or an error: a page that fails, fails the list.

mod api;
mod authorization;
mod azure;
mod bitbucket_cloud;
mod bitbucket_server;
mod code_commit;
mod credentials;
mod error;
mod gitea;
mod github;
mod gitlab;
mod listing;
mod rate_limits;
mod record;
mod responses;
mod transport;

use argosy_model::{PullRequestGenerator, ScmProviderGenerator};
use regex::Regex;

pub(crate) use self::{
    api::Api,
    authorization::Authorization,
    credentials::secret_key,
    error::HostError,
    listing::{Branch, Organization, PullRequest, Repository},
    transport::{Transport, Trust},
};
use crate::{error::GeneratorError, generator::Reading};

pub(crate) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGenerator,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let (mut pulls, labels) = if let Some(host) = &spec.github {
        (github::pull_requests(reading, host).await?, host.labels.as_slice())
    } else if let Some(host) = &spec.gitlab {
        // GitLab applies the labels itself, with its own wildcards.
        (gitlab::pull_requests(reading, host).await?, [].as_slice())
    } else if let Some(host) = &spec.gitea {
        (gitea::pull_requests(reading, host).await?, host.labels.as_slice())
    } else if let Some(host) = &spec.bitbucket_server {
        (bitbucket_server::pull_requests(reading, host).await?, [].as_slice())
    } else if let Some(host) = &spec.bitbucket {
        (bitbucket_cloud::pull_requests(reading, host).await?, [].as_slice())
    } else if let Some(host) = &spec.azuredevops {
        (azure::pull_requests(reading, host).await?, host.labels.as_slice())
    } else {
        return Err(GeneratorError::invalid(
            "it names none of github, gitlab, gitea, bitbucket, bitbucketServer and azuredevops",
        ));
    };

    if let Some(pull) = pulls.iter().find(|pull| pull.labels.is_none() && !labels.is_empty()) {
        let problem = format!("pull request {} came without its labels", pull.number);
        return Err(HostError::unusable("the code host", &problem).into());
    }
    pulls.retain(|pull| {
        labels.iter().all(|label| pull.labels.iter().flatten().any(|it| it == label))
    });
    Ok(pulls)
}

/// The generator's organisation, and whether it asks for all branches.
pub(crate) async fn organization(
    reading: &mut Reading<'_>,
    spec: &ScmProviderGenerator,
) -> Result<(Box<dyn Organization>, bool), GeneratorError> {
    Ok(if let Some(host) = &spec.github {
        (Box::new(github::Owner::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.gitlab {
        (Box::new(gitlab::Group::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.gitea {
        (Box::new(gitea::Owner::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.bitbucket_server {
        (Box::new(bitbucket_server::Project::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.bitbucket {
        (Box::new(bitbucket_cloud::Workspace::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.azure_dev_ops {
        (Box::new(azure::Project::open(reading, host).await?), host.all_branches)
    } else if let Some(host) = &spec.aws_code_commit {
        let is_fips = spec.clone_protocol == "https-fips";
        (
            Box::new(Box::pin(code_commit::Region::open(reading, host, is_fips)).await?),
            host.all_branches,
        )
    } else {
        return Err(GeneratorError::invalid(
            "it names none of github, gitlab, gitea, bitbucket, bitbucketServer, azureDevOps and awsCodeCommit",
        ));
    })
}

/// A filter's regular expression. One that is not set allows everything.
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    pub(crate) fn compile(field: &str, pattern: Option<&str>) -> Result<Self, GeneratorError> {
        let regex = pattern.map(Regex::new).transpose();
        regex.map(Self).map_err(|error| GeneratorError::invalid(format!("{field}: {error}")))
    }

    pub(crate) fn allows(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(text))
    }
}

pub(crate) fn abbreviated(sha: &str, length: usize) -> &str {
    sha.get(..length).unwrap_or(sha)
}

#[cfg(test)]
mod tests;
