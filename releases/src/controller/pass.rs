//! One pass over one gated set: gather, decide, and store in an order that survives being cut short.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{ApiError, DeleteOptions, EventKind, Patch, WriteOptions};
use argosy_model::{
    Application, ApplicationSet, LaneRelease, LaneStatus, MemberPin, ObjectName, ReleaseEvent,
    ReleaseOutcome, Resource, RolloutStatus, RolloutVerb, SetRollout, Time,
};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;

use super::contents::Contents;
use super::monitors::Monitors;
use super::pin_sets::{self, Pins};
use super::{Controller, RETRY};
use crate::machine::{Lane, Member, shortened};
use crate::plan::{Plan, PlanError, UNSELECTED};
use crate::standing::Standing;

const MAX_LANES: usize = 1000;
const MAX_EVENTS: usize = 1000;
/// Long enough for another replica to take the notifications over.
const EVENTS_KEPT_FOR: TimeDelta = TimeDelta::minutes(30);
const SHORTEST_CHECKPOINT: Duration = Duration::from_mins(1);

/// What a set's passes hand on to each other. All of it can be worked out again.
pub struct Memory {
    taken_up: DateTime<Utc>,
    /// The moment up to which time without a watcher has been taken off the soaks.
    accounted: Option<DateTime<Utc>>,
    plan: Option<(String, Arc<Result<Plan, PlanError>>)>,
    contents: Contents,
    monitors: Monitors,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            taken_up: Utc::now(),
            accounted: None,
            plan: None,
            contents: Contents::new(),
            monitors: Monitors::default(),
        }
    }
}

struct Pass<'a> {
    controller: &'a Arc<Controller>,
    set: Arc<ApplicationSet>,
    stored: Arc<SetRollout>,
    apps: BTreeMap<String, Arc<Application>>,
    watched_since: DateTime<Utc>,
}

/// Returns how soon the set needs another pass even if nothing changes.
pub async fn run(
    controller: &Arc<Controller>,
    name: &ObjectName,
    memory: &mut Memory,
) -> Result<Option<Duration>, ApiError> {
    let hub = &controller.hub;
    let set = hub.application_sets().get(name);
    let text = set.as_ref().and_then(|set| set.metadata.annotation(super::ROLLOUT));
    let (Some(text), Some(set)) = (text, set.clone()) else {
        return clean_up(controller, name).await.map(|()| None);
    };
    if set.metadata.deletion_timestamp.is_some() {
        return Ok(None);
    }

    if memory.plan.take_if(|(known, _)| known != text).is_some() {
        memory.monitors = Monitors::default();
    }
    let plan =
        memory.plan.get_or_insert_with(|| (text.to_owned(), Arc::new(Plan::parse(text)))).1.clone();

    // Changes count from before the members are read, and the membership must span the reading.
    controller.sizes.lock().entry(name.clone()).or_default();
    let membership = hub.memberships().of(name);
    let apps = hub.members_of(name).into_iter();
    let apps: BTreeMap<_, _> = apps.map(|app| (app.metadata.name.clone(), app)).collect();
    let membership = membership.filter(|before| {
        hub.memberships().of(name).is_some_and(|after| Arc::ptr_eq(before, &after))
    });
    controller.sizes.lock().insert(name.clone(), apps.len().try_into().unwrap_or(u32::MAX));

    let stored = match hub.gates().rollouts.get(name) {
        Some(stored) => stored,
        None => {
            hub.gates()
                .rollouts
                .create(
                    &SetRollout {
                        metadata: pin_sets::owned_by(&set, &name.name),
                        ..SetRollout::default()
                    }
                    .to_value(),
                )
                .await?
        }
    };
    let watched_since = memory.taken_up.max(*controller.awake_since.lock());

    memory.contents.begin(*controller.inputs_changed.lock(), membership);
    Pass { controller, set, stored, apps, watched_since }.run(&plan, memory).await
}

