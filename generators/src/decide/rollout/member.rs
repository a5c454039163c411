//! Where one Application stands in a rollout, read from the Application alone.

use std::{slice, sync::Arc};

use argosy_model::{
    Application, ApplicationSetApplicationStatus, ApplicationSource, HealthStatusCode, Info,
    Operation, OperationInitiator, OperationPhase, RepoKey, RetryStrategy, SyncOperation,
    SyncStatusCode,
};

use super::REFRESH;

const INITIATOR: &str = "applicationset-controller";
const DEFAULT_RETRIES: i64 = 5;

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
        let Application { spec, status, .. } = &**self.application;
        let policy = spec.sync_policy.clone().unwrap_or_default();
        Operation {
            sync: Some(SyncOperation {
                revision: status.sync.revision.clone(),
                revisions: status.sync.revisions.clone(),
                prune: policy.automated.is_some_and(|automated| automated.prunes()),
                sync_options: policy.sync_options,
                ..SyncOperation::default()
            }),
            initiated_by: OperationInitiator { username: INITIATOR.to_owned(), automated: true },
            info: vec![Info {
                name: "Reason".to_owned(),
                value: "Its turn in a RollingSync".to_owned(),
            }],
            retry: policy
                .retry
                .unwrap_or(RetryStrategy { limit: DEFAULT_RETRIES, ..RetryStrategy::default() }),
        }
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
    if !compared_with_spec(application) {
        return Phase::Unknown;
    }
    let healthy = status.health.status == HealthStatusCode::Healthy;
    match (status.sync.status, attempt(application)) {
        (SyncStatusCode::Unknown, _) => Phase::Unknown,
        (SyncStatusCode::Synced, None | Some(OperationPhase::Succeeded)) if healthy => Phase::Done,
        (SyncStatusCode::OutOfSync, None) => Phase::Waiting,
        (SyncStatusCode::OutOfSync, Some(OperationPhase::Succeeded)) if may_heal => Phase::Waiting,
        _ => Phase::Settling,
    }
}

fn compared_with_spec(application: &Application) -> bool {
    let (spec, compared) = (&application.spec, &application.status.sync.compared_to);
    compared.destination == spec.destination
        && is_spec_source(application, &compared.source, &compared.sources)
}

fn is_spec_source(
    application: &Application,
    one: &ApplicationSource,
    many: &[ApplicationSource],
) -> bool {
    let spec = &application.spec;
    if spec.has_multiple_sources() {
        spec.sources == many
    } else {
        spec.source.as_ref().is_none_or(|own| own == one)
    }
}

/// How the last sync ended, if it was of what the Application now wants.
fn attempt(application: &Application) -> Option<OperationPhase> {
    let state = application.status.operation_state.as_ref()?;
    let asked = state.operation.sync.as_ref().filter(|sync| !sync.dry_run)?;
    let (revision, many, same_source) = match &state.sync_result {
        Some(result) => (
            &result.revision,
            &result.revisions,
            is_spec_source(application, &result.source, &result.sources),
        ),
        None => (&asked.revision, &asked.revisions, true),
    };
    let synced =
        if application.spec.has_multiple_sources() { many } else { slice::from_ref(revision) };
    (same_source && synced == revisions(application)).then_some(state.phase)
}
