//! How far the releases of a gated ApplicationSet have come.

use std::collections::BTreeMap;

use super::{ObjectMeta, ReleaseOutcome, RolloutVerb, StepPhase, Time};

api_types! {
    /// The progress of the gated ApplicationSet of this name. Argosy writes it.
    pub struct SetRollout {
        metadata: ObjectMeta [Required],
        /// What people have asked for, in the order of the keys. Each is removed once it is done.
        requests: BTreeMap<String, RolloutRequest>,
        status: RolloutStatus [Opaque],
    }

    pub struct RolloutRequest {
        /// Approve, Pause, Resume, Abort or Retry.
        verb: RolloutVerb [Required],
        /// Absent means every lane.
        lane: Option<String>,
        /// For an approval: the `awaits` of each step that is approved.
        tokens: Vec<String>,
        requested_by: String,
    }

    pub struct RolloutStatus {
        /// Why nothing new ships.
        error: String,
        warning: String,
        /// Whether lanes that come later are paused too.
        paused: bool,
        lanes: Vec<LaneStatus>,
        /// Recent events, oldest first.
        events: Vec<ReleaseEvent>,
        /// Until when the soaks are known to have been watched.
        watched_until: Option<Time>,
    }

    /// Members that release together. Releases are numbered, and 0 is what ran at the start.
    pub struct LaneStatus {
        name: String,
        paused: bool,
        /// Those that still matter, oldest first.
        releases: Vec<LaneRelease>,
        steps: Vec<StepStatus>,
        /// The last release that changed the spec of a member.
        spec_changed_in: i64,
        /// Releases up to this one were aborted.
        aborted: i64,
        /// Why no new release can be made.
        problem: String,
    }

    pub struct LaneRelease {
        number: i64,
        /// The revisions that it brought, for people to read.
        revision: String,
        /// The resolved revision of each repository and branch, by a digest of those.
        revisions: BTreeMap<String, String>,
    }

    pub struct StepStatus {
        name: String,
        /// The releases that have passed it and not failed since, oldest first.
        passed: Vec<i64>,
        /// The release that it is rolling out or soaking.
        release: Option<i64>,
        /// From when the deadline runs at the earliest.
        deadline_from: Option<Time>,
        soaking_since: Option<Time>,
        /// How many of its members could not move, at the last look.
        stalled: i64,
        /// A check has gone unanswered past the deadline.
        is_unanswered: bool,
        failure: Option<StepFailure>,
        retries: i64,
        /// The token of the content that waits for approval, and of the last that was approved.
        awaits: String,
        approved: String,

        // What people see.
        phase: StepPhase [Always],
        revision: String,
        waits_for: String,
        since: Option<Time>,
        /// When the soak or the deadline ends.
        until: Option<Time>,
        members: i64,
        /// The members that are on its release, and healthy.
        done: i64,
    }

    pub struct StepFailure {
        release: i64,
        cause: String,
        /// Its members stay on the failed release.
        halts: bool,
    }

    pub struct ReleaseEvent {
        /// Higher than that of every earlier event.
        id: i64,
        time: Option<Time>,
        outcome: ReleaseOutcome [Always],
        lane: String [Always],
        step: String [Always],
        revision: String [Always],
        /// The first few of the members concerned.
        members: Vec<String> [Always],
        member_count: i64 [Always],
        cause: String [Always],
    }
}

impl StepStatus {
    pub fn come_to_rest(&mut self) {
        (self.release, self.soaking_since, self.deadline_from) = (None, None, None);
        (self.stalled, self.is_unanswered) = (0, false);
        self.awaits.clear();
    }

    /// The last release that passed it.
    pub fn good(&self) -> i64 {
        self.passed.last().copied().unwrap_or_default()
    }
}

impl LaneStatus {
    pub fn newest(&self) -> i64 {
        self.releases.last().map_or(0, |release| release.number)
    }

    pub fn release(&self, number: i64) -> Option<&LaneRelease> {
        self.releases.iter().find(|release| release.number == number)
    }

    pub fn revision_of(&self, number: i64) -> &str {
        self.release(number).map_or("", |release| &release.revision)
    }
}

impl StepPhase {
    /// Whether it stays so until a person acts, or pushes a fix.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::NeedsApproval | Self::Halted | Self::RolledBack | Self::Paused)
    }
}
