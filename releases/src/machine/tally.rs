//! How the members of a step do on the release that it has under way.

use argosy_model::Time;
use chrono::{DateTime, Utc};

use super::{Lane, Member};
use crate::checks::Verdict;
use crate::standing::Standing;

/// Members' names, each with what is to be said of it.
type Remarks = Vec<(String, String)>;

/// Only the members that the release changes count.
#[derive(Default)]
pub struct Tally {
    pub ready: usize,
    /// Not updated yet, or on their way.
    pub pending: Remarks,
    pub failed: Remarks,
    pub away: Remarks,
    /// Ready, with a check that has not passed.
    pub undecided: Remarks,
    /// Those that wait for something that no deadline hurries.
    pub stalled: usize,
    /// How many places of `maxUpdate` are taken.
    pub updating: usize,
    pub away_and_updated: usize,
    pub next_deadline: Option<DateTime<Utc>>,
}

impl Lane<'_> {
    pub(super) fn tally(&self, step: usize, release: i64) -> Tally {
        let (status, mut tally) = (&self.status.steps[step], Tally::default());

        for member in self.changed(step, status.good(), release) {
            if member.has_got(release, status.retries) {
                self.count_updated(member, &mut tally);
            } else if let Standing::Away(reason) = &member.standing {
                tally.away.push((member.name.clone(), reason.clone()));
            } else {
                tally.pending.push((member.name.clone(), "is not updated yet".into()));
            }
        }
        tally
    }

    fn count_updated(&self, member: &Member, tally: &mut Tally) {
        let remark = |text: &str| (member.name.clone(), text.to_owned());
        if member.pin.pinned_version().is_some_and(|it| it.is_removal)
            && !matches!(member.standing, Standing::Away(_))
        {
            tally.updating += 1;
            return tally.pending.push(remark("is being removed"));
        }

        match (&member.standing, &member.checks) {
            (Standing::Failed(cause), _) => tally.failed.push(remark(cause)),
            (Standing::Ready, Verdict::Failed(cause)) => {
                tally.failed.push(remark(&format!("is healthy, but {cause}")));
            }
            (Standing::Ready, Verdict::Passing) => tally.ready += 1,
            (Standing::Ready, Verdict::Undecided(reason)) => {
                tally.ready += 1;
                tally.undecided.push(remark(&format!("is healthy, but {reason}")));
            }
            (Standing::Away(reason), _) => {
                tally.away_and_updated += 1;
                tally.away.push(remark(reason));
            }
            (Standing::Overridden, _) => tally.away.push(remark("was pinned by hand")),
            (Standing::Unreported, _) => {
                tally.updating += 1;
                tally.pending.push(remark("is being updated"));
            }
            (Standing::Waiting(reason) | Standing::Dependent(reason), _) => {
                tally.updating += usize::from(matches!(member.standing, Standing::Waiting(_)));
                tally.stalled += 1;
                tally.pending.push(remark(reason));
            }
            (Standing::Progressing(state), _) => {
                let deadline = self.deadline(member.step, member.pin.pinned_at);
                if self.now >= deadline {
                    return tally.failed.push(remark(&format!("missed the deadline, and {state}")));
                }
                tally.updating += 1;
                tally.next_deadline =
                    Some(tally.next_deadline.map_or(deadline, |it| it.min(deadline)));
                tally.pending.push(remark(state));
            }
        }
    }

    pub(super) fn deadline(&self, step: usize, start: Option<Time>) -> DateTime<Utc> {
        let start = start.max(self.status.steps[step].deadline_from).unwrap_or_default().0;
        Time::from(start.max(self.watched_since)).0 + self.plan.steps[step].deadline
    }
}

/// The first remark, and how many more there are.
pub fn sentence(remarks: &Remarks) -> String {
    match &remarks[..] {
        [] => String::new(),
        [(name, remark)] => format!("{name} {remark}"),
        [(name, remark), rest @ ..] => format!("{name} (and {} more) {remark}", rest.len()),
    }
}

pub fn names(remarks: &Remarks) -> Vec<String> {
    remarks.iter().map(|(name, _)| name.clone()).collect()
}
