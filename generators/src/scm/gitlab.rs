//! GitLab.

use argosy_model::{
    ConfigMapKeyRef, PullRequestGeneratorGitlab, ScmProviderGeneratorGitlab, SecretRef,
};

use super::{
    api::{Api, Next, PAGE_SIZE, Page, Paging, escaped, with_suffix},
    authorization::Authorization,
    credentials,
    error::{HostError, found, found_path},
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

const PAGING: Paging = Paging { items: "", next };

fn next(page: &Page) -> Option<Next> {
    let numbered =
        page.reply.header("x-next-page").map(|number| Next::Parameter("page", number.into()));
    numbered.or_else(|| page.reply.next_link().map(|link| Next::Link(link.into())))
}

async fn open(
    reading: &mut Reading<'_>,
    api: &str,
    token: Option<&SecretRef>,
    (insecure, authorities): (bool, Option<&ConfigMapKeyRef>),
) -> Result<Api, GeneratorError> {
    credentials::admit(reading, api)?;
    let host = if api.is_empty() { "https://gitlab.com" } else { api };
    let token = credentials::token_or_default(reading, token, "GITLAB_TOKEN", host).await?;
    let authorization = Authorization::header("private-token", "", token);
    let trust = credentials::trust(reading, insecure, authorities).await?;
    let base = with_suffix(host, "/api/v4");
    Api::new(reading, &base, authorization, &trust)
}

/// A query parameter, unless its value is empty.
fn parameter(name: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("&{name}={}", escaped(value)) }
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorGitlab,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let api =
        open(reading, &spec.api, spec.token_ref.as_ref(), (spec.insecure, spec.ca_ref.as_ref()))
            .await?;
    let route = format!(
        "projects/{}/merge_requests?per_page={PAGE_SIZE}{}{}",
        escaped(&spec.project),
        parameter("state", &spec.pull_request_state),
        parameter("labels", &spec.labels.join(",")),
    );

    let read = |request: &Record| {
        Ok(PullRequest {
            number: request.required("/iid")?,
            title: request.text("/title"),
            author: request.text("/author/username"),
            branch: request.required("/source_branch")?,
            target_branch: request.required("/target_branch")?,
            head_sha: request.text("/sha"),
            labels: request.names("/labels"),
        })
    };
    Ok(api.list(&route, &PAGING, read).await?)
}

pub(super) struct Group {
    api: Api,
    projects_route: String,
}

impl Group {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorGitlab,
    ) -> Result<Self, GeneratorError> {
        let tls = (spec.insecure, spec.ca_ref.as_ref());
        let projects_route = format!(
            "groups/{}/projects?per_page={PAGE_SIZE}&include_subgroups={}&with_shared={}{}",
            escaped(&spec.group),
            spec.include_subgroups,
            spec.include_shared_projects.unwrap_or(true),
            parameter("topic", &spec.topic),
        );

        Ok(Self {
            api: open(reading, &spec.api, spec.token_ref.as_ref(), tls).await?,
            projects_route,
        })
    }
}

fn repository(project: &Record) -> Result<Repository, HostError> {
    let id: u64 = project.required("/id")?;
    // Servers before 14.0 call topics `tag_list`.
    let topics = if project.0.get("topics").is_some() { "/topics" } else { "/tag_list" };
    Ok(Repository {
        is_archived: project.0["archived"] == true,
        id: id.into(),
        route: format!("projects/{id}/repository"),
        organization: project.required("/namespace/full_path")?,
        name: project.required("/path")?,
        ssh_url: project.text("/ssh_url_to_repo"),
        https_url: project.text("/http_url_to_repo"),
        labels: project.names(topics),
        default_branch: project.text("/default_branch"),
    })
}

fn branch(record: &Record) -> Result<Branch, HostError> {
    record.branch("/name", "/commit/id")
}

impl Organization for Group {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(self.api.list(&self.projects_route, &PAGING, repository))
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        let route = format!("{}/branches?per_page={PAGE_SIZE}", repository.route);
        // A project need not have a repository.
        Box::pin(async move {
            Ok(found(self.api.list(&route, &PAGING, branch).await)?.unwrap_or_default())
        })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async move {
            if repository.default_branch.is_empty() {
                return Ok(None);
            }
            let route =
                format!("{}/branches/{}", repository.route, escaped(&repository.default_branch));
            found(self.api.get(&route).await)?.as_ref().map(branch).transpose()
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let (route, path, branch) = (&repository.route, escaped(path), escaped(&branch.name));
        Box::pin(async move {
            if found_path(self.api.get(&format!("{route}/files/{path}?ref={branch}")).await)?
                .is_some()
            {
                return Ok(true);
            }
            // Servers before 17.7 list a directory that does not exist as empty.
            let directory =
                found_path(self.api.get(&format!("{route}/tree?path={path}&ref={branch}")).await)?;
            Ok(directory.is_some_and(|entries| !entries.items("").is_empty()))
        })
    }
}
