//! What the pages' forms do. Each answers with JSON for `forms.js`: a `message`, and perhaps a
//! `location` to go to or `outputs` to show.

mod manifest;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use argosy_model::{Application, ObjectName, Resource};
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, post};
use serde_json::{Value, json};

use super::query::Query;
use super::view::application_path;
use super::visit::Visit;
use crate::api::Api;
use crate::auth::cookies;
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::protocols::read_form;

pub(super) use manifest::editable;

pub(super) fn form<F>(handle: fn(Visit) -> F) -> MethodRouter<Api>
where
    F: Future<Output = Outcome<Value>> + Send + 'static,
{
    post(move |State(api), Path(path), headers, body| async move {
        let outcome = async { handle(submission(api, path, headers, body).await?).await };
        outcome.await.map(Json).into_response()
    })
}

async fn submission(
    api: Api,
    path: HashMap<String, String>,
    headers: HeaderMap,
    body: Body,
) -> Outcome<Visit> {
    let caller = api.sessions().identify(&headers).await?;
    refuse_forgery(&headers)?;
    Ok(Visit { api, caller, path, query: read_fields(body).await?, is_update: false })
}

pub(super) async fn read_fields(body: Body) -> Outcome<Query> {
    Ok(Query::parse(&read_form(body).await?))
}

/// A browser says where each form comes from, and no page can change that. Only browsers send
/// forms, so one that does not say is refused too.
pub(super) fn refuse_forgery(headers: &HeaderMap) -> Outcome<()> {
    let stated = headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site");
    if stated && cookies::is_same_origin(headers) {
        return Ok(());
    }
    Err(CallError::denied().during("the form did not come from these pages"))
}

pub(super) async fn change_application(visit: Visit) -> Outcome<Value> {
    let verb = visit.path.get("verb").map_or("", String::as_str);
    let change = requests::change(verb, &visit.subject(), &visit.query)?;
    visit.call_application(change.method, change.request).await?;
    let root = &visit.api.options().root_path;
    Ok(
        json!({"message": change.message, "location": change.leads_to.map(|path| format!("{root}{path}"))}),
    )
}

pub(super) async fn create(visit: Visit) -> Outcome<Value> {
    let request = json!({"application": manifest::new_application(&visit.query)?});
    let created = visit.call("application.ApplicationService/Create", request).await?;
    let name = ObjectName::new(created.text("metadata.namespace"), created.text("metadata.name"));
    let location = format!("{}{}", visit.api.options().root_path, application_path(&name));
    Ok(json!({"message": format!("Created {}", name.name), "location": location}))
}

pub(super) async fn approve(visit: Visit) -> Outcome<Value> {
    let request = json!({"token": visit.query.get("token")});
    visit.call_set("ApproveDeletions", &visit.subject(), request).await?;
    Ok(json!({"message": "Deletion approved"}))
}

pub(super) async fn try_notification(visit: Visit) -> Outcome<Value> {
    if !visit.administers_notifications() {
        return Err(CallError::denied());
    }
    let (fields, object) = (&visit.query, visit.query.get("application").trim());
    let (namespace, name) = object.split_once('/').unwrap_or(("", object));
    let request = json!({"name": name, "appNamespace": namespace});
    let found = visit.call("application.ApplicationService/Get", request).await;
    let app = Application::from_value(
        found.map_err(|error| error.during(&format!("Application {object:?}")))?,
    )?;
    tracing::info!(target: "audit", user = visit.caller.username, object, "used the playground");
    let trial = visit
        .api
        .backend()
        .notifier
        .playground(&app, fields.get("when"), fields.get("template"))
        .await;
    let verdict = trial.fired.map(|fired| {
        if fired { "True: it would fire" } else { "False: it would not fire" }.to_owned()
    });
    let output = |result: Result<String, String>| json!({"failed": result.is_err(), "text": result.unwrap_or_else(|error| error)});
    Ok(json!({"outputs": {"verdict": output(verdict), "rendered": output(trial.message)}}))
}
