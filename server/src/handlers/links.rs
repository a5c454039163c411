//! Deep links: the lists in `argocd-cm` whose addresses are Go templates.

use argosy_model::{Config, Resource, mask, yaml};
use argosy_scripts::gotemplate::{Options, Template};
use serde_json::{Value, json};

use super::resources::single::LiveResource;
use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::messages::{
    ApplicationResourceRequest, LinkInfo, LinksResponse, ListAppLinksRequest, NamesObject,
    ProjectQuery,
};

pub fn of_application(call: &Call, _: &ListAppLinksRequest) -> Outcome<LinksResponse> {
    Ok(evaluate(&call.api.config(), "application.links", &surroundings(call)?))
}

pub fn of_project(call: &Call, query: &ProjectQuery) -> Outcome<LinksResponse> {
    let project = call
        .hub()
        .project(&query.name)
        .map_err(|_| CallError::not_found("project", &query.name))?;
    Ok(evaluate(&call.api.config(), "project.links", &json!({"project": project.to_value()})))
}

pub async fn of_resource(
    call: Call,
    request: ApplicationResourceRequest,
) -> Outcome<LinksResponse> {
    let mut object = LiveResource::of(&call, request.key(), &request.version).await?.object;
    mask::secret_versions(&mut [Some(&mut object)]);

    let mut data = surroundings(&call)?;
    data["resource"] = object;
    data["project"] = call
        .hub()
        .project(call.application()?.spec.project_name())
        .map(|it| it.to_value())
        .unwrap_or_default();
    Ok(evaluate(&call.api.config(), "resource.links", &data))
}

/// Of the cluster, nothing that could hold a credential.
fn surroundings(call: &Call) -> Outcome<Value> {
    let app = call.application()?;
    let cluster = call.api.config().cluster_for(&app.spec.destination).ok();
    let cluster = cluster.map(|it| json!({"name": it.name, "server": it.server, "namespaces": it.namespaces, "labels": it.labels, "annotations": it.annotations, "project": it.project}));
    Ok(json!({"app": app.to_value(), "application": app.to_value(), "cluster": cluster}))
}

/// A link whose condition or template fails is left out.
pub(crate) fn evaluate(config: &Config, key: &str, data: &Value) -> LinksResponse {
    let link = |item: &Value| {
        let url = Template::parse(item.text("url"), &Options::default())
            .and_then(|it| it.render(data))
            .ok()?;
        let is_shown = item["if"].is_null()
            || argosy_notifiers::expression_holds(
                item["if"].as_str().unwrap_or(&item["if"].to_string()),
                data,
            );

        let text = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
        is_shown.then(|| LinkInfo {
            title: text("title"),
            url,
            description: text("description"),
            icon_class: text("icon.class"),
        })
    };

    let list: Vec<Value> =
        config.setting(key).and_then(|text| yaml::read(text).ok()).unwrap_or_default();
    LinksResponse { items: list.iter().filter_map(link).collect() }
}
