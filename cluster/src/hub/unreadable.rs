//! Puts a condition on a resource that does not parse, as no engine will ever see it.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::{Application, ObjectMeta, Resource, Time};
use serde_json::json;

use crate::{ApiError, ApiResource, Client, Patch, Store, WriteOptions};

const RETRY_AFTER: Duration = Duration::from_secs(10);

pub(super) async fn flag<T: Resource>(store: Arc<Store<T>>, client: Client) {
    let resource = ApiResource::of::<T>();
    loop {
        store.found_unreadable.notified().await;
        let mut failed = false;
        for (about, problem) in store.unreadable() {
            if let Err(error) = put_condition(&client, &resource, &about, &problem).await {
                tracing::warn!(name = about.name, %error, "could not report that it does not parse");
                failed = true;
            }
        }
        if failed {
            tokio::time::sleep(RETRY_AFTER).await;
            store.found_unreadable.notify_one();
        }
    }
}

async fn put_condition(
    client: &Client,
    resource: &ApiResource,
    about: &ObjectMeta,
    problem: &str,
) -> Result<(), ApiError> {
    let ObjectMeta { namespace, name, resource_version, .. } = about;
    let message = format!("this {} cannot be read: {problem}", resource.kind);
    let Some(stored) = client.get(resource, namespace, name).await? else { return Ok(()) };
    if stored["status"]["conditions"][0]["message"] == message {
        return Ok(());
    }

    let mut condition = json!({"message": message, "lastTransitionTime": Time::now()});
    let mut options = WriteOptions::default();
    if resource.kind == Application::KIND {
        condition["type"] = "InvalidSpecError".into();
    } else {
        condition["type"] = "ErrorOccurred".into();
        condition["status"] = "True".into();
        condition["reason"] = "InvalidSpec".into();
        options.subresource = Some("status");
    }

    let patch = json!({
        "metadata": {"resourceVersion": resource_version},
        "status": {"conditions": [condition]},
    });

    match client.patch_raw(resource, namespace, name, Patch::Merge(&patch), &options).await {
        // It has changed since, and the watch will bring the new version.
        Err(error) if error.is_conflict() => Ok(()),
        outcome => outcome.map(drop),
    }
}
