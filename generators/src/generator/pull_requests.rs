//! One element for each open pull request.

use std::collections::HashSet;

use argosy_model::{PullRequestGenerator, PullRequestGeneratorFilter};
use argosy_scripts::gotemplate::slugify;
use serde_json::json;

use super::{Input, Reading, scan::Scan};
use crate::{
    element::Elements,
    error::GeneratorError,
    params::{Params, Shape},
    scm::{self, Pattern, PullRequest, abbreviated},
};

pub(super) async fn scan(
    reading: &mut Reading<'_>,
    spec: &PullRequestGenerator,
) -> Result<Scan, GeneratorError> {
    let filters: Vec<_> = spec.filters.iter().map(Filter::compile).collect::<Result<_, _>>()?;
    reading.depend_on(Input::PullRequests(repository_name(spec)));
    let mut pulls = match scm::pull_requests(reading, spec).await {
        // A repository that had pull requests has more likely been hidden from us than deleted.
        Err(GeneratorError::Host(error))
            if error.is_not_found()
                && spec.continue_on_repo_not_found_error
                && !reading.found_any() =>
        {
            Vec::new()
        }
        other => other?,
    };
    pulls.retain(|pull| filters.is_empty() || filters.iter().any(|filter| filter.matches(pull)));
    // One that is opened while the pages are read pushes another onto two of them.
    pulls.sort_by_key(|pull| pull.number);
    pulls.dedup_by_key(|pull| pull.number);

    let mut elements = Elements::default();
    for pull in &pulls {
        // An empty revision would deploy the default branch.
        let params = match pull.head_sha.as_str() {
            "" => Err(GeneratorError::invalid("the code host names no commit for it")),
            _ => Ok(params(pull, reading.shape())),
        };
        elements.push(format!("pull request {}", pull.number), params);
    }
    Ok(Scan { elements, repositories: HashSet::new() })
}

/// The name that webhooks will use for the repository. A numeric GitLab id does not tell.
fn repository_name(spec: &PullRequestGenerator) -> Option<String> {
    let name = (spec.github.as_ref().map(|host| &host.repo))
        .or(spec.gitlab.as_ref().map(|host| &host.project).filter(|path| path.contains('/')))
        .or(spec.gitea.as_ref().map(|host| &host.repo))
        .or(spec.bitbucket.as_ref().map(|host| &host.repo))
        .or(spec.bitbucket_server.as_ref().map(|host| &host.repo))
        .or(spec.azuredevops.as_ref().map(|host| &host.repo))?;
    name.rsplit('/').next().map(str::to_lowercase)
}

fn params(pull: &PullRequest, shape: Shape) -> Params {
    let slug = |branch: &str| {
        let words = branch.replace('&', "and").replace('@', "at").replace(['"', '\'', '’'], "");
        slugify(&deunicode::deunicode(&words), 50, true)
    };
    let mut object = json!({
        "number": pull.number.to_string(),
        "title": pull.title,
        "author": pull.author,
        "branch": pull.branch,
        "branch_slug": slug(&pull.branch),
        "target_branch": pull.target_branch,
        "target_branch_slug": slug(&pull.target_branch),
        "head_sha": pull.head_sha,
        "head_short_sha": abbreviated(&pull.head_sha, 8),
        "head_short_sha_7": abbreviated(&pull.head_sha, 7),
    });

    if shape == Shape::Tree {
        object["labels"] = json!(pull.labels.as_deref().unwrap_or_default());
    }
    Params::shaped(shape, object)
}

struct Filter {
    branch: Pattern,
    target_branch: Pattern,
    title: Pattern,
}

impl Filter {
    fn compile(spec: &PullRequestGeneratorFilter) -> Result<Self, GeneratorError> {
        Ok(Self {
            branch: Pattern::compile("branchMatch", spec.branch_match.as_deref())?,
            target_branch: Pattern::compile(
                "targetBranchMatch",
                spec.target_branch_match.as_deref(),
            )?,
            title: Pattern::compile("titleMatch", spec.title_match.as_deref())?,
        })
    }

    fn matches(&self, pull: &PullRequest) -> bool {
        self.branch.allows(&pull.branch)
            && self.target_branch.allows(&pull.target_branch)
            && self.title.allows(&pull.title)
    }
}
