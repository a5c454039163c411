//! The APIs of code hosts, one file each, over one shared HTTP layer.
//!
//! Every listing is complete or an error: a page that fails, fails the list.

mod api;
mod azure;
mod bitbucket_cloud;
mod bitbucket_server;
mod credentials;
mod gitea;
mod github;
mod gitlab;
mod rate_limits;
mod responses;
mod transport;

use argosy_model::{PullRequestGenerator, ScmProviderGenerator, Time};
use futures::future::BoxFuture;
use regex::Regex;
use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::{
    api::Api,
    credentials::{Authorization, secret_key},
    transport::{Transport, Trust},
};
use crate::{error::GeneratorError, generator::Reading};

#[derive(Debug, thiserror::Error)]
pub(crate) enum HostError {
    #[error("could not reach {url}")]
    Unreachable { url: String, source: reqwest::Error },
    #[error("{url} answered {status}{explanation}")]
    Refused { url: String, status: StatusCode, explanation: String },
    #[error("{origin} has reached its rate limit, and is not asked again before {until}")]
    RateLimited { origin: String, until: Time },
    #[error("the answer from {url} cannot be used: {problem}")]
    Unusable { url: String, problem: String },
}

impl HostError {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::NOT_FOUND, .. })
    }

    fn unusable(url: &(impl ToString + ?Sized), problem: &(impl ToString + ?Sized)) -> Self {
        Self::Unusable { url: url.to_string(), problem: problem.to_string() }
    }
}

/// Turns "not found" into `None`.
fn found<T>(answer: Result<T, HostError>) -> Result<Option<T>, HostError> {
    match answer {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Turns "no such path" into `None`. Hosts answer 404 for a missing repository or commit too, and
/// tell the two apart only in words.
fn found_path<T>(answer: Result<T, HostError>) -> Result<Option<T>, HostError> {
    const ABOUT_MORE_THAN_THE_PATH: [&str; 8] = [
        "no commit found",
        "commit not found",
        "project not found",
        "repository not found",
        "no longer have access",
        "may not have access",
        "tf401019",
        "tf401175",
    ];

    let doubtful = |error: &HostError| {
        let HostError::Refused { explanation, .. } = error else { return false };
        ABOUT_MORE_THAN_THE_PATH.iter().any(|words| explanation.to_lowercase().contains(words))
    };
    match answer {
        Err(error) if doubtful(&error) => Err(error),
        answer => found(answer),
    }
}

pub(crate) struct PullRequest {
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) author: String,
    pub(crate) branch: String,
    pub(crate) target_branch: String,
    pub(crate) head_sha: String,
    /// `None` if the answer left them out.
    pub(crate) labels: Option<Vec<String>>,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(crate) id: Value,
    pub(crate) organization: String,
    pub(crate) name: String,
    pub(crate) ssh_url: String,
    pub(crate) https_url: String,
    /// `None` if the answer left them out.
    pub(crate) labels: Option<Vec<String>>,
    default_branch: String,
    /// Where the API keeps it.
    route: String,
}

pub(crate) struct Branch {
    pub(crate) name: String,
    pub(crate) sha: String,
}

type Answer<'a, T> = BoxFuture<'a, Result<T, HostError>>;

/// An organisation, group, project or workspace on a code host.
pub(crate) trait Organization: Send + Sync {
    fn repositories(&self) -> Answer<'_, Vec<Repository>>;

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>>;

    /// `None` for a repository that has no commits, or hides them.
    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>>;

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool>;
}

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
    } else if spec.aws_code_commit.is_some() {
        return Err(GeneratorError::invalid("awsCodeCommit is not supported"));
    } else {
        return Err(GeneratorError::invalid(
            "it names none of github, gitlab, gitea, bitbucket, bitbucketServer and azureDevOps",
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

/// One object from a host's answer.
struct Record(Value);

impl Record {
    /// A field without which the object would generate something wrong.
    fn required<T: DeserializeOwned>(&self, pointer: &str) -> Result<T, HostError> {
        T::deserialize(self.0.pointer(pointer).unwrap_or(&Value::Null))
            .map_err(|error| HostError::unusable("the code host", &format!("{pointer}: {error}")))
    }

    /// Hosts send `null` for much, such as the author who has since left.
    fn text(&self, pointer: &str) -> String {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.0.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// Labels, whether listed as strings or as objects with a name.
    fn names(&self, pointer: &str) -> Option<Vec<String>> {
        let name = |item: &Value| Some(item.get("name").unwrap_or(item).as_str()?.to_owned());
        self.0.pointer(pointer).map(|_| self.items(pointer).iter().filter_map(name).collect())
    }

    fn branch(&self, name: &str, sha: &str) -> Result<Branch, HostError> {
        Ok(Branch { name: self.required(name)?, sha: self.required(sha)? })
    }

    /// One of Bitbucket's clone links.
    fn clone_link(&self, protocol: &str) -> String {
        let link = self.items("/links/clone").iter().find(|link| link["name"] == protocol);
        link.and_then(|link| link["href"].as_str()).unwrap_or_default().to_owned()
    }
}

#[cfg(test)]
mod tests;
