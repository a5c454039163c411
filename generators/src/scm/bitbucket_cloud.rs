//! Bitbucket Cloud.

use argosy_model::{PullRequestGeneratorBitbucket, ScmProviderGeneratorBitbucket};

use super::{
    api::{Api, Next, PAGE_SIZE, Page, Paging, escaped, escaped_path},
    authorization::Authorization,
    credentials,
    error::{HostError, found, found_path},
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

const PAGING: Paging = Paging { items: "/values", next };

fn next(page: &Page) -> Option<Next> {
    page.body["next"].as_str().filter(|link| !link.is_empty()).map(|link| Next::Link(link.into()))
}

async fn open(
    reading: &mut Reading<'_>,
    api: &str,
    authorization: Authorization,
) -> Result<Api, GeneratorError> {
    let trust = credentials::trust(reading, false, None).await?;
    let public = &reading.evaluation.expander.bitbucket_cloud_api;
    Api::new(reading, if api.is_empty() { public } else { api }, authorization, &trust)
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorBitbucket,
) -> Result<Vec<PullRequest>, GeneratorError> {
    credentials::admit(reading, &spec.api)?;
    let authorization =
        credentials::bearer_or_basic(reading, spec.bearer_token.as_ref(), spec.basic_auth.as_ref())
            .await?;

    // This listing allows no more than 50 to a page.
    let (owner, repo) = (escaped(&spec.owner), escaped(&spec.repo));
    let route = format!("repositories/{owner}/{repo}/pullrequests?state=OPEN&pagelen=50");
    let read = |pull: &Record| {
        Ok(PullRequest {
            number: pull.required("/id")?,
            title: pull.text("/title"),
            author: pull.text("/author/nickname"),
            branch: pull.required("/source/branch/name")?,
            target_branch: pull.required("/destination/branch/name")?,
            head_sha: pull.text("/source/commit/hash"),
            labels: Some(Vec::new()),
        })
    };
    Ok(open(reading, &spec.api, authorization).await?.list(&route, &PAGING, read).await?)
}

pub(super) struct Workspace {
    api: Api,
    name: String,
}

impl Workspace {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorBitbucket,
    ) -> Result<Self, GeneratorError> {
        credentials::admit(reading, "")?;
        let password = credentials::token(reading, spec.app_password_ref.as_ref()).await?;
        let api = open(reading, "", Authorization::basic(&spec.user, password)).await?;
        Ok(Self { api, name: spec.owner.clone() })
    }

    fn repository(&self, repo: &Record) -> Result<Repository, HostError> {
        let name: String = repo.required("/slug")?;
        Ok(Repository {
            is_archived: false,
            id: repo.text("/uuid").into(),
            route: format!("repositories/{}/{}", escaped(&self.name), escaped(&name)),
            organization: self.name.clone(),
            ssh_url: repo.clone_link("ssh"),
            https_url: repo.clone_link("https"),
            default_branch: repo.text("/mainbranch/name"),
            labels: Some(Vec::new()),
            name,
        })
    }
}

fn branch(record: &Record) -> Result<Branch, HostError> {
    record.branch("/name", "/target/hash")
}

impl Organization for Workspace {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        let route = format!("repositories/{}?role=member&pagelen={PAGE_SIZE}", escaped(&self.name));
        Box::pin(async move { self.api.list(&route, &PAGING, |repo| self.repository(repo)).await })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        let route = format!("{}/refs/branches?pagelen={PAGE_SIZE}", repository.route);
        Box::pin(async move { self.api.list(&route, &PAGING, branch).await })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async move {
            if repository.default_branch.is_empty() {
                return Ok(None);
            }
            let route = format!(
                "{}/refs/branches/{}",
                repository.route,
                escaped_path(&repository.default_branch)
            );
            found(self.api.get(&route).await)?.as_ref().map(branch).transpose()
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let route = format!(
            "{}/src/{}/{}?format=meta",
            repository.route,
            escaped(&branch.sha),
            escaped_path(path)
        );
        Box::pin(async move { Ok(found_path(self.api.get(&route).await)?.is_some()) })
    }
}
