//! Applications themselves. What they deploy is in `resources`.

mod client_diff;
pub(crate) mod compare;
pub(crate) mod delete;
pub(crate) mod operation;
mod pin;
pub(crate) mod query;
#[cfg(test)]
mod tests;
mod validate;
pub(crate) mod verdict;
pub(crate) mod write;

use std::sync::Arc;

use argosy_model::{AppProject, Application, Cluster};

use crate::api::Call;
use crate::error::{CallError, Code, Outcome};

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

/// The revisions that a request asks for: `only` for a single source, or `several`, each for the
/// source at its place in `positions`.
struct RequestedRevisions<'a> {
    only: &'a str,
    several: &'a [String],
    positions: &'a [i64],
}

impl RequestedRevisions<'_> {
    /// One revision for each source; an empty one stands for its `targetRevision`.
    fn by_source(&self, sources: usize) -> Outcome<Vec<String>> {
        if self.positions.len() != self.several.len() {
            return Err(CallError::invalid("sourcePositions and revisions must be equally long"));
        }

        let mut revisions = vec![String::new(); sources];
        for (position, revision) in self.positions.iter().zip(self.several) {
            let index =
                usize::try_from(*position).ok().and_then(|position| position.checked_sub(1));
            let outside = || {
                CallError::invalid(format!("source position {position} is not in 1 to {sources}"))
            };
            index
                .and_then(|index| revisions.get_mut(index))
                .ok_or_else(outside)?
                .clone_from(revision);
        }

        match (&mut revisions[..], self.only) {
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
}