/// Without its annotation, a set's members follow Git again.
async fn clean_up(controller: &Controller, name: &ObjectName) -> Result<(), ApiError> {
    let (sets, gates) = (controller.hub.application_sets(), controller.hub.gates());
    controller.sizes.lock().remove(name);
    let pin_sets = pin_sets::of(&controller.hub, name);
    if (pin_sets.is_empty() && gates.rollouts.get(name).is_none())
        || sets.why_unreadable(name).is_some()
    {
        return Ok(());
    }

    // The watch of sets may be behind that of pins.
    if sets.fetch(name).await?.is_some_and(|set| Plan::of(&set).is_some()) {
        return Ok(());
    }
    for pin_set in pin_sets {
        gates.pin_sets.delete(&pin_set.metadata.object_name(), &DeleteOptions::default()).await?;
    }
    gates.rollouts.delete(name, &DeleteOptions::default()).await
}

impl Pass<'_> {
    async fn run(
        &self,
        plan: &Result<Plan, PlanError>,
        memory: &mut Memory,
    ) -> Result<Option<Duration>, ApiError> {
        let hub = &self.controller.hub;
        let mut pins = Pins::read(hub, &self.set);
        pins.members.retain(|name, _| self.apps.contains_key(name));
        let is_complete =
            memory.contents.adopt(self.controller, &self.apps, &mut pins.members).await;

        let plan = match plan
            .as_ref()
            .map_err(ToString::to_string)
            .and_then(|plan| self.check(plan, is_complete))
        {
            Ok(plan) => plan,
            Err(error) => {
                pins.write(hub).await?;
                self.store(RolloutStatus { error, ..self.stored.status.clone() }, false).await?;
                memory.accounted = None;
                return Ok((!is_complete).then_some(RETRY));
            }
        };

        let mut status = RolloutStatus {
            error: String::new(),
            warning: self.warning(plan),
            ..self.stored.status.clone()
        };
        let mut lanes = self.lanes(plan, &mut status, &pins.members, memory);
        let is_read = memory.contents.release(self.controller, &self.apps, &mut lanes).await;
        pins.take_from(&lanes);
        pins.write(hub).await?;

        for request in self.stored.requests.values() {
            for lane in &mut lanes {
                lane.obey(request);
            }
            if request.lane.is_none()
                && matches!(request.verb, RolloutVerb::Pause | RolloutVerb::Resume)
            {
                status.paused = request.verb == RolloutVerb::Pause;
            }
        }
        memory.monitors.consult(self.controller, &self.set, &self.apps, &mut lanes);
        for lane in &mut lanes {
            lane.now = Utc::now();
            lane.advance();
        }

        let events: Vec<_> =
            lanes.iter_mut().flat_map(|lane| std::mem::take(&mut lane.events)).collect();
        status.lanes = lanes.iter().map(|lane| lane.status.clone()).collect();
        append(&mut status.events, &events);
        let checkpoint = self.checkpoint(plan, &mut status);

        self.store(status, true).await?;
        memory.accounted = Some(self.watched_since);
        for event in &events {
            self.announce(event);
        }
        if pins.take_from(&lanes) {
            pins.write(hub).await?;
        }

        // Checks of a release that has just ended stop.
        memory.monitors.consult(self.controller, &self.set, &self.apps, &mut lanes);
        let wake = lanes.iter().filter_map(Lane::wake_at).chain(checkpoint).min();
        Ok(wake
            .map(|time| (time - Utc::now()).to_std().unwrap_or_default())
            .into_iter()
            .chain((!is_read).then_some(RETRY))
            .min())
    }

    fn check<'p>(&self, plan: &'p Plan, is_complete: bool) -> Result<&'p Plan, String> {
        let config = self.controller.hub.config();
        for check in plan.steps.iter().flat_map(|step| &step.checks) {
            check
                .check_origin(&config)
                .map_err(|cause| PlanError(format!("check {}: {cause}", check.name)).to_string())?;
        }

        let labels = || self.apps.values().map(|app| (&app.metadata.name, &app.metadata.labels));
        if let Some((name, label)) =
            labels().find_map(|(name, labels)| Some((name, plan.lacks_lane(labels)?)))
        {
            return Err(PlanError(format!("lanes: {name} has no label {label}")).to_string());
        }
        if labels().map(|(_, labels)| plan.lane_of(labels)).collect::<HashSet<_>>().len()
            > MAX_LANES
        {
            return Err(PlanError(format!("lanes: there are more than {MAX_LANES}")).to_string());
        }
        is_complete
            .then_some(plan)
            .ok_or_else(|| "what the members run cannot be read from their sources yet".to_owned())
    }

    fn warning(&self, plan: &Plan) -> String {
        let steps: Vec<_> = self
            .apps
            .iter()
            .map(|(name, app)| (plan.step_of(&app.metadata.labels), name.as_str()))
            .collect();
        let warnings = plan.steps.iter().enumerate().filter_map(|(position, step)| {
            let names: Vec<_> = steps
                .iter()
                .filter(|(at, _)| *at == position)
                .map(|(_, name)| *name)
                .take(5)
                .collect();
            match (step.name == UNSELECTED, names.is_empty()) {
                (true, false) => {
                    Some(format!("no step selects {}, so they go last", names.join(", ")))
                }
                (false, true) if !steps.is_empty() => {
                    Some(format!("step {} selects no member", step.name))
                }
                _ => None,
            }
        });
        shortened(&warnings.collect::<Vec<_>>().join("; "))
    }

    fn lanes<'p>(
        &self,
        plan: &'p Plan,
        status: &mut RolloutStatus,
        pins: &BTreeMap<String, MemberPin>,
        memory: &Memory,
    ) -> Vec<Lane<'p>> {
        let mut stored: BTreeMap<_, _> =
            status.lanes.drain(..).map(|lane| (lane.name.clone(), lane)).collect();
        let mut members: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
        for (name, app) in &self.apps {
            let (lane, mut pin) =
                (plan.lane_of(&app.metadata.labels), pins.get(name).cloned().unwrap_or_default());
            let standing = self.standing(app, &pin);
            if pin.lane != lane || !stored.contains_key(lane) {
                pin_sets::restart_in(lane, &mut pin);
            }

            let step = plan.step_of(&app.metadata.labels);
            members.entry(lane).or_default().push(Member {
                name: name.clone(),
                step,
                pin,
                standing,
                checks: crate::checks::Verdict::Passing,
            });
        }

        // Time in which nobody watched is no soak.
        let is_unwatched = memory.accounted != Some(self.watched_since);
        let gap = status
            .watched_until
            .filter(|_| is_unwatched)
            .map_or(TimeDelta::zero(), |until| Utc::now() - until.0);

        let lanes = members.into_iter().map(|(name, members)| {
            let fresh = || LaneStatus {
                name: name.into(),
                paused: status.paused,
                releases: vec![self.first_release(&members)],
                ..LaneStatus::default()
            };
            let mut status = stored.remove(name).unwrap_or_else(fresh);
            for since in status.steps.iter_mut().filter_map(|step| step.soaking_since.as_mut()) {
                *since = (since.0 + gap).min(Utc::now().max(since.0)).into();
            }

            let mut lane = Lane {
                plan,
                status,
                members,
                now: Utc::now(),
                watched_since: self.watched_since,
                events: Vec::new(),
            };
            lane.resume();
            lane
        });
        lanes.collect()
    }

    /// What ran when the lane began. Where steps differ, the later counts.
    fn first_release(&self, members: &[Member]) -> LaneRelease {
        let mut members: Vec<_> = members.iter().collect();
        members.sort_by_key(|member| member.step);

        let mut first = LaneRelease::default();
        for (member, version) in
            members.iter().filter_map(|it| Some((it, it.pin.pinned_version()?)))
        {
            let sources = version.release.put_into(&self.apps[&member.name]).spec;
            let keys = sources.sources().iter().map(crate::machine::revision_key);
            first.revisions.extend(keys.zip(version.release.revisions.clone()));
            first.revision = version.release.describe();
        }
        first
    }

    fn standing(&self, app: &Application, pin: &MemberPin) -> Standing {
        let hub = &self.controller.hub;

        match hub.config().cluster_for(&app.spec.destination) {
            _ if hub.hold_on(app).is_some() => Standing::Away("is held".into()),
            Ok(cluster) if !cluster.is_paused() && hub.gates().manual_pin(app).is_some() => {
                Standing::Overridden
            }
            Ok(cluster) if !cluster.is_paused() => Standing::of(app, pin.id()),
            // A member whose cluster is no longer registered can still be removed.
            Err(error)
                if error.is_absent() && pin.versions.last().is_some_and(|it| it.is_removal) =>
            {
                Standing::Unreported
            }
            _ => Standing::Away("is on a cluster that is paused or not registered".into()),
        }
    }

    /// A soak is written down ten times, so that a restart loses little of it.
    fn checkpoint(&self, plan: &Plan, status: &mut RolloutStatus) -> Option<DateTime<Utc>> {
        let steps = status.lanes.iter().flat_map(|lane| lane.steps.iter().zip(&plan.steps));
        let soaking = steps.filter_map(|(status, step)| {
            status.soaking_since.filter(|it| it.0 + step.soak > Utc::now()).map(|_| step.soak)
        });
        let next = |status: &RolloutStatus, soak: Duration| {
            status.watched_until.unwrap_or_default().0 + (soak / 10).max(SHORTEST_CHECKPOINT)
        };

        let shortest = soaking.min();
        if *status != self.stored.status
            || shortest.is_some_and(|soak| next(status, soak) <= Utc::now())
        {
            status.watched_until = Some(Time::now());
        }
        shortest.map(|soak| next(status, soak))
    }

    async fn store(&self, status: RolloutStatus, has_obeyed: bool) -> Result<(), ApiError> {
        let clears_requests = has_obeyed && !self.stored.requests.is_empty();
        if status == self.stored.status && !clears_requests {
            return Ok(());
        }

        let writes = [
            ("/metadata/resourceVersion", json!(self.stored.metadata.resource_version)),
            ("/status", json!(status)),
        ];
        let writes = writes.into_iter().chain(clears_requests.then(|| ("/requests", json!({}))));
        let patch = writes
            .map(|(path, value)| json!({"op": "add", "path": path, "value": value}))
            .collect();

        let (rollouts, name) =
            (&self.controller.hub.gates().rollouts, self.set.metadata.object_name());
        rollouts.patch(&name, Patch::Json(&patch), &WriteOptions::default()).await.map(drop)
    }

    fn announce(&self, event: &ReleaseEvent) {
        let ReleaseEvent { outcome, lane, step, revision, cause, .. } = event;
        let is_failure = matches!(outcome, ReleaseOutcome::Halted | ReleaseOutcome::RolledBack);
        tracing::info!(set = %self.set.metadata.object_name(), lane, step, revision, cause, "release: {outcome}");

        let kind = if is_failure { EventKind::Warning } else { EventKind::Normal };
        self.controller.hub.record_event(
            &*self.set,
            kind,
            format!("Release{outcome}"),
            format!("{revision} in step {step}. {cause}").trim(),
        );
        self.controller.outcomes.count(&self.set, *outcome);
    }
}

/// Ids follow the clock, so that they still rise after the Rollout has been made anew.
fn append(stored: &mut Vec<ReleaseEvent>, events: &[ReleaseEvent]) {
    for event in events {
        let id = stored.last().map_or(0, |last| last.id + 1).max(Utc::now().timestamp_millis());
        stored.retain(|old| old.time.is_some_and(|time| Utc::now() - time.0 < EVENTS_KEPT_FOR));
        stored.push(ReleaseEvent { id, ..event.clone() });
    }
    stored.drain(..stored.len().saturating_sub(MAX_EVENTS));
}
