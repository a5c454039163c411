//! The SCM provider generator: one element for each repository of an organisation, or each branch.

use argosy_model::{ScmProviderGenerator, ScmProviderGeneratorFilter};
use argosy_scripts::gotemplate::normalize;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::Reading;
use crate::{
    element::Elements,
    error::GeneratorError,
    params::{Params, Shape},
    scm::{self, Branch, HostError, Organization, Pattern, Repository, abbreviated},
};

/// Code hosts throttle clients that send many requests at once.
const CONCURRENT_REPOSITORIES: usize = 4;

pub(super) async fn generate(
    reading: &mut Reading<'_>,
    spec: &ScmProviderGenerator,
) -> Result<Elements, GeneratorError> {
    let ssh = match spec.clone_protocol.as_str() {
        "" | "ssh" => true,
        "https" => false,
        other => {
            return Err(GeneratorError::invalid(format!(
                "cloneProtocol {other:?} is not ssh or https"
            )));
        }
    };
    let filters: Vec<_> = spec.filters.iter().map(Filter::compile).collect::<Result<_, _>>()?;
    let (organization, all_branches) = scm::organization(reading, spec).await?;
    let scan = Scan { organization: &*organization, filters, all_branches };
    let shape = reading.shape();
    let mut elements = Vec::new();
    for (repository, branches) in scan.run().await? {
        elements.extend(branches.iter().map(|branch| {
            let name = format!("repository {} at {}", repository.name, branch.name);
            (name, params(&repository, branch, ssh, shape))
        }));
    }
    Ok(elements.into_iter().collect())
}

fn params(repository: &Repository, branch: &Branch, ssh: bool, shape: Shape) -> Params {
    let object = json!({
        "organization": repository.organization,
        "repository": repository.name,
        "repository_id": repository.id,
        "url": if ssh { &repository.ssh_url } else { &repository.https_url },
        "labels": repository.labels.join(","),
        "branch": branch.name,
        "branchNormalized": normalize(&branch.name),
        "sha": branch.sha,
        "short_sha": abbreviated(&branch.sha, 8),
        "short_sha_7": abbreviated(&branch.sha, 7),
    });
    Params::shaped(shape, object)
}

struct Scan<'a> {
    organization: &'a dyn Organization,
    filters: Vec<Filter<'a>>,
    all_branches: bool,
}

impl Scan<'_> {
    async fn run(&self) -> Result<Vec<(Repository, Vec<Branch>)>, HostError> {
        let mut repositories = self.organization.repositories().await?;
        repositories.sort_by(|a, b| (&a.organization, &a.name).cmp(&(&b.organization, &b.name)));
        repositories.dedup_by(|a, b| (&a.organization, &a.name) == (&b.organization, &b.name));
        repositories.retain(|repository| self.worth_asking_about(repository));
        stream::iter(repositories)
            .map(|repository| self.with_branches(repository).boxed())
            .boxed()
            .buffered(CONCURRENT_REPOSITORIES)
            .try_collect()
            .await
    }

    /// As in Argo CD, a repository must pass one of the filters that look at repositories alone, if
    /// there are any, and then one of those that look at branches, if there are any.
    fn worth_asking_about(&self, repository: &Repository) -> bool {
        [false, true].into_iter().all(|of_branches| {
            let mut group =
                self.filters.iter().filter(|f| f.of_branches == Some(of_branches)).peekable();
            group.peek().is_none() || group.any(|filter| filter.allows(repository))
        })
    }

    async fn with_branches(
        &self,
        repository: Repository,
    ) -> Result<(Repository, Vec<Branch>), HostError> {
        let mut branches = if self.all_branches {
            self.organization.branches(&repository).await?
        } else {
            Vec::from_iter(self.organization.default_branch(&repository).await?)
        };
        branches.sort_by(|a, b| a.name.cmp(&b.name));
        let mut kept = Vec::new();
        for branch in branches {
            if self.keeps(&repository, &branch).await? {
                kept.push(branch);
            }
        }
        Ok((repository, kept))
    }

    async fn keeps(&self, repository: &Repository, branch: &Branch) -> Result<bool, HostError> {
        let mut unfiltered = true;
        for filter in &self.filters {
            if filter.of_branches != Some(true) {
                continue;
            }
            unfiltered = false;
            let named = filter.allows(repository) && filter.branch.allows(&branch.name);
            if named && self.paths_agree(filter.spec, repository, branch).await? {
                return Ok(true);
            }
        }
        Ok(unfiltered)
    }

    async fn paths_agree(
        &self,
        filter: &ScmProviderGeneratorFilter,
        repository: &Repository,
        branch: &Branch,
    ) -> Result<bool, HostError> {
        for (paths, expected) in [(&filter.paths_exist, true), (&filter.paths_do_not_exist, false)]
        {
            for path in paths {
                if self.organization.has_path(repository, branch, path.trim_matches('/')).await?
                    != expected
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

struct Filter<'a> {
    spec: &'a ScmProviderGeneratorFilter,
    repository: Pattern,
    label: Pattern,
    branch: Pattern,
    /// `None` for a filter without any condition.
    of_branches: Option<bool>,
}

impl<'a> Filter<'a> {
    fn compile(spec: &'a ScmProviderGeneratorFilter) -> Result<Self, GeneratorError> {
        let has_paths = !spec.paths_exist.is_empty() || !spec.paths_do_not_exist.is_empty();
        let has_conditions = *spec != ScmProviderGeneratorFilter::default();
        Ok(Self {
            spec,
            repository: Pattern::compile("repositoryMatch", spec.repository_match.as_deref())?,
            label: Pattern::compile("labelMatch", spec.label_match.as_deref())?,
            branch: Pattern::compile("branchMatch", spec.branch_match.as_deref())?,
            of_branches: has_conditions.then_some(has_paths || spec.branch_match.is_some()),
        })
    }

    fn allows(&self, repository: &Repository) -> bool {
        let labelled = || repository.labels.iter().any(|label| self.label.allows(label));
        self.repository.allows(&repository.name) && (self.spec.label_match.is_none() || labelled())
    }
}
