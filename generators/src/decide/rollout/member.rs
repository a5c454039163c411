//! Where one Application stands in a rollout, read from the Application alone.

use std::{slice, sync::Arc};

use argosy_model::names::annotation::REFRESH;
use argosy_model::sync::{
    Decision, Differences, HEAL_BACKOFF, RequestedSources, Situation, SyncRecord, decide,
};
use argosy_model::{
    Application, ApplicationSetApplicationStatus, ApplicationSource, HealthStatusCode, Info,
    Operation, RepoKey, SyncPolicyAutomated, SyncStatusCode,
};
use chrono::{DateTime, Utc};

const INITIATOR: &str = "applicationset-controller";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Its status is not, or not yet, a comparison with its current spec.
    Unknown,
    /// Out of sync, and waiting for its turn.
    Waiting,
    Syncing,
    /// It has had its turn, and is not well yet.
    Settling,
    Done,
}

/// What a source follows: a repository, a chart in it, and a branch, tag or range.
pub(super) type Track<'a> = (RepoKey, &'a str, &'a str);

pub(super) struct Member<'a> {
    pub(super) application: &'a Arc<Application>,
    pub(super) step: Option<usize>,
    pub(super) phase: Phase,
    /// Somebody asked for a new comparison, so `phase` may be about to change.
    pub(super) refreshing: bool,
}

impl<'a> Member<'a> {
    /// `may_heal` says that it has been in sync since we last synced it.
    pub(super) fn new(
        application: &'a Arc<Application>,
        step: Option<usize>,
        may_heal: bool,
    ) -> Self {
        let refreshing = application.metadata.annotation(REFRESH).is_some();
        Self { application, step, phase: phase(application, may_heal), refreshing }
    }

    pub(super) fn is(&self, phase: Phase) -> bool {
        self.phase == phase && !self.refreshing
    }

    /// The revision at which each of its sources was last compared.
    pub(super) fn tracks(&self) -> impl Iterator<Item = (Track<'a>, &'a str)> + use<'a> {
        let track = |source: &'a ApplicationSource| {
            let revision =
                if source.target_revision.is_empty() { "HEAD" } else { &source.target_revision };
            (RepoKey::new(&source.repo_url), source.chart.as_str(), revision)
        };
        let application: &'a Application = self.application;

        application
            .spec
            .sources()
            .iter()
            .map(track)
            .zip(revisions(application).iter().map(String::as_str))
    }

    pub(super) fn entry(&self) -> ApplicationSetApplicationStatus {
        let started = self
            .application
            .status
            .operation_state
            .as_ref()
            .is_some_and(|state| !state.phase.is_finished());

        let (status, message) = match self.phase {
            Phase::Unknown => ("Waiting", "It has yet to be compared with its sources"),
            Phase::Waiting => ("Waiting", "It has changes, and waits for its turn"),
            Phase::Syncing if !started => ("Pending", "Its sync has been requested"),
            Phase::Syncing => ("Progressing", "It is syncing"),
            Phase::Settling => ("Progressing", "It is not yet synced and healthy"),
            Phase::Done => ("Healthy", "It is synced and healthy"),
        };

        ApplicationSetApplicationStatus {
            application: self.application.metadata.name.clone(),
            status: status.to_owned(),
            message: message.to_owned(),
            step: self.step.map_or_else(|| "-1".to_owned(), |index| (index + 1).to_string()),
            target_revisions: revisions(self.application)
                .iter()
                .filter(|r| !r.is_empty())
                .cloned()
                .collect(),
            last_transition_time: None,
        }
    }

    /// A sync to the revisions that were compared, whatever the branches have become since.
    pub(super) fn operation(&self) -> Operation {
        let compared = RequestedSources::of_status(self.application).unwrap_or_default();
        let mut operation = Operation::automated(self.application, &compared);

        INITIATOR.clone_into(&mut operation.initiated_by.username);
        operation
            .info
            .push(Info { name: "Reason".into(), value: "Its turn in a RollingSync".into() });
        operation
    }
}

fn revisions(application: &Application) -> &[String] {
    let sync = &application.status.sync;
    if application.spec.has_multiple_sources() {
        &sync.revisions
    } else {
        slice::from_ref(&sync.revision)
    }
}

fn phase(application: &Application, may_heal: bool) -> Phase {
    let status = &application.status;
    let running = status.operation_state.as_ref().is_some_and(|state| !state.phase.is_finished());
    if running || application.operation.is_some() {
        return Phase::Syncing;
    }
    let is_compared =
        application.is_compared_with_spec() && status.sync.status != SyncStatusCode::Unknown;
    let Some(record) = SyncRecord::of(application).filter(|_| is_compared) else {
        return Phase::Unknown;
    };

    let has_failed = record.attempt.as_ref().is_some_and(|attempt| attempt.failure.is_some());
    let is_well = status.sync.status == SyncStatusCode::Synced
        && status.health.status == HealthStatusCode::Healthy;
    match decision(application, &record, may_heal) {
        Decision::Sync | Decision::Heal { .. } => Phase::Waiting,
        Decision::Rest if is_well && !has_failed => Phase::Done,
        Decision::Rest | Decision::Record | Decision::Wait(_) => Phase::Settling,
    }
}

/// What the Application's automation, which the rollout has taken over, would do. A window holds
/// the operation itself, and the rollout's turns take the place of pauses between heals.
fn decision(application: &Application, record: &SyncRecord, may_heal: bool) -> Decision {
    let own = application.spec.sync_policy.as_ref().and_then(|policy| policy.automated.clone());
    let policy = SyncPolicyAutomated { self_heal: Some(may_heal), ..own.unwrap_or_default() };

    decide(&Situation {
        policy: Some(&policy),
        content: record.compared,
        differences: Differences::of_status(application),
        last_attempt: record.attempt.as_ref(),
        restriction: None,
        dependency: None,
        backoff: HEAL_BACKOFF,
        now: DateTime::<Utc>::MAX_UTC,
    })
}
