//! Projects.

pub(crate) mod tokens;
mod validate;
pub(crate) mod write;

use std::sync::Arc;

use argosy_model::AppProject;
use chrono::Utc;

use super::repository::RepositoryKind;
use super::{cluster, listing};
use crate::api::{Call, List, find};
use crate::error::{CallError, Outcome};
use crate::messages::{
    DetailedProjectsResponse, GlobalProjectsResponse, ProjectQuery, SyncWindowsResponse, Whole,
};
use crate::names::check_name;
use crate::rbac::PROJECTS;

/// The project as policies name it.
pub fn requested(name: &str) -> Outcome<String> {
    check_name("the project's name", name).map(|()| name.to_owned())
}

pub(super) async fn named(call: &Call, name: &str) -> Outcome<Arc<AppProject>> {
    let project = find(call.hub().projects(), &call.object_name("", name)).await;
    project.ok_or_else(|| CallError::not_found("appprojects.argoproj.io", name))
}

pub fn list(call: &Call) -> List<Whole<AppProject>> {
    let rights = call.rights();
    let keep = |project: &AppProject| rights.allow(PROJECTS, "get", &project.metadata.name);
    listing::reply(listing::sorted(call.hub().projects(), &keep), "")
}

pub async fn get(call: Call, query: ProjectQuery) -> Outcome<Whole<AppProject>> {
    named(&call, &query.name).await.map(Whole)
}

pub async fn detailed(call: Call, query: ProjectQuery) -> Outcome<DetailedProjectsResponse> {
    let project = named(&call, &query.name).await?;
    Ok(DetailedProjectsResponse {
        global_projects: inherited(&call, &project),
        repositories: RepositoryKind::Repositories.scoped_to(&call, &query.name)?,
        clusters: cluster::shown_where(&call, &|cluster| cluster.project == query.name),
        project: Whole(project),
    })
}

pub async fn global_projects(call: Call, query: ProjectQuery) -> Outcome<GlobalProjectsResponse> {
    Ok(GlobalProjectsResponse { items: inherited(&call, &*named(&call, &query.name).await?) })
}

fn inherited(call: &Call, project: &AppProject) -> Vec<Whole<AppProject>> {
    let all = call.hub().projects().list();
    call.api.config().global_projects_of(project, &all).into_iter().cloned().map(Whole).collect()
}

pub async fn open_windows(call: Call, query: ProjectQuery) -> Outcome<SyncWindowsResponse> {
    let project = named(&call, &query.name).await?;
    let effective = call.hub().project(&query.name).unwrap_or(project);

    let mut windows = effective.spec.sync_windows.clone();
    windows.retain(|window| window.is_open(Utc::now()).unwrap_or(false));
    Ok(SyncWindowsResponse { windows })
}
