//! A step takes a release, passes it or fails it.

use argosy_model::sync::ContentId;
use argosy_model::{ReleaseOutcome, StepFailure, StepStatus};

use super::tally::{Tally, names, sentence};
use super::{Lane, count, shortened};
use crate::checks::Verdict;
use crate::plan::OnFailure;

impl Lane<'_> {
    /// Returns whether the step has taken, passed or failed a release.
    pub(super) fn move_step(&mut self, step: usize) -> bool {
        let under_way = self.status.steps[step].release;
        under_way.is_some_and(|release| self.judge(step, release)) || self.take_next(step)
    }

    fn judge(&mut self, step: usize, release: i64) -> bool {
        let (rules, now) = (&self.plan.steps[step], self.now_at_the_latest());
        let size = self.members_of(step).count();

        // A member that comes back gets a whole deadline.
        let mut tally = self.tally(step, release);
        let (stalled, status) =
            (count(tally.stalled + tally.away.len()), &mut self.status.steps[step]);
        if stalled < std::mem::replace(&mut status.stalled, stalled) {
            status.deadline_from = Some(now);
            tally = self.tally(step, release);
        }

        let is_settled =
            tally.pending.is_empty() && tally.away.len() <= rules.max_unreachable.of(size);
        let status = &mut self.status.steps[step];
        if !is_settled && status.soaking_since.take().is_some() {
            status.deadline_from = Some(now);
            tally = self.tally(step, release);
        }

        // A budget lets some members fail, and never all that the release has reached.
        let has_only_failed = is_settled && tally.ready == 0 && !tally.failed.is_empty();
        if tally.failed.len() > rules.max_failures.of(size) || has_only_failed {
            self.fail(step, release, &tally);
            return true;
        }
        is_settled && self.soak(step, release, &tally)
    }

    fn soak(&mut self, step: usize, release: i64, tally: &Tally) -> bool {
        let (rules, now) = (&self.plan.steps[step], self.now_at_the_latest());
        let since = *self.status.steps[step].soaking_since.get_or_insert(now);

        let is_unanswered =
            !tally.undecided.is_empty() && self.now >= self.deadline(step, Some(since));
        if is_unanswered && !self.status.steps[step].is_unanswered {
            self.status.steps[step].is_unanswered = true;
            self.tell(
                ReleaseOutcome::Halted,
                step,
                release,
                names(&tally.undecided),
                &sentence(&tally.undecided),
            );
        }

        let has_passed = tally.undecided.is_empty()
            && (rules.soak.is_zero() || self.now >= since.0 + rules.soak);
        if has_passed {
            for member in self
                .members
                .iter_mut()
                .filter(|it| tally.failed.iter().any(|(name, _)| *name == it.name))
            {
                let pinned = member.pin.pinned;
                member
                    .pin
                    .versions
                    .iter_mut()
                    .filter(|it| Some(it.since) == pinned)
                    .for_each(|it| it.is_unproven = true);
            }
            self.pass(step, release);
        }
        has_passed
    }

    fn pass(&mut self, step: usize, release: i64) {
        let before = self.status.steps[step].good();
        let status = &mut self.status.steps[step];
        status.come_to_rest();
        status.passed.push(release);

        if step + 1 == self.plan.steps.len() {
            let changed = self.members.iter().filter(|member| member.changes(before, release));
            let members: Vec<_> = changed.map(|member| member.name.clone()).collect();
            // A revert of what was rolled back ships nothing.
            if !members.is_empty() {
                self.tell(ReleaseOutcome::Finished, step.saturating_sub(1), release, members, "");
            }
        }
    }

    fn fail(&mut self, step: usize, release: i64, tally: &Tally) {
        let (cause, good) = (sentence(&tally.failed), self.status.steps[step].good());
        let can_go_back = self
            .changed(step, good, release)
            .any(|it| it.pin.version_in(good).is_some_and(|version| !version.is_unproven));
        let halts = self.plan.on_failure == OnFailure::Halt || !can_go_back;

        let status = &mut self.status.steps[step];
        status.come_to_rest();
        status.failure = Some(StepFailure { release, cause: shortened(&cause), halts });
        if self.plan.on_failure == OnFailure::Rollback {
            (0..step).for_each(|earlier| self.take_back(earlier, step, release));
        }

        let outcome = if halts { ReleaseOutcome::Halted } else { ReleaseOutcome::RolledBack };
        self.tell(outcome, step, release, names(&tally.failed), &cause);
    }

    /// An earlier step gives up the failed release, and those after it that only repeat it.
    fn take_back(&mut self, step: usize, failed_in: usize, failed: i64) {
        let StepStatus { mut passed, release, .. } = self.status.steps[step].clone();
        passed.retain(|number| !self.repeats(*number, failed, [step, failed_in]));
        let stops = release.is_some_and(|number| self.repeats(number, failed, [step, failed_in]));

        let status = &mut self.status.steps[step];
        status.passed = passed;
        if stops {
            status.come_to_rest();
        }
    }

    /// Whether a release is, for the members of these steps, the failed one over again.
    fn repeats(&self, release: i64, failed: i64, steps: [usize; 2]) -> bool {
        let differs = |step| {
            self.changed(step, failed, release).any(|it| it.pin.version_in(failed).is_some())
        };
        release >= failed && !steps.into_iter().any(differs)
    }

    /// The failure because of which this step does not take the release.
    pub(super) fn refusal(&self, step: usize, release: i64) -> Option<(usize, &StepFailure)> {
        let failures = self
            .status
            .steps
            .iter()
            .enumerate()
            .skip(step)
            .filter_map(|(at, it)| Some((at, it.failure.as_ref()?)));

        failures
            .into_iter()
            .find(|(at, failure)| self.repeats(release, failure.release, [step, *at]))
    }

    /// The newest release that has passed the step before, if this one has yet to take it.
    pub(super) fn offer(&self, step: usize) -> Option<i64> {
        let offered = step
            .checked_sub(1)
            .map_or(self.status.newest(), |before| self.status.steps[before].good());
        let status = &self.status.steps[step];

        (offered > status.release.unwrap_or(status.good())).then_some(offered)
    }

    fn take_next(&mut self, step: usize) -> bool {
        let status = &self.status.steps[step];
        let is_free =
            !self.status.paused && (status.soaking_since.is_none() || status.is_unanswered);
        let offered = self
            .offer(step)
            .filter(|it| is_free && *it > self.status.aborted && self.refusal(step, *it).is_none());
        let Some(release) = offered else {
            self.status.steps[step].awaits.clear();
            return false;
        };

        let changed: Vec<_> =
            self.changed(step, status.good(), release).map(|it| it.name.clone()).collect();
        if self.plan.steps[step].approval && !changed.is_empty() {
            let token = self.token(step, release);
            if token != status.approved {
                if std::mem::replace(&mut self.status.steps[step].awaits, token.clone()) != token {
                    self.tell(ReleaseOutcome::NeedsApproval, step, release, changed, "");
                }
                return false;
            }
        }

        let status = &mut self.status.steps[step];
        status.come_to_rest();
        (status.release, status.failure) = (Some(release), None);
        if changed.is_empty() {
            self.pass(step, release);
        } else if let Some(check) = self.plan.steps[step].checks.first() {
            // A member may be on this content already, and its verdict is not about this release.
            let unasked = Verdict::Undecided(format!("check {} has yet to answer", check.name));
            self.members
                .iter_mut()
                .filter(|it| it.step == step)
                .for_each(|it| it.checks = unasked.clone());
        }
        true
    }

    /// Stands for what a release has for the members of a step.
    fn token(&self, step: usize, release: i64) -> String {
        let versions = self
            .members_of(step)
            .filter_map(|member| Some((&member.name, member.pin.version_in(release)?)));
        let id = versions.fold(ContentId::of(&self.status.name), |id, (name, version)| {
            id.with(name)
                .with(version.release.content.unwrap_or_default())
                .with([u8::from(version.is_removal)])
        });
        id.to_string().chars().take(16).collect()
    }
}
