//! AWS CodeCommit: the repositories of one account in one region.

use std::collections::BTreeMap;

use argosy_model::{ScmProviderGeneratorAwsCodeCommit, TagFilter};
use argosy_network::cloud::aws::{Account, Signer};
use argosy_network::read_body;
use reqwest::Client;
use serde_json::{Value, json};

use super::{
    api::{Api, check_page_count},
    authorization::Authorization,
    credentials,
    error::HostError,
    listing::{Answer, Branch, Organization, Repository},
    record::Record,
    transport::MAX_BODY_BYTES,
};
use crate::{error::GeneratorError, generator::Reading};

const CODE_COMMIT: &str = "CodeCommit_20150413";
const TAGGING: &str = "ResourceGroupsTaggingAPI_20170126";

pub(super) struct Region {
    pub(super) client: Client,
    pub(super) signer: Signer,
    /// Of CodeCommit, and of the tagging service.
    pub(super) endpoints: [String; 2],
    pub(super) tags: Vec<TagFilter>,
    pub(super) is_fips: bool,
}

impl Region {
    pub(super) async fn open(
        reading: &mut Reading<'_>,
        spec: &ScmProviderGeneratorAwsCodeCommit,
        is_fips: bool,
    ) -> Result<Self, GeneratorError> {
        credentials::admit(reading, "")?;
        credentials::lend(reading, "the operator's AWS identity", "awsCodeCommit")?;
        if !spec.region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(GeneratorError::invalid(format!("{:?} is not a region", spec.region)));
        }

        let account =
            Account { region: spec.region.clone(), role: spec.role.clone(), ..Account::default() };
        let signer = Signer::new(&account).await.map_err(GeneratorError::invalid)?;
        let endpoints = ["codecommit", "tagging"].map(|service| signer.endpoint(service));

        let trust = credentials::trust(reading, false, None).await?;
        let client =
            Api::new(reading, &endpoints[0], Authorization::default(), &trust)?.caller.client;
        Ok(Self { client, signer, endpoints, tags: spec.tag_filters.clone(), is_fips })
    }

    async fn call(&self, api: &str, action: &str, input: &Value) -> Result<Record, HostError> {
        let (service, url) = if api == TAGGING {
            ("tagging", &self.endpoints[1])
        } else {
            ("codecommit", &self.endpoints[0])
        };
        let request =
            self.signer.json_call(service, url, ("1.1", &format!("{api}.{action}")), input);
        let (head, body) = request.map_err(|error| HostError::unusable(url, &error))?.into_parts();

        let sent = self.client.post(url).headers(head.headers).body(body).send().await;
        let mut response = sent.map_err(|error| HostError::Unreachable {
            url: url.clone(),
            source: error.without_url(),
        })?;
        let body = read_body(&mut response, MAX_BODY_BYTES)
            .await
            .map_err(|error| HostError::unusable(url, &error))?;
        let answer = Record(serde_json::from_slice(&body).unwrap_or_default());

        match response.status() {
            status if status.is_success() => Ok(answer),
            status => Err(HostError::Refused {
                url: url.clone(),
                status,
                explanation: format!(": {action}: {}", answer.text("/__type")),
            }),
        }
    }

    /// The items at `pointer` of every page. `token` names the field that leads to the next.
    async fn list(
        &self,
        (api, action): (&str, &str),
        mut input: Value,
        (pointer, token): (&str, &str),
    ) -> Result<Vec<Record>, HostError> {
        let mut all = Vec::new();
        for pages in 1.. {
            check_page_count(action, pages)?;
            let page = self.call(api, action, &input).await?;
            all.extend(page.required::<Vec<Value>>(pointer)?.into_iter().map(Record));

            match page.text(&format!("/{token}")) {
                next if next.is_empty() => break,
                next => input[token] = next.into(),
            }
        }
        Ok(all)
    }

    async fn names(&self) -> Result<Vec<String>, HostError> {
        if self.tags.is_empty() {
            let all = self
                .list((CODE_COMMIT, "ListRepositories"), json!({}), ("/repositories", "nextToken"))
                .await?;
            return all.iter().map(|it| it.required("/repositoryName")).collect();
        }

        let mut values = BTreeMap::<_, Vec<_>>::new();
        for TagFilter { key, value } in &self.tags {
            values.entry(key).or_default().extend((!value.is_empty()).then_some(value));
        }
        let filters: Vec<_> =
            values.into_iter().map(|(key, values)| json!({"Key": key, "Values": values})).collect();
        let input =
            json!({"ResourceTypeFilters": ["codecommit:repository"], "TagFilters": filters});

        let tagged = self
            .list((TAGGING, "GetResources"), input, ("/ResourceTagMappingList", "PaginationToken"))
            .await?;
        let name = |arn: String| arn.rsplit(':').next().unwrap_or_default().to_owned();
        tagged.iter().map(|it| it.required("/ResourceARN").map(name)).collect()
    }

    async fn branch(&self, repository: &Repository, name: &str) -> Result<Branch, HostError> {
        let input = json!({"repositoryName": repository.name, "branchName": name});
        self.call(CODE_COMMIT, "GetBranch", &input)
            .await?
            .branch("/branch/branchName", "/branch/commitId")
    }
}

impl Organization for Region {
    fn repositories(&self) -> Answer<'_, Vec<Repository>> {
        Box::pin(async {
            let mut all = Vec::new();
            for name in self.names().await? {
                let answer = self
                    .call(CODE_COMMIT, "GetRepository", &json!({"repositoryName": name}))
                    .await?;
                let facts = Record(answer.0["repositoryMetadata"].clone());
                let host =
                    if self.is_fips { "://git-codecommit-fips." } else { "://git-codecommit." };

                all.push(Repository {
                    id: facts.required("/repositoryId")?,
                    organization: facts.required("/accountId")?,
                    ssh_url: facts.text("/cloneUrlSsh"),
                    https_url: facts.text("/cloneUrlHttp").replace("://git-codecommit.", host),
                    default_branch: facts.text("/defaultBranch"),
                    labels: Some(Vec::new()),
                    name,
                    ..Repository::default()
                });
            }
            Ok(all)
        })
    }

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>> {
        Box::pin(async {
            let (input, mut all) = (json!({"repositoryName": repository.name}), Vec::new());
            for name in
                self.list((CODE_COMMIT, "ListBranches"), input, ("/branches", "nextToken")).await?
            {
                all.push(self.branch(repository, &name.text("")).await?);
            }
            Ok(all)
        })
    }

    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>> {
        Box::pin(async {
            match repository.default_branch.as_str() {
                "" => Ok(None),
                name => self.branch(repository, name).await.map(Some),
            }
        })
    }

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let input = json!({"repositoryName": repository.name, "commitSpecifier": branch.sha, "folderPath": format!("/{folder}")});

        Box::pin(async move {
            let listing = match self.call(CODE_COMMIT, "GetFolder", &input).await {
                Err(error) if error.to_string().ends_with("FolderDoesNotExistException") => {
                    return Ok(false);
                }
                listing => listing?,
            };
            let mut entries = ["/files", "/subFolders", "/subModules", "/symbolicLinks"]
                .into_iter()
                .flat_map(|kind| listing.items(kind));
            Ok(name.is_empty() || entries.any(|entry| entry["relativePath"] == name))
        })
    }
}
