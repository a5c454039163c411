//! Pins that a person sets, by rolling back or by syncing a pinned Application elsewhere.

use std::sync::Arc;

use argosy_cluster::{Patch, WriteOptions};
use argosy_model::sync::RequestedSources;
use argosy_model::{
    API_VERSION, Application, ObjectMeta, OwnerReference, Pin, PinSpec, Release, Resource,
};

use crate::api::Call;
use crate::error::{Code, Outcome};

/// The Application as it is synced: with the spec of its pin, and that pin's revisions.
pub(super) fn as_pinned(
    call: &Call,
    app: &Arc<Application>,
) -> (Arc<Application>, Option<Vec<String>>) {
    match call.hub().gates().pin_of(app) {
        Some(pin) => (Arc::new(pin.release.put_into(app)), Some(pin.release.revisions)),
        None => (app.clone(), None),
    }
}

/// Keeps the Application at these sources until what it would run otherwise changes.
pub(super) async fn set(
    call: &Call,
    app: &Arc<Application>,
    sources: &RequestedSources,
    is_rollback: bool,
) -> Outcome<()> {
    let gates = call.hub().gates();
    let earlier = gates.manual_pin(app).map(|pin| pin.spec.in_place_of.clone());
    let released =
        || gates.with_member(app, |member| Some(member.pinned_version()?.release.clone()))?;
    let compared = RequestedSources::of_status(app).filter(|_| app.is_compared_with_spec());
    let in_git = || Release::of(app, &compared.unwrap_or_else(|| RequestedSources::of_spec(app)));

    let ObjectMeta { name, namespace, uid, .. } = app.metadata.clone();
    let owner = OwnerReference {
        api_version: API_VERSION.into(),
        kind: Application::KIND.into(),
        name: name.clone(),
        uid,
        ..OwnerReference::default()
    };
    let pin = Pin {
        metadata: ObjectMeta {
            name,
            namespace,
            owner_references: vec![owner],
            ..ObjectMeta::default()
        },
        spec: PinSpec {
            release: Release::of(&as_pinned(call, app).0, sources),
            in_place_of: earlier.or_else(released).unwrap_or_else(in_git),
            is_rollback,
            requested_by: call.caller.username.clone(),
        },
    }
    .to_value();

    let written = match gates.pins.create(&pin).await {
        Err(error) if error.is_conflict() => {
            let paths = ["/spec", "/metadata/ownerReferences"];
            let patch = paths.iter().map(|path| serde_json::json!({"op": "add", "path": path, "value": pin.pointer(path)})).collect();
            gates
                .pins
                .patch(&app.metadata.object_name(), Patch::Json(&patch), &WriteOptions::default())
                .await
        }
        created => created,
    };
    match written {
        Err(error) if error.is_not_found() => Err(Code::FailedPrecondition.because("an automated sync would undo this, and pins need the CRDs that `argosy crds --own` prints")),
        written => Ok(written.map(drop)?),
    }
}
