//! What people see of a step: its phase, what it waits for and until when.

use argosy_model::StepPhase;
use chrono::{DateTime, Utc};

use super::tally::sentence;
use super::{Lane, Member, count, shortened};
use crate::standing::Standing;

impl Lane<'_> {
    pub(super) fn report(&mut self, step: usize) {
        let status = &self.status.steps[step];
        let release = status.release.or(self.offer(step)).unwrap_or(status.good());
        let (phase, waits_for, until) = if let Some(release) = status.release {
            self.state_under_way(step, release)
        } else {
            let (phase, reason) = self.state_at_rest(step);
            (phase, reason, None)
        };

        let is_done = |it: &&Member| {
            it.standing == Standing::Ready
                && it.pin.version_in(release).is_some_and(|version| it.is_on(version))
        };
        let (members, done) =
            (self.members_of(step).count(), self.members_of(step).filter(is_done).count());
        let revision = self.status.revision_of(release).to_owned();

        let status = &mut self.status.steps[step];
        if (status.phase, &status.revision) != (phase, &revision) {
            status.since = Some(self.now.into());
        }
        (status.phase, status.revision, status.until) = (phase, revision, until.map(Into::into));
        (status.waits_for, status.members, status.done) =
            (shortened(&waits_for), count(members), count(done));
    }

    fn state_under_way(
        &self,
        step: usize,
        release: i64,
    ) -> (StepPhase, String, Option<DateTime<Utc>>) {
        let (status, tally) = (&self.status.steps[step], self.tally(step, release));

        match status.soaking_since {
            Some(_) if status.is_unanswered && !tally.undecided.is_empty() => {
                (StepPhase::Halted, sentence(&tally.undecided), None)
            }
            Some(since) => {
                let soaked =
                    Some(since.0 + self.plan.steps[step].soak).filter(|end| *end > self.now);
                let deadline =
                    (!tally.undecided.is_empty()).then(|| self.deadline(step, Some(since)));
                let reason = if tally.undecided.is_empty() {
                    "its soak".to_owned()
                } else {
                    sentence(&tally.undecided)
                };
                (StepPhase::Soaking, reason, soaked.into_iter().chain(deadline).min())
            }
            None if tally.pending.is_empty() => (StepPhase::Updating, sentence(&tally.away), None),
            None if self.status.paused && tally.updating == 0 => {
                (StepPhase::Paused, "to be resumed".to_owned(), None)
            }
            None => (StepPhase::Updating, sentence(&tally.pending), tally.next_deadline),
        }
    }

    fn state_at_rest(&self, step: usize) -> (StepPhase, String) {
        let (status, offer) = (&self.status.steps[step], self.offer(step));
        let refusal =
            offer.and_then(|release| self.refusal(step, release)).map(|(_, failure)| failure);
        let is_behind = status.good() < self.status.newest();

        if !status.awaits.is_empty() {
            (StepPhase::NeedsApproval, "an approval".to_owned())
        } else if let Some(failure) = refusal.or(status.failure.as_ref()) {
            let phase = if failure.halts { StepPhase::Halted } else { StepPhase::RolledBack };
            (
                phase,
                format!("{} failed: {}", self.status.revision_of(failure.release), failure.cause),
            )
        } else if offer.is_some_and(|release| release <= self.status.aborted) {
            (StepPhase::RolledBack, "the release was aborted".to_owned())
        } else if offer.is_some() {
            (StepPhase::Paused, "to be resumed".to_owned())
        } else if let Some(before) = step.checked_sub(1).filter(|_| is_behind) {
            (StepPhase::Waiting, format!("step {}", self.plan.steps[before].name))
        } else {
            (StepPhase::Done, String::new())
        }
    }
}
