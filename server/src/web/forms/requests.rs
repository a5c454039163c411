//! Turns a form about an Application into the API's request.

use argosy_model::names::annotation::DELETION_APPROVED;
use argosy_model::{Info, ObjectKey, ObjectName, SyncOperationResource, Time};
use serde_json::{Value, json};

use crate::error::{CallError, Outcome};
use crate::messages::{
    About, ApplicationDeleteRequest, ApplicationPatchRequest, ApplicationQuery,
    ApplicationResourceDeleteRequest, ApplicationRollbackRequest, ApplicationSyncRequest,
    ResourceActionRunRequestV2,
};
use crate::web::query::Query;
use crate::web::view::parse_resource_id;

const PARAMETER: &str = "parameter.";

pub(super) fn sync(app: &ObjectName, fields: &Query) -> Outcome<ApplicationSyncRequest> {
    let ticked = fields.pairs().filter(|(field, _)| fields.has("partial") && *field == "resource");
    let resources = ticked.map(|(_, id)| {
        let ObjectKey { group, kind, namespace, name } = parse_resource_id(id)?;
        Ok(SyncOperationResource { group, kind, name, namespace })
    });
    let resources = resources.collect::<Outcome<Vec<_>>>()?;

    // To the API, no resources means all of them.
    if fields.has("partial") && resources.is_empty() {
        return Err(CallError::invalid("select at least one resource"));
    }
    let revisions = super::consent::shown_revisions(fields);
    let source_positions = (1..).take(revisions.len()).collect();
    let (revision, revisions, source_positions) = match revisions.as_slice() {
        [only] if !fields.has("several") => (only.clone(), Vec::new(), Vec::new()),
        _ => (String::new(), revisions, source_positions),
    };

    Ok(ApplicationSyncRequest {
        revision,
        revisions,
        source_positions,
        prune: fields.has("prune"),
        dry_run: fields.has("dry_run"),
        resources,
        ..About::about(app)
    })
}

pub(super) fn rollback(app: &ObjectName, fields: &Query) -> Outcome<ApplicationRollbackRequest> {
    let id = fields.get("id").parse().map_err(|_| CallError::invalid("id must be a number"))?;
    Ok(ApplicationRollbackRequest { id, prune: fields.has("prune"), ..About::about(app) })
}

pub(super) fn refresh(app: &ObjectName, fields: &Query) -> ApplicationQuery {
    let kind = if fields.has("hard") { "hard" } else { "normal" };
    ApplicationQuery { refresh: Some(kind.to_owned()), ..About::about(app) }
}

pub(super) fn merge_patch(app: &ObjectName, patch: &Value) -> ApplicationPatchRequest {
    ApplicationPatchRequest {
        patch_type: "merge".to_owned(),
        patch: patch.to_string(),
        ..About::about(app)
    }
}

pub(super) fn deletion_approval(app: &ObjectName) -> ApplicationPatchRequest {
    merge_patch(app, &json!({"metadata": {"annotations": {DELETION_APPROVED: Time::now()}}}))
}

pub(super) fn delete(app: &ObjectName, fields: &Query) -> Outcome<ApplicationDeleteRequest> {
    if fields.get("confirm").trim() != app.name {
        return Err(CallError::invalid(format!("type {} to confirm", app.name)));
    }

    let cascade = match fields.get("resources") {
        "delete" => true,
        "keep" => false,
        _ => return Err(CallError::invalid("choose whether to delete or keep the resources")),
    };
    Ok(ApplicationDeleteRequest { cascade: Some(cascade), ..About::about(app) })
}

pub(super) fn delete_resource(
    app: &ObjectName,
    fields: &Query,
) -> Outcome<ApplicationResourceDeleteRequest> {
    let ObjectKey { group, kind, namespace, name: resource_name } =
        parse_resource_id(fields.get("id"))?;
    Ok(ApplicationResourceDeleteRequest {
        namespace,
        resource_name,
        group,
        kind,
        ..About::about(app)
    })
}

pub(super) fn action(app: &ObjectName, fields: &Query) -> Outcome<ResourceActionRunRequestV2> {
    let ObjectKey { group, kind, namespace, name: resource_name } =
        parse_resource_id(fields.get("id"))?;
    let parameters = fields.pairs().filter_map(|(field, value)| {
        Some(Info { name: field.strip_prefix(PARAMETER)?.to_owned(), value: value.to_owned() })
    });

    Ok(ResourceActionRunRequestV2 {
        group,
        kind,
        namespace,
        resource_name,
        action: fields.get("action").to_owned(),
        resource_action_parameters: parameters.collect(),
        ..About::about(app)
    })
}
