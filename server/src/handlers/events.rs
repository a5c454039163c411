//! Kubernetes Events about one object.

use argosy_cluster::{ApiResource, Client, ListOptions};
use argosy_model::ObjectMeta;

use super::resources::{Destination, tree};
use crate::api::{Call, List};
use crate::error::{CallError, Outcome};
use crate::json::Fields;
use crate::messages::{ApplicationResourceEventsQuery, ApplicationSetQuery, Event, ProjectQuery};

pub async fn of_application(
    call: Call,
    query: ApplicationResourceEventsQuery,
) -> Outcome<List<Event>> {
    let [namespace, name, uid] =
        [&query.resource_namespace, &query.resource_name, &query.resource_uid];
    if name.is_empty() && uid.is_empty() {
        return about(&call, &call.application()?.metadata).await;
    }

    let destination = Destination::of(&call).await?;
    let members = tree::members(&destination).await?;
    let named = |object: &&serde_json::Value| {
        object.text("metadata.name") == name
            && object.text("metadata.namespace") == namespace
            && (uid.is_empty() || object.text("metadata.uid") == uid)
    };

    let Some(object) = members.iter().find(named) else {
        return Err(CallError::invalid(format!(
            "{name} not found as part of application {}",
            destination.app.metadata.name
        )));
    };
    list(destination.reader(), namespace, object.text("metadata.uid")).await
}

pub async fn of_application_set(call: Call, _: ApplicationSetQuery) -> Outcome<List<Event>> {
    about(&call, &call.application_set()?.metadata).await
}

pub async fn of_project(call: Call, query: ProjectQuery) -> Outcome<List<Event>> {
    about(&call, &super::project::named(&call, &query.name).await?.metadata).await
}

async fn about(call: &Call, object: &ObjectMeta) -> Outcome<List<Event>> {
    list(call.hub().client(), &object.namespace, &object.uid).await
}

async fn list(client: &Client, namespace: &str, uid: &str) -> Outcome<List<Event>> {
    let options = ListOptions {
        field_selector: format!("involvedObject.uid={uid}"),
        ..ListOptions::default()
    };
    let events = client.list(&ApiResource::events(), namespace, &options).await?;
    Ok(events.into_iter().map(Event).collect())
}
