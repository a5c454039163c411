//! Makes sure that what a form does is what its dialog showed.

use argosy_model::Application;
use argosy_model::sync::RequestedSources;
use serde_json::{Value, json};

use crate::error::{Code, Outcome};
use crate::web::query::Query;
use crate::web::view::{resource_id, short_revisions};
use crate::web::visit::Visit;

/// The revision of each source, as the dialog had it.
pub(super) fn shown_revisions(fields: &Query) -> Vec<String> {
    let shown = fields.pairs().filter(|(field, value)| *field == "revision" && !value.is_empty());
    shown.map(|(_, revision)| revision.to_owned()).collect()
}

pub(super) fn check_revisions(app: &Application, fields: &Query) -> Outcome<()> {
    let (sync, shown) = (&app.status.sync, shown_revisions(fields));
    if shown.is_empty() || shown == sync.revisions || shown == [sync.revision.as_str()] {
        return Ok(());
    }

    let now = short_revisions(&sync.revision, &sync.revisions);
    Err(Code::Aborted.because(format!("its source has moved to {now}; open this dialog again")))
}

/// The answer that asks for a second look, unless the form prunes just what it has listed.
pub(super) async fn question_on_pruning(
    visit: &Visit,
    app: &Application,
    sources: Option<RequestedSources>,
) -> Outcome<Option<Value>> {
    let fields = &visit.query;
    if !fields.has("prune") || fields.has("dry_run") {
        return Ok(None);
    }

    let prunable = visit.api.backend().reconciler.prunable(app, sources).await;
    let mut going = prunable.map_err(|error| Code::FailedPrecondition.caused_by(&error))?;
    if fields.has("partial") {
        going.retain(|key| {
            fields.pairs().any(|(field, id)| field == "resource" && id == resource_id(key))
        });
    }

    let token = going.iter().map(resource_id).collect::<Vec<_>>().join(" ");
    let names: Vec<_> = going
        .iter()
        .map(|key| {
            format!(
                "{} {}",
                key.kind,
                [&*key.namespace, &key.name].join("/").trim_start_matches('/')
            )
        })
        .collect();
    let is_settled = going.is_empty() || token == fields.get("pruned");

    Ok((!is_settled).then(|| json!({"pruned": {"token": token, "names": names}})))
}
