//! Gitea and Forgejo.

use argosy_model::{PullRequestGeneratorGitea, ScmProviderGeneratorGitea, SecretRef};

use super::{
    api::{Api, Next, PAGE_SIZE, Page, Paging, escaped, with_suffix},
    authorization::Authorization,
    credentials,
    error::{HostError, found, found_path},
    github,
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

const PAGING: Paging = Paging { items: "", next };

/// The server caps the page size, so a short page is not the last. Its links name its public
/// address, which need not be the one that we reach it by.
fn next(page: &Page) -> Option<Next> {
    let total = page.reply.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
    let more = page.reply.next_link().is_some()
        || (page.length > 0 && total.is_none_or(|all| page.seen < all));
    more.then(|| Next::Parameter("page", (page.number + 1).to_string()))
}

async fn open(
    reading: &mut Reading<'_>,
    api: &str,
    token: Option<&SecretRef>,
    insecure: bool,
) -> Result<Api, GeneratorError> {
    credentials::admit(reading, api)?;
    let token = credentials::token_or_default(reading, token, "GITEA_TOKEN", api).await?;
    let authorization = Authorization::header("authorization", "token ", token);
    let trust = credentials::trust(reading, insecure, None).await?;
    Api::new(reading, &with_suffix(api, "/api/v1"), authorization, &trust)
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorGitea,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let api = open(reading, &spec.api, spec.token_ref.as_ref(), spec.insecure).await?;
    let (owner, repo) = (escaped(&spec.owner), escaped(&spec.repo));
    let route = format!("repos/{owner}/{repo}/pulls?state=open&limit={PAGE_SIZE}");
    Ok(api.list(&route, &PAGING, github::pull_request).await?)
}

pub(super) struct Owner {
    api: Api,
    name: String,
}

impl Owner {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorGitea,
    ) -> Result<Self, GeneratorError> {
        let api = open(reading, &spec.api, spec.token_ref.as_ref(), spec.insecure).await?;
        Ok(Self { api, name: spec.owner.clone() })
    }

    /// As in Argo CD, these are the labels for issues, not the topics.
    async fn labels(&self, repository: &Repository) -> Result<Option<Vec<String>>, HostError> {
        let route = format!("{}/labels?limit={PAGE_SIZE}", repository.route);
        let labels = self.api.list(&route, &PAGING, |label| label.required("/name")).await;
        found(labels)
    }
}

fn branch(record: &Record) -> Result<Branch, HostError> {
    record.branch("/name", "/commit/id")
}

impl Organization for Owner {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(async {
            let route = format!("orgs/{}/repos?limit={PAGE_SIZE}", escaped(&self.name));
            let read = |repo: &Record| {
                let repository =
                    Repository { https_url: repo.text("/html_url"), ..github::repository(repo)? };
                Ok((repo.0["empty"] == true, repository))
            };
            let mut repositories = Vec::new();
            for (empty, repository) in self.api.list(&route, &PAGING, read).await? {
                if !empty {
                    let (labels, organization) =
                        (self.labels(&repository).await?, self.name.clone());
                    repositories.push(Repository { organization, labels, ..repository });
                }
            }
            Ok(repositories)
        })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        let route = format!("{}/branches?limit={PAGE_SIZE}", repository.route);
        Box::pin(async move { self.api.list(&route, &PAGING, branch).await })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async move {
            let Some(route) = github::default_branch_route(repository) else { return Ok(None) };
            found(self.api.get(&route).await)?.as_ref().map(branch).transpose()
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let route = github::contents_route(repository, branch, path);
        Box::pin(async move { Ok(found_path(self.api.get(&route).await)?.is_some()) })
    }
}
