//! Resource actions: a script works out a change, and this makes it.

use std::collections::BTreeMap;

use argosy_cluster::{Patch, WriteOptions};
use argosy_model::{Application, ObjectKey, Resource, patch::merge_diff};
use argosy_scripts::actions::{ActionError, Actions, Change};
use serde_json::{Value, json};

use super::single::LiveResource;
use super::write_failure;
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;
use crate::messages::{
    ApplicationResourceRequest, Empty, NamesObject, ResourceAction, ResourceActionParam,
    ResourceActionRunRequest, ResourceActionRunRequestV2, ResourceActionsListResponse,
};

/// An action's name and parameters.
struct Invocation(String, BTreeMap<String, String>);

pub async fn list(
    call: Call,
    request: ApplicationResourceRequest,
) -> Outcome<ResourceActionsListResponse> {
    let object = match itself(&call, &request.key())? {
        Some(app) => app.to_value(),
        None => LiveResource::of(&call, request.key(), &request.version).await?.object,
    };

    let actions = with_actions(&call, move |actions| actions.list(&object)).await?;
    let actions = actions.into_iter().map(|action| ResourceAction {
        params: action.params.into_iter().map(|it| ResourceActionParam { name: it.name }).collect(),
        name: action.name,
        disabled: action.disabled,
        icon_class: action.icon_class,
        display_name: action.display_name,
    });
    Ok(ResourceActionsListResponse { actions: actions.collect() })
}

pub async fn run(call: Call, request: ResourceActionRunRequest) -> Outcome<Empty> {
    invoke(
        &call,
        request.key(),
        &request.version,
        Invocation(request.action.clone(), BTreeMap::new()),
    )
    .await
}

pub async fn run_with_parameters(
    call: Call,
    request: ResourceActionRunRequestV2,
) -> Outcome<Empty> {
    let parameters = request.resource_action_parameters.iter().cloned();
    let parameters = parameters.map(|parameter| (parameter.name, parameter.value)).collect();
    invoke(&call, request.key(), &request.version, Invocation(request.action.clone(), parameters))
        .await
}

async fn invoke(call: &Call, key: ObjectKey, version: &str, action: Invocation) -> Outcome<Empty> {
    if let Some(app) = itself(call, &key)? {
        return run_on_application(call, app, action).await;
    }

    let description = format!("ran action {} on resource {key}", action.0);
    let live = LiveResource::of(call, key, version).await?;
    let changes = changes_to(call, live.object.clone(), action).await?;

    // Dry runs first, so that an action with a refused change makes none.
    for dry_run in [true, false] {
        let options = WriteOptions { dry_run, ..WriteOptions::default() };
        for change in &changes {
            match change {
                Change::Patch(object) => patch(&live, object, options).await?,
                Change::Create(object) => create(&live, object, options).await?,
            }
        }
    }
    call.record(&*live.destination.app, "ResourceActionRan", &description);
    Ok(Empty {})
}

/// The Application, if the key names it and none of its objects.
fn itself<'a>(call: &'a Call, key: &ObjectKey) -> Outcome<Option<&'a Application>> {
    let app = &**call.application()?;
    let is_named =
        [&key.group, &key.kind, &key.name] == ["argoproj.io", "Application", &app.metadata.name];
    let in_place = key.namespace.is_empty() || key.namespace == app.metadata.namespace;
    Ok((is_named && in_place).then_some(app))
}

async fn run_on_application(call: &Call, app: &Application, action: Invocation) -> Outcome<Empty> {
    let (object, description) = (app.to_value(), format!("ran action {}", action.0));
    let changes = changes_to(call, object.clone(), action).await?;
    let [Change::Patch(wanted)] = &changes[..] else {
        return Err(CallError::invalid("an action on the Application itself can only patch it"));
    };

    if let Some(mut patch) = merge_diff(&object, wanted) {
        patch["metadata"]["uid"] = object["metadata"]["uid"].clone();
        let (name, options) = (app.metadata.object_name(), WriteOptions::default());
        call.hub().applications().patch(&name, Patch::Merge(&patch), &options).await?;
    }

    call.record(app, "ResourceActionRan", &description);
    Ok(Empty {})
}

async fn changes_to(
    call: &Call,
    object: Value,
    Invocation(name, parameters): Invocation,
) -> Outcome<Vec<Change>> {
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

async fn patch(live: &LiveResource, changed: &Value, options: WriteOptions) -> Outcome<()> {
    let LiveResource { destination, resource, key, object } = live;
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

async fn create(live: &LiveResource, object: &Value, options: WriteOptions) -> Outcome<()> {
    let (destination, key) = (&live.destination, ObjectKey::of(object));
    let version = object.text("apiVersion").rsplit('/').next().unwrap_or_default();
    let resource = destination.resource(&key.group, version, &key.kind);
    let resource = resource.ok_or_else(|| CallError::not_found("kind", &key.kind))?;
    if !destination.permits(resource, &key) {
        return Err(CallError::denied().during(&format!("the project does not permit {key}")));
    }

    let created = destination.writer()?.create(resource, &key.namespace, object, &options).await;
    created.map(drop).map_err(|error| write_failure(error, &[object]))
}
