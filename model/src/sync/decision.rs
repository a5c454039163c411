//! The one decision: rest, sync, heal, or wait with a reason.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};

use super::{Attempt, ContentId, RequestedSources};
use crate::backoff::Backoff;
use crate::{
    Application, Operation, OperationInitiator, ResourceStatus, RetryStrategy, SyncOperation,
    SyncPolicyAutomated, SyncStatusCode, Time, WindowError,
};

/// The pauses between heals of drift that keeps coming back. The first heal has none.
pub const HEAL_BACKOFF: Backoff =
    Backoff { first: Duration::from_secs(2), factor: 3.0, longest: Duration::from_mins(5) };
const DEFAULT_RETRIES: i64 = 5;
/// Drift that stays away this long, beyond the pause that was due, was not a fight.
const DRIFT_IS_NEW_AFTER: TimeDelta = TimeDelta::minutes(1);

/// All that the decision rests on.
#[derive(Clone, Debug)]
pub struct Situation<'a> {
    /// `None` for an Application that is synced only by hand.
    pub policy: Option<&'a SyncPolicyAutomated>,
    pub content: ContentId,
    pub differences: Differences,
    pub last_attempt: Option<&'a Attempt>,
    pub restriction: Option<Restriction>,
    /// The dependency that is not ready, if any. Only new content waits for it.
    pub dependency: Option<String>,
    pub backoff: Backoff,
    pub now: DateTime<Utc>,
}

/// What a complete comparison calls for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Differences {
    /// Objects that are missing or differ.
    pub to_apply: usize,
    pub to_prune: usize,
    /// Objects that have left the sources, and that no sync prunes.
    pub protected: usize,
    /// Objects that already were as the sources now want them, as after a fix by hand that is then
    /// committed. Until they are applied, nothing says that those fields are the sources' to remove.
    pub unrecorded: usize,
    pub namespace_metadata: bool,
    /// The sources hold no object at all.
    pub emptied: bool,
}

/// What forbids an automated sync now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Restriction {
    #[error("a sync window of its project blocks syncing now")]
    Window { next_change: Option<DateTime<Utc>> },
    #[error(transparent)]
    InvalidWindow(WindowError),
    #[error("it is {description}")]
    Held { description: String, until: DateTime<Utc> },
    #[error("its ApplicationSet is gated, and no release has reached it yet")]
    NoRelease,
    #[error("{0}, which this version of Argosy does not know, so it is synced only by hand")]
    UnknownField(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Rest,
    /// The content is new: a whole sync, with its hooks.
    Sync,
    /// The cluster has drifted from content that was synced. `count` is of heals in a row.
    Heal {
        count: i64,
    },
    /// New content changes nothing, but names fields that were somebody else's.
    Record,
    Wait(WaitReason),
}

/// Why an Application that differs from its sources is not synced. Users read these words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WaitReason {
    #[error("it is synced only by hand")]
    Manual,
    #[error("only pruning is left to do, and automated pruning is off")]
    PruningOff,
    #[error("the objects that have left the source are protected from pruning")]
    Protected,
    #[error("the automated sync would delete every resource; set allowEmpty to let it")]
    WouldEmpty,
    #[error("the last sync failed, and rests until the next change: {0}")]
    Failed(String),
    #[error("it was changed in the cluster, and self-heal is off")]
    SelfHealOff,
    #[error("its drift keeps coming back, so the next self-heal is at {}", Time::from(*until))]
    BackingOff { until: DateTime<Utc> },
    #[error("{0}")]
    Dependency(String),
    #[error(transparent)]
    Restricted(Restriction),
}

pub fn decide(situation: &Situation<'_>) -> Decision {
    if situation.differences.is_empty() {
        return if must_record(situation) { Decision::Record } else { Decision::Rest };
    }

    match (remedy(situation), &situation.restriction) {
        (Err(reason), _) => Decision::Wait(reason),
        (Ok(_), Some(restriction)) => Decision::Wait(WaitReason::Restricted(restriction.clone())),
        (Ok(remedy), None) => remedy,
    }
}

fn must_record(situation: &Situation<'_>) -> bool {
    situation.differences.unrecorded > 0
        && situation.policy.is_some()
        && situation.restriction.is_none()
        && situation.last_attempt.is_some_and(|last| last.content != situation.content)
}

