//! Projects.

pub(crate) mod tokens;
mod validate;
pub(crate) mod write;

use std::sync::Arc;

use argosy_model::{AppProject, Resource};
use chrono::Utc;
use serde_json::{Value, json};

use super::repository::Shelf;
use super::{cluster, listing};
use crate::api::{Call, Reply, find};
use crate::error::{CallError, Outcome};
use crate::json::{compact, to_json};
use crate::names::check_name;
use crate::rbac::PROJECTS;

/// The project that the request names.
pub fn requested(call: &Call) -> Outcome<String> {
    let name = call.first_text(&["project.metadata.name", "project", "name"]);
    check_name("the project's name", name).map(|()| name.to_owned())
}

pub(super) async fn named(call: &Call) -> Outcome<Arc<AppProject>> {
    let name = call.object_name("", &requested(call)?);
    let project = find(call.hub().projects(), &name).await;
    project.ok_or_else(|| CallError::not_found("appprojects.argoproj.io", &name.name))
}

pub fn list(call: &Call) -> Reply {
    let rights = call.rights();
    let keep = |project: &AppProject| rights.allow(PROJECTS, "get", &project.metadata.name);
    listing::reply(listing::sorted(call.hub().projects(), &keep), "")
}

pub async fn get(call: Call) -> Outcome<Reply> {
    Ok(named(&call).await?.to_value().into())
}

pub async fn detailed(call: Call) -> Outcome<Reply> {
    let project = named(&call).await?;
    let name = &project.metadata.name;
    Ok(Reply::One(compact(json!({
        "project": project.to_value(),
        "globalProjects": inherited(&call, &project),
        "repositories": Shelf::Repositories.scoped_to(&call, name),
        "clusters": cluster::shown_where(&call, &|cluster| cluster.project == *name),
    }))))
}

pub async fn global_projects(call: Call) -> Outcome<Reply> {
    Ok(compact(json!({"items": inherited(&call, &*named(&call).await?)})).into())
}

fn inherited(call: &Call, project: &AppProject) -> Value {
    let all = call.hub().projects().list();
    call.api
        .config()
        .global_projects_of(project, &all)
        .into_iter()
        .map(|global| global.to_value())
        .collect()
}

pub async fn open_windows(call: Call) -> Outcome<Reply> {
    let project = named(&call).await?;
    let effective = call.hub().project(&project.metadata.name).unwrap_or(project);
    let open = effective
        .spec
        .sync_windows
        .iter()
        .filter(|window| window.is_open(Utc::now()).unwrap_or(false));
    Ok(compact(json!({"windows": open.map(to_json).collect::<Value>()})).into())
}
