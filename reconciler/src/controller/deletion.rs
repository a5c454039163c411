//! An Application that is being deleted. Each finalizer is one stage, so the finalizers that are
//! left are the stored state: hooks before, the cascade, hooks after.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::Propagation;
use argosy_model::names::annotation::REFRESH;
use argosy_model::names::finalizer;
use argosy_model::{
    Application, DestinationError, HealthStatus, HealthStatusCode, ObjectName, OperationPhase, Time,
};
use argosy_sources::Refresh;
use futures::FutureExt;

use super::cascade::cascade;
use super::memory::Memory;
use super::pass::GRACE;
use super::{Engine, Target};
use crate::compare::{Comparison, Judge};
use crate::desired::{DeletePolicy, Desired, Manifest, Phase};
use crate::live::WatchGuard;
use crate::scope::{Scope, SpecError};
use crate::status::{Condition, DELETION_ERROR, Update, WriteError, set_conditions};
use crate::sync::hooks::{self, HookRun};
use crate::sync::{Executor, Interrupt};

pub(super) const DELETION_WARNING: &str = "DeletionWarning";

const RETRY: Duration = Duration::from_secs(10);
const DOUBT_RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Stage {
    Hooks(Phase),
    Cleanup(Phase),
    Cascade(Propagation),
}

const STAGES: [(&str, Stage); 7] = [
    (finalizer::PRE_DELETE, Stage::Hooks(Phase::PreDelete)),
    (finalizer::PRE_DELETE_CLEANUP, Stage::Cleanup(Phase::PreDelete)),
    (finalizer::RESOURCES, Stage::Cascade(Propagation::Foreground)),
    (finalizer::RESOURCES_FOREGROUND, Stage::Cascade(Propagation::Foreground)),
    (finalizer::RESOURCES_BACKGROUND, Stage::Cascade(Propagation::Background)),
    (finalizer::POST_DELETE, Stage::Hooks(Phase::PostDelete)),
    (finalizer::POST_DELETE_CLEANUP, Stage::Cleanup(Phase::PostDelete)),
];

/// Why a stage is not over.
pub(super) enum Pending {
    /// Until the cluster changes.
    Waiting,
    /// Until somebody acts on this.
    Held(Condition),
    /// Until something is known that no watch of this Application tells.
    Doubt(Condition),
    Failed(String),
}

