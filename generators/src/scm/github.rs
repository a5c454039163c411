//! GitHub and GitHub Enterprise, through octocrab on the shared transport.

use std::sync::Arc;

use argosy_model::names::label::SECRET_TYPE;
use argosy_model::{PullRequestGeneratorGithub, ScmProviderGeneratorGithub, SecretRef};
use argosy_sources::GitHubAppKey;
use http_body_util::Full;
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder, Page};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{
    api::{Api, PAGE_SIZE, check_page_count, escaped, escaped_path, with_suffix},
    authorization::Authorization,
    credentials::{self, secret_key},
    error::{HostError, found, found_path},
    listing::{Answer, Branch, Organization, PullRequest, Repository},
    record::Record,
};
use crate::{error::GeneratorError, generator::Reading};

const PUBLIC_API: &str = "https://api.github.com";

struct GitHub(Api);

/// The fields that both of GitHub's generators have.
struct Access<'a> {
    api: &'a str,
    owner: &'a str,
    token: Option<&'a SecretRef>,
    app_secret: &'a str,
}

impl GitHub {
    async fn open(reading: &mut Reading<'_>, access: Access<'_>) -> Result<Self, GeneratorError> {
        credentials::admit(reading, access.api)?;
        let trust = credentials::trust(reading, false, None).await?;
        let host = if access.api.is_empty() { PUBLIC_API } else { access.api };
        if access.app_secret.is_empty() {
            let token =
                credentials::token_or_default(reading, access.token, "GITHUB_TOKEN", host).await?;
            return Api::new(reading, &base_url(access.api), Authorization::bearer(token), &trust)
                .map(Self);
        }

        credentials::lend(reading, &format!("Secret {}", access.app_secret), host)?;
        let key = app_key(reading, &access)?;
        let mut api = Api::new(reading, &key.api_url, Authorization::default(), &trust)?;
        let app = reading.evaluation.expander.sources.github_app();
        let token = app.token(&api.caller.client, &key, access.owner).await?;
        api.caller.authorization = Authorization::bearer(Some(token));
        Ok(Self(api))
    }

    /// A client for one object or one listing. It leaves credentials to the transport.
    fn octocrab(&self) -> Octocrab {
        let not_before = Arc::new(tokio::sync::Mutex::new(self.0.not_before));
        let api = self.0.clone();
        let service = tower::service_fn(move |request: http::Request<OctoBody>| {
            let (api, not_before) = (api.clone(), not_before.clone());
            let target = request.uri().to_string();
            async move {
                let reply = api.fetch(&api.url(&target)?, &mut *not_before.lock().await).await?;
                let mut response = http::Response::new(Full::new(reply.body));
                *response.headers_mut() = reply.headers;
                Ok::<_, HostError>(response)
            }
        });

        let Ok(client) =
            OctocrabBuilder::new_empty().with_service(service).with_auth(AuthState::None).build();
        client
    }

    async fn get(&self, route: &str) -> Result<Record, HostError> {
        let url = self.0.url(route)?;
        let object = self.octocrab().get::<Value, _, ()>(url.as_str(), None).await;
        object.map(Record).map_err(|error| host_error(url.as_str(), error))
    }

    /// Items are read as plain JSON: octocrab's models demand fields that we never use.
    async fn list<T>(
        &self,
        route: &str,
        read: impl Fn(&Record) -> Result<T, HostError>,
    ) -> Result<Vec<T>, HostError> {
        let client = self.octocrab();
        let mut next = Some(self.0.url(&format!("{route}?per_page={PAGE_SIZE}"))?.to_string());
        let (mut all, mut pages) = (Vec::new(), 0);
        while let Some(url) = next {
            pages += 1;
            check_page_count(&url, pages)?;
            let page = client.get::<Page<Value>, _, ()>(&url, None).await;
            let page = page.map_err(|error| host_error(&url, error))?;
            // Behind a proxy, a link names the host's public address.
            let here = |link: http::Uri| {
                self.0.url(&format!("{route}?{}", link.query().unwrap_or_default()))
            };
            next = page.next.map(here).transpose()?.map(String::from);
            for item in page.items {
                all.push(read(&Record(item))?);
            }
        }

        Ok(all)
    }
}

/// Takes the transport's own error back out of octocrab's.
fn host_error(url: &str, error: octocrab::Error) -> HostError {
    match error {
        octocrab::Error::Service { source, .. } => match source.downcast::<HostError>() {
            Ok(error) => *error,
            Err(other) => HostError::unusable(url, &other),
        },
        // Its own text carries a backtrace.
        other => HostError::unusable(url, other.to_string().lines().next().unwrap_or_default()),
    }
}

