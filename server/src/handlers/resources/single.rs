//! One object of an Application: read, patched or deleted.

use argosy_cluster::{ApiResource, DeleteOptions, Patch, Propagation, WriteOptions};
use argosy_model::{ObjectKey, mask};
use serde_json::Value;

use super::{Destination, tree, write_failure};
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;
use crate::messages::{
    ApplicationResourceDeleteRequest, ApplicationResourcePatchRequest, ApplicationResourceRequest,
    ApplicationResourceResponse, Empty, NamesObject,
};

/// The live object that a request names, proved to belong to the Application.
pub(in crate::handlers) struct LiveResource {
    pub(super) destination: Destination,
    pub resource: ApiResource,
    pub key: ObjectKey,
    pub object: Value,
}

impl LiveResource {
    pub async fn of(call: &Call, key: ObjectKey, version: &str) -> Outcome<Self> {
        let destination = Destination::of(call).await?;

        let foreign = || {
            CallError::invalid(format!(
                "{key} not found as part of application {}",
                destination.app.metadata.name
            ))
        };
        let resource = destination.resource(&key.group, version, &key.kind);
        let resource = resource
            .filter(|resource| destination.permits(resource, &key))
            .ok_or_else(foreign)?
            .clone();
        if !belongs(call, &destination, &key).await? {
            return Err(foreign());
        }
        let object = destination.reader().get(&resource, &key.namespace, &key.name).await?;
        let object = object.ok_or_else(|| CallError::not_found(&key.kind, &key.name))?;
        Ok(Self { destination, resource, key, object })
    }
}

async fn belongs(call: &Call, destination: &Destination, key: &ObjectKey) -> Outcome<bool> {
    if tree::listed(&destination.app).contains_key(key) {
        return Ok(true);
    }
    if tree::members(destination).await?.iter().any(|member| ObjectKey::of(member) == *key) {
        return Ok(true);
    }
    if destination.project.spec.orphaned_resources.is_none() {
        return Ok(false);
    }

    let orphans = call.api.backend().reconciler.orphans(&destination.app).await;
    Ok(orphans.map_err(|error| Code::Unavailable.caused_by(&error))?.contains(key))
}

fn manifest(call: &Call, mut object: Value) -> ApplicationResourceResponse {
    let config = call.api.config();
    let sensitive = config.setting("resource.sensitive.mask.annotations").unwrap_or_default();
    let sensitive: Vec<_> = sensitive.split(',').map(str::trim).collect();
    mask::secret(&mut object);
    mask::secret_annotations(&mut [Some(&mut object)], &sensitive);
    ApplicationResourceResponse { manifest: object.to_string() }
}

pub async fn get(
    call: Call,
    request: ApplicationResourceRequest,
) -> Outcome<ApplicationResourceResponse> {
    Ok(manifest(&call, LiveResource::of(&call, request.key(), &request.version).await?.object))
}

pub async fn patch(
    call: Call,
    request: ApplicationResourcePatchRequest,
) -> Outcome<ApplicationResourceResponse> {
    let LiveResource { destination, resource, key, object } =
        LiveResource::of(&call, request.key(), &request.version).await?;
    let body: Value = serde_json::from_str(&request.patch)
        .map_err(|error| Code::InvalidArgument.caused_by(&error).during("patch"))?;
    let patch = patch_of(&request.patch_type, &body, &object)?;
    let written = destination
        .writer()?
        .patch(&resource, &key.namespace, &key.name, patch, &WriteOptions::default())
        .await;
    let written = written.map_err(|error| write_failure(error, &[&object]))?;
    call.record(&*destination.app, "ResourceUpdated", &format!("patched resource {key}"));
    Ok(manifest(&call, written.object))
}

pub(super) fn patch_of<'a>(kind: &str, body: &'a Value, object: &Value) -> Outcome<Patch<'a>> {
    let reads = |step: &Value| !matches!(step.text("op"), "add" | "remove" | "replace");
    match kind.trim_start_matches("application/").trim_end_matches("-patch+json") {
        // Those steps could copy a value to where it is not masked, or guess at it.
        "json" if mask::is_secret(object) && body.as_array().into_iter().flatten().any(reads) => {
            Err(CallError::invalid("a Secret's patch can only add, remove and replace"))
        }
        "json" => Ok(Patch::Json(body)),
        "merge" | "" => Ok(Patch::Merge(body)),
        "strategic-merge" | "strategic" => Ok(Patch::Strategic(body)),
        _ => Err(CallError::invalid("patchType must be a JSON, merge or strategic merge patch")),
    }
}

pub async fn delete(call: Call, request: ApplicationResourceDeleteRequest) -> Outcome<Empty> {
    let LiveResource { destination, resource, key, object } =
        LiveResource::of(&call, request.key(), &request.version).await?;
    let propagation = match (request.orphan, request.force) {
        (true, _) => Propagation::Orphan,
        (_, true) => Propagation::Background,
        _ => Propagation::Foreground,
    };

    let options = DeleteOptions {
        uid: Some(object.text("metadata.uid").to_owned()),
        propagation,
        ..DeleteOptions::default()
    };
    destination.writer()?.delete(&resource, &key.namespace, &key.name, &options).await?;
    call.record(&*destination.app, "ResourceDeleted", &format!("deleted resource {key}"));
    Ok(Empty {})
}
