//! Which version runs where.

use std::collections::BTreeMap;

use argosy_model::conditions::{DEPENDENCY_WAITING, HELD, PINNED, SYNC_WAITING};
use argosy_model::{LabelSelector, SyncStatusCode};

use crate::api::Call;
use crate::error::{CallError, Outcome};
use crate::messages::{FleetEntry, FleetEntryList, FleetQuery};
use crate::web::view::{FleetCell, cluster_names, grid::service_names};

pub fn list(call: &Call, query: &FleetQuery) -> Outcome<FleetEntryList> {
    let selector = LabelSelector::parse(&query.selector)
        .map_err(|error| CallError::invalid(error.to_string()))?;
    let (rights, mut apps) = (call.rights(), call.hub().applications().list());
    apps.retain(|app| {
        selector.matches(&app.metadata.labels) && rights.allow_application("get", app)
    });

    let reconciler = &call.api.backend().reconciler;
    let apps: Vec<_> = apps.into_iter().map(|app| reconciler.with_true_revision(app)).collect();

    // Each set names its services in a way of its own.
    let (clusters, mut by_set) =
        (cluster_names(&call.api.config(), &rights, &apps), BTreeMap::<_, Vec<_>>::new());
    for app in &apps {
        by_set
            .entry(app.owning_set().map(|set| &set.uid))
            .or_default()
            .push(FleetCell::new(app, &clusters));
    }

    let named = by_set.values().flat_map(|cells| service_names(cells).into_iter().zip(cells));
    let mut items: Vec<_> = named
        .map(|(service, cell)| FleetEntry {
            service: service.into(),
            cluster: cell.cluster.into(),
            application: cell.app.qualified_name(call.hub().namespace()),
            revision: cell.running_revision(),
            images: cell.app.status.summary.images.clone(),
            sync: cell.app.status.sync.status.to_string(),
            health: cell.app.status.health.status.to_string(),
            waiting: waiting(cell),
        })
        .collect();

    items.sort_by(|a, b| (&a.service, &a.cluster).cmp(&(&b.service, &b.cluster)));
    Ok(FleetEntryList { items })
}

fn waiting(cell: &FleetCell) -> String {
    let status = &cell.app.status;
    let reasons = status
        .conditions
        .iter()
        .filter(|it| [HELD, PINNED, DEPENDENCY_WAITING, SYNC_WAITING].contains(&it.kind.as_str()));
    let behind = (status.sync.status == SyncStatusCode::OutOfSync)
        .then(|| format!("{} is not synced", cell.target_revision()));

    behind.into_iter().chain(reasons.map(|it| it.message.clone())).collect::<Vec<_>>().join("; ")
}
