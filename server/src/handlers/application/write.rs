//! Creates and changes Applications. Status and operation are never the client's to write.

use std::sync::Arc;

use argosy_model::names::annotation::{
    DEPENDS_ON, NOTIFIED_THROUGH, RECENT_OPERATIONS, SYNC_RECORD,
};
use argosy_model::sync::Dependency;
use argosy_model::{Application, ApplicationSpec, ObjectMeta, Resource};
use serde_json::Value;

use super::validate;
use crate::api::{Call, find};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::{self, differences, modify};
use crate::json::Fields;
use crate::messages::{
    ApplicationCreateRequest, ApplicationPatchRequest, ApplicationUpdateRequest,
    ApplicationUpdateSpecRequest, Whole,
};
use crate::names::check_name;
use crate::rbac::APPLICATIONS;

const MAX_PATCH_COPIES: usize = 4;

type Rewrite<'a> = &'a (dyn Fn(&Application) -> Outcome<Application> + Sync);

/// The Application in the request, as policies name it.
pub fn requested(call: &Call, request: &ApplicationCreateRequest) -> Outcome<String> {
    let app = request.application.as_ref().ok_or_else(|| missing("application"))?;
    check_name("metadata.name", &app.metadata.name)?;
    Ok(call.rights().object(&app.spec.project, &app.metadata))
}

pub async fn create(call: Call, request: ApplicationCreateRequest) -> Outcome<Whole<Application>> {
    let store = call.hub().applications();
    let Application { metadata, mut spec, .. } = request.application.unwrap_or_default();
    let render = request.validate.unwrap_or(true);
    validate::normalize(&mut spec);

    let metadata = edit::fresh_metadata(metadata, call.hub().namespace());
    if !store.namespaces().contains(&metadata.namespace) {
        return Err(CallError::denied()
            .during(&format!("namespace {} is not enabled for Applications", metadata.namespace)));
    }

    let app = Application { metadata, spec, ..Application::default() };
    check_dependencies(&call, &app.metadata)?;
    validate::check(&call, &app, render).await?;
    match store.create(&app.to_value()).await {
        Ok(created) => {
            call.record(&*created, "ResourceCreated", "created application");
            Ok(Whole(created))
        }
        Err(error) if error.code() == Some(409) => {
            upsert(&call, &app, request.upsert, render).await.map(Whole)
        }
        Err(error) => Err(error.into()),
    }
}

async fn upsert(
    call: &Call,
    wanted: &Application,
    may_update: bool,
    render: bool,
) -> Outcome<Arc<Application>> {
    let existing = find(call.hub().applications(), &wanted.metadata.object_name()).await;
    let existing =
        existing.ok_or_else(|| Code::Aborted.because("it was deleted meanwhile; try again"))?;
    let merge = |current: &Application| {
        let metadata = edit::upserted(&current.metadata, &wanted.metadata);
        Ok(Application { metadata, spec: wanted.spec.clone(), ..Application::default() })
    };
    let mut stored = Application::clone(&existing);
    validate::normalize(&mut stored.spec);
    if differences(&stored, &merge(&stored)?).is_empty() {
        return Ok(existing);
    }
    if !may_update {
        return Err(edit::needs_upsert("application"));
    }
    if !call.rights().allow_application("update", &existing) {
        return Err(CallError::denied());
    }
    rewrite(call, &existing, &merge, render).await
}

pub async fn update(call: Call, request: ApplicationUpdateRequest) -> Outcome<Whole<Application>> {
    let wanted = request.application.filter(|app| app.spec != ApplicationSpec::default());
    let wanted = wanted.ok_or_else(|| missing("application.spec"))?;

    let render = request.validate.unwrap_or(true);
    rewrite(&call, call.application()?, &|_| Ok(wanted.clone()), render).await.map(Whole)
}

pub async fn update_spec(
    call: Call,
    request: ApplicationUpdateSpecRequest,
) -> Outcome<ApplicationSpec> {
    let spec = request.spec.ok_or_else(|| missing("spec"))?;
    let with_spec =
        |current: &Application| Ok(Application { spec: spec.clone(), ..current.clone() });

    let render = request.validate.unwrap_or(true);
    Ok(rewrite(&call, call.application()?, &with_spec, render).await?.spec.clone())
}

pub async fn patch(call: Call, request: ApplicationPatchRequest) -> Outcome<Whole<Application>> {
    let apply = |current: &Application| patched(current, &request.patch_type, &request.patch);
    rewrite(&call, call.application()?, &apply, true).await.map(Whole)
}

