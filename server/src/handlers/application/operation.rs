//! Starts and stops operations, which the reconciler carries out.

use std::sync::Arc;
use std::time::Duration;

use argosy_model::sync::RequestedSources;
use argosy_model::{
    AppProject, Application, ApplicationSource, Operation, OperationInitiator, SyncOperation,
    SyncStrategy, SyncStrategyApply,
};
use argosy_sources::Refresh;
use chrono::Utc;
use futures::future::try_join_all;
use serde_json::Value;
use tokio::time::sleep;

use super::{RequestedRevisions, cluster_of, pin, project_of};
use crate::api::Call;
use crate::error::{CallError, Code, Outcome};
use crate::handlers::edit::{Changes, modify};
use crate::json::to_json;
use crate::messages::{
    ApplicationName, ApplicationRollbackRequest, ApplicationSyncRequest, Empty, Whole,
};

fn refusal(reason: impl Into<String>) -> CallError {
    Code::FailedPrecondition.because(reason)
}

pub async fn sync(call: Call, request: ApplicationSyncRequest) -> Outcome<Whole<Application>> {
    let app = call.application()?;
    let project = project_of(&call, app)?;
    check_windows(&call, app, &project)?;

    let (pinned, pin_revisions) = pin::as_pinned(&call, app);
    let sources = pinned.spec.deployed_sources().into_owned();
    let requested = RequestedRevisions {
        only: &request.revision,
        several: &request.revisions,
        positions: &request.source_positions,
    };
    let mut revisions = requested.by_source(sources.len())?;
    match &pin_revisions {
        Some(own) => keep_to_pin(&call, &request, &sources, &mut revisions, own)?,
        None => check_overrides(&call, &request, &project, &sources, &revisions)?,
    }

    let is_local = !request.manifests.is_empty();
    if !is_local {
        let resolving = sources
            .iter()
            .zip(revisions)
            .map(|(source, revision)| resolved(&call, &project, source, revision));
        revisions = try_join_all(resolving).await?;
    }

    let build = |current: &Application| {
        if pin_revisions.is_none() && current.spec.deployed_sources() != sources {
            return Err(Code::Aborted.because("the sources changed meanwhile; try again"));
        }
        let basis = if pin_revisions.is_some() { &pinned } else { current };
        let operation = sync_operation(request.clone(), basis, revisions.clone());
        check_replace(&operation, call.api.options().forbids_replace).map(|()| operation)
    };

    let partial = if request.resources.is_empty() { "" } else { "partial " };
    let target =
        if is_local { "locally".to_owned() } else { format!("to {}", revisions.join(",")) };
    let action = format!("initiated {partial}sync {target}");

    if pin_revisions.as_ref().is_some_and(|own| *own != revisions) && !request.dry_run {
        let sources =
            RequestedSources { revisions: revisions.clone(), ..RequestedSources::of_spec(&pinned) };
        return pin_and_start(&call, &sources, false, &build, &action).await;
    }
    start(&call, app, &build, &action).await
}

/// The branch that a pinned Application follows means its pin. Anything else is an override.
fn keep_to_pin(
    call: &Call,
    request: &ApplicationSyncRequest,
    sources: &[ApplicationSource],
    revisions: &mut [String],
    pinned: &[String],
) -> Outcome<()> {
    for ((revision, source), own) in revisions.iter_mut().zip(sources).zip(pinned) {
        if !is_elsewhere(source, revision) {
            revision.clone_from(own);
        }
    }

    if !request.manifests.is_empty() && !request.dry_run {
        return Err(refusal("cannot sync a pinned Application to local manifests"));
    }
    if (revisions != pinned || !request.manifests.is_empty())
        && !call.rights().allow_application("override", call.application()?)
    {
        return Err(
            CallError::denied().during("another revision than the pin needs the right to override")
        );
    }
    Ok(())
}

fn is_elsewhere(source: &ApplicationSource, revision: &str) -> bool {
    !(revision.is_empty()
        || revision == source.target_revision
        || (revision == "HEAD" && source.target_revision.is_empty()))
}

