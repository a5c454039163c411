//! What every tab of an Application shows, and what its dialogs need.

use argosy_model::names::annotation::LINK_PREFIX;
use argosy_model::{Application, ObjectName, ResourceStatus, SyncStatusCode};
use serde_json::{Value, json};

use super::history;
use crate::messages::{ApplicationName, ApplicationSyncWindowsResponse};
use crate::rbac::LOGS;
use crate::web::view::{
    FleetCell, conditions, describe_source, is_operating, operation, resource_id, set_path,
    web_link,
};
use crate::web::visit::Visit;

const MAX_SELECTABLE: usize = 500;

pub(super) async fn of(visit: &Visit, app: &Application) -> Value {
    let sync = &app.status.sync;
    let commit = history::commit(visit, sync.revisions.first().unwrap_or(&sync.revision), None);
    let name: ApplicationName = visit.about();
    let (commit, windows) =
        tokio::join!(commit, visit.call_application("GetApplicationSyncWindows", &name));
    let names = visit.cluster_names(&[]);
    let member = FleetCell::new(app, &names);
    let owner = member.owner().map(|owner| ObjectName::new(&app.metadata.namespace, &owner.name));

    json!({
        "app": member.summary(),
        "app_namespace": app.metadata.namespace,
        "project": app.spec.project_name(),
        "namespace": app.spec.destination.namespace,
        "sources": app.spec.deployed_sources().iter().map(describe_source).collect::<Value>(),
        "automation": app.spec.automation(),
        "automated": app.spec.automation().is_some(),
        "owner": owner.map(|owner| json!({"name": owner.name, "path": set_path(&owner)})),
        "commit": commit,
    "compared": {"revision": sync.revision, "revisions": sync.revisions},
        "window_closed": windows.is_ok_and(|windows: ApplicationSyncWindowsResponse| !windows.can_sync),
        "conditions": conditions::of_application(app),
        "links": links(app),
        "operation": operation::describe(app),
        "operating": is_operating(app),
        "resources": resources(&app.status.resources),
        "may": permissions(visit, app),
    })
}

/// These decide only which buttons are offered. The API judges what they send.
fn permissions(visit: &Visit, app: &Application) -> Value {
    let rights = visit.rights();
    let mut may: Value = ["sync", "update", "delete"]
        .into_iter()
        .map(|action| (action, rights.allow_application(action, app)))
        .collect();
    may["logs"] =
        rights.allow(LOGS, "get", &rights.object(&app.spec.project, &app.metadata)).into();
    may
}

fn links(app: &Application) -> Value {
    let annotated = app
        .metadata
        .annotations
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(LINK_PREFIX)?, value)));
    let notes = app.spec.info.iter().map(|info| (info.name.as_str(), &info.value));
    let urls = app.status.summary.external_urls.iter().map(|url| ("Address", url));

    notes
        .chain(annotated)
        .chain(urls)
        .map(|(name, text)| json!({"name": name, "text": text, "url": web_link(text)}))
        .collect()
}

fn resources(all: &[ResourceStatus]) -> Value {
    let differs = |resource: &ResourceStatus| resource.status == Some(SyncStatusCode::OutOfSync);
    let mut managed: Vec<_> = all.iter().filter(|resource| !resource.hook).collect();
    managed.sort_by_key(|resource| (!resource.requires_pruning, !differs(resource)));

    let count = |test: &dyn Fn(&ResourceStatus) -> bool| {
        managed.iter().filter(|resource| test(resource)).count()
    };
    let listed = managed.iter().take(MAX_SELECTABLE).map(|resource| {
        json!({
            "id": resource_id(&resource.key()), "kind": resource.kind, "name": resource.name, "differs": differs(resource),
            "prune": resource.requires_pruning, "unconfirmed": resource.requires_deletion_confirmation,
        })
    });

    json!({
        "total": managed.len(), "differing": count(&differs), "to_prune": count(&|resource| resource.requires_pruning),
        "unconfirmed": count(&|resource| resource.requires_deletion_confirmation), "listed": listed.collect::<Value>(),
    })
}