fn base_url(api: &str) -> String {
    let host = api.split('/').nth(2).unwrap_or_default();
    match api {
        "" => PUBLIC_API.to_owned(),
        _ if host.starts_with("api.") || host.contains(".api.") => api.to_owned(),
        _ => with_suffix(api, "/api/v3"),
    }
}

fn app_key(reading: &mut Reading, access: &Access) -> Result<GitHubAppKey, GeneratorError> {
    let secret = reading.control_secret(access.app_secret)?;
    if secret.metadata.label(SECRET_TYPE) != Some("repo-creds") {
        let name = access.app_secret;
        return Err(GeneratorError::invalid(format!(
            "Secret {name} needs the label {SECRET_TYPE}=repo-creds"
        )));
    }

    let text =
        |key| secret_key(&secret, key).map(|value: SecretString| value.expose_secret().to_owned());
    let enterprise = text("githubAppEnterpriseBaseUrl").unwrap_or_default();
    Ok(GitHubAppKey {
        app_id: text("githubAppID")?,
        installation_id: text("githubAppInstallationID").ok(),
        private_key: secret_key(&secret, "githubAppPrivateKey")?,
        api_url: base_url(if access.api.is_empty() { &enterprise } else { access.api }),
    })
}

pub(super) async fn pull_requests(
    reading: &mut Reading<'_>,
    spec: &PullRequestGeneratorGithub,
) -> Result<Vec<PullRequest>, GeneratorError> {
    let token = spec.token_ref.as_ref();
    let access =
        Access { api: &spec.api, owner: &spec.owner, token, app_secret: &spec.app_secret_name };
    let route = format!("repos/{}/{}/pulls", escaped(&spec.owner), escaped(&spec.repo));
    Ok(GitHub::open(reading, access).await?.list(&route, pull_request).await?)
}

/// Gitea's pull requests have the same form.
pub(super) fn pull_request(pull: &Record) -> Result<PullRequest, HostError> {
    Ok(PullRequest {
        number: pull.required("/number")?,
        title: pull.text("/title"),
        author: pull.text("/user/login"),
        branch: pull.required("/head/ref")?,
        target_branch: pull.required("/base/ref")?,
        head_sha: pull.required("/head/sha")?,
        labels: pull.names("/labels"),
    })
}

/// Gitea's repositories have the same form.
pub(super) fn repository(repo: &Record) -> Result<Repository, HostError> {
    let (organization, name): (String, String) =
        (repo.required("/owner/login")?, repo.required("/name")?);
    Ok(Repository {
        route: format!("repos/{}/{}", escaped(&organization), escaped(&name)),
        id: repo.required("/id")?,
        ssh_url: repo.text("/ssh_url"),
        https_url: repo.text("/clone_url"),
        labels: repo.names("/topics"),
        is_archived: repo.0["archived"] == true,
        default_branch: repo.text("/default_branch"),
        organization,
        name,
    })
}

pub(super) fn default_branch_route(repository: &Repository) -> Option<String> {
    let Repository { route, default_branch, .. } = repository;
    (!default_branch.is_empty())
        .then(|| format!("{route}/branches/{}", escaped_path(default_branch)))
}

pub(super) fn contents_route(repository: &Repository, branch: &Branch, path: &str) -> String {
    format!("{}/contents/{}?ref={}", repository.route, escaped_path(path), escaped(&branch.name))
}

pub(super) struct Owner {
    github: GitHub,
    name: String,
}

impl Owner {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorGithub,
    ) -> Result<Self, GeneratorError> {
        let (owner, token) = (&spec.organization, spec.token_ref.as_ref());
        let access = Access { api: &spec.api, owner, token, app_secret: &spec.app_secret_name };
        Ok(Self { github: GitHub::open(reading, access).await?, name: escaped(owner) })
    }
}

fn branch(record: &Record) -> Result<Branch, HostError> {
    record.branch("/name", "/commit/sha")
}

impl Organization for Owner {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(async { self.github.list(&format!("orgs/{}/repos", self.name), repository).await })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        Box::pin(async {
            self.github.list(&format!("{}/branches", repository.route), branch).await
        })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async move {
            let Some(route) = default_branch_route(repository) else { return Ok(None) };
            found(self.github.get(&route).await)?.as_ref().map(branch).transpose()
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let route = contents_route(repository, branch, path);
        Box::pin(async move { Ok(found_path(self.github.get(&route).await)?.is_some()) })
    }
}
