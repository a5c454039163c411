//! Bitbucket Data Center, formerly Server.

use argosy_model::{PullRequestGeneratorBitbucketServer, ScmProviderGeneratorBitbucketServer};

use super::{
    api::{Api, Next, PAGE_SIZE, Page, Paging, escaped, escaped_path, with_suffix},
    credentials,
    error::{HostError, found, found_path},
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

const PAGING: Paging = Paging { items: "/values", next };

fn next(page: &Page) -> Option<Next> {
    let start = page.body["nextPageStart"].as_u64().filter(|_| page.body["isLastPage"] != true);
    let start = start.map(|start| start.to_string());
    let start = start.or_else(|| (page.body["isLastPage"] == false).then(|| page.seen.to_string()));
    start.map(|start| Next::Parameter("start", start))
}

async fn open(
    reading: &mut Reading<'_>,
    spec: &ScmProviderGeneratorBitbucketServer,
) -> Result<Api, GeneratorError> {
    credentials::admit(reading, &spec.api)?;
    let authorization =
        credentials::bearer_or_basic(reading, spec.bearer_token.as_ref(), spec.basic_auth.as_ref())
            .await?;
    let trust = credentials::trust(reading, spec.insecure, spec.ca_ref.as_ref()).await?;
    let base =
        format!("{}/api/1.0/projects/{}", with_suffix(&spec.api, "/rest"), escaped(&spec.project));
    Api::new(reading, &base, authorization, &trust)
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorBitbucketServer,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let PullRequestGeneratorBitbucketServer {
        project,
        repo,
        api,
        basic_auth,
        bearer_token,
        ca_ref,
        insecure,
    } = spec.clone();

    let all_branches = false;
    let project = ScmProviderGeneratorBitbucketServer {
        project,
        api,
        basic_auth,
        bearer_token,
        ca_ref,
        all_branches,
        insecure,
    };

    let route = format!("repos/{}/pull-requests?state=OPEN&limit={PAGE_SIZE}", escaped(&repo));
    let read = |pull: &Record| {
        Ok(PullRequest {
            number: pull.required("/id")?,
            title: pull.text("/title"),
            author: pull.text("/author/user/name"),
            branch: pull.required("/fromRef/displayId")?,
            target_branch: pull.required("/toRef/displayId")?,
            head_sha: pull.required("/fromRef/latestCommit")?,
            labels: Some(Vec::new()),
        })
    };
    Ok(open(reading, &project).await?.list(&route, &PAGING, read).await?)
}

pub(super) struct Project(Api);

impl Project {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorBitbucketServer,
    ) -> Result<Self, GeneratorError> {
        open(reading, spec).await.map(Self)
    }
}

fn repository(repo: &Record) -> Result<Repository, HostError> {
    let name: String = repo.required("/name")?;
    Ok(Repository {
        id: repo.required("/id")?,
        route: format!("repos/{}", escaped(repo.0["slug"].as_str().unwrap_or(&name))),
        organization: repo.required("/project/key")?,
        ssh_url: repo.clone_link("ssh"),
        https_url: repo.clone_link("http"),
        name,
        labels: Some(Vec::new()),
        ..Repository::default()
    })
}

fn branch(record: &Record) -> Result<Branch, HostError> {
    record.branch("/displayId", "/latestCommit")
}

impl Organization for Project {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(async {
            self.0.list(&format!("repos?limit={PAGE_SIZE}"), &PAGING, repository).await
        })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        let route = format!("{}/branches?limit={PAGE_SIZE}", repository.route);
        Box::pin(async move { self.0.list(&route, &PAGING, branch).await })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async {
            // An empty repository answers 204.
            let default =
                found(self.0.get(&format!("{}/branches/default", repository.route)).await)?;
            default.filter(|record| !record.0.is_null()).as_ref().map(branch).transpose()
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let (path, at) = (escaped_path(path), escaped(&branch.name));
        let route = format!("{}/browse/{path}?at={at}&type=true", repository.route);
        Box::pin(async move { Ok(found_path(self.0.get(&route).await)?.is_some()) })
    }
}
