//! `RollingSync`: which Applications to sync now.
//!
//! The state of a rollout is read from the Applications each time, so a restart loses nothing. The
//! active step is the first that is not done. Before it starts anything, every earlier Application
//! must be shown to be current: either it stands at the very revisions that are about to be synced,
//! or it has been compared again since those became known.

mod member;
mod steps;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use argosy_model::{Application, ApplicationSetApplicationStatus, Operation, SyncStatusCode};

use self::member::{Member, Phase, Track};
pub(crate) use self::steps::Steps;

/// Takes over an Application's automated sync, leaving only whether to prune.
pub(crate) fn suspend_automation(application: &mut Application) {
    let policy = application.spec.sync_policy.as_mut();
    if let Some(automated) = policy.and_then(|policy| policy.automated.as_mut())
        && automated.enabled.replace(false) == Some(false)
    {
        automated.prune = None;
    }
}

/// What has been asked for already. Forgetting it costs one more refresh or sync, never safety.
#[derive(Default)]
pub(crate) struct Progress {
    /// The combinations of revisions for which earlier steps have been refreshed.
    refreshed_for: HashSet<u64>,
    /// Synced by us, and not seen in sync since: another try would only repeat that.
    tried: HashSet<String>,
    hasher: RandomState,
}

#[derive(Default)]
pub(crate) struct Moves {
    pub(crate) refresh: Vec<Arc<Application>>,
    pub(crate) sync: Vec<(Arc<Application>, Operation)>,
}

pub(crate) struct Report {
    /// The number of the active step, from 1.
    pub(crate) step: Option<usize>,
    pub(crate) entries: Vec<ApplicationSetApplicationStatus>,
}

type Revisions<'a> = BTreeMap<Track<'a>, BTreeSet<&'a str>>;

impl Progress {
    /// `complete` says that no Application is missing or outdated through a failure of the set.
    pub(crate) fn advance(
        &mut self,
        steps: &Steps,
        applications: &[Arc<Application>],
        complete: bool,
    ) -> Moves {
        let members = self.members(steps, applications);
        self.forget_what_is_over(&members);
        let Some(active) = active_step(&members).filter(|step| complete || *step == 0) else {
            return Moves::default();
        };

        let earlier: Vec<_> =
            members.iter().filter(|m| m.step.is_some_and(|step| step < active)).collect();
        let in_step: Vec<_> = members.iter().filter(|member| member.step == Some(active)).collect();
        let busy =
            in_step.iter().filter(|m| matches!(m.phase, Phase::Syncing | Phase::Settling)).count();
        let free = steps.max_update(active, in_step.len()).saturating_sub(busy);
        let mut waiting: Vec<_> =
            in_step.into_iter().filter(|member| member.is(Phase::Waiting)).collect();
        if free == 0 || waiting.is_empty() || earlier.iter().any(|member| member.refreshing) {
            return Moves::default();
        }

        let (ran, wanted) = (revisions(&earlier), revisions(&waiting));
        let follows = |m: &Member| {
            m.tracks().all(|(track, revision)| ran.get(&track).is_none_or(|r| only(r, revision)))
        };
        let doubted = earlier.iter().filter(|member| !stands_at(member, &wanted));
        let doubted = doubted.chain(waiting.iter().filter(|member| !follows(member)));
        let refresh: Vec<_> = doubted.map(|member| member.application.clone()).collect();
        if !refresh.is_empty()
            && self.refreshed_for.insert(self.hasher.hash_one((active, &ran, &wanted)))
        {
            return Moves { refresh, sync: Vec::new() };
        }

        waiting.retain(|member| follows(member));
        Moves { refresh: Vec::new(), sync: self.start(waiting, free) }
    }

    /// What is broken already goes first: the new revision may be its fix.
    fn start(
        &mut self,
        mut waiting: Vec<&Member>,
        free: usize,
    ) -> Vec<(Arc<Application>, Operation)> {
        waiting.sort_by_key(|m| {
            m.application.status.health.status != argosy_model::HealthStatusCode::Degraded
        });
        waiting.truncate(free);
        self.tried.extend(waiting.iter().map(|member| member.application.metadata.name.clone()));
        waiting.into_iter().map(|member| (member.application.clone(), member.operation())).collect()
    }

    /// Takes back a move that could not be written.
    pub(crate) fn undo(&mut self, application: &Application) {
        self.refreshed_for.clear();
        self.tried.remove(&application.metadata.name);
    }

    pub(crate) fn report(&self, steps: &Steps, applications: &[Arc<Application>]) -> Report {
        let members = self.members(steps, applications);
        let step = active_step(&members).map(|index| index + 1);
        Report { step, entries: members.iter().map(Member::entry).collect() }
    }

    fn members<'a>(&self, steps: &Steps, applications: &'a [Arc<Application>]) -> Vec<Member<'a>> {
        (applications
            .iter()
            .filter(|application| application.metadata.deletion_timestamp.is_none()))
        .map(|app| Member::new(app, steps.step_of(app), !self.tried.contains(&app.metadata.name)))
        .collect()
    }

    fn forget_what_is_over(&mut self, members: &[Member]) {
        const MOST_REMEMBERED: usize = 1000;
        let out_of_sync =
            |member: &&Member| member.application.status.sync.status != SyncStatusCode::Synced;
        let open: HashSet<_> =
            members.iter().filter(out_of_sync).map(|m| &m.application.metadata.name).collect();
        self.tried.retain(|name| open.contains(name));

        if active_step(members).is_none() || self.refreshed_for.len() > MOST_REMEMBERED {
            self.refreshed_for.clear();
        }
    }
}

fn active_step(members: &[Member]) -> Option<usize> {
    members
        .iter()
        .filter(|member| member.phase != Phase::Done)
        .filter_map(|member| member.step)
        .min()
}

fn revisions<'a>(members: &[&Member<'a>]) -> Revisions<'a> {
    let mut revisions = Revisions::new();
    for (track, revision) in members.iter().flat_map(|member| member.tracks()) {
        revisions.entry(track).or_default().insert(revision);
    }
    revisions
}

fn only(revisions: &BTreeSet<&str>, revision: &str) -> bool {
    revisions.len() == 1 && revisions.contains(revision)
}

/// Whether all that an Application follows is about to be synced elsewhere, at its own revisions.
fn stands_at(member: &Member, wanted: &Revisions) -> bool {
    let mut tracks = member.tracks().peekable();
    tracks.peek().is_some()
        && tracks.all(|(track, revision)| {
            wanted.get(&track).is_some_and(|wanted| only(wanted, revision))
        })
}

#[cfg(test)]
mod tests;
