//! An Application that is being deleted. Each finalizer is one stage, so the finalizers that are
//! left are the stored state: hooks before, the cascade, hooks after.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::Propagation;
use argosy_model::{Application, HealthStatus, HealthStatusCode, OperationPhase, Time};
use argosy_sources::Refresh;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};

use super::memory::Memory;
use super::{Engine, Target};
use crate::apply::ApplyError;
use crate::compare::{Comparison, Judge, PARALLEL_REQUESTS, leftovers};
use crate::desired::{Consent, DeletePolicy, Desired, Manifest, Phase};
use crate::live::Hold;
use crate::marks::REFRESH;
use crate::scope::{Scope, SpecError};
use crate::status::{Condition, DELETION_ERROR, Update, WriteError, set_conditions};
use crate::sync::hooks::{self, Occasion};
use crate::sync::operation::Release;
use crate::sync::{Executor, Interrupt};

const RETRY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum Stage {
    Hooks(Phase),
    Cleanup(Phase),
    Cascade(Propagation),
}

const STAGES: [(&str, Stage); 7] = [
    ("pre-delete-finalizer.argocd.argoproj.io", Stage::Hooks(Phase::PreDelete)),
    ("pre-delete-finalizer.argocd.argoproj.io/cleanup", Stage::Cleanup(Phase::PreDelete)),
    ("resources-finalizer.argocd.argoproj.io", Stage::Cascade(Propagation::Foreground)),
    ("resources-finalizer.argocd.argoproj.io/foreground", Stage::Cascade(Propagation::Foreground)),
    ("resources-finalizer.argocd.argoproj.io/background", Stage::Cascade(Propagation::Background)),
    ("post-delete-finalizer.argocd.argoproj.io", Stage::Hooks(Phase::PostDelete)),
    ("post-delete-finalizer.argocd.argoproj.io/cleanup", Stage::Cleanup(Phase::PostDelete)),
];

/// Why a stage is not over.
enum Pending {
    /// Until the cluster changes.
    Waiting,
    /// Until somebody acts on this.
    Held(Condition),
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
            let judge = memory.recall.judge(&scope, &engine.counters);
            scope
                .live
                .in_turn(|| run_stage(engine, stage, &judge, &mut memory.holds.target).boxed())
                .await
        }
        Err(SpecError::NoCluster(reason)) => {
            tracing::warn!(reason, "the Application's resources are left behind");
            Ok(())
        }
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

fn has_touched_nothing(app: &Application) -> bool {
    let mut results = app.status.operation_state.iter().flat_map(|state| &state.sync_result);
    app.status.resources.is_empty() && results.all(|result| result.resources.is_empty())
}

async fn run_stage(
    engine: &Engine,
    stage: Stage,
    judge: &Judge<'_>,
    hold: &mut Option<Hold>,
) -> Result<(), Pending> {
    let scope = judge.scope;
    let phase = match stage {
        Stage::Cascade(propagation) => return cascade(scope, propagation, hold).await,
        Stage::Hooks(phase) | Stage::Cleanup(phase) => phase,
    };
    let refresh = if scope.app.metadata.annotations.contains_key(REFRESH) {
        Refresh::Normal
    } else {
        Refresh::Cached
    };
    let target =
        Target::render(&engine.sources, scope, Release::target_of(&scope.app), refresh).await?;
    let occasion = Occasion {
        revision: String::new(),
        serial: scope.app.metadata.uid.chars().take(8).collect(),
    };
    let declared = target.desired(scope).await?;
    let hooks =
        declared.hooks_of(phase).map(|hook| occasion.instantiate(hook, phase, scope)).collect();
    let desired = Desired { hooks, ..Desired::default() };
    let comparison = Comparison::new(&desired, judge, hold).await?;
    let client = scope.writer().map_err(Pending::Failed)?;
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
            hooks::release(&scope.live, key).await?;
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
        hooks::release(&scope.live, &hook.key).await?;
        if DeletePolicy::Succeeded.applies_to(&hook.body) {
            scope
                .delete(executor.client, &hook.key, &present.object, Propagation::Foreground)
                .await?;
        }
    }
    Ok(())
}

/// Deletes the Application's objects, the highest wave first.
async fn cascade(
    scope: &Scope,
    propagation: Propagation,
    hold: &mut Option<Hold>,
) -> Result<(), Pending> {
    let nothing = Desired::default();
    let live = scope.view(&nothing, hold).await?;
    let options = |object: &'_ Manifest| {
        (scope.options().on(&object.body).deletion(), scope.options().on(&object.body).wave())
    };
    let mut doomed = leftovers(&nothing, &live, &scope.instance);
    doomed.retain(|object| options(object).0 != Consent::Refused && !scope.is_self(&object.key));
    if let Some(guarded) = doomed.iter().find(|object| options(object).0 == Consent::OnConfirmation)
        && !scope.deletion_approved_since(scope.app.metadata.deletion_timestamp)
    {
        let message = format!("waiting for confirmation to delete {}", guarded.key);
        return Err(Pending::Held(Condition::new("DeletionWarning", message)));
    }
    let Some(wave) = doomed.iter().map(|object| options(object).1).max() else { return Ok(()) };
    let client = &scope.writer().map_err(Pending::Failed)?;
    let due = doomed
        .iter()
        .filter(|object| options(object).1 == wave)
        .filter_map(|object| Some((object, live.objects.get(&object.key)?)));
    let deletions: Vec<_> = due
        .map(|(Manifest { key, body, .. }, object)| {
            async move {
                if hooks::is_held(body) {
                    hooks::release(&scope.live, key).await?;
                }
                if !object.deleting {
                    scope.delete(client, key, object, propagation).await?;
                }
                Ok::<_, ApplyError>(())
            }
            .boxed()
        })
        .collect();
    stream::iter(deletions).buffer_unordered(PARALLEL_REQUESTS).try_collect::<()>().await?;
    Err(Pending::Waiting)
}
