//! Azure DevOps.

use argosy_model::{PullRequestGeneratorAzureDevOps, ScmProviderGeneratorAzureDevOps, SecretRef};

use super::{
    api::{Api, Next, PAGE_SIZE, Page, Paging, escaped},
    authorization::Authorization,
    credentials,
    error::{HostError, found_path},
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

/// The oldest version with all that we use, so that servers on the premises answer too.
const VERSION: &str = "api-version=6.0";

const BY_TOKEN: Paging = Paging { items: "/value", next: continuation };
const BY_OFFSET: Paging = Paging { items: "/value", next: offset };

fn continuation(page: &Page) -> Option<Next> {
    let token = page.reply.header("x-ms-continuationtoken")?;
    Some(Next::Parameter("continuationToken", token.into()))
}

/// Nothing marks the last page of pull requests, and a server may cap `$top`.
fn offset(page: &Page) -> Option<Next> {
    (page.length > 0).then(|| Next::Parameter("$skip", page.seen.to_string()))
}

async fn open(
    reading: &mut Reading<'_>,
    api: &str,
    (organization, project): (&str, &str),
    token: Option<&SecretRef>,
) -> Result<Api, GeneratorError> {
    credentials::admit(reading, api)?;
    let authorization = Authorization::basic("", credentials::token(reading, token).await?);
    let trust = credentials::trust(reading, false, None).await?;
    let host = if api.is_empty() { "https://dev.azure.com" } else { api.trim_end_matches('/') };
    let base = format!("{host}/{}/{}/_apis/git", escaped(organization), escaped(project));
    Api::new(reading, &base, authorization, &trust)
}

fn branch_name(reference: &str) -> String {
    reference.strip_prefix("refs/heads/").unwrap_or(reference).to_owned()
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorAzureDevOps,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let api =
        open(reading, &spec.api, (&spec.organization, &spec.project), spec.token_ref.as_ref())
            .await?;
    let repo = escaped(&spec.repo);
    let route = format!(
        "repositories/{repo}/pullrequests?{VERSION}&searchCriteria.status=active&$top={PAGE_SIZE}"
    );
    let read = |pull: &Record| {
        Ok(PullRequest {
            number: pull.required("/pullRequestId")?,
            title: pull.text("/title"),
            author: pull
                .text("/createdBy/uniqueName")
                .split('@')
                .next()
                .unwrap_or_default()
                .to_owned(),
            branch: branch_name(&pull.required::<String>("/sourceRefName")?),
            target_branch: branch_name(&pull.required::<String>("/targetRefName")?),
            head_sha: pull.text("/lastMergeSourceCommit/commitId"),
            // Azure leaves an empty list out.
            labels: Some(pull.names("/labels").unwrap_or_default()),
        })
    };
    Ok(api.list(&route, &BY_OFFSET, read).await?)
}

pub(super) struct Project {
    api: Api,
    organization: String,
}

impl Project {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorAzureDevOps,
    ) -> Result<Self, GeneratorError> {
        let place = (spec.organization.as_str(), spec.team_project.as_str());
        let api = open(reading, &spec.api, place, spec.access_token_ref.as_ref()).await?;
        Ok(Self { api, organization: spec.organization.clone() })
    }

    /// `None` for one that is disabled.
    fn repository(&self, repo: &Record) -> Result<Option<Repository>, HostError> {
        let id: String = repo.required("/id")?;
        let default_branch = branch_name(&repo.text("/defaultBranch"));
        let usable = repo.0["isDisabled"] != true;
        let repository = Repository {
            is_archived: false,
            route: format!("repositories/{}", escaped(&id)),
            id: id.into(),
            organization: self.organization.clone(),
            name: repo.required("/name")?,
            // As in Argo CD, `cloneProtocol` makes no difference here.
            ssh_url: repo.text("/remoteUrl"),
            https_url: repo.text("/remoteUrl"),
            labels: Some(Vec::new()),
            default_branch,
        };
        Ok(usable.then_some(repository))
    }

    async fn branches_starting(
        &self,
        repository: &Repository,
        prefix: &str,
    ) -> Result<Vec<Branch>, HostError> {
        let route = format!("{}/refs?{VERSION}&filter=heads/{}", repository.route, escaped(prefix));
        let read = |reference: &Record| {
            let Branch { name, sha } = reference.branch("/name", "/objectId")?;
            Ok(Branch { name: branch_name(&name), sha })
        };
        self.api.list(&route, &BY_TOKEN, read).await
    }
}

impl Organization for Project {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(async {
            let route = format!("repositories?{VERSION}");
            let all = self.api.list(&route, &BY_TOKEN, |repo| self.repository(repo)).await?;
            Ok(all.into_iter().flatten().collect())
        })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        Box::pin(self.branches_starting(repository, ""))
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async {
            if repository.default_branch.is_empty() {
                return Ok(None);
            }
            let alike = self.branches_starting(repository, &repository.default_branch).await?;
            Ok(alike.into_iter().find(|branch| branch.name == repository.default_branch))
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let (path, branch) = (escaped(path), escaped(&branch.name));
        let route = format!(
            "{}/items?{VERSION}&path={path}&versionDescriptor.version={branch}",
            repository.route
        );
        Box::pin(async move { Ok(found_path(self.api.get(&route).await)?.is_some()) })
    }
}
