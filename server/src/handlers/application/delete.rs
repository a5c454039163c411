//! Deletes an Application. Its finalizer tells the reconciler what becomes of the resources.

use argosy_cluster::DeleteOptions;
use argosy_model::Application;
use argosy_model::names::finalizer::RESOURCES as CASCADE;

use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::handlers::edit::modify;
use crate::messages::{ApplicationDeleteRequest, Empty};

pub async fn delete(call: Call, request: ApplicationDeleteRequest) -> Outcome<Empty> {
    let (store, app) = (call.hub().applications(), call.application()?);
    let (cascade, policy) = (request.cascade.unwrap_or(true), &request.propagation_policy);
    // The watch may not show a finalizer that was only just added, so a write is never skipped.
    let decide = |current: &Application| {
        Ok(vec![("/metadata/finalizers", finalizers(current, cascade, policy)?.into())])
    };
    modify(store, app, &decide).await?;

    let options = DeleteOptions { uid: Some(app.metadata.uid.clone()), ..DeleteOptions::default() };
    store.delete(&app.metadata.object_name(), &options).await?;
    call.record(&**app, "ResourceDeleted", "deleted application");
    Ok(Empty {})
}

pub(super) fn finalizers(app: &Application, cascade: bool, policy: &str) -> Outcome<Vec<String>> {
    let present = &app.metadata.finalizers;
    let wanted = match (cascade, policy.to_ascii_lowercase().as_str()) {
        (false, "") => None,
        (false, _) => return Err(CallError::invalid("a propagation policy needs cascading")),
        (true, "") => Some(
            present
                .iter()
                .find(|name| name.starts_with(CASCADE))
                .map_or(CASCADE, String::as_str)
                .to_owned(),
        ),
        (true, policy @ ("foreground" | "background")) => Some(format!("{CASCADE}/{policy}")),
        (true, _) => {
            return Err(CallError::invalid("propagationPolicy must be foreground or background"));
        }
    };

    if cascade && app.metadata.deletion_timestamp.is_some() {
        // Kubernetes accepts no new finalizer now.
        return Ok(present.clone());
    }
    Ok(present.iter().filter(|name| !name.starts_with(CASCADE)).cloned().chain(wanted).collect())
}
