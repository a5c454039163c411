//! Gathers what the sync decision rests on, and carries it out.

use argosy_model::conditions::{DEPENDENCY_WAITING, SYNC_WAITING};
use argosy_model::sync::{
    Attempt, ContentId, Decision, RequestedSources, ResolvedSources, Restriction, Situation,
    SyncRecord, WaitReason, decide,
};
use argosy_model::{Operation, OperationState, SyncStatusCode};
use argosy_sources::Refresh;
use chrono::{DateTime, Utc};
use futures::FutureExt;

use super::pass::{Pass, SHORTEST_RETRY, until};
use super::{Problem, Target};
use crate::status::{Condition, Findings, OperationChange, Remedy, SYNC_ERROR, Update, WriteError};
use crate::sync::operation;

impl Pass<'_> {
    /// Writes the status of an Application without an operation, and starts one if that is due.
    pub(super) async fn automate(&mut self) -> Result<Option<OperationState>, WriteError> {
        self.watch_guards.operation = None;
        let Some(mut findings) = self.observe().await else { return Ok(None) };

        let mut record = self.record(&findings, None).boxed().await.unwrap_or_else(|problem| {
            let message = format!("could not read the sources of the last sync: {problem}");
            findings.conditions.push(Condition::new(SYNC_ERROR, message));
            self.wake_in(Some(SHORTEST_RETRY));
            None
        });
        let state = match self
            .target()
            .filter(|_| findings.sync != SyncStatusCode::Unknown)
            .zip(record.as_ref())
        {
            Some((target, record)) => {
                self.act(&target.sources, record.attempt.as_ref(), &mut findings).await
            }
            None => None,
        };
        if let Some(record) = record.as_mut().filter(|_| findings.sync == SyncStatusCode::Synced) {
            record.note_synced(self.app.status.operation_state.as_deref());
        }

        let mut update = Update { record, ..Update::of(self.status(Some(&findings))) };
        if let Some(state) = &state {
            update.operation = OperationChange::Request;
            update.status.operation_state = Some(Box::new(state.clone()));
        }

        self.postpone_revision(&mut update);
        self.write(update).await.map(|()| state)
    }

    async fn act(
        &mut self,
        sources: &ResolvedSources,
        last_attempt: Option<&Attempt>,
        findings: &mut Findings,
    ) -> Option<OperationState> {
        let now = Utc::now();
        let mut situation = Situation {
            policy: self.app.spec.automation(),
            content: sources.content,
            differences: findings.differences(&self.app),
            last_attempt,
            restriction: self.restriction(false, now),
            dependency: None,
            backoff: self.engine.options.heal_backoff,
            now,
        };
        let scope = self.judge.scope;
        if decide(&situation) == Decision::Sync && !scope.is_rolled_back() {
            situation.dependency = self
                .engine
                .dependencies
                .obstacle(self.engine, &self.app, sources.resolved())
                .boxed()
                .await;
        }
        let decision = decide(&situation);

        let mut operation = Operation::automated(&self.app, sources.resolved());
        match decision {
            Decision::Rest
            | Decision::Wait(
                WaitReason::Manual | WaitReason::Restricted(Restriction::Held { .. }),
            ) => return None,
            Decision::Wait(reason) => {
                let kind = match reason {
                    WaitReason::Dependency(_) => DEPENDENCY_WAITING,
                    _ if reason.is_error() => SYNC_ERROR,
                    _ => SYNC_WAITING,
                };
                findings.conditions.push(Condition::new(kind, reason.to_string()));
                self.wake_in(reason.ends_at().map(until));
                return None;
            }
            Decision::Heal { count } => {
                let prunes = operation.sync.as_ref().is_some_and(|sync| sync.prune);
                let in_reach =
                    |remedy| remedy == Remedy::Apply || (remedy == Remedy::Prune && prunes);
                let drift: Vec<_> =
                    findings.discrepancies.iter().filter(|it| in_reach(it.remedy)).collect();
                operation::confine_to(&mut operation, drift.iter().map(|it| &it.key));
                operation::mark_as_heal(&mut operation, &drift, count);
            }
            Decision::Record => operation::confine_to(&mut operation, findings.unrecorded.iter()),
            Decision::Sync => {}
        }

        if let Some(pin) = &scope.pin {
            operation::fit_to_pin(&mut operation, pin, &self.app);
        }

        let mut state = operation::begin(operation, now.into());
        operation::record_sources(&mut state, sources.resolved(), &self.app);
        Some(state)
    }

    pub(super) fn restriction(&self, manual: bool, now: DateTime<Utc>) -> Option<Restriction> {
        let scope = self.judge.scope;
        if let Some(hold) = scope.hold.as_ref().filter(|_| !manual) {
            let until = hold.spec.until.unwrap_or_default().0;
            return Some(Restriction::Held { description: hold.describe(), until });
        }
        if let Some(unknown) = scope.unknown_field().filter(|_| !manual) {
            return Some(unknown);
        }
        if scope.awaits_release
            && self.app.operation.as_ref().is_none_or(|it| !it.initiated_by.automated)
        {
            return Some(Restriction::NoRelease);
        }

        match scope.project.sync_permitted(&self.app, &scope.cluster, manual, now) {
            Ok(true) => None,
            Ok(false) => {
                Some(Restriction::Window { next_change: scope.project.next_window_change(now) })
            }
            Err(error) => Some(Restriction::InvalidWindow(error)),
        }
    }

    /// The sync record that goes with these findings: none if nothing could be compared.
    /// `ended` is an attempt that this pass has just ended.
    pub(super) async fn record(
        &self,
        findings: &Findings,
        ended: Option<Attempt>,
    ) -> Result<Option<SyncRecord>, Problem> {
        let (stored, pin) =
            (SyncRecord::of(&self.app), self.judge.scope.pin.as_ref().map(|pin| pin.id));
        let Some(target) = self.target().filter(|_| findings.sync != SyncStatusCode::Unknown)
        else {
            // A release that does not render has been tried too.
            let blank = SyncRecord { compared: ContentId::default(), attempt: None, pin };
            return Ok(pin.map(|_| SyncRecord { pin, ..stored.unwrap_or(blank) }));
        };

        let is_synced = findings.sync == SyncStatusCode::Synced;
        let mut attempt = match ended {
            Some(attempt) => Some(attempt),
            None => self.last_attempt(&target.sources, is_synced).await?,
        };

        let has_moved = stored.and_then(|record| record.pin).is_some_and(|old| Some(old) != pin);
        if let Some(failed) = attempt.as_mut().filter(|it| has_moved && it.failure.is_some()) {
            failed.content = ContentId::of("an earlier pin");
        }
        Ok(Some(SyncRecord { compared: target.sources.content, attempt, pin }))
    }

    async fn last_attempt(
        &self,
        target: &ResolvedSources,
        is_synced: bool,
    ) -> Result<Option<Attempt>, Problem> {
        let recorded = SyncRecord::of(&self.app).and_then(|record| record.attempt);
        let Some((sources, state)) = Attempt::unrecorded(&self.app, recorded.as_ref()) else {
            return Ok(recorded);
        };

        let has_moved = self.app.status.sync.compared_to.destination != self.app.spec.destination;
        let succeeded = state.phase == argosy_model::OperationPhase::Succeeded;
        let content = if has_moved {
            ContentId::of("another destination")
        } else if sources == *target.resolved() || (is_synced && succeeded) {
            target.content
        } else {
            self.content_of(sources).await?
        };
        Ok(Some(Attempt::of(&state, content)))
    }

    pub(super) async fn content_of(&self, sources: RequestedSources) -> Result<ContentId, Problem> {
        let scope = self.judge.scope;
        match Target::render(&self.engine.sources, scope, sources, Refresh::Cached).await {
            Ok(target) => Ok(target.sources.content),
            Err(problem) if problem.is_doubt() => Err(problem),
            // The target renders and they do not, so they differ.
            Err(_) => Ok(ContentId::of("sources that no longer render")),
        }
    }
}
