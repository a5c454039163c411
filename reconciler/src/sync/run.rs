//! Drives one attempt of a sync as far as it can go for now.

use std::time::{Duration, Instant};

use argosy_cluster::{Client, Propagation};
use argosy_model::{OperationPhase, OperationState, ResultCode, SyncOperation};
use futures::{FutureExt, StreamExt, stream};

use super::executor::{Executor, Interrupt};
use super::hooks::{self, HookRun};
use super::namespace::NamespaceTask;
use super::operation::{self, Outcome};
use super::step::{self, NextAction};
use super::task_results::{Entry, TaskResults};
use super::tasks::{self, Action, Task};
use crate::apply::ApplyError;
use crate::compare::{Comparison, Generation, Judge};
use crate::desired::{DeletePolicy, Desired, Options};
use crate::live::{LiveObject, WatchGuard};

const RETRY_UNAVAILABLE: Duration = Duration::from_secs(2);
/// How long the end of a sync waits for controllers to react, to report both in one write.
const SETTLING: Duration = Duration::from_millis(500);

pub enum Progress {
    /// There is more to do at once.
    Continue,
    /// A hook has ended. That must be stored before anything else happens, or a crash repeats it.
    Checkpoint,
    /// Until the cluster changes, or for this long at most.
    Waiting(String, Option<Duration>),
    Finished(Outcome),
}