/// The pin goes first, or an automated sync could undo the operation. Such a sync may then start
/// first too, and is as good.
async fn pin_and_start(
    call: &Call,
    sources: &RequestedSources,
    is_rollback: bool,
    build: &(dyn Fn(&Application) -> Outcome<Operation> + Sync),
    action: &str,
) -> Outcome<Whole<Application>> {
    const TRIES: usize = 50;

    let (app, store) = (call.application()?, call.hub().applications());
    let operation = build(app)?;
    if app.operation.as_ref().is_none_or(|running| !running.initiated_by.automated) {
        starting(app, &operation)?;
    }
    pin::set(call, app, sources, is_rollback).await?;

    for _ in 0..TRIES {
        let current = store.get(&app.metadata.object_name()).unwrap_or_else(|| app.clone());
        let running =
            current.status.operation_state.as_deref().filter(|_| current.operation.is_some());
        if running
            .and_then(RequestedSources::recorded_in)
            .is_some_and(|it| it.revisions == sources.revisions)
        {
            call.record(&*current, "OperationStarted", action);
            return Ok(Whole(current));
        }

        match start(call, app, build, action).await {
            Err(error) if error.code == Code::FailedPrecondition => {
                sleep(Duration::from_millis(200)).await;
            }
            outcome => return outcome,
        }
    }
    Err(refusal("it is pinned, and is synced once the operation in progress has ended"))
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
    request: &ApplicationSyncRequest,
    project: &AppProject,
    sources: &[ApplicationSource],
    revisions: &[String],
) -> Outcome<()> {
    let (app, local) = (call.application()?, !request.manifests.is_empty());
    let current = call.api.backend().reconciler.with_true_revision(app.clone());
    let compared = &current.status.sync;
    let is_compared = app.is_compared_with_spec()
        && (revisions == compared.revisions || revisions == [compared.revision.as_str()]);
    let elsewhere = !is_compared
        && sources.iter().zip(revisions).any(|(source, revision)| is_elsewhere(source, revision));
    let strict = call
        .api
        .config()
        .requires("application.sync.requireOverridePrivilegeForRevisionSync", false);

    if (local || (elsewhere && strict)) && !call.rights().allow_application("override", app) {
        return Err(CallError::denied());
    }

    if local && project.demands_signatures() {
        return Err(refusal("cannot sync local manifests: the project requires signed commits"));
    }

    if (local || elsewhere) && app.spec.automation().is_some() && !request.dry_run {
        return Err(refusal(
            "cannot sync to another revision or to local manifests while auto-sync is enabled",
        ));
    }
    Ok(())
}

/// A branch becomes the commit that it names now, so that what is deployed is what was asked for.
/// The command line leaves that to the operator: its machine may not reach the repository.
async fn resolved(
    call: &Call,
    project: &AppProject,
    source: &ApplicationSource,
    revision: String,
) -> Outcome<String> {
    let is_git = source.chart.is_empty() && !source.repo_url.starts_with("oci://");
    if !is_git || call.is_trusted() || !project.permits_source(source) {
        return Ok(revision);
    }

    let revision = if revision.is_empty() { &source.target_revision } else { &revision };
    let sources = &call.api.backend().sources;
    let snapshot =
        sources.snapshot(&source.repo_url, revision, &project.metadata.name, Refresh::Normal).await;
    Ok(snapshot.map_err(|error| Code::FailedPrecondition.caused_by(&error))?.revision().to_owned())
}

pub(super) fn sync_operation(
    request: ApplicationSyncRequest,
    app: &Application,
    mut revisions: Vec<String>,
) -> Operation {
    let policy = app.spec.sync_policy.clone().unwrap_or_default();
    let revision = if app.spec.has_multiple_sources() { None } else { revisions.pop() };

    let sync = SyncOperation {
        revision: revision.unwrap_or_default(),
        revisions,
        manifests: request.manifests,
        resources: request.resources,
        prune: request.prune,
        dry_run: request.dry_run,
        sync_options: request.sync_options.map_or(policy.sync_options, |options| options.items),
        sync_strategy: request.strategy,
        ..SyncOperation::default()
    };
    let retry = request.retry_strategy.or(policy.retry).unwrap_or_default();
    Operation { sync: Some(sync), info: request.infos, retry, ..Operation::default() }
}

pub async fn roll_back(
    call: Call,
    request: ApplicationRollbackRequest,
) -> Outcome<Whole<Application>> {
    let app = call.application()?;
    check_windows(&call, app, &*project_of(&call, app)?)?;

    let action = format!("initiated rollback to {}", request.id);
    let build = |current: &Application| rollback_operation(&request, current);

    let would_be_undone = app.spec.automation().is_some()
        || app.owning_set().is_some()
        || call.hub().gates().manual_pin(app).is_some();
    let entry = app.status.history.iter().find(|entry| entry.id == request.id);
    match entry
        .and_then(RequestedSources::deployed_by)
        .filter(|_| would_be_undone && !request.dry_run)
    {
        Some(sources) => pin_and_start(&call, &sources, true, &build, &action).await,
        None => start(&call, app, &build, &action).await,
    }
}

pub(super) fn rollback_operation(
    request: &ApplicationRollbackRequest,
    app: &Application,
) -> Outcome<Operation> {
    let id = request.id;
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
        prune: request.prune,
        dry_run: request.dry_run,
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
    action: &str,
) -> Outcome<Whole<Application>> {
    let decide = |current: &Application| {
        let initiated_by =
            OperationInitiator { username: call.caller.username.clone(), automated: false };
        starting(current, &Operation { initiated_by, ..build(current)? })
    };
    let started = modify(call.hub().applications(), app, &decide).await?;
    call.record(&*started, "OperationStarted", action);
    Ok(Whole(started))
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

pub async fn terminate(call: Call, _: ApplicationName) -> Outcome<Empty> {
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
    Ok(Empty {})
}
