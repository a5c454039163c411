//! One Application: a heading that says how it stands, above one of several tabs.

mod heading;
mod history;
mod resources;

use argosy_model::{Application, Resource, yaml};
use serde_json::{Value, json};

use crate::error::{CallError, Outcome};
use crate::messages::{
    ApplicationQuery, ApplicationResourceEventsQuery, ManagedResourcesResponse, ResourcesQuery,
};
use crate::rbac::APPLICATIONS;
use crate::web::forms::editable;
use crate::web::page::Page;
use crate::web::query::Query;
use crate::web::view::{Group, State, diff, events, operation, tree};
use crate::web::visit::Visit;

const TABS: [&str; 9] =
    ["tree", "resource", "diff", "operation", "history", "events", "logs", "manifest", "edit"];

pub async fn show(visit: Visit) -> Outcome<Page> {
    // The API hides whether it exists, which is no secret to whoever may see them all.
    let name = visit.subject();
    if visit.api.hub().applications().get(&name).is_none()
        && visit.rights().allow(APPLICATIONS, "get", "*/*")
    {
        return Err(CallError::not_found("Application", &name.name));
    }

    let app: Application =
        visit.call_application("Get", &visit.about::<ApplicationQuery>()).await?;
    let tab = chosen_tab(&visit.query);
    let (mut data, content) =
        tokio::join!(heading::of(&visit, &app), visit.part(content(&visit, tab, &app)));
    data["tab"] = tab.into();
    data["content"] = content;

    // No watch reports Pods and Events.
    let seconds = if State::of(&app).group() == Group::Changing { 2 } else { 10 };
    Ok(Page::new(&format!("application/{tab}"), data).stale_after(seconds))
}

/// `operation` and `rollback` are what Argo CD's links carry.
fn chosen_tab(query: &Query) -> &'static str {
    match TABS.into_iter().find(|tab| *tab == query.get("tab")) {
        Some(tab) => tab,
        None if query.get("operation") == "true" => "operation",
        None if query.has("rollback") => "history",
        None => "tree",
    }
}

async fn content(visit: &Visit, tab: &str, app: &Application) -> Outcome<Value> {
    let resources: ResourcesQuery = visit.about();
    let own_events: ApplicationResourceEventsQuery = visit.about();
    Ok(match tab {
        "resource" => resources::one(visit, app).await?,
        "logs" => resources::log_sources(visit).await?,
        "history" => history::of(visit, app).await,
        "operation" => json!({"waves": operation::waves(app)}),
        "events" => {
            json!({"events": events::newest_first(&visit.call_application("ListResourceEvents", &own_events).await?)})
        }
        "manifest" | "edit" => json!({"yaml": yaml::write(&editable(&app.to_value()))}),
        "diff" => {
            let managed: ManagedResourcesResponse =
                visit.call_application("ManagedResources", &resources).await?;
            let query = visit.query.clone();
            tokio::task::spawn_blocking(move || diff::of_resources(&managed.items, &query)).await?
        }
        _ => tree::grow(
            app,
            &visit.call_application("ResourceTree", &resources).await?,
            &visit.query,
        ),
    })
}