pub struct Run<'a> {
    judge: &'a Judge<'a>,
    desired: &'a Desired,
    client: Client,
    request: SyncOperation,
    attempt: HookRun,
    prunes_confirmed: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        judge: &'a Judge<'a>,
        desired: &'a Desired,
        state: &OperationState,
    ) -> Result<Self, ApplyError> {
        Ok(Self {
            judge,
            desired,
            client: judge.scope.writer()?,
            request: state
                .operation
                .sync
                .clone()
                .ok_or_else(|| ApplyError::invalid("the operation asks for no sync"))?,
            attempt: operation::hook_run(state),
            prunes_confirmed: judge.scope.deletion_approved_since(state.started_at),
        })
    }

    /// Takes one step, and records its results in `state`.
    pub async fn advance(
        &self,
        state: &mut OperationState,
        watch_guard: &mut Option<WatchGuard>,
    ) -> Progress {
        let comparison = match Comparison::new(self.desired, self.judge, watch_guard).await {
            Ok(comparison) => comparison,
            Err(error) if !error.is_transient() => {
                return Progress::Finished(Outcome::Error(error.to_string()));
            }
            Err(error) => return Progress::Waiting(error.to_string(), Some(RETRY_UNAVAILABLE)),
        };

        let results = &mut state.sync_result.get_or_insert_default().resources;
        let mut task_results = TaskResults::new(std::mem::take(results));
        let progress = self.step(&self.executor(&comparison), &mut task_results).await;
        *results = task_results.into_results();
        progress.unwrap_or_else(|interrupt| match interrupt {
            Interrupt::Failed(message) => Progress::Finished(Outcome::Failed(message)),
            Interrupt::Blocked(reason) => Progress::Waiting(reason, None),
            Interrupt::Unavailable(reason) => Progress::Waiting(reason, Some(RETRY_UNAVAILABLE)),
        })
    }

    fn executor<'b>(&'b self, comparison: &'b Comparison<'b>) -> Executor<'b> {
        let SyncOperation { sync_options, sync_strategy, .. } = &self.request;
        let options = if sync_options.is_empty() {
            self.judge.scope.options()
        } else {
            Options::new(sync_options)
        };

        let mut strategies =
            sync_strategy.iter().flat_map(|strategy| strategy.apply.iter().chain(&strategy.hook));
        let force = strategies.any(|strategy| strategy.force);
        Executor { judge: self.judge, comparison, client: &self.client, options, force }
    }

    async fn step(
        &self,
        executor: &Executor<'_>,
        task_results: &mut TaskResults,
    ) -> Result<Progress, Interrupt> {
        let (comparison, now) = (executor.comparison, Instant::now());
        let tasks = self.tasks(executor, task_results);
        if task_results.is_empty()
            && let Some(outcome) = self.open(executor, &tasks, task_results).boxed().await?
        {
            return Ok(Progress::Finished(outcome));
        }

        self.unfinalize_recorded_hooks(comparison, &tasks, task_results).boxed().await?;
        if step::observe(&tasks, task_results, comparison, now) {
            return Ok(Progress::Checkpoint);
        }

        match step::next(&tasks, task_results) {
            NextAction::Run(stage) => {
                self.run_stage(executor, &stage, task_results).await.map(|()| Progress::Continue)
            }
            NextAction::Wait(reason) => {
                let in_grace =
                    comparison.live.values().any(|present| step::is_in_grace(present, now));
                Ok(Progress::Waiting(reason, in_grace.then_some(step::STATUS_GRACE)))
            }
            NextAction::Finish(outcome) => {
                for (hook, error) in
                    self.close(comparison, &tasks, task_results, &outcome).boxed().await?
                {
                    let message = format!("it could not be deleted: {error}");
                    task_results.record(
                        hook,
                        Entry {
                            phase: OperationPhase::Error,
                            ..Entry::done(ResultCode::Synced, message)
                        },
                    );
                }
                Ok(Progress::Finished(outcome))
            }
        }
    }

    fn tasks<'b>(&self, executor: &Executor<'b>, task_results: &TaskResults) -> Vec<Task<'b>> {
        let instantiate = |hook: &_, phase| self.attempt.instantiate(hook, phase, self.judge.scope);
        let mut tasks =
            tasks::plan(executor.comparison, &self.request, executor.options, instantiate);

        if executor.options.enabled("ApplyOutOfSyncOnly") {
            tasks.retain(|task| {
                !executor.comparison.is_recorded(task.key()) || task_results.phase(task).is_some()
            });
        }
        tasks
    }

    /// Checks everything and prepares the namespace. Returns an outcome if the sync ends here.
    async fn open(
        &self,
        executor: &Executor<'_>,
        tasks: &[Task<'_>],
        task_results: &mut TaskResults,
    ) -> Result<Option<Outcome>, Interrupt> {
        let namespace = NamespaceTask::plan(executor).await?;
        let all = || namespace.iter().map(|namespace| &namespace.task).chain(tasks);
        let mut refused: Vec<_> =
            all().filter_map(|task| Some((task, executor.objection(task)?))).collect();

        if refused.is_empty() {
            refused = executor
                .rejections(tasks, namespace.as_ref().and_then(NamespaceTask::creates))
                .await?;
        }

        if !refused.is_empty() {
            for (task, reason) in refused {
                task_results.record(task, Entry::failed(reason));
            }
            return Ok(Some(step::outcome(task_results)));
        }

        if self.request.dry_run {
            all().for_each(|task| task_results.record(task, self.rehearse(executor, task)));
            return Ok(Some(Outcome::Succeeded));
        }

        if let Some(namespace) = &namespace {
            let entry = settle(
                namespace
                    .apply(executor)
                    .await
                    .map(|verb| Entry::done(ResultCode::Synced, verb))
                    .map_err(Interrupt::from),
            );
            task_results.record(&namespace.task, entry?);
        }

        Ok(None)
    }

    fn rehearse(&self, executor: &Executor<'_>, task: &Task<'_>) -> Entry {
        let spared = || executor.spared(&task.manifest, self.request.prune);
        let (code, verb) = match task.action {
            Action::Prune => spared().map_or((ResultCode::Pruned, "pruned".into()), |reason| {
                (ResultCode::PruneSkipped, reason)
            }),
            _ if executor.comparison.is_synced(task.key()) => {
                (ResultCode::Synced, "unchanged".into())
            }
            _ if executor.comparison.live.contains_key(task.key()) => {
                (ResultCode::Synced, "configured".into())
            }
            _ => (ResultCode::Synced, "created".into()),
        };
        Entry::done(code, format!("{verb} (dry run)"))
    }

    /// A rank that has a failure or must wait stops the stage there.
    async fn run_stage(
        &self,
        executor: &Executor<'_>,
        stage: &[&Task<'_>],
        task_results: &mut TaskResults,
    ) -> Result<(), Interrupt> {
        for rank in stage.chunk_by(|a, b| a.rank() == b.rank()) {
            let running: Vec<_> =
                rank.iter().map(|task| self.run_task(executor, task).boxed()).collect();
            let outcomes: Vec<_> = stream::iter(running)
                .buffered(executor.judge.scope.parallel_requests())
                .collect()
                .await;
            let (mut interrupt, mut failed) = (None, false);
            for (task, outcome) in rank.iter().zip(outcomes) {
                match settle(outcome) {
                    Ok(entry) => {
                        failed |= entry.phase == OperationPhase::Failed;
                        task_results.record(task, entry);
                    }
                    Err(reason @ Interrupt::Unavailable(_)) => interrupt = Some(reason),
                    Err(reason) => interrupt = interrupt.or(Some(reason)),
                }
            }
            if failed {
                break;
            }
            interrupt.map_or(Ok(()), Err)?;
        }

        Ok(())
    }

    async fn run_task(&self, executor: &Executor<'_>, task: &Task<'_>) -> Result<Entry, Interrupt> {
        // The project may have changed since the sync began.
        if let Some(objection) = executor.objection(task) {
            return Err(Interrupt::Failed(objection));
        }

        match task.action {
            Action::Apply => executor.apply(&task.manifest).await,
            Action::Prune => {
                executor.prune(&task.manifest, self.request.prune, self.prunes_confirmed).await
            }
            Action::Hook => executor.launch(&task.manifest).await.map(|()| {
                if hooks::has_finalizer(&task.manifest.body) {
                    Entry::applied("created")
                } else {
                    Entry::done(ResultCode::Synced, "created")
                }
            }),
        }
    }

    async fn unfinalize_recorded_hooks(
        &self,
        comparison: &Comparison<'_>,
        tasks: &[Task<'_>],
        task_results: &TaskResults,
    ) -> Result<(), Interrupt> {
        for held in comparison.leftovers.iter().filter(|left| hooks::has_finalizer(&left.body)) {
            let unrecorded =
                tasks.iter().filter(|task| *task.key() == held.key).any(|task| match task_results
                    .phase(task)
                {
                    Some(phase) => phase == OperationPhase::Running,
                    None => hooks::is_under_way(&task.manifest, &held.body),
                });
            if !unrecorded {
                hooks::remove_finalizer(&self.judge.scope.live, &held.key).await?;
            }
        }

        Ok(())
    }

    /// Deletes hooks as their policies say for this outcome, and lets the cluster settle. Returns
    /// those whose deletion was refused, and why.
    async fn close<'t>(
        &self,
        comparison: &Comparison<'_>,
        tasks: &'t [Task<'t>],
        task_results: &TaskResults,
        outcome: &Outcome,
    ) -> Result<Vec<(&'t Task<'t>, String)>, Interrupt> {
        let scope = self.judge.scope;
        let policy = if *outcome == Outcome::Succeeded {
            DeletePolicy::Succeeded
        } else {
            DeletePolicy::Failed
        };

        let (deadline, mut refused) = (Instant::now() + SETTLING, Vec::new());
        for task in tasks {
            let (Some(result), Some(present)) =
                (task_results.result(task), comparison.live.get(task.key()))
            else {
                continue;
            };
            if task.action == Action::Hook && policy.applies_to(&task.manifest.body) {
                match scope
                    .delete(&self.client, task.key(), &present.object, Propagation::Foreground)
                    .await
                    .map(drop)
                    .map_err(Interrupt::from)
                {
                    Err(Interrupt::Failed(error)) => {
                        refused.push((task, error));
                    }
                    outcome => outcome?,
                }
            } else if result.status == Some(ResultCode::Pruned) {
                scope.live.until_gone(task.key(), &present.object.uid, deadline).await;
            } else if present.facts.generation == Generation::Lagging {
                let observed =
                    |object: &LiveObject| Generation::of(&object.parse()) != Generation::Lagging;
                scope.live.until(task.key(), deadline, |object| object.is_none_or(observed)).await;
            }
        }
        Ok(refused)
    }
}

/// A failure is the task's result; any other interruption leaves it without one.
fn settle(outcome: Result<Entry, Interrupt>) -> Result<Entry, Interrupt> {
    match outcome {
        Err(Interrupt::Failed(message)) => Ok(Entry::failed(message)),
        outcome => outcome,
    }
}
