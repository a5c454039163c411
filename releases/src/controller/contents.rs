//! Reads from Git what members run, and what they should.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use argosy_cluster::Membership;
use argosy_model::sync::RequestedSources;
use argosy_model::{
    Application, HealthStatusCode, MemberPin, MemberVersion, Release, SyncStatusCode, Time,
};
use argosy_sources::{Refresh, SourceError};
use futures::{FutureExt, StreamExt, stream};

use super::Controller;
use crate::machine::{Lane, Wanted, revision_key, shortened};

const AT_ONCE: usize = 16;

type Apps = BTreeMap<String, Arc<Application>>;

pub struct Contents {
    /// An older listing of refs than another replica had would make a release that goes backwards.
    listed_since: Instant,
    inputs_changed: Instant,
    membership: Option<Arc<Membership>>,
    /// The inputs that the lanes were last compared with, and each lane's size and newest release then.
    read: Option<(Instant, Arc<Membership>)>,
    lanes_read: HashMap<String, (usize, i64)>,
}

enum Unread {
    /// A branch moved while the members were read.
    Moved,
    Source(String, SourceError),
}

impl Contents {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            listed_since: now,
            inputs_changed: now,
            membership: None,
            read: None,
            lanes_read: HashMap::new(),
        }
    }

    pub fn begin(&mut self, inputs_changed: Instant, membership: Option<Arc<Membership>>) {
        (self.inputs_changed, self.membership) = (inputs_changed, membership);
    }

    /// Pins each member that has no pin to what it runs. False if some could not be read for now.
    pub async fn adopt(
        &self,
        controller: &Controller,
        apps: &Apps,
        pins: &mut BTreeMap<String, MemberPin>,
    ) -> bool {
        let newcomers = apps.iter().filter(|(name, _)| !pins.contains_key(*name));
        let reads: Vec<_> = newcomers
            .map(|(name, app)| first_pin(controller, app).map(move |pin| (name, pin)).boxed())
            .collect();
        let outcomes: Vec<_> = stream::iter(reads).buffered(AT_ONCE).collect().await;

        pins.extend(outcomes.into_iter().filter_map(|(name, pin)| Some((name.clone(), pin?))));
        pins.len() == apps.len()
    }

    /// Gives each lane a new release if its content has changed. False if that must be tried again.
    pub async fn release(
        &mut self,
        controller: &Controller,
        apps: &Apps,
        lanes: &mut [Lane<'_>],
    ) -> bool {
        let Some(membership) = self.membership.clone() else { return true };
        if !self.read.as_ref().is_some_and(|(time, known)| {
            *time == self.inputs_changed && Arc::ptr_eq(known, &membership)
        }) {
            self.lanes_read.clear();
            self.read = Some((self.inputs_changed, membership.clone()));
        }

        let mut is_done = true;
        for lane in lanes {
            // A release that was made and not stored shows in the number.
            let outline = |lane: &Lane| (lane.members.len(), lane.status.newest());
            if self.lanes_read.get(&lane.status.name) == Some(&outline(lane)) {
                continue;
            }

            match self.wanted(controller, apps, lane, &membership).await {
                Ok((wanted, revisions)) => {
                    self.seat_newcomers(controller, apps, lane, &wanted).await;
                    lane.add_release(wanted, revisions);
                    lane.status.problem.clear();
                }
                Err(Unread::Source(name, error)) => {
                    lane.status.problem = shortened(&format!("{name}: {error}"));
                }
                Err(Unread::Moved) => {
                    is_done = false;
                    continue;
                }
            }
            self.lanes_read.insert(lane.status.name.clone(), outline(lane));
        }
        is_done
    }

    /// All members at one revision of each branch, or a change could reach a late step alone.
    async fn wanted(
        &self,
        controller: &Controller,
        apps: &Apps,
        lane: &Lane<'_>,
        membership: &Membership,
    ) -> Result<(Vec<Wanted>, BTreeMap<String, String>), Unread> {
        let read = |app: &Arc<Application>| {
            let (app, is_leaving) = (app.clone(), membership.leaving.contains(&app.metadata.name));
            async move {
                if is_leaving {
                    return Ok(Wanted::Removal);
                }
                let release =
                    controller.sources.release(&app, &[], Refresh::Since(self.listed_since)).await;
                release
                    .map(Wanted::Release)
                    .map_err(|error| Unread::Source(app.metadata.name.clone(), error))
            }
            .boxed()
        };
        let members: Vec<_> = lane.members.iter().map(|member| &apps[&member.name]).collect();

        let (mut wanted, mut revisions) = (Vec::new(), BTreeMap::new());
        for batch in members.chunks(AT_ONCE) {
            for (app, outcome) in
                batch.iter().zip(futures::future::join_all(batch.iter().copied().map(read)).await)
            {
                let outcome = outcome?;
                if let Wanted::Release(release) = &outcome {
                    for (source, revision) in
                        app.spec.deployed_sources().iter().zip(&release.revisions)
                    {
                        if revisions.entry(revision_key(source)).or_insert_with(|| revision.clone())
                            != revision
                        {
                            return Err(Unread::Moved);
                        }
                    }
                }
                wanted.push(outcome);
            }
            tokio::task::yield_now().await;
        }
        Ok((wanted, revisions))
    }

    /// A member that is new to its step gets what the step has, where that can be told.
    async fn seat_newcomers(
        &self,
        controller: &Controller,
        apps: &Apps,
        lane: &mut Lane<'_>,
        wanted: &[Wanted],
    ) {
        let changes_spec = lane.members.iter().zip(wanted).any(|(member, wanted)| {
            matches!((member.pin.versions.last(), wanted), (Some(last), Wanted::Release(new)) if last.release.spec != new.spec)
        });

        for position in 0..lane.members.len() {
            let member = &lane.members[position];
            let Some(known) = lane
                .release_for_newcomer(member.step)
                .filter(|it| !changes_spec && member.pin.version_in(it.number).is_none())
            else {
                continue;
            };

            let app = &apps[&member.name];
            let revisions: Option<Vec<_>> = app
                .spec
                .deployed_sources()
                .iter()
                .map(|it| known.revisions.get(&revision_key(it)).cloned())
                .collect();
            let (Some(revisions), since) = (revisions, known.number) else { continue };

            if let Ok(release) =
                controller.sources.release(app, &revisions, Refresh::Since(self.listed_since)).await
            {
                let versions = &mut lane.members[position].pin.versions;
                let is_unproven = versions.is_empty();
                versions
                    .insert(0, MemberVersion { since, release, is_unproven, is_removal: false });
            }
        }
    }
}

/// `None` if the sources cannot be read for now.
async fn first_pin(controller: &Controller, app: &Application) -> Option<MemberPin> {
    let status = &app.status;
    let operation = status.operation_state.as_deref().filter(|state| !state.is_dry_run());
    let is_synced = status.sync.status == SyncStatusCode::Synced && app.operation.is_none();
    let running = if is_synced {
        RequestedSources::of_status(app)
    } else {
        operation.and_then(RequestedSources::recorded_in)
    };
    let Some(running) = running.or_else(|| RequestedSources::deployed_by(status.history.last()?))
    else {
        return Some(MemberPin::default());
    };

    let unread = Release::of(app, &running);
    let release = match controller
        .sources
        .release(&unread.put_into(app), &running.revisions, Refresh::Cached)
        .await
    {
        Err(error) if error.is_transient() => return None,
        outcome => outcome.unwrap_or(unread),
    };

    let is_unproven = !is_synced || status.health.status != HealthStatusCode::Healthy;
    let versions = vec![MemberVersion { release, is_unproven, ..MemberVersion::default() }];
    Some(MemberPin {
        versions,
        pinned: Some(0),
        pinned_at: Some(Time::now()),
        ..MemberPin::default()
    })
}