fn remedy(situation: &Situation<'_>) -> Result<Decision, WaitReason> {
    let policy = situation.policy.ok_or(WaitReason::Manual)?;
    let Differences { to_apply, to_prune, protected, namespace_metadata, emptied, .. } =
        situation.differences;

    // New content is synced even if all that it removed is protected: it may bring hooks.
    let left_the_sources = if policy.prunes() { to_prune + protected } else { 0 };
    if to_apply + left_the_sources == 0 && !namespace_metadata {
        return Err(WaitReason::PruningOff);
    }
    if emptied && left_the_sources > 0 && !policy.allows_empty() {
        return Err(WaitReason::WouldEmpty);
    }

    let Some(last) = situation.last_attempt.filter(|last| last.content == situation.content) else {
        return situation
            .dependency
            .clone()
            .map_or(Ok(Decision::Sync), |it| Err(WaitReason::Dependency(it)));
    };
    if let Some(failure) = &last.failure {
        return Err(WaitReason::Failed(failure.clone()));
    }
    if namespace_metadata {
        return Ok(Decision::Sync);
    }

    if to_apply + to_prune == 0 {
        Err(WaitReason::Protected)
    } else if policy.self_heals() {
        heal(last, situation.backoff, situation.now)
    } else {
        Err(WaitReason::SelfHealOff)
    }
}

fn heal(last: &Attempt, backoff: Backoff, now: DateTime<Utc>) -> Result<Decision, WaitReason> {
    let pause = TimeDelta::from_std(backoff.after(last.heals.try_into().unwrap_or_default()))
        .unwrap_or(TimeDelta::MAX);
    let finished = last.finished_at.unwrap_or_default().0;
    let until = finished.checked_add_signed(pause).unwrap_or(DateTime::<Utc>::MAX_UTC);

    if now < until && !pause.is_zero() {
        return Err(WaitReason::BackingOff { until });
    }
    let count = if now - until > DRIFT_IS_NEW_AFTER { 1 } else { last.heals.saturating_add(1) };
    Ok(Decision::Heal { count })
}

impl Differences {
    /// As far as a stored status tells: it does not say what is protected.
    pub fn of_status(app: &Application) -> Self {
        if app.status.sync.status != SyncStatusCode::OutOfSync {
            return Self::default();
        }

        let resources = || app.status.resources.iter().filter(|resource| !resource.hook);
        let differs = |resource: &&ResourceStatus| resource.status != Some(SyncStatusCode::Synced);
        let to_prune = resources().filter(|resource| resource.requires_pruning).count();
        Self {
            to_apply: resources().filter(differs).filter(|each| !each.requires_pruning).count(),
            to_prune,
            protected: 0,
            unrecorded: 0,
            namespace_metadata: app.namespace_metadata_changed(),
            emptied: to_prune == resources().count(),
        }
    }

    fn is_empty(self) -> bool {
        self.to_apply + self.to_prune + self.protected == 0 && !self.namespace_metadata
    }
}

impl WaitReason {
    /// Whether something is wrong, as opposed to being as the user chose.
    pub fn is_error(&self) -> bool {
        matches!(
            self,
            Self::WouldEmpty
                | Self::Failed(_)
                | Self::Restricted(Restriction::InvalidWindow(_) | Restriction::UnknownField(_))
        )
    }

    /// When time alone may change the decision.
    pub fn ends_at(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::BackingOff { until } | Self::Restricted(Restriction::Held { until, .. }) => {
                Some(*until)
            }
            Self::Restricted(Restriction::Window { next_change }) => *next_change,
            _ => None,
        }
    }
}

impl Operation {
    /// A sync to these revisions, wherever the branches go, as the Application's policy has it.
    pub fn automated(app: &Application, resolved: &RequestedSources) -> Self {
        let policy = app.spec.sync_policy.clone().unwrap_or_default();
        let (revision, revisions) = resolved.revision_fields();
        let sync = SyncOperation {
            revision,
            revisions,
            prune: policy.automated.is_some_and(|automated| automated.prunes()),
            sync_options: policy.sync_options,
            ..SyncOperation::default()
        };

        let by_default = RetryStrategy { limit: DEFAULT_RETRIES, ..RetryStrategy::default() };
        Self {
            sync: Some(sync),
            initiated_by: OperationInitiator { automated: true, ..OperationInitiator::default() },
            retry: policy.retry.unwrap_or(by_default),
            info: Vec::new(),
        }
    }
}
