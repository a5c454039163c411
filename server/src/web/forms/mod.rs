//! What the pages' forms do. Each answers with JSON for `forms.js`: a `message`, and perhaps a
//! `location` to go to, `outputs` to show or a list of what would be `pruned`.

mod consent;
mod manifest;
mod requests;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use argosy_model::sync::RequestedSources;
use argosy_model::{Application, Resource, RolloutVerb};
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, post};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::query::Query;
use super::view::application_path;
use super::visit::Visit;
use crate::api::Api;
use crate::auth::cookies;
use crate::error::{CallError, Code, Outcome};
use crate::messages::{
    About, ApplicationCreateRequest, ApplicationName, ApplicationQuery, ApproveDeletionsRequest,
    Empty, HoldQuery, RolloutCommand,
};
use crate::protocols::read_form;
use crate::wire::WireType;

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
    let (app, fields) = (&visit.subject(), &visit.query);
    let tab = |tab: &str| Some(format!("{}?tab={tab}", application_path(app)));

    let (message, leads_to) = match visit.path.get("verb").map_or("", String::as_str) {
        "sync" => {
            let current = current(&visit).await?;
            consent::check_revisions(&current, fields)?;
            if let Some(question) = consent::question_on_pruning(&visit, &current, None).await? {
                return Ok(question);
            }

            send(&visit, "Sync", requests::sync(app, fields)?).await?;
            (
                if fields.has("dry_run") { "Dry run started" } else { "Sync started" },
                tab("operation"),
            )
        }
        "rollback" => {
            let (current, request) = (current(&visit).await?, requests::rollback(app, fields)?);
            let entry = current.status.history.iter().find(|entry| entry.id == request.id);
            if let Some(sources) = entry.and_then(RequestedSources::deployed_by)
                && let Some(question) =
                    consent::question_on_pruning(&visit, &current, Some(sources)).await?
            {
                return Ok(question);
            }

            send(&visit, "Rollback", request).await?;
            ("Rollback started", tab("operation"))
        }
        "terminate" => {
            send(&visit, "TerminateOperation", ApplicationName::about(app)).await?;
            ("Terminating the operation", None)
        }
        "refresh" => {
            send(&visit, "Get", requests::refresh(app, fields)).await?;
            ("Refreshed", None)
        }
        "edit" => {
            let edits = manifest::edits(fields, &current(&visit).await?.to_value())?;
            send(&visit, "Patch", requests::merge_patch(app, &edits)).await?;
            ("Saved", tab("manifest"))
        }
        "confirm-deletion" => {
            send(&visit, "Patch", requests::deletion_approval(app)).await?;
            ("Deletion confirmed", None)
        }
        "delete" => {
            send(&visit, "Delete", requests::delete(app, fields)?).await?;
            ("Deletion started", Some("/applications".to_owned()))
        }
        "action" => {
            send(&visit, "RunResourceActionV2", requests::action(app, fields)?).await?;
            ("The action has run", None)
        }
        "delete-resource" => {
            send(&visit, "DeleteResource", requests::delete_resource(app, fields)?).await?;
            ("Deletion started", tab("tree"))
        }
        verb => return Err(CallError::not_found("form", verb)),
    };

    let root = &visit.api.options().root_path;
    Ok(json!({"message": message, "location": leads_to.map(|path| format!("{root}{path}"))}))
}

async fn current(visit: &Visit) -> Outcome<Application> {
    visit.call_application("Get", &visit.about::<ApplicationQuery>()).await
}

async fn send(visit: &Visit, method: &str, request: impl WireType + Serialize) -> Outcome<()> {
    visit.call_application::<IgnoredAny>(method, &request).await.map(drop)
}

pub(super) async fn create(visit: Visit) -> Outcome<Value> {
    let application = Some(Application::from_value(manifest::new_application(&visit.query)?)?);
    let request = ApplicationCreateRequest { application, ..ApplicationCreateRequest::default() };
    let created: Application = visit.call_application("Create", &request).await?;

    let name = created.metadata.object_name();
    let location = format!("{}{}", visit.api.options().root_path, application_path(&name));
    Ok(json!({"message": format!("Created {}", name.name), "location": location}))
}

pub(super) async fn approve(visit: Visit) -> Outcome<Value> {
    let (set, token) = (visit.subject(), visit.query.get("token").to_owned());
    let request =
        ApproveDeletionsRequest { name: set.name, appset_namespace: set.namespace, token };

    visit.call::<Empty>("applicationset.ApplicationSetService/ApproveDeletions", &request).await?;
    Ok(json!({"message": "Deletion approved"}))
}

pub(super) async fn steer_rollout(visit: Visit) -> Outcome<Value> {
    let (set, fields) = (visit.subject(), &visit.query);
    let verb: RolloutVerb = visit
        .path
        .get("verb")
        .map_or("", String::as_str)
        .parse()
        .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
    let command = RolloutCommand {
        name: set.name,
        appset_namespace: set.namespace,
        lane: Some(fields.get("lane").into()),
        token: fields.get("token").into(),
    };

    visit.call::<Empty>(&format!("argosy.RolloutService/{verb}"), &command).await?;
    Ok(json!({"message": format!("Asked to {}", verb.as_str().to_lowercase())}))
}

pub(super) async fn release_hold(visit: Visit) -> Outcome<Value> {
    visit
        .call::<Empty>("argosy.HoldService/Release", &HoldQuery { name: visit.subject().name })
        .await?;
    Ok(json!({"message": "Hold released"}))
}

pub(super) async fn try_notification(visit: Visit) -> Outcome<Value> {
    if !visit.administers_notifications() {
        return Err(CallError::denied());
    }
    let (fields, object) = (&visit.query, visit.query.get("application").trim());
    let (namespace, name) = object.split_once('/').unwrap_or(("", object));
    let request = ApplicationQuery::about(&argosy_model::ObjectName::new(namespace, name));
    let found = visit.call_application("Get", &request).await;
    let app: Application =
        found.map_err(|error| error.during(&format!("Application {object:?}")))?;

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
