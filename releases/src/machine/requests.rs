//! What people ask of a lane.

use argosy_model::{ReleaseOutcome, RolloutRequest, RolloutVerb, StepStatus};

use super::Lane;

impl Lane<'_> {
    pub fn obey(&mut self, request: &RolloutRequest) {
        if request.lane.as_ref().is_some_and(|lane| *lane != self.status.name) {
            return;
        }

        match request.verb {
            RolloutVerb::Pause => self.status.paused = true,
            RolloutVerb::Resume => self.status.paused = false,
            RolloutVerb::Approve => {
                for step in
                    self.status.steps.iter_mut().filter(|it| request.tokens.contains(&it.awaits))
                {
                    step.approved.clone_from(&step.awaits);
                }
            }
            RolloutVerb::Abort => self.abort(&request.requested_by),
            RolloutVerb::Retry => {
                self.status.aborted = 0;
                for step in &mut self.status.steps {
                    step.retries += i64::from(step.failure.take().is_some());
                }
            }
        }
    }

    /// Everything goes back to the last release that passed every step.
    fn abort(&mut self, by: &str) {
        let (newest, finished) =
            (self.status.newest(), self.status.steps.last().map_or(0, StepStatus::good));
        if newest <= finished.max(self.status.aborted) {
            return;
        }

        let reached = self.members.iter().filter(|it| it.pin.pinned > Some(finished));
        let furthest = reached.clone().map(|member| member.step).max().unwrap_or(0);
        let members = reached.map(|member| member.name.clone()).collect();
        self.tell(
            ReleaseOutcome::RolledBack,
            furthest,
            newest,
            members,
            &format!("{by} aborted it"),
        );

        self.status.aborted = newest;
        for step in &mut self.status.steps {
            step.come_to_rest();
            step.passed.retain(|number| *number <= finished);
            step.failure.iter_mut().for_each(|failure| failure.halts = false);
        }
    }
}
