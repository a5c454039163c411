//! Kubernetes Events about one object.

use argosy_cluster::{ApiResource, Client, ListOptions};
use argosy_model::ObjectMeta;

use super::resources::{Destination, tree};
use crate::api::{Call, Reply};
use crate::error::{CallError, Outcome};
use crate::json::Fields;

pub async fn of_application(call: Call) -> Outcome<Reply> {
    let [namespace, name, uid] =
        ["resourceNamespace", "resourceName", "resourceUID"].map(|field| call.text(field));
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

pub async fn of_application_set(call: Call) -> Outcome<Reply> {
    about(&call, &call.application_set()?.metadata).await
}

pub async fn of_project(call: Call) -> Outcome<Reply> {
    about(&call, &super::project::named(&call).await?.metadata).await
}

async fn about(call: &Call, object: &ObjectMeta) -> Outcome<Reply> {
    list(call.hub().client(), &object.namespace, &object.uid).await
}

async fn list(client: &Client, namespace: &str, uid: &str) -> Outcome<Reply> {
    let options = ListOptions {
        field_selector: format!("involvedObject.uid={uid}"),
        ..ListOptions::default()
    };
    Ok(Reply::items(client.list(&ApiResource::events(), namespace, &options).await?))
}
