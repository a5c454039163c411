//! Desired and live state, as the reconciler sees them. It masks the Secrets.

use argosy_model::{Application, ObjectKey};
use argosy_reconciler::ResourceView;
use serde_json::Value;

use super::RequestedRevisions;
use super::client_diff::for_client_diff;
use crate::api::Call;
use crate::error::{Code, Outcome};
use crate::json::Fields;
use crate::messages::{
    ApplicationManifestQuery, ApplicationServerSideDiffQuery, ApplicationServerSideDiffResponse,
    ManagedResourcesResponse, ManifestResponse, NamesObject, ResourceDiff, ResourcesQuery,
};

/// For each source; empty where it is the target.
fn revisions(app: &Application, query: &ApplicationManifestQuery) -> Outcome<Vec<String>> {
    let requested = RequestedRevisions {
        only: &query.revision,
        several: &query.revisions,
        positions: &query.source_positions,
    };

    requested.by_source(app.spec.deployed_sources().len())
}

pub async fn manifests(call: Call, query: ApplicationManifestQuery) -> Outcome<ManifestResponse> {
    let app = call.application()?;
    let revisions = revisions(app, &query)?;

    let rendered = call.api.backend().reconciler.manifests(app, &revisions).await;
    let manifests = rendered.map_err(|error| Code::FailedPrecondition.caused_by(&error))?;
    Ok(ManifestResponse { manifests: manifests.iter().map(Value::to_string).collect() })
}

async fn inspect(call: &Call, revisions: &[String]) -> Outcome<Vec<ResourceView>> {
    let views = call.api.backend().reconciler.inspect(call.application()?, revisions).await;
    views.map_err(|error| Code::FailedPrecondition.caused_by(&error))
}

/// What a sync to these revisions would change.
pub async fn diff(
    call: Call,
    query: ApplicationManifestQuery,
) -> Outcome<ManagedResourcesResponse> {
    let views = inspect(&call, &revisions(call.application()?, &query)?).await?;

    Ok(ManagedResourcesResponse {
        items: views.iter().filter(|view| view.modified).map(shown).collect(),
    })
}

pub async fn managed_resources(
    call: Call,
    query: ResourcesQuery,
) -> Outcome<ManagedResourcesResponse> {
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let is_wanted = |ResourceView { key, hook, .. }: &&ResourceView| {
        !hook
            && fits(&query.group, &key.group)
            && fits(&query.kind, &key.kind)
            && fits(&query.namespace, &key.namespace)
            && fits(&query.name, &key.name)
    };

    let items = inspect(&call, &[]).await?.iter().filter(is_wanted).map(shown).collect();
    Ok(ManagedResourcesResponse { items })
}

/// Answers from the reconciler's own dry runs. Trying out a caller's manifests with the
/// operator's rights would let a reader probe the cluster.
pub async fn server_side_diff(
    call: Call,
    query: ApplicationServerSideDiffQuery,
) -> Outcome<ApplicationServerSideDiffResponse> {
    let views = inspect(&call, &[]).await?;

    let mut items = Vec::new();
    for manifest in
        query.target_manifests.iter().filter(|text| !matches!(text.as_str(), "" | "null"))
    {
        let target: Value = serde_json::from_str(manifest)
            .map_err(|error| Code::InvalidArgument.caused_by(&error))?;
        let key = ObjectKey::of(&target);
        let view = views.iter().find(|view| view.key == key && !view.hook);
        items.push(side_by_side(&with_target(
            view.cloned().unwrap_or(ResourceView { key, ..ResourceView::default() }),
            target,
        )));
    }

    let answered: Vec<_> = items
        .iter()
        .map(|it: &ResourceDiff| ObjectKey::new(&it.group, &it.kind, &it.namespace, &it.name))
        .collect();
    let is_asked = |view: &ResourceView| {
        !view.hook
            && query.live_resources.iter().any(|live| live.key() == view.key)
            && !answered.contains(&view.key)
    };
    items.extend(
        views.iter().filter(|view| view.target.is_none() && is_asked(view)).map(side_by_side),
    );
    Ok(ApplicationServerSideDiffResponse {
        modified: items.iter().any(|item| item.modified),
        items,
    })
}

/// For another revision's manifest: what a sync would leave now, changed as that manifest differs.
fn with_target(mut view: ResourceView, target: Value) -> ResourceView {
    let Some(change) =
        argosy_model::patch::merge_diff(view.target.as_ref().unwrap_or(&Value::Null), &target)
    else {
        return view;
    };

    let mut predicted =
        view.predicted_live.take().or_else(|| view.normalized_live.clone()).unwrap_or_default();
    json_patch::merge(&mut predicted, &change);
    ResourceView {
        modified: view.normalized_live.as_ref() != Some(&predicted),
        predicted_live: Some(predicted),
        target: Some(target),
        ..view
    }
}

fn shown(view: &ResourceView) -> ResourceDiff {
    let ObjectKey { group, kind, namespace, name } = view.key.clone();
    let (live, predicted) =
        for_client_diff(view.normalized_live.as_ref(), view.predicted_live.as_ref());
    let version = view.live.as_ref().map(|live| live.text("metadata.resourceVersion"));

    ResourceDiff {
        group,
        kind,
        namespace,
        name,
        hook: view.hook,
        modified: view.modified,
        differences: view.differences.iter().map(ToString::to_string).collect(),
        resource_version: version.unwrap_or_default().to_owned(),
        target_state: as_text(view.target.as_ref()),
        live_state: as_text(view.live.as_ref()),
        normalized_live_state: as_text(live.as_ref()),
        predicted_live_state: as_text(predicted.as_ref()),
    }
}

fn side_by_side(view: &ResourceView) -> ResourceDiff {
    ResourceDiff {
        live_state: as_text(view.normalized_live.as_ref()),
        target_state: as_text(view.predicted_live.as_ref().or(view.target.as_ref())),
        ..shown(view)
    }
}

fn as_text(state: Option<&Value>) -> String {
    state.unwrap_or(&Value::Null).to_string()
}
