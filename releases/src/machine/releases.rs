//! Making releases, and forgetting those that nothing needs.

use std::collections::{BTreeMap, BTreeSet};

use argosy_model::sync::ContentId;
use argosy_model::{ApplicationSource, LaneRelease, MemberVersion, Release, StepStatus};

use super::Lane;

/// What a member's set and Git call for now.
#[derive(Clone)]
pub enum Wanted {
    Release(Release),
    Removal,
}

/// Names a repository's branch or a chart's range, without what the address may hold.
pub fn revision_key(source: &ApplicationSource) -> String {
    let id = ContentId::of(&source.repo_url)
        .with(&source.chart)
        .with(&source.tag_prefix)
        .with(&source.target_revision);
    id.to_string().chars().take(12).collect()
}

impl Lane<'_> {
    /// Fits what was stored to the plan, and to a write that may have been cut short.
    pub fn resume(&mut self) {
        let newest = self.status.newest();
        for member in &mut self.members {
            member.pin.versions.retain(|version| version.since <= newest);
        }

        // A step that is renamed keeps its place. One that is inserted starts like the next.
        let stored = std::mem::take(&mut self.status.steps);
        let is_gone = |old: &&StepStatus| self.plan.steps.iter().all(|step| step.name != old.name);
        let mut passed = stored.last().map_or_else(|| vec![0], |last| last.passed.clone());
        for (position, step) in self.plan.steps.iter().enumerate().rev() {
            let same = stored
                .iter()
                .find(|old| old.name == step.name)
                .or(stored.get(position).filter(is_gone));
            let mut status = same
                .cloned()
                .unwrap_or_else(|| StepStatus { passed: passed.clone(), ..StepStatus::default() });

            status.name.clone_from(&step.name);
            passed.clone_from(&status.passed);
            self.status.steps.insert(0, status);
        }
    }

    /// Makes a release if any member's content has changed. `wanted` has an entry for each member.
    pub fn add_release(&mut self, wanted: Vec<Wanted>, revisions: BTreeMap<String, String>) {
        let (number, mut brought) = (self.status.newest() + 1, BTreeSet::new());

        for (member, wanted) in self.members.iter_mut().zip(wanted) {
            let last = member.pin.versions.last_mut();
            let (release, is_removal) = match (wanted, &last) {
                (Wanted::Release(release), _) => (release, false),
                (Wanted::Removal, Some(last)) => (last.release.clone(), true),
                (Wanted::Removal, None) => continue,
            };
            let version = MemberVersion { since: number, release, is_removal, is_unproven: false };

            match last {
                // The newest commit with this content is the one that a force push leaves.
                Some(last) if last.has_same_content(&version) => last.release = version.release,
                last => {
                    if last.is_some_and(|last| last.release.spec != version.release.spec) {
                        self.status.spec_changed_in = number;
                    }
                    brought.insert(version.release.describe());
                    member.pin.versions.push(version);
                }
            }
        }

        if !brought.is_empty() {
            let revision = brought.into_iter().take(3).collect::<Vec<_>>().join(", ");
            self.status.releases.push(LaneRelease { number, revision, revisions });
        }
    }

    /// The release at which a member joins this step. `None` if it must wait for the next: its spec
    /// comes from the newest template, which may not have got that far.
    pub fn release_for_newcomer(&self, step: usize) -> Option<&LaneRelease> {
        let status = &self.status.steps[step];
        let number = status.release.unwrap_or(status.good());

        self.status.release(number).filter(|_| self.status.spec_changed_in <= number)
    }

    pub(super) fn forget_old_releases(&mut self) {
        let finished = self.status.steps.last().map_or(0, StepStatus::good);
        let mut needed = BTreeSet::from([finished]);

        // A step falls back to the release before its last, or to one that a later step has.
        for step in self.status.steps.iter_mut().rev() {
            let recent = step.passed.iter().rev().take(2).filter(|number| **number >= finished);
            needed.extend(
                recent.chain(&step.release).chain(step.failure.as_ref().map(|it| &it.release)),
            );
            step.passed.retain(|number| needed.contains(number));
        }
        needed.insert(self.status.newest());
        self.status.releases.retain(|release| needed.contains(&release.number));

        for pin in self.members.iter_mut().map(|member| &mut member.pin) {
            let in_use = needed.iter().filter_map(|number| Some(pin.version_in(*number)?.since));
            let in_use: Vec<_> = in_use.chain(pin.pinned).collect();
            pin.versions.retain(|version| in_use.contains(&version.since));
        }
    }
}
