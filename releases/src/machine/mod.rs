//! One lane's state machine. No I/O, and the time is an input.
//!
//! A lane's releases are numbered. A member keeps a version for each release that changed it, and is
//! pinned to one. A step has the releases that passed it, and at most one under way:
//!
//! ```text
//!            the step before passes a newer release
//!  at rest ──────────▶ (approval) ──▶ updating ──▶ soaking ──▶ passed, at rest
//!     ▲                                  │            │
//!     └──── rolled back, or halted ◀─────┴────────────┘ failed
//! ```
//!
//! [`Lane::add_release`] changes versions and [`Lane::advance`] changes pins, so that a shell can store
//! versions, then the status that refers to them, then the pins that follow from it.

mod pins;
mod releases;
mod report;
mod requests;
#[cfg(test)]
mod simulation;
mod steps;
mod tally;
#[cfg(test)]
mod tests;

use argosy_model::{LaneStatus, MemberPin, MemberVersion, ReleaseEvent, ReleaseOutcome, Time};
use chrono::{DateTime, Utc};

pub use self::releases::{Wanted, revision_key};
use crate::checks::Verdict;
use crate::plan::Plan;
use crate::standing::Standing;

const MEMBERS_NAMED: usize = 5;
const LONGEST_CAUSE: usize = 300;

pub struct Lane<'a> {
    pub plan: &'a Plan,
    pub status: LaneStatus,
    pub members: Vec<Member>,
    pub now: DateTime<Utc>,
    /// Since when somebody has watched without a break.
    pub watched_since: DateTime<Utc>,
    pub events: Vec<ReleaseEvent>,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    /// The position of its step.
    pub step: usize,
    pub pin: MemberPin,
    pub standing: Standing,
    pub checks: Verdict,
}

impl Lane<'_> {
    /// Moves every step as far as it can go, and then the pins.
    pub fn advance(&mut self) {
        // A failure sends earlier steps back, and they may have something newer to take.
        while (0..self.plan.steps.len()).any(|step| self.move_step(step)) {}

        for step in 0..self.plan.steps.len() {
            self.move_pins(step);
            self.report(step);
        }
        self.forget_old_releases();
    }

    /// When time alone may change something.
    pub fn wake_at(&self) -> Option<DateTime<Utc>> {
        self.status
            .steps
            .iter()
            .filter_map(|step| Some(step.until?.0))
            .filter(|time| *time > self.now)
            .min()
    }

    fn members_of(&self, step: usize) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.step == step)
    }

    /// The members of a step that differ between two releases.
    fn changed(&self, step: usize, from: i64, to: i64) -> impl Iterator<Item = &Member> {
        self.members_of(step).filter(move |member| member.changes(from, to))
    }

    fn tell(
        &mut self,
        outcome: ReleaseOutcome,
        step: usize,
        release: i64,
        mut members: Vec<String>,
        cause: &str,
    ) {
        let member_count = count(members.len());
        members.truncate(MEMBERS_NAMED);

        self.events.push(ReleaseEvent {
            id: 0,
            time: Some(self.now.into()),
            outcome,
            lane: self.status.name.clone(),
            step: self.plan.steps[step].name.clone(),
            revision: self.status.revision_of(release).to_owned(),
            members,
            member_count,
            cause: shortened(cause),
        });
    }

    /// Stored times are whole seconds. Rounding up ends no soak and no deadline early.
    fn now_at_the_latest(&self) -> Time {
        (self.now + chrono::TimeDelta::milliseconds(999)).into()
    }
}

impl Member {
    pub fn changes(&self, from: i64, to: i64) -> bool {
        let (old, new) = (self.pin.version_in(from), self.pin.version_in(to));
        new.is_some_and(|new| old.is_none_or(|old| !old.has_same_content(new)))
    }

    fn is_on(&self, version: &MemberVersion) -> bool {
        self.pin.pinned_version().is_some_and(|pinned| pinned.has_same_content(version))
    }

    /// Whether it is pinned to what this release has for it, and since its step's last retry.
    pub fn has_got(&self, release: i64, retries: i64) -> bool {
        self.pin.retries == retries && self.pin.version_in(release).is_some_and(|it| self.is_on(it))
    }
}

fn count(length: usize) -> i64 {
    length.try_into().unwrap_or(i64::MAX)
}

pub fn shortened(text: &str) -> String {
    text.chars().take(LONGEST_CAUSE).collect()
}
