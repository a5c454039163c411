//! Resource actions: a script works out a change, and this makes it.

use std::collections::BTreeMap;

use argosy_cluster::{Patch, WriteOptions};
use argosy_model::{Application, ObjectKey, Resource, patch::merge_diff};
use argosy_scripts::actions::{ActionError, Actions, Change};
use serde_json::{Value, json};

use super::single::Member;
use super::write_failure;
use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;

pub async fn list(call: Call) -> Outcome<Reply> {
    let object = match itself(&call)? {
        Some(app) => app.to_value(),
        None => Member::of(&call).await?.object,
    };
    let actions = with_actions(&call, move |actions| actions.list(&object)).await?;
    Ok(json!({"actions": actions}).into())
}

pub async fn run(call: Call) -> Outcome<Reply> {
    if let Some(app) = itself(&call)? {
        return run_on_application(&call, app).await;
    }
    let member = Member::of(&call).await?;
    let changes = changes_to(&call, member.object.clone()).await?;
    // Dry runs first, so that an action with a refused change makes none.
    for dry_run in [true, false] {
        let options = WriteOptions { dry_run, ..WriteOptions::default() };
        for change in &changes {
            match change {
                Change::Patch(object) => patch(&member, object, options).await?,
                Change::Create(object) => create(&member, object, options).await?,
            }
        }
    }
    let deed = format!("ran action {} on resource {}", call.text("action"), member.key);
    call.record(&*member.destination.app, "ResourceActionRan", &deed);
    Ok(Reply::empty())
}

/// The Application, if the request names it and none of its objects.
fn itself(call: &Call) -> Outcome<Option<&Application>> {
    let app = &**call.application()?;
    let named = ["group", "kind", "resourceName"].map(|field| call.text(field));
    let in_place = [&app.metadata.namespace, ""].contains(&call.text("namespace"));
    Ok((named == ["argoproj.io", "Application", &app.metadata.name] && in_place).then_some(app))
}

async fn run_on_application(call: &Call, app: &Application) -> Outcome<Reply> {
    let object = app.to_value();
    let changes = changes_to(call, object.clone()).await?;
    let [Change::Patch(wanted)] = &changes[..] else {
        return Err(CallError::invalid("an action on the Application itself can only patch it"));
    };
    if let Some(mut patch) = merge_diff(&object, wanted) {
        patch["metadata"]["uid"] = object["metadata"]["uid"].clone();
        let (name, options) = (app.metadata.object_name(), WriteOptions::default());
        call.hub().applications().patch(&name, Patch::Merge(&patch), &options).await?;
    }
    call.record(app, "ResourceActionRan", &format!("ran action {}", call.text("action")));
    Ok(Reply::empty())
}

async fn changes_to(call: &Call, object: Value) -> Outcome<Vec<Change>> {
    let parameters: BTreeMap<_, _> = (call.items("resourceActionParameters").iter())
        .map(|parameter| (parameter.text("name").to_owned(), parameter.text("value").to_owned()))
        .collect();
    let name = call.text("action").to_owned();
    with_actions(call, move |actions| actions.run(&name, &object, &parameters)).await
}

async fn with_actions<T: Send + 'static>(
    call: &Call,
    work: impl FnOnce(Actions) -> Result<T, ActionError> + Send + 'static,
) -> Outcome<T> {
    let actions = Actions::new(&call.api.config(), &call.api.options().customizations);
    let outcome = tokio::task::spawn_blocking(|| work(actions)).await?;
    outcome.map_err(|error| Code::InvalidArgument.caused_by(&error))
}

async fn patch(member: &Member, changed: &Value, options: WriteOptions) -> Outcome<()> {
    let Member { destination, resource, key, object } = member;
    let Some(mut patch) = merge_diff(object, changed) else { return Ok(()) };
    // The name may have passed to another object since it was read.
    patch["metadata"]["uid"] = object["metadata"]["uid"].clone();
    let writer = destination.writer()?;
    let send = async |patch: &Value, options: WriteOptions| {
        writer.patch(resource, &key.namespace, &key.name, Patch::Merge(patch), &options).await
    };
    let failure = |error| write_failure(error, &[object, changed]);
    send(&patch, options).await.map_err(failure)?;
    if let Some(status) = patch.get("status") {
        let options = WriteOptions { subresource: Some("status"), ..options };
        match send(&json!({"status": status}), options).await {
            // Without the subresource, the first patch has changed the status.
            Err(error) if !error.is_not_found() => return Err(failure(error)),
            _ => {}
        }
    }
    Ok(())
}

async fn create(member: &Member, object: &Value, options: WriteOptions) -> Outcome<()> {
    let (destination, key) = (&member.destination, ObjectKey::of(object));
    let version = object.text("apiVersion").rsplit('/').next().unwrap_or_default();
    let resource = destination.resource(&key.group, version, &key.kind);
    let resource = resource.ok_or_else(|| CallError::not_found("kind", &key.kind))?;
    if !destination.permits(resource, &key) {
        return Err(CallError::denied().during(&format!("the project does not permit {key}")));
    }
    let created = destination.writer()?.create(resource, &key.namespace, object, &options).await;
    created.map(drop).map_err(|error| write_failure(error, &[object]))
}
