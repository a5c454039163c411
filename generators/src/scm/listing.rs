//! What every code host lists, in one form.

use futures::future::BoxFuture;
use serde_json::Value;

use super::error::HostError;

pub(crate) struct PullRequest {
    pub(crate) number: u64,
    pub(crate) title: String,
    pub(crate) author: String,
    pub(crate) branch: String,
    pub(crate) target_branch: String,
    pub(crate) head_sha: String,
    /// `None` if the answer left them out.
    pub(crate) labels: Option<Vec<String>>,
}

#[derive(Default)]
pub(crate) struct Repository {
    pub(crate) id: Value,
    pub(crate) organization: String,
    pub(crate) name: String,
    pub(crate) ssh_url: String,
    pub(crate) https_url: String,
    /// `None` if the answer left them out.
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) is_archived: bool,
    pub(super) default_branch: String,
    /// Where the API keeps it.
    pub(super) route: String,
}

pub(crate) struct Branch {
    pub(crate) name: String,
    pub(crate) sha: String,
}

pub(super) type Answer<'a, T> = BoxFuture<'a, Result<T, HostError>>;

/// An organisation, group, project or workspace on a code host.
pub(crate) trait Organization: Send + Sync {
    fn repositories(&self) -> Answer<'_, Vec<Repository>>;

    fn branches<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Vec<Branch>>;

    /// `None` for a repository that has no commits, or hides them.
    fn default_branch<'a>(&'a self, repository: &'a Repository) -> Answer<'a, Option<Branch>>;

    fn has_path<'a>(
        &'a self,
        repository: &'a Repository,
        branch: &'a Branch,
        path: &'a str,
    ) -> Answer<'a, bool>;
}
