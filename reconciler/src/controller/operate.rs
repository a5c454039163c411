//! The part of a pass that starts, advances and ends the Application's operation.

use std::time::Duration;

use argosy_cluster::Propagation;
use argosy_model::{
    Application, ApplicationStatus, OperationPhase, OperationState, Time, error_chain, yaml,
};
use argosy_sources::Refresh;
use chrono::{DateTime, Utc};
use futures::FutureExt;

use super::pass::Pass;
use super::target::place;
use super::{Problem, Target};
use crate::apply::ApplyError;
use crate::compare::leftovers;
use crate::desired::Desired;
use crate::status::{Condition, Findings, OperationChange, SYNC_ERROR, WriteError, shorten};
use crate::sync::automated::{self, Decision};
use crate::sync::operation::{self, Outcome, Release};
use crate::sync::{Progress, Run, hooks};

const RETRY_UNAVAILABLE: Duration = Duration::from_secs(3);

/// The state of the Application's operation: the stored one, or a new one if it has yet to start.
fn current_state(app: &Application) -> Option<OperationState> {
    let stored = app.status.operation_state.as_deref().filter(|state| !state.phase.is_finished());
    match (&app.operation, stored) {
        (Some(_), Some(state)) => Some(state.clone()),
        (Some(operation), None) => Some(operation::begin((**operation).clone(), Time::now())),
        // Removing `operation` is the other way to ask for termination.
        (None, stored) => stored
            .map(|state| OperationState { phase: OperationPhase::Terminating, ..state.clone() }),
    }
}

/// Ends the operation of an Application that cannot be acted for. Returns whether it had one.
pub(super) fn refuse(app: &Application, problem: &Problem, status: &mut ApplicationStatus) -> bool {
    let Some(state) = current_state(app) else { return false };
    let (message, finished_at) = (shorten(problem.to_string()), Some(Time::now()));
    status.operation_state = Some(Box::new(OperationState {
        phase: OperationPhase::Error,
        message,
        finished_at,
        ..state
    }));
    true
}

