//! The form for a new Application.

use argosy_model::AppProject;
use serde_json::{Value, json};

use crate::api::Listed;
use crate::error::{CallError, Outcome};
use crate::messages::ProjectQuery;
use crate::rbac::APPLICATIONS;
use crate::web::page::Page;
use crate::web::visit::Visit;

pub async fn blank(visit: Visit) -> Outcome<Page> {
    if !may_create(&visit) {
        return Err(CallError::denied());
    }

    let projects: Listed<AppProject> =
        visit.call("project.ProjectService/List", &ProjectQuery::default()).await?;
    let mut clusters: Vec<_> =
        visit.cluster_names(&[]).into_iter().map(|(server, name)| (name, server)).collect();
    clusters.sort();

    let data = json!({
        "projects": projects.items.into_iter().map(|project| project.metadata.name).collect::<Value>(),
        "clusters": clusters.iter().map(|(name, server)| json!({"name": name, "server": server})).collect::<Value>(),
    });
    Ok(Page::new("new", data))
}

/// Decides only whether the form is offered. The API judges the Application that it sends.
pub(super) fn may_create(visit: &Visit) -> bool {
    let (projects, rights) = (visit.api.hub().projects().list(), visit.rights());
    let mut names =
        projects.iter().map(|project| project.metadata.name.as_str()).chain(["default"]);
    names.any(|project| rights.allow(APPLICATIONS, "create", &format!("{project}/*")))
}
