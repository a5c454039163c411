//! Applications themselves. What they deploy is in `resources`.

pub(crate) mod compare;
pub(crate) mod delete;
pub(crate) mod operation;
pub(crate) mod query;
#[cfg(test)]
mod tests;
mod validate;
pub(crate) mod write;

use std::sync::Arc;

use argosy_model::{AppProject, Application, Cluster};

use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::json::Fields;

/// Does not say which of the two it is, since the caller may not be allowed to see the project.
pub(super) fn project_of(call: &Call, app: &Application) -> Outcome<Arc<AppProject>> {
    let name = app.spec.project_name();
    let admits = |project: &Arc<AppProject>| {
        project.permits_app_namespace(&app.metadata.namespace, call.hub().namespace())
    };
    call.hub().project(name).ok().filter(admits).ok_or_else(|| {
        CallError::invalid(format!(
            "app is not allowed in project {name:?}, or the project does not exist"
        ))
    })
}

pub(super) fn cluster_of(call: &Call, app: &Application) -> Outcome<Arc<Cluster>> {
    let cluster = call.api.config().cluster_for(&app.spec.destination);
    cluster.map_err(|error| Code::InvalidArgument.caused_by(&error))
}

/// One revision for each source; an empty one stands for its `targetRevision`.
fn requested_revisions(request: &impl Fields, sources: usize) -> Outcome<Vec<String>> {
    let mut revisions = vec![String::new(); sources];
    let (positions, given) = (request.items("sourcePositions"), request.texts("revisions"));
    if positions.len() != given.len() {
        return Err(CallError::invalid("sourcePositions and revisions must be equally long"));
    }
    for (position, revision) in positions.iter().zip(given) {
        let index =
            position.as_u64().and_then(|position| usize::try_from(position).ok()?.checked_sub(1));
        let slot = index.and_then(|index| revisions.get_mut(index));
        *slot.ok_or_else(|| {
            CallError::invalid(format!("source position {position} is not in 1 to {sources}"))
        })? = revision;
    }
    match (&mut revisions[..], request.text("revision")) {
        (_, "") => {}
        ([only], revision) => revision.clone_into(only),
        _ => {
            return Err(CallError::invalid(
                "with several sources, give revisions and sourcePositions",
            ));
        }
    }
    Ok(revisions)
}