impl<E: std::error::Error> From<E> for Pending {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Gives an Application the finalizers of the delete hooks that it has, and no others.
pub(super) fn declare_hooks(desired: &Desired, app: &Application, update: &mut Update) {
    for (finalizer, stage) in
        STAGES.into_iter().filter(|_| app.metadata.deletion_timestamp.is_none())
    {
        if let Stage::Hooks(phase) | Stage::Cleanup(phase) = stage {
            let has_hooks = desired.hooks_of(phase).next().is_some();
            if has_hooks { &mut update.add_finalizers } else { &mut update.remove_finalizers }
                .push(finalizer);
        }
    }
}

/// Works on the first stage that is left. Removing its finalizer brings the next pass.
pub(super) async fn finalize(
    engine: &Engine,
    app: Arc<Application>,
    memory: &mut Memory,
) -> Result<Option<Duration>, WriteError> {
    let mut stages = STAGES
        .into_iter()
        .filter(|(finalizer, _)| app.metadata.finalizers.iter().any(|name| name == finalizer));
    let Some((finalizer, stage)) = stages.next().filter(|_| !engine.options.observe) else {
        return Ok(None);
    };

    let outcome = match engine.scope(app.clone()) {
        // Nothing is applied before it is listed in the status.
        _ if matches!(stage, Stage::Cascade(_)) && has_touched_nothing(&app) => Ok(()),
        Ok(scope) => {
            memory.enter(&scope);
            memory.troubled_since = None;
            let judge = memory.memos.judge(&scope, &engine.counters);
            scope
                .live
                .in_turn(|| {
                    run_stage(engine, stage, &judge, &mut memory.watch_guards.target).boxed()
                })
                .await
        }
        Err(SpecError::Cluster(error)) if error.is_absent() => abandon(&error, memory),
        Err(error) => Err(error.into()),
    };

    let mut update = Update { refreshed: true, ..Update::of(app.status.clone()) };
    let (conditions, again) = match outcome {
        Ok(()) => {
            update.remove_finalizers.push(finalizer);
            return engine.writer().write(&app, &update).await.map(|_| None);
        }
        Err(Pending::Waiting) => (vec![], None),
        Err(Pending::Held(condition)) => (vec![condition], None),
        Err(Pending::Doubt(condition)) => (vec![condition], Some(DOUBT_RETRY)),
        Err(Pending::Failed(message)) => {
            (vec![Condition::new(DELETION_ERROR, message)], Some(RETRY))
        }
    };

    set_conditions(&mut update.status, conditions, Time::now());
    if update.status.health.status != HealthStatusCode::Progressing {
        let since = Some(Time::now());
        update.status.health = HealthStatus {
            last_transition_time: since,
            ..HealthStatus::new(HealthStatusCode::Progressing, "")
        };
    }

    engine.writer().write(&app, &update).await.map(|_| again)
}

/// Gives up on a cluster that is no longer registered, once it is clear that its Secret is not
/// just being replaced.
fn abandon(error: &DestinationError, memory: &mut Memory) -> Result<(), Pending> {
    if memory.troubled_since.get_or_insert_with(Instant::now).elapsed() < GRACE {
        let message = format!("{error}; unless it returns, its objects are left behind");
        return Err(Pending::Doubt(Condition::new(DELETION_WARNING, message)));
    }

    tracing::warn!(%error, "the Application's resources are left behind");
    Ok(())
}

fn has_touched_nothing(app: &Application) -> bool {
    let mut results = app.status.operation_state.iter().flat_map(|state| &state.sync_result);
    app.status.resources.is_empty() && results.all(|result| result.resources.is_empty())
}

async fn run_stage(
    engine: &Engine,
    stage: Stage,
    judge: &Judge<'_>,
    watch_guard: &mut Option<WatchGuard>,
) -> Result<(), Pending> {
    let scope = judge.scope;
    scope.settings.check()?;
    check_turn(engine, scope)?;

    let phase = match stage {
        Stage::Cascade(propagation) => {
            return cascade(&engine.hub, scope, propagation, watch_guard).await;
        }
        Stage::Hooks(phase) | Stage::Cleanup(phase) => phase,
    };
    let refresh = if scope.app.metadata.annotations.contains_key(REFRESH) {
        Refresh::Normal
    } else {
        Refresh::Cached
    };
    let target = Target::render(&engine.sources, scope, scope.requested(), refresh).await?;
    let hook_run = HookRun {
        revision: String::new(),
        serial: scope.app.metadata.uid.chars().take(8).collect(),
    };
    let declared = target.desired(scope).await?;
    let hooks =
        declared.hooks_of(phase).map(|hook| hook_run.instantiate(hook, phase, scope)).collect();
    let desired = Desired { hooks, ..Desired::default() };
    let comparison = Comparison::new(&desired, judge, watch_guard).await?;
    let client = scope.writer()?;
    let executor = Executor {
        judge,
        comparison: &comparison,
        client: &client,
        options: scope.options(),
        force: false,
    };
    if matches!(stage, Stage::Cleanup(_)) {
        clean_up(&executor).await
    } else {
        run_hooks(&executor).await
    }
}

/// A hold keeps the objects of a member whose set is gone, and dependents go first.
fn check_turn(engine: &Engine, scope: &Scope) -> Result<(), Pending> {
    let wait = |message| Err(Pending::Doubt(Condition::new(DELETION_WARNING, message)));

    let set =
        scope.app.owning_set().map(|set| ObjectName::new(&scope.app.metadata.namespace, &set.name));
    let is_going = |set| {
        engine
            .hub
            .application_sets()
            .get(&set)
            .is_none_or(|it| it.metadata.deletion_timestamp.is_some())
    };
    if let Some(hold) = scope.hold.as_ref().filter(|_| set.is_some_and(is_going)) {
        return wait(format!("it is {}", hold.describe()));
    }

    if engine.dependencies.must_outlast_another(&engine.hub, &scope.app) {
        return wait("waiting for the Applications that depend on it to go first".to_owned());
    }
    Ok(())
}

/// Runs the hooks wave by wave.
async fn run_hooks(executor: &Executor<'_>) -> Result<(), Pending> {
    let wave = |hook: &Manifest| executor.options.on(&hook.body).wave();
    let mut hooks: Vec<&Manifest> = executor.comparison.desired.hooks.iter().collect();
    hooks.sort_by_key(|hook| (wave(hook), crate::sync::apply_rank(&hook.key)));
    for together in hooks.chunk_by(|a, b| wave(a) == wave(b)) {
        let mut finished = true;
        for hook in together {
            finished &= run_hook(executor, hook).await?;
        }
        if !finished {
            return Err(Pending::Waiting);
        }
    }

    Ok(())
}

/// Returns whether the hook has succeeded.
async fn run_hook(executor: &Executor<'_>, hook: &Manifest) -> Result<bool, Pending> {
    let (scope, key) = (executor.judge.scope, &hook.key);
    if let Some(prohibition) = scope.prohibition(key) {
        return Err(Pending::Failed(format!("hook {key}: {prohibition}")));
    }

    let present =
        executor.comparison.live.get(key).map(|present| (present, present.object.parse()));
    let Some((present, live)) = present.filter(|(_, live)| hooks::is_from(hook, live)) else {
        return match executor.launch(hook).await {
            Ok(()) | Err(Interrupt::Blocked(_)) => Ok(false),
            Err(Interrupt::Failed(error) | Interrupt::Unavailable(error)) => {
                Err(Pending::Failed(format!("hook {key}: {error}")))
            }
        };
    };

    match hooks::ending(Some(present)) {
        None => Ok(false),
        Some((OperationPhase::Succeeded, _)) => Ok(true),
        // Deleting a failed hook, or changing it in Git, asks for another try.
        Some(_) if present.object.deleting || !executor.judge.is_unchanged(hook, &live) => {
            hooks::remove_finalizer(&scope.live, key).await?;
            scope.delete(executor.client, key, &present.object, Propagation::Foreground).await?;
            Ok(false)
        }
        Some((_, message)) => Err(Pending::Held(Condition::new(
            DELETION_ERROR,
            format!("hook {key} failed: {message}"),
        ))),
    }
}

async fn clean_up(executor: &Executor<'_>) -> Result<(), Pending> {
    let scope = executor.judge.scope;
    for hook in &executor.comparison.desired.hooks {
        let Some(present) = executor.comparison.live.get(&hook.key) else { continue };
        hooks::remove_finalizer(&scope.live, &hook.key).await?;
        if DeletePolicy::Succeeded.applies_to(&hook.body) {
            scope
                .delete(executor.client, &hook.key, &present.object, Propagation::Foreground)
                .await?;
        }
    }

    Ok(())
}
