//! Creates and changes Applications. Status and operation are never the client's to write.

use std::sync::Arc;

use argosy_model::names::annotation::{NOTIFIED_THROUGH, RECENT_OPERATIONS, SYNC_RECORD};
use argosy_model::{Application, ApplicationSpec, Resource};
use serde_json::Value;

use super::validate;
use crate::api::{Call, Reply, find};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::{self, differences, modify};
use crate::json::{Fields, to_json};
use crate::names::check_name;

const MAX_PATCH_COPIES: usize = 4;

type Rewrite<'a> = &'a (dyn Fn(&Application) -> Outcome<Application> + Sync);

/// The Application in the request, as policies name it.
pub fn requested(call: &Call) -> Outcome<String> {
    let [project, namespace, name] =
        ["application.spec.project", "application.metadata.namespace", "application.metadata.name"]
            .map(|path| call.text(path));
    check_name("metadata.name", name)?;
    Ok(call.rights().object_named(project, namespace, name))
}

pub async fn create(call: Call) -> Outcome<Reply> {
    let store = call.hub().applications();
    let Application { metadata, mut spec, .. } = call.typed("application")?;
    validate::normalize(&mut spec);
    let metadata = edit::fresh_metadata(metadata, call.hub().namespace());
    if !store.namespaces().contains(&metadata.namespace) {
        return Err(CallError::denied()
            .during(&format!("namespace {} is not enabled for Applications", metadata.namespace)));
    }
    let app = Application { metadata, spec, ..Application::default() };
    validate::check(&call, &app, wants_render(&call)).await?;
    match store.create(&app.to_value()).await {
        Ok(created) => {
            call.record(&*created, "ResourceCreated", "created application");
            Ok(created.to_value().into())
        }
        Err(error) if error.code() == Some(409) => upsert(&call, &app).await,
        Err(error) => Err(error.into()),
    }
}

async fn upsert(call: &Call, wanted: &Application) -> Outcome<Reply> {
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
        return Ok(existing.to_value().into());
    }
    if !call.flag("upsert") {
        return Err(edit::needs_upsert("application"));
    }
    if !call.rights().allow_application("update", &existing) {
        return Err(CallError::denied());
    }
    Ok(rewrite(call, &existing, &merge).await?.to_value().into())
}

pub async fn update(call: Call) -> Outcome<Reply> {
    require(&call, "application.spec")?;
    let wanted: Application = call.typed("application")?;
    Ok(rewrite(&call, call.application()?, &|_| Ok(wanted.clone())).await?.to_value().into())
}

pub async fn update_spec(call: Call) -> Outcome<Reply> {
    require(&call, "spec")?;
    let spec: ApplicationSpec = call.typed("spec")?;
    let with_spec =
        |current: &Application| Ok(Application { spec: spec.clone(), ..current.clone() });
    Ok(to_json(&rewrite(&call, call.application()?, &with_spec).await?.spec).into())
}

pub async fn patch(call: Call) -> Outcome<Reply> {
    let apply =
        |current: &Application| patched(current, call.text("patchType"), call.text("patch"));
    Ok(rewrite(&call, call.application()?, &apply).await?.to_value().into())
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

fn require(call: &Call, field: &str) -> Outcome<()> {
    if call.at(field).is_null() {
        Err(CallError::invalid(format!("{field} is missing")))
    } else {
        Ok(())
    }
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

fn wants_render(call: &Call) -> bool {
    call.at("validate").as_bool().unwrap_or(true)
}

async fn rewrite(
    call: &Call,
    app: &Arc<Application>,
    change: Rewrite<'_>,
) -> Outcome<Arc<Application>> {
    let wanted_from = |current: &Application| {
        let mut wanted = change(current)?;
        wanted.metadata.namespace.clone_from(&current.metadata.namespace);
        keep_records(&mut wanted, current);
        validate::normalize(&mut wanted.spec);
        Ok::<_, CallError>(wanted)
    };
    let wanted = wanted_from(app)?;
    let moves = wanted.spec.project != app.spec.project_name();
    if moves && !call.rights().allow_application("create", &wanted) {
        return Err(CallError::denied());
    }
    let same_sources = wanted.spec.sources() == app.spec.sources()
        && wanted.spec.source_hydrator == app.spec.source_hydrator;
    validate::check(call, &wanted, wants_render(call) && (moves || !same_sources)).await?;
    let decide = |current: &Application| match wanted_from(current)? {
        now if now.spec == wanted.spec => Ok(differences(current, &now)),
        _ => Err(Code::Aborted.because("the spec changed meanwhile; try again")),
    };
    let updated = modify(call.hub().applications(), app, &decide).await?;
    call.record(&*updated, "ResourceUpdated", "updated application spec");
    Ok(updated)
}
