//! Where each member is pinned, given how far its step has come.

use argosy_model::{MemberPin, MemberVersion, StepStatus, Time};

use super::{Lane, Member};
use crate::standing::Standing;

impl Lane<'_> {
    pub(super) fn move_pins(&mut self, step: usize) {
        let (status, now) = (self.status.steps[step].clone(), self.now_at_the_latest());
        let mut places = status.release.map_or(0, |release| self.free_places(step, release));
        let (newest, waiting) = (self.status.newest(), self.why_it_waits(step));

        for member in self.members.iter_mut().filter(|member| member.step == step) {
            member.note_proof();

            match status.release.filter(|release| member.changes(status.good(), *release)) {
                _ if matches!(member.standing, Standing::Away(_))
                    && member.pin.pinned.is_some() => {}
                Some(release) if member.has_got(release, status.retries) => {
                    member.pin_to(release, now);
                }
                Some(release) if places > 0 => {
                    places -= 1;
                    member.pin_to(release, now);
                    (member.pin.retries, member.pin.pinned_at) = (status.retries, Some(now));
                    member.standing = Standing::Unreported;
                }
                Some(_) if member.pin.pinned.is_some() => {}
                _ => member.rest(&status, now),
            }

            let is_behind = member.pin.version_in(newest).is_some_and(|it| !member.is_on(it));
            member.pin.waiting = match member.pin.pinned_version().filter(|_| is_behind) {
                Some(pinned) if member.pin.is_rollback => {
                    format!("it was rolled back to {}; {waiting}", pinned.release.describe())
                }
                Some(pinned) => format!("it is pinned to {}; {waiting}", pinned.release.describe()),
                None => String::new(),
            };
        }
    }

    /// A release that takes clusters off the network must not be given to all of them.
    fn free_places(&self, step: usize, release: i64) -> usize {
        if self.status.paused {
            return 0;
        }

        let (rules, size, tally) =
            (&self.plan.steps[step], self.members_of(step).count(), self.tally(step, release));
        let lost = tally.away_and_updated.saturating_sub(rules.max_unreachable.of(size));
        rules.max_update.of(size).max(1).saturating_sub(tally.updating + lost)
    }

    /// Each change of these words is a write for each member, so they do not follow the progress.
    fn why_it_waits(&self, step: usize) -> String {
        let newest = self.status.newest();
        let failure = (0..self.plan.steps.len()).find_map(|it| self.refusal(it, newest));

        match failure {
            _ if newest <= self.status.aborted => "the newest release was aborted".to_owned(),
            Some((at, _)) => {
                format!("the newest release failed in step {}", self.plan.steps[at].name)
            }
            None => format!(
                "a newer release waits for its turn in step {}",
                self.plan.describe_step(step)
            ),
        }
    }
}

impl Member {
    fn note_proof(&mut self) {
        let pinned = self.pin.pinned.filter(|_| self.standing == Standing::Ready);
        for version in self.pin.versions.iter_mut().filter(|it| Some(it.since) == pinned) {
            version.is_unproven &= self.checks != crate::checks::Verdict::Passing;
        }
    }

    /// Goes to the last release that passed its step, unless that means going back to no purpose.
    fn rest(&mut self, step: &StepStatus, now: Time) {
        let Some(good) = self.pin.version_in(step.good()) else { return };
        let goes_back = self.pin.pinned > Some(good.since);
        let is_halted = step.failure.as_ref().is_some_and(|failure| failure.halts);

        if !(goes_back && (is_halted || good.is_unproven)) {
            self.pin_to(step.good(), now);
        }
    }

    fn pin_to(&mut self, release: i64, now: Time) {
        let Some(version @ &MemberVersion { since, .. }) = self.pin.version_in(release) else {
            return;
        };

        if !self.is_on(version) {
            let MemberPin { pinned, pinned_at, is_rollback, .. } = &mut self.pin;
            (*is_rollback, *pinned_at) = (*pinned > Some(since), Some(now));
            if !matches!(self.standing, Standing::Away(_)) {
                self.standing = Standing::Unreported;
            }
        }
        self.pin.pinned = Some(since);
    }
}
