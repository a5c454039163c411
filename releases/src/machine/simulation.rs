//! A lane with simulated members and a clock that only the test moves.

use std::collections::BTreeMap;
use std::time::Duration;

use argosy_model::sync::ContentId;
use argosy_model::{
    LaneRelease, LaneStatus, MemberPin, MemberVersion, Release, ReleaseOutcome, RolloutRequest,
    RolloutVerb,
};
use chrono::DateTime;

use super::{Lane, Member, Wanted};
use crate::checks::Verdict;
use crate::plan::Plan;
use crate::standing::Standing;

fn release(content: &str) -> Release {
    Release {
        content: Some(ContentId::of(content)),
        revisions: vec![content.into()],
        spec: String::new(),
    }
}

pub fn running(member: &Member) -> &str {
    member.pin.pinned_version().map_or("", |version| &version.release.revisions[0])
}

impl<'a> Lane<'a> {
    /// Members in these steps, which run the content `1`.
    pub fn simulated(plan: &'a Plan, steps: &[usize]) -> Self {
        let first = MemberVersion { release: release("1"), ..MemberVersion::default() };
        let pin = MemberPin { versions: vec![first], pinned: Some(0), ..MemberPin::default() };
        let member = |(number, &step)| Member {
            name: format!("m{number}"),
            step,
            pin: pin.clone(),
            standing: Standing::Ready,
            checks: Verdict::Passing,
        };

        let now = DateTime::from_timestamp(1_000_000, 0).unwrap();
        let status = LaneStatus { releases: vec![LaneRelease::default()], ..LaneStatus::default() };
        let mut lane = Self {
            plan,
            status,
            members: steps.iter().enumerate().map(member).collect(),
            now,
            watched_since: now,
            events: Vec::new(),
        };
        lane.resume();
        lane
    }

    /// One content for each member, with spaces between. `-` removes it.
    pub fn commit(&mut self, contents: &str) -> &mut Self {
        let wanted = contents
            .split(' ')
            .map(|it| if it == "-" { Wanted::Removal } else { Wanted::Release(release(it)) });
        self.add_release(wanted.collect(), BTreeMap::new());
        self.advance();
        self
    }

    /// Each second, every member gets to where its content takes it: `bad…` fails, `hang…` never ends.
    pub fn wait(&mut self, seconds: u64) -> &mut Self {
        for _ in 0..seconds {
            self.now += Duration::from_secs(1);
            for member in
                self.members.iter_mut().filter(|it| !matches!(it.standing, Standing::Away(_)))
            {
                member.standing = match running(member) {
                    content if content.starts_with("bad") => Standing::Failed("is Degraded".into()),
                    content if content.starts_with("hang") => {
                        Standing::Progressing("is Progressing".into())
                    }
                    _ => Standing::Ready,
                };
            }
            self.resume();
            self.advance();
        }

        self
    }

    pub fn ask(&mut self, verb: RolloutVerb) -> &mut Self {
        let tokens = self.status.steps.iter().map(|step| step.awaits.clone()).collect();
        self.obey(&RolloutRequest { verb, tokens, ..RolloutRequest::default() });
        self.advance();
        self
    }

    pub fn runs(&self) -> String {
        self.members.iter().map(running).collect::<Vec<_>>().join(" ")
    }

    pub fn outcomes(&self) -> Vec<ReleaseOutcome> {
        self.events.iter().map(|event| event.outcome).collect()
    }
}
