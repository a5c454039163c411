//! Starts and stops operations, which the reconciler carries out.

use std::sync::Arc;

use argosy_model::{
    AppProject, Application, ApplicationSource, Operation, OperationInitiator, Resource,
    SyncOperation, SyncStrategy, SyncStrategyApply,
};
use argosy_sources::Refresh;
use chrono::Utc;
use futures::future::try_join_all;
use serde_json::Value;

use super::{cluster_of, project_of, requested_revisions};
use crate::api::{Call, Reply};
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::{Changes, modify};
use crate::json::{Fields, to_json};

fn refusal(reason: impl Into<String>) -> CallError {
    Code::FailedPrecondition.because(reason)
}

pub async fn sync(call: Call) -> Outcome<Reply> {
    let app = call.application()?;
    let project = project_of(&call, app)?;
    check_windows(&call, app, &project)?;
    let sources = app.spec.deployed_sources().into_owned();
    let revisions = requested_revisions(&call, sources.len())?;
    check_overrides(&call, app, &project, &sources, &revisions)?;
    let pinning = sources
        .iter()
        .zip(revisions)
        .map(|(source, revision)| pinned(&call, &project, source, revision));
    let revisions = try_join_all(pinning).await?;
    let partial = if call.items("resources").is_empty() { "" } else { "partial " };
    let deed = match call.items("manifests") {
        [] => format!("initiated {partial}sync to {}", revisions.join(",")),
        _ => format!("initiated {partial}sync locally"),
    };
    let build = |current: &Application| {
        if current.spec.deployed_sources() != sources {
            return Err(Code::Aborted.because("the sources changed meanwhile; try again"));
        }
        let operation = sync_operation(&call, current, revisions.clone())?;
        check_replace(&operation, call.api.options().forbids_replace).map(|()| operation)
    };
    start(&call, app, &build, &deed).await
}

pub(super) fn check_replace(operation: &Operation, is_forbidden: bool) -> Outcome<()> {
    let mut options = operation.sync.iter().flat_map(|sync| &sync.sync_options);
    if is_forbidden && options.any(|option| option.trim() == "Replace=true") {
        return Err(refusal("sync with replace is disabled by server.sync.replace.allowed"));
    }
    Ok(())
}

fn check_windows(call: &Call, app: &Application, project: &AppProject) -> Outcome<()> {
    if project.spec.sync_windows.is_empty() {
        return Ok(());
    }
    match project.sync_permitted(app, &*cluster_of(call, app)?, true, Utc::now()) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Code::PermissionDenied.because("cannot sync: blocked by sync window")),
        Err(error) => Err(Code::PermissionDenied.caused_by(&error).during("cannot sync")),
    }
}

/// Deploying anything but what the spec names needs more, and an automated sync would undo it.
fn check_overrides(
    call: &Call,
    app: &Application,
    project: &AppProject,
    sources: &[ApplicationSource],
    revisions: &[String],
) -> Outcome<()> {
    let local = !call.items("manifests").is_empty();
    let elsewhere = sources.iter().zip(revisions).any(|(source, revision)| {
        !revision.is_empty()
            && *revision != source.target_revision
            && !(revision == "HEAD" && source.target_revision.is_empty())
    });
    let strict = call
        .api
        .config()
        .requires("application.sync.requireOverridePrivilegeForRevisionSync", false);
    if (local || (elsewhere && strict)) && !call.rights().allow_application("override", app) {
        return Err(CallError::denied());
    }
    if local && !project.spec.signature_keys.is_empty() {
        return Err(refusal("cannot sync local manifests: the project requires signed commits"));
    }
    if (local || elsewhere) && app.spec.automation().is_some() && !call.flag("dryRun") {
        return Err(refusal(
            "cannot sync to another revision or to local manifests while auto-sync is enabled",
        ));
    }
    Ok(())
}

/// A branch becomes the commit that it names now, so that what is deployed is what was asked for.
/// The command line leaves that to the operator: its machine may not reach the repository.
async fn pinned(
    call: &Call,
    project: &AppProject,
    source: &ApplicationSource,
    revision: String,
) -> Outcome<String> {
    let is_git = source.chart.is_empty() && !source.repo_url.starts_with("oci://");
    if !is_git
        || call.is_trusted()
        || !project.permits_source(source)
        || !call.items("manifests").is_empty()
    {
        return Ok(revision);
    }
    let revision = if revision.is_empty() { &source.target_revision } else { &revision };
    let sources = &call.api.backend().sources;
    let snapshot =
        sources.snapshot(&source.repo_url, revision, &project.metadata.name, Refresh::Normal).await;
    Ok(snapshot.map_err(|error| Code::FailedPrecondition.caused_by(&error))?.revision().to_owned())
}