impl Pass<'_> {
    pub(super) async fn operate(&mut self) -> Result<(), WriteError> {
        let mut state = match current_state(&self.app) {
            Some(state) => state,
            None => match self.automate().await? {
                Some(state) => state,
                None => return Ok(()),
            },
        };
        match self.advance(&mut state).boxed().await? {
            Progress::Finished(outcome) => operation::conclude(&mut state, outcome, Time::now()),
            Progress::Waiting(reason, at_most) => {
                state.message = shorten(reason);
                self.wake_in(at_most);
            }
            Progress::Continue | Progress::Checkpoint => self.wake_in(Some(Duration::ZERO)),
        }
        if !state.phase.is_finished() {
            self.wake_in(
                operation::next_attempt(&state)
                    .into_iter()
                    .chain(self.deadline(&state))
                    .min()
                    .map(until),
            );
        }
        self.store(state, OperationChange::None).await
    }

    /// Writes the status of an Application without an operation, and starts one if that is due.
    async fn automate(&mut self) -> Result<Option<OperationState>, WriteError> {
        self.holds.operation = None;
        let Some(mut findings) = self.survey().await else { return Ok(None) };
        let state = self.decide(&mut findings);
        let mut status = self.status(Some(&findings));
        let change = if state.is_some() { OperationChange::Request } else { OperationChange::None };
        status.operation_state = state.clone().map(Box::new).or(status.operation_state);
        self.write(status, change).await.map(|()| state)
    }

    fn decide(&mut self, findings: &mut Findings) -> Option<OperationState> {
        let (release, now) = (&self.aim.as_ref().ok()?.target.release, Utc::now());
        match automated::decide(&self.app, release, findings, self.engine.options.heal_backoff, now)
        {
            Decision::Rest => {}
            Decision::Later(delay) => self.wake_in(Some(delay)),
            Decision::Refuse(reason) => {
                findings.conditions.push(Condition::new(SYNC_ERROR, reason));
            }
            Decision::Sync(operation) => match self.window_is_open(false) {
                Ok(true) => {
                    let mut state = operation::begin(*operation, now.into());
                    operation::pin(&mut state, release, &self.app);
                    return Some(state);
                }
                Ok(false) => {}
                Err(error) => findings.conditions.push(Condition::new(SYNC_ERROR, error)),
            },
        }
        None
    }

    fn window_is_open(&mut self, manual: bool) -> Result<bool, String> {
        let (scope, now) = (self.judge.scope, Utc::now());
        let open = scope
            .project
            .sync_permitted(&self.app, &scope.cluster, manual, now)
            .map_err(|error| error_chain(&error))?;
        if !open {
            self.wake_in(scope.project.next_window_change(now).map(until));
        }
        Ok(open)
    }

    /// Writes the operation's state together with the sync and health status that go with it.
    async fn store(
        &mut self,
        state: OperationState,
        change: OperationChange,
    ) -> Result<(), WriteError> {
        let finished = state.phase.is_finished();
        let stored = self.app.clone();
        // The findings depend on what the operation has applied to the namespace.
        std::sync::Arc::make_mut(&mut self.app).status.operation_state = Some(Box::new(state));
        let findings = self.survey().await;
        let mut status = self.status(findings.as_ref());
        self.app = stored;
        if finished {
            operation::record_in_history(&mut status, self.app.spec.revision_history_limit);
        }
        self.write(status, if finished { OperationChange::Clear } else { change }).await
    }

    async fn advance(&mut self, state: &mut OperationState) -> Result<Progress, WriteError> {
        if let Some(reason) = self.reason_to_stop(state) {
            return Ok(self.terminate(state, reason).await);
        }
        if let Some(due) = operation::next_attempt(state) {
            if Utc::now() < due {
                return Ok(Progress::Waiting(state.message.clone(), None));
            }
            operation::begin_next_attempt(state);
        }
        match self.window_is_open(!state.operation.initiated_by.automated) {
            Ok(true) => {}
            Ok(false) => return Ok(Progress::Waiting("blocked by a sync window".into(), None)),
            Err(error) => return Ok(Progress::Finished(Outcome::Error(error))),
        }
        let began = state.sync_result.as_ref().is_some_and(|result| !result.resources.is_empty());
        match (self.manifests(state).await, self.aim) {
            (Ok(Some(desired)), _) => self.run(state, &desired).await,
            (Ok(None), Ok(aim)) => self.run(state, &aim.desired).await,
            (Ok(None), Err(problem)) => Ok(Progress::Finished(Outcome::Error(problem.to_string()))),
            // An outage must not make a sync start over and repeat its hooks.
            (Err(problem), _) if began && problem.is_transient() => {
                Ok(Progress::Waiting(problem.to_string(), Some(RETRY_UNAVAILABLE)))
            }
            (Err(problem), _) => Ok(Progress::Finished(Outcome::Error(problem.to_string()))),
        }
    }

    /// Pins the operation, and returns what it applies unless that is the Application's target.
    async fn manifests(&self, state: &mut OperationState) -> Result<Option<Desired>, Problem> {
        let (scope, release) = (self.judge.scope, Release::of_operation(state, &self.app));
        let local = state.operation.sync.as_ref().map_or(&[][..], |request| &request.manifests);
        if !local.is_empty() {
            scope.check(&release.sources)?;
            let desired =
                place(local_objects(local, scope).map_err(Problem::Settings)?, scope).await?;
            operation::pin(state, &release, &self.app);
            return Ok(Some(desired));
        }
        let aim = self.aim.as_ref().ok().map(|aim| &aim.target);
        if aim.is_some_and(|aim| aim.release == release) {
            operation::pin(state, &release, &self.app);
            return Ok(None);
        }
        let pinned = Release::pinned_by(state).is_some();
        // The target was refreshed at the start of this pass, unless the request names a revision.
        let named = release.revisions.iter().any(|revision| !revision.is_empty());
        let refresh = if named && !pinned { Refresh::Normal } else { Refresh::Cached };
        let target = Target::render(&self.engine.sources, scope, release, refresh).await?;
        operation::pin(state, &target.release, &self.app);
        if aim.is_some_and(|aim| aim.digest() == target.digest()) {
            return Ok(None);
        }
        Ok(Some(target.desired(scope).await?))
    }

    async fn run(
        &mut self,
        state: &mut OperationState,
        desired: &Desired,
    ) -> Result<Progress, WriteError> {
        let run = match Run::new(self.judge, desired, state) {
            Ok(run) => run,
            Err(error) => return Ok(Progress::Finished(Outcome::Error(error))),
        };
        // Nothing is applied before the operation, and the kinds that it touches, are on record.
        let mut progress = if self.app.status.operation_state.as_deref() == Some(state) {
            Progress::Continue
        } else {
            Progress::Checkpoint
        };
        loop {
            match progress {
                Progress::Checkpoint => self.store(state.clone(), OperationChange::None).await?,
                Progress::Continue => {}
                Progress::Waiting(..) | Progress::Finished(_) => return Ok(progress),
            }
            if self.is_interrupted() {
                return Ok(Progress::Continue);
            }
            progress = run.advance(state, &mut self.holds.operation).boxed().await;
        }
    }

    /// Whether the operation was stopped, or the cluster handed to another replica, during this pass.
    fn is_interrupted(&self) -> bool {
        let hub = &self.engine.hub;
        hub.applications().get(&self.app.metadata.object_name()).is_none_or(|app| {
            let terminating = app
                .status
                .operation_state
                .as_ref()
                .is_some_and(|state| state.phase == OperationPhase::Terminating);
            terminating
                || app.operation.is_none()
                || app.metadata.deletion_timestamp.is_some()
                || !hub.ownership().owns_application(&app)
        })
    }

    fn deadline(&self, state: &OperationState) -> Option<DateTime<Utc>> {
        let timeout = chrono::Duration::from_std(self.engine.options.sync_timeout?).ok()?;
        state.started_at?.0.checked_add_signed(timeout)
    }

    fn reason_to_stop(&self, state: &OperationState) -> Option<String> {
        let retrying =
            state.operation.initiated_by.automated && operation::next_attempt(state).is_some();
        let newer = self.aim.as_ref().ok().map(|aim| &aim.target.release);
        let newer = newer.filter(|newer| {
            retrying && Release::pinned_by(state).is_some_and(|pinned| pinned != **newer)
        });
        if state.phase == OperationPhase::Terminating {
            Some("Operation terminated".to_owned())
        } else if self.app.metadata.deletion_timestamp.is_some() {
            Some("Operation terminated, because the Application is being deleted".to_owned())
        } else if self.deadline(state).is_some_and(|deadline| Utc::now() >= deadline) {
            Some(format!(
                "Operation terminated, because it timed out; last state: {}",
                state.message
            ))
        } else {
            newer.map(|newer| {
                format!("superseded by {}, after: {}", newer.revisions.join(", "), state.message)
            })
        }
    }

    async fn terminate(&mut self, state: &mut OperationState, mut reason: String) -> Progress {
        let results = state.sync_result.iter_mut().flat_map(|result| &mut result.resources);
        let mut running = Vec::new();
        for hook in results.filter(|result| {
            !result.hook_type.is_empty() && result.hook_phase == Some(OperationPhase::Running)
        }) {
            (hook.hook_phase, hook.message) =
                (Some(OperationPhase::Failed), "terminated".to_owned());
            running.push(hook.key());
        }
        if let Err(error) = self.stop_hooks(&running).boxed().await {
            reason = format!("{reason}; its hooks may still be running: {error}");
        }
        Progress::Finished(Outcome::Terminated(reason))
    }

    async fn stop_hooks(&mut self, running: &[argosy_model::ObjectKey]) -> Result<(), ApplyError> {
        if running.is_empty() {
            return Ok(());
        }
        let (scope, nothing) = (self.judge.scope, Desired::default());
        let (live, client) = (
            scope.view(&nothing, &mut self.holds.operation).await?,
            scope.writer().map_err(ApplyError::invalid)?,
        );
        for hook in leftovers(&nothing, &live, &scope.instance)
            .iter()
            .filter(|left| running.contains(&left.key))
        {
            hooks::release(&scope.live, &hook.key).await?;
            if let Some(object) = live.objects.get(&hook.key) {
                scope.delete(&client, &hook.key, object, Propagation::Foreground).await?;
            }
        }
        Ok(())
    }
}

/// The manifests that came with the request, as from `argocd app sync --local`.
fn local_objects(
    manifests: &[String],
    scope: &crate::scope::Scope,
) -> Result<Vec<serde_json::Value>, String> {
    if !scope.project.spec.signature_keys.is_empty() {
        return Err(
            "the project requires signed commits, so local manifests cannot be synced".into()
        );
    }
    let mut objects = Vec::new();
    for (position, text) in manifests.iter().enumerate() {
        let documents = yaml::read_documents(text.as_bytes());
        objects.extend(
            documents.map_err(|error| format!("operation.sync.manifests[{position}]: {error}"))?,
        );
    }
    Ok(objects)
}

fn until(time: DateTime<Utc>) -> Duration {
    (time - Utc::now()).to_std().unwrap_or_default()
}
