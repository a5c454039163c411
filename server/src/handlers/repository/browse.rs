//! What is in a Git repository, for choosing an Application's source.

use std::collections::BTreeMap;

use argosy_sources::Refresh;

use super::RepositoryKind;
use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::messages::{
    Address, AppInfo, NamesRepository, Refs, RepoAppsQuery, RepoAppsResponse, RepoQuery,
};

/// The URL and project that the access rule judged.
fn location(call: &Call, address: Address<'_>) -> Outcome<(String, String)> {
    if let Some(entry) = RepositoryKind::Repositories.find(call, address)? {
        return Ok((entry.text("url").to_owned(), entry.text("project").to_owned()));
    }

    // A project's role reaches any URL under `project/`, so the project must permit this one.
    let Address { url, project } = address;
    let is_permitted =
        project.is_empty() || call.hub().project(project).is_ok_and(|it| it.permits_repo(url));
    is_permitted.then(|| (url.to_owned(), project.to_owned())).ok_or_else(CallError::denied)
}

pub async fn refs(call: Call, query: RepoQuery) -> Outcome<Refs> {
    let (url, project) = location(&call, query.address())?;
    let refs = call.api.backend().sources.refs(&url, &project).await?;
    Ok(Refs { branches: refs.branches, tags: refs.tags })
}

/// The folders that hold a chart or a kustomization.
pub async fn applications(call: Call, query: RepoAppsQuery) -> Outcome<RepoAppsResponse> {
    let (url, project) = location(&call, query.address())?;
    let sources = &call.api.backend().sources;
    let snapshot = sources.snapshot(&url, &query.revision, &project, Refresh::Normal).await?;
    let files = tokio::task::spawn_blocking(move || snapshot.files()).await??;

    let found: BTreeMap<_, _> = files.iter().filter_map(|path| application_at(path)).collect();
    let items =
        found.into_iter().map(|(path, kind)| AppInfo { kind: kind.into(), path: path.into() });
    Ok(RepoAppsResponse { items: items.collect() })
}

fn application_at(path: &str) -> Option<(&str, &'static str)> {
    match path.rsplit_once('/').unwrap_or((".", path)) {
        (folder, "Chart.yaml") => Some((folder, "Helm")),
        (folder, "kustomization.yaml" | "kustomization.yml" | "Kustomization") => {
            Some((folder, "Kustomize"))
        }
        _ => None,
    }
}
