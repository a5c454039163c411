//! The way into a pass: whose turn it is, what is rendered, and whether anything has changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::conditions::PINNED;
use argosy_model::names::annotation::REFRESH;
use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ObjectName, SyncOperation, SyncStatusCode, Time, error_chain};
use argosy_sources::Refresh;
use futures::FutureExt;

use super::memory::{ListedSince, Memory, Memos};
use super::pass::{self, SHORTEST_RETRY};
use super::{Engine, Problem, Target, deletion, observe, reject, revisions};
use crate::scope::Scope;
use crate::status::{Condition, Update, WriteError, replace_condition};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Urgent,
    Backlog,
}

/// Returns how soon the Application needs another pass even if nothing changes.
pub async fn reconcile(engine: &Engine, name: &ObjectName, lane: Lane) -> Option<Duration> {
    let slot = engine.worklist.slot(name);
    let mut memory = slot.memory.lock().await;
    let changes = slot.take_status_changes();
    if slot.take_disturbance()
        || (memory.settled_on.is_some() && !memory.memos.absorb(changes, &engine.settings()))
    {
        memory.settled_on = None;
    }

    let app = engine.hub.applications().get(name);
    let Some(app) = app.filter(|app| engine.is_responsible_for(app)) else {
        observe::withdraw(engine, &mut memory);
        *memory = Memory::default();
        engine.worklist.forget(name);
        return None;
    };

    let outcome = match attend(engine, app, &mut memory, lane).await {
        Err(WriteError::TooLarge) => reject::too_large(engine, name, &mut memory).boxed().await,
        outcome => outcome,
    };
    outcome.unwrap_or_else(|error| {
        memory.settled_on = None;
        if matches!(error, WriteError::Outdated) {
            return Some(Duration::ZERO);
        }
        tracing::warn!("{}", error_chain(&error));
        Some(SHORTEST_RETRY)
    })
}

async fn attend(
    engine: &Engine,
    app: Arc<Application>,
    memory: &mut Memory,
    lane: Lane,
) -> Result<Option<Duration>, WriteError> {
    if matches!(memory.listed_since, ListedSince::Undecided) {
        memory.listed_since = take_up(engine, &app).boxed().await?;
    }

    if app.metadata.deletion_timestamp.is_some() && app.operation.is_none() {
        return deletion::finalize(engine, app, memory).boxed().await;
    }
    match engine.scope(app.clone()) {
        Ok(scope) => examine(engine, &scope, memory, lane).await,
        Err(error) => reject::reject(engine, &app, memory, &error.into()).boxed().await,
    }
}

/// Whoever had the Application before may know more than this replica's watch and listings do.
async fn take_up(engine: &Engine, app: &Application) -> Result<ListedSince, WriteError> {
    let is_new = app.status.sync.compared_to == argosy_model::ComparedTo::default();
    if is_new || engine.options.observe {
        return Ok(ListedSince::Any);
    }

    // Every other way to the cluster begins with a write, which fails if our copy is old.
    if app.operation.is_some() || app.metadata.deletion_timestamp.is_some() {
        let name = app.metadata.object_name();
        let stored = engine.hub.applications().fetch(&name).await.map_err(WriteError::Api)?;
        if stored.is_none_or(|it| it.metadata.resource_version != app.metadata.resource_version) {
            return Err(WriteError::Outdated);
        }
    }
    Ok(ListedSince::Moment(Instant::now()))
}

/// The light first half of a pass, which is all that most need.
async fn examine(
    engine: &Engine,
    scope: &Scope,
    memory: &mut Memory,
    lane: Lane,
) -> Result<Option<Duration>, WriteError> {
    let (app, is_first) = (&scope.app, memory.basis.is_none());
    memory.enter(scope);

    let asked = requested_refresh(app).filter(|_| !engine.options.observe);
    let refresh = asked.unwrap_or(memory.listed_since.refresh());
    let Some(target) = render(engine, scope, refresh, is_first && asked.is_none()).await else {
        return Ok(Some(Duration::ZERO));
    };

    if let Ok(target) = &target
        && asked.is_none()
        && memory.settled_on == Some(target.digest())
    {
        let app = &update_waiting(engine, scope).await?;
        let (resolved, sync) = (target.sources.resolved(), &app.status.sync);
        if resolved.revision_fields() == (sync.revision.clone(), sync.revisions.clone()) {
            engine.worklist.revisions.forget(&app.metadata.object_name());
            return Ok(None);
        } else if sync.status == SyncStatusCode::Synced && !engine.options.observe {
            return update_revision(engine, app, resolved, lane).boxed().await.map(|()| None);
        }
    }

    if refresh == Refresh::Hard {
        memory.memos = Memos::default();
    }
    engine.worklist.revisions.forget(&app.metadata.object_name());
    scope.live.in_turn(|| pass::run(engine, scope, memory, target, lane).boxed()).await
}

/// `None` if the Application has changed while it waited for its turn to warm up.
async fn render(
    engine: &Engine,
    scope: &Scope,
    refresh: Refresh,
    warms_up: bool,
) -> Option<Result<Target, Problem>> {
    let app = &scope.app;
    let render = Target::render(&engine.sources, scope, scope.requested(), refresh);
    if !warms_up {
        return Some(render.await);
    }

    let (name, applications) = (app.metadata.object_name(), engine.hub.applications());
    let is_outdated = || {
        applications.get(&name).is_none_or(|now| {
            now.metadata.resource_version != app.metadata.resource_version
                || engine.hub.gates().pin_of(&now) != scope.pin
        })
    };
    let changed = &engine.worklist.slot(&name).interrupt;
    engine.warm_up.run(&engine.sources, scope, changed, is_outdated, refresh, render).boxed().await
}

/// A release that waits tells most of a fleet so, and none of them needs comparing for that.
async fn update_waiting(engine: &Engine, scope: &Scope) -> Result<Arc<Application>, WriteError> {
    let (app, waiting) = (&scope.app, scope.pin.as_ref().map_or("", |pin| &pin.waiting));
    let stored = app.status.conditions.iter().find(|condition| condition.kind == PINNED);
    if stored.map_or("", |condition| &condition.message) == waiting || engine.options.observe {
        return Ok(app.clone());
    }

    let mut status = app.status.clone();
    replace_condition(&mut status, Condition::new(PINNED, waiting), Time::now());
    engine.writer().write(app, &Update::of(status)).boxed().await
}

/// A commit that changed nothing for this Application only puts a new revision in its status,
/// once those that it did change have had their turn.
async fn update_revision(
    engine: &Engine,
    app: &Application,
    resolved: &RequestedSources,
    lane: Lane,
) -> Result<(), WriteError> {
    if lane == Lane::Urgent {
        revisions::postpone(engine, app, resolved);
        return Ok(());
    }

    let mut status = app.status.clone();
    (status.sync.revision, status.sync.revisions) = resolved.revision_fields();
    engine.writer().write(app, &Update::of(status)).await.map(drop)
}

fn requested_refresh(app: &Application) -> Option<Refresh> {
    let unstarted = app.status.operation_state.as_ref().is_none_or(|it| it.phase.is_finished());
    let mut requests = app.operation.iter().flat_map(|operation| &operation.sync);
    let is_unresolved =
        |sync: &SyncOperation| sync.revision.is_empty() && sync.revisions.is_empty();

    match app.metadata.annotation(REFRESH) {
        Some("hard") => Some(Refresh::Hard),
        Some(_) => Some(Refresh::Normal),
        // Whoever asks for a sync means the branch as it is now.
        None => (unstarted && requests.any(is_unresolved)).then_some(Refresh::Normal),
    }
}