pub(super) fn sync_operation(
    request: &impl Fields,
    app: &Application,
    mut revisions: Vec<String>,
) -> Outcome<Operation> {
    let policy = app.spec.sync_policy.clone().unwrap_or_default();
    let revision = if app.spec.has_multiple_sources() { None } else { revisions.pop() };
    let given_options = !request.at("syncOptions").is_null();
    let sync = SyncOperation {
        revision: revision.unwrap_or_default(),
        revisions,
        manifests: request.texts("manifests"),
        resources: request.typed("resources")?,
        prune: request.flag("prune"),
        dry_run: request.flag("dryRun"),
        sync_options: if given_options {
            request.texts("syncOptions.items")
        } else {
            policy.sync_options
        },
        sync_strategy: request.typed("strategy")?,
        ..SyncOperation::default()
    };
    let retry = request.typed::<Option<_>>("retryStrategy")?.or(policy.retry).unwrap_or_default();
    Ok(Operation { sync: Some(sync), info: request.typed("infos")?, retry, ..Operation::default() })
}

pub async fn roll_back(call: Call) -> Outcome<Reply> {
    let app = call.application()?;
    check_windows(&call, app, &*project_of(&call, app)?)?;
    let deed = format!("initiated rollback to {}", call.int("id"));
    start(&call, app, &|current| rollback_operation(&call, current), &deed).await
}

pub(super) fn rollback_operation(request: &impl Fields, app: &Application) -> Outcome<Operation> {
    if app.spec.automation().is_some() {
        return Err(refusal("rollback cannot be initiated when auto-sync is enabled"));
    }
    let id = request.int("id");
    let Some(past) = app.status.history.iter().find(|entry| entry.id == id).cloned() else {
        return Err(CallError::invalid(format!(
            "{} has no deployment with the id {id}",
            app.metadata.name
        )));
    };
    if past.sources.is_empty() && past.source.repo_url.is_empty() {
        return Err(refusal(
            "that deployment does not record its source; sync to its revision instead",
        ));
    }
    let sync = SyncOperation {
        revision: past.revision,
        revisions: past.revisions,
        source: past.sources.is_empty().then_some(past.source),
        sources: past.sources,
        prune: request.flag("prune"),
        dry_run: request.flag("dryRun"),
        sync_options: app.spec.sync_policy.clone().unwrap_or_default().sync_options,
        sync_strategy: Some(SyncStrategy { apply: Some(SyncStrategyApply::default()), hook: None }),
        ..SyncOperation::default()
    };
    Ok(Operation { sync: Some(sync), ..Operation::default() })
}

async fn start(
    call: &Call,
    app: &Arc<Application>,
    build: &(dyn Fn(&Application) -> Outcome<Operation> + Sync),
    deed: &str,
) -> Outcome<Reply> {
    let decide = |current: &Application| {
        let initiated_by =
            OperationInitiator { username: call.caller.username.clone(), automated: false };
        starting(current, &Operation { initiated_by, ..build(current)? })
    };
    let started = modify(call.hub().applications(), app, &decide).await?;
    call.record(&*started, "OperationStarted", deed);
    Ok(started.to_value().into())
}

pub(super) fn starting(app: &Application, operation: &Operation) -> Outcome<Changes> {
    if app.metadata.deletion_timestamp.is_some() {
        return Err(refusal("application is deleting"));
    }
    let last = app.status.operation_state.as_ref();
    if app.operation.is_some() || last.is_some_and(|state| !state.phase.is_finished()) {
        return Err(refusal("another operation is already in progress"));
    }
    // Scripts poll the phase next, and must not find the last operation's there.
    let forget = last.map(|_| ("/status/operationState", Value::Null));
    Ok([("/operation", to_json(operation))].into_iter().chain(forget).collect())
}

pub async fn terminate(call: Call) -> Outcome<Reply> {
    let decide = |current: &Application| match &current.status.operation_state {
        Some(state) if !state.phase.is_finished() => {
            Ok(vec![("/status/operationState/phase", "Terminating".into())])
        }
        // The reconciler has not begun it, so withdrawing the request is enough.
        _ if current.operation.is_some() => Ok(vec![("/operation", Value::Null)]),
        _ => Err(CallError::invalid("Unable to terminate operation. No operation is in progress")),
    };
    let app = modify(call.hub().applications(), call.application()?, &decide).await?;
    call.record(&*app, "ResourceUpdated", "terminated running operation");
    Ok(Reply::empty())
}
