//! The SCM provider generator: one element for each repository of an organisation, or each branch.

use std::collections::HashSet;

use argosy_model::{ScmProviderGenerator, ScmProviderGeneratorFilter};
use argosy_scripts::gotemplate::normalize;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{Reading, scan::Scan};
use crate::{
    element::Elements,
    error::GeneratorError,
    params::{Params, Shape},
    scm::{self, Branch, HostError, Organization, Pattern, Repository, abbreviated},
};

/// Code hosts throttle clients that send many requests at once.
const CONCURRENT_REPOSITORIES: usize = 4;

pub(super) async fn scan(
    reading: &mut Reading<'_>,
    spec: &ScmProviderGenerator,
) -> Result<Scan, GeneratorError> {
    let ssh = match spec.clone_protocol.as_str() {
        "" | "ssh" => true,
        "https" => false,
        "https-fips" if spec.aws_code_commit.is_some() => false,
        other => {
            return Err(GeneratorError::invalid(format!(
                "cloneProtocol {other:?} is not ssh or https"
            )));
        }
    };
    let filters: Vec<_> = spec.filters.iter().map(Filter::compile).collect::<Result<_, _>>()?;
    let (organization, all_branches) = scm::organization(reading, spec).await?;
    let skips_archived = spec.github.as_ref().is_some_and(|it| it.exclude_archived_repos)
        || spec.gitea.as_ref().is_some_and(|it| it.exclude_archived_repos)
        || spec.gitlab.as_ref().is_some_and(|it| it.include_archived_repos == Some(false));
    let scanner = Scanner { organization: &*organization, filters, all_branches, skips_archived };

    let mut scan = Scan { elements: Elements::default(), repositories: HashSet::new() };
    for (repository, found) in scanner.run().await? {
        match found {
            Ok(branches) if branches.is_empty() => continue,
            Ok(branches) => {
                for branch in branches {
                    let name = format!(
                        "repository {}/{} at {}",
                        repository.organization, repository.name, branch.name
                    );
                    scan.elements
                        .push(name, Ok(params(&repository, &branch, ssh, reading.shape())));
                }
            }
            Err(Doubt(doubt)) if reading.may_have_used(&repository.name) => {
                let name = format!("repository {}", repository.name);
                scan.elements.push(name, Err(GeneratorError::invalid(doubt)));
            }
            Err(_) => continue,
        }
        scan.repositories.insert(repository.name);
    }
    Ok(scan)
}

/// A repository is listed, but what would tell its branches is missing. That is how an empty one
/// looks, and also one whose code we may no longer read.
struct Doubt(&'static str);

type Branches = Result<Vec<Branch>, Doubt>;

fn params(repository: &Repository, branch: &Branch, ssh: bool, shape: Shape) -> Params {
    let object = json!({
        "organization": repository.organization,
        "repository": repository.name,
        "repository_id": repository.id,
        "url": if ssh { &repository.ssh_url } else { &repository.https_url },
        "labels": repository.labels.as_deref().unwrap_or_default().join(","),
        "branch": branch.name,
        "branchNormalized": normalize(&branch.name),
        "sha": branch.sha,
        "short_sha": abbreviated(&branch.sha, 8),
        "short_sha_7": abbreviated(&branch.sha, 7),
    });
    Params::shaped(shape, object)
}

struct Scanner<'a> {
    organization: &'a dyn Organization,
    filters: Vec<Filter<'a>>,
    all_branches: bool,
    skips_archived: bool,
}

impl Scanner<'_> {
    async fn run(&self) -> Result<Vec<(Repository, Branches)>, HostError> {
        let mut repositories = self.organization.repositories().await?;
        repositories.sort_by(|a, b| (&a.organization, &a.name).cmp(&(&b.organization, &b.name)));
        repositories.dedup_by(|a, b| (&a.organization, &a.name) == (&b.organization, &b.name));
        repositories.retain(|it| !(it.is_archived && self.skips_archived));
        repositories.retain(|it| self.lacks_labels(it) || self.worth_asking_about(it));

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
    ) -> Result<(Repository, Branches), HostError> {
        if self.lacks_labels(&repository) {
            return Ok((repository, Err(Doubt("the code host does not tell its labels"))));
        }

        let mut branches = if self.all_branches {
            self.organization.branches(&repository).await?
        } else {
            Vec::from_iter(self.organization.default_branch(&repository).await?)
        };
        if branches.is_empty() {
            return Ok((repository, Err(Doubt("it is listed, but no branch of it can be read"))));
        }

        branches.sort_by(|a, b| a.name.cmp(&b.name));
        branches.dedup_by(|a, b| a.name == b.name);
        let mut kept = Vec::new();
        for branch in branches {
            if self.keeps(&repository, &branch).await? {
                kept.push(branch);
            }
        }
        Ok((repository, Ok(kept)))
    }

    fn lacks_labels(&self, repository: &Repository) -> bool {
        repository.labels.is_none() && self.filters.iter().any(|it| it.spec.label_match.is_some())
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
        let labelled = || repository.labels.iter().flatten().any(|label| self.label.allows(label));
        self.repository.allows(&repository.name) && (self.spec.label_match.is_none() || labelled())
    }
}