pub(super) fn patched(app: &Application, kind: &str, text: &str) -> Outcome<Application> {
    let invalid =
        |error: &dyn std::error::Error| Code::InvalidArgument.caused_by(error).during("patch");
    let patch: Value = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    let mut object = app.to_value();
    match kind {
        "merge" => json_patch::merge(&mut object, &patch),
        "json" | "" => {
            check_growth(&patch)?;
            let steps: json_patch::Patch =
                serde_json::from_value(patch).map_err(|error| invalid(&error))?;
            json_patch::patch(&mut object, &steps).map_err(|error| invalid(&error))?;
        }
        other => {
            return Err(CallError::invalid(format!(
                "patchType must be json or merge, not {other:?}"
            )));
        }
    }

    let patched = Application::from_json(object.to_string().as_bytes())?;
    if patched.metadata.object_name() != app.metadata.object_name() {
        return Err(CallError::invalid("a patch cannot change the name or the namespace"));
    }
    Ok(patched)
}

/// Each copy can double the document, and each step can nest it deeper than a stack allows.
fn check_growth(patch: &Value) -> Outcome<()> {
    const MAX_DEPTH: usize = 32;
    let steps = patch.as_array().map_or(&[][..], Vec::as_slice);
    let moving = steps.iter().filter(|step| matches!(step.text("op"), "copy" | "move")).count();
    if moving > MAX_PATCH_COPIES
        || steps.iter().any(|step| step.text("path").matches('/').count() > MAX_DEPTH)
    {
        let limits = format!("{MAX_PATCH_COPIES} copies or moves, and paths {MAX_DEPTH} deep");
        return Err(CallError::invalid(format!("a patch may have at most {limits}")));
    }

    Ok(())
}

/// A condition tells how a dependency does, so its author must be allowed to read it. One that is
/// missing is refused alike.
fn check_dependencies(call: &Call, dependent: &ObjectMeta) -> Outcome<()> {
    let terms =
        Dependency::all_of(dependent).map_err(|error| CallError::invalid(error.to_string()))?;
    let rights = call.rights();
    if terms.is_empty() || rights.allow(APPLICATIONS, "get", "*/*") {
        return Ok(());
    }

    let apps = call.hub().applications().list();
    for term in terms {
        let mut named = apps.iter().filter(|app| term.names(app)).peekable();
        if named.peek().is_none() || !named.all(|app| rights.allow_application("get", app)) {
            return Err(CallError::denied()
                .during(&format!("{DEPENDS_ON}: {term} must exist, and be yours to read")));
        }
    }
    Ok(())
}

fn missing(field: &str) -> CallError {
    CallError::invalid(format!("{field} is missing"))
}

/// What the engines record in annotations is as little the client's to write as the status.
fn keep_records(wanted: &mut Application, current: &Application) {
    for key in [SYNC_RECORD, RECENT_OPERATIONS, NOTIFIED_THROUGH] {
        let annotations = &mut wanted.metadata.annotations;
        annotations.remove(key);
        annotations
            .extend(current.metadata.annotation(key).map(|value| (key.into(), value.into())));
    }
}

async fn rewrite(
    call: &Call,
    app: &Arc<Application>,
    change: Rewrite<'_>,
    render: bool,
) -> Outcome<Arc<Application>> {
    let wanted_from = |current: &Application| {
        let mut wanted = change(current)?;
        wanted.metadata.namespace.clone_from(&current.metadata.namespace);
        keep_records(&mut wanted, current);
        validate::normalize(&mut wanted.spec);
        Ok::<_, CallError>(wanted)
    };

    let wanted = wanted_from(app)?;
    if let Some(set) = call.api.backend().generators.would_revert(app, &wanted) {
        return Err(Code::FailedPrecondition.because(format!(
            "ApplicationSet {set} would revert this edit. Change its template, stop syncs with \
             `argosy hold add`, or go back with `argosy app rollback`"
        )));
    }
    if wanted.metadata.annotation(DEPENDS_ON) != app.metadata.annotation(DEPENDS_ON) {
        check_dependencies(call, &wanted.metadata)?;
    }

    let moves = wanted.spec.project != app.spec.project_name();
    if moves && !call.rights().allow_application("create", &wanted) {
        return Err(CallError::denied());
    }

    let same_sources = wanted.spec.sources() == app.spec.sources()
        && wanted.spec.source_hydrator == app.spec.source_hydrator;
    validate::check(call, &wanted, render && (moves || !same_sources)).await?;

    let decide = |current: &Application| match wanted_from(current)? {
        now if now.spec == wanted.spec => Ok(differences(current, &now)),
        _ => Err(Code::Aborted.because("the spec changed meanwhile; try again")),
    };
    let updated = modify(call.hub().applications(), app, &decide).await?;
    call.record(&*updated, "ResourceUpdated", "updated application spec");
    Ok(updated)
}
