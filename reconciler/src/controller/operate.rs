//! The part of a pass that starts, advances and ends the Application's operation.

use std::time::{Duration, Instant};

use argosy_cluster::Propagation;
use argosy_model::sync::{Attempt, ContentId, RequestedSources, Restriction};
use argosy_model::{OperationPhase, OperationState, Time, yaml};
use argosy_sources::Refresh;
use chrono::Utc;
use futures::FutureExt;

use super::memory::ListedSince;
use super::pass::{Pass, SHORTEST_RETRY, until};
use super::target::place;
use super::{Problem, Target};
use crate::apply::ApplyError;
use crate::compare::leftovers;
use crate::desired::Desired;
use crate::status::{OperationChange, Update, WriteError, shorten};
use crate::sync::operation::{self, Outcome};
use crate::sync::{Progress, Run, hooks};

/// What an operation applies.
struct OperationTarget {
    content: ContentId,
    /// `None` if that is the Application's target.
    other: Option<Desired>,
}

impl Pass<'_> {
    pub(super) async fn operate(&mut self) -> Result<(), WriteError> {
        let mut state = match operation::current(&self.app, Time::now()) {
            Some(state) => state,
            None => match self.automate().await? {
                Some(state) => state,
                None => return Ok(()),
            },
        };

        let (progress, content) = self.advance(&mut state).boxed().await?;
        match progress {
            Progress::Finished(outcome) => operation::conclude(&mut state, outcome, Time::now()),
            Progress::Waiting(reason, at_most) => {
                state.message = shorten(reason);
                self.wake_in(at_most);
            }
            Progress::Continue | Progress::Checkpoint => self.wake_in(Some(Duration::ZERO)),
        }

        if state.phase.is_finished() {
            self.doubt_listing_after(&state, content);
        } else {
            let deadline = operation::deadline(&state, self.engine.options.sync_timeout);
            self.wake_in(
                operation::next_attempt(&state).into_iter().chain(deadline).min().map(until),
            );
        }
        let ended =
            content.filter(|_| state.is_attempt()).map(|content| Attempt::of(&state, content));
        self.store(state, ended).await
    }

    /// Whoever asked for other content than our target may have seen a newer listing than ours.
    fn doubt_listing_after(&mut self, state: &OperationState, content: Option<ContentId>) {
        let is_ours = state.operation.initiated_by.automated;
        if !is_ours && content != self.target().map(|target| target.sources.content) {
            *self.listed_since = ListedSince::Moment(Instant::now());
        }
    }

    /// Writes the operation's state together with the sync and health status that go with it.
    async fn store(
        &mut self,
        state: OperationState,
        ended: Option<Attempt>,
    ) -> Result<(), WriteError> {
        let (finished, stored) = (state.phase.is_finished(), self.app.clone());

        // The findings depend on what the operation has applied to the namespace.
        std::sync::Arc::make_mut(&mut self.app).status.operation_state = Some(Box::new(state));
        let findings = self.observe().await;
        let mut update = Update::of(self.status(findings.as_ref()));
        self.app = stored;

        // Without a record, a later pass finds the attempt in the status.
        if let Some(findings) = &findings {
            update.record = self.record(findings, ended).boxed().await.ok().flatten();
        }
        if finished {
            update.operation = OperationChange::Clear;
            operation::record_in_history(&mut update.status, self.app.spec.revision_history_limit);
        }
        self.write(update).await
    }

    /// Returns how far the operation has come, and its content if that was read.
    async fn advance(
        &mut self,
        state: &mut OperationState,
    ) -> Result<(Progress, Option<ContentId>), WriteError> {
        if let Some(obstacle) = self.obstacle(state).await {
            return Ok((obstacle, None));
        }

        let resolved = match self.resolve(state).await {
            Ok(resolved) => resolved,
            Err(problem) if problem.is_doubt() && operation::outlasts_doubt(state) => {
                return Ok((Progress::Waiting(problem.to_string(), Some(SHORTEST_RETRY)), None));
            }
            Err(problem) => {
                return Ok((Progress::Finished(Outcome::Error(problem.to_string())), None));
            }
        };

        let progress = match (&resolved.other, self.wanted) {
            (Some(desired), _) => self.run(state, desired).await?,
            (None, Ok(wanted)) => self.run(state, &wanted.desired).await?,
            (None, Err(problem)) => Progress::Finished(Outcome::Error(problem.to_string())),
        };
        Ok((progress, Some(resolved.content)))
    }

    /// What keeps the operation from its next step, if anything does.
    async fn obstacle(&mut self, state: &mut OperationState) -> Option<Progress> {
        let (now, timeout) = (Utc::now(), self.engine.options.sync_timeout);
        let mut reason = operation::reason_to_stop(state, &self.app, timeout, now);
        if reason.is_none() {
            reason = self.successor(state).await;
        }
        if let Some(reason) = reason {
            return Some(self.terminate(state, reason).await);
        }

        if let Some(due) = operation::next_attempt(state) {
            if now < due {
                return Some(Progress::Waiting(state.message.clone(), None));
            }
            operation::begin_next_attempt(state);
        }

        let (scope, started) = (self.judge.scope, state.started_at.map_or(now, |time| time.0));
        Some(match self.restriction(!state.operation.initiated_by.automated, now)? {
            Restriction::Window { .. }
                if scope.project.overrun_permitted(&self.app, &scope.cluster, started, now) =>
            {
                return None;
            }
            Restriction::Window { next_change } => {
                Progress::Waiting("blocked by a sync window".into(), next_change.map(until))
            }
            held @ Restriction::Held { until: end, .. } => {
                Progress::Waiting(held.to_string(), Some(until(end)))
            }
            refusal => Progress::Finished(Outcome::Error(refusal.to_string())),
        })
    }

    /// New content ends the retries of an automated sync, and a pin that moves ends it at any
    /// point. A commit that brings no new content does not.
    async fn successor(&self, state: &OperationState) -> Option<String> {
        let may_end = self.judge.scope.pin.is_some() || operation::next_attempt(state).is_some();
        if !may_end || !state.operation.initiated_by.automated {
            return None;
        }

        let (resolved, target) = (RequestedSources::recorded_in(state)?, &self.target()?.sources);
        if resolved == *target.resolved() || self.content_of(resolved).await.ok()? == target.content
        {
            return None;
        }

        let revisions = target.resolved().revisions.join(", ");
        Some(format!("superseded by {revisions}, after: {}", state.message))
    }

    async fn resolve(&self, state: &mut OperationState) -> Result<OperationTarget, Problem> {
        let scope = self.judge.scope;
        let mut requested = RequestedSources::of_operation(state, &self.app);
        if scope.pin.is_some() && requested.sources == scope.requested().sources {
            requested = scope.requested().overridden_by(&requested.revisions);
        }

        let local = state.operation.sync.as_ref().map_or(&[][..], |request| &request.manifests);
        if !local.is_empty() {
            scope.check(&requested.sources)?;
            scope.settings.check()?;
            let content = local.iter().fold(ContentId::of("local manifests"), ContentId::with);
            let desired = place(local_objects(local, scope)?, scope).await?;
            operation::record_sources(state, &requested, &self.app);
            return Ok(OperationTarget { content, other: Some(desired) });
        }

        if let Some(target) = self.target().filter(|target| *target.sources.resolved() == requested)
        {
            operation::record_sources(state, &requested, &self.app);
            return Ok(OperationTarget { content: target.sources.content, other: None });
        }

        // The target was refreshed at the start of this pass, unless the request names a revision.
        let is_resolved = RequestedSources::recorded_in(state).is_some();
        let is_named = requested.revisions.iter().any(|revision| !revision.is_empty());
        let refresh =
            if is_named && !is_resolved { Refresh::Normal } else { self.listed_since.refresh() };
        let rendered = Target::render(&self.engine.sources, scope, requested, refresh).await?;
        operation::record_sources(state, rendered.sources.resolved(), &self.app);

        let is_target = self.target().is_some_and(|target| target.digest() == rendered.digest());
        let other = if is_target { None } else { Some(rendered.desired(scope).await?) };
        Ok(OperationTarget { content: rendered.sources.content, other })
    }

    async fn run(
        &mut self,
        state: &mut OperationState,
        desired: &Desired,
    ) -> Result<Progress, WriteError> {
        let run = match Run::new(self.judge, desired, state) {
            Ok(run) => run,
            Err(error) => return Ok(Progress::Finished(Outcome::Error(error.message))),
        };

        // Nothing is applied before the operation, and the kinds that it touches, are on record.
        let mut progress = if self.app.status.operation_state.as_deref() == Some(state) {
            Progress::Continue
        } else {
            Progress::Checkpoint
        };

        loop {
            match progress {
                Progress::Checkpoint => self.store(state.clone(), None).await?,
                Progress::Continue => {}
                Progress::Waiting(..) | Progress::Finished(_) => return Ok(progress),
            }
            if self.is_interrupted() {
                return Ok(Progress::Continue);
            }
            progress = run.advance(state, &mut self.watch_guards.operation).boxed().await;
        }
    }

    /// Whether the operation was stopped, paused or handed to another replica during this pass.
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
                || !self.engine.is_responsible_for(&app)
        })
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
        let (live, client) =
            (scope.view(&nothing, &mut self.watch_guards.operation).await?, scope.writer()?);

        for hook in leftovers(&nothing, &live, &scope.instance)
            .iter()
            .filter(|left| running.contains(&left.key))
        {
            hooks::remove_finalizer(&scope.live, &hook.key).await?;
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
) -> Result<Vec<serde_json::Value>, Problem> {
    if scope.project.demands_signatures() {
        return Err(Problem::Invalid(
            "the project requires signed commits, so local manifests cannot be synced".into(),
        ));
    }

    let mut objects = Vec::new();
    for (position, text) in manifests.iter().enumerate() {
        let invalid =
            |error| Problem::Invalid(format!("operation.sync.manifests[{position}]: {error}"));
        objects.extend(yaml::read_documents(text.as_bytes()).map_err(invalid)?);
    }

    Ok(objects)
}
