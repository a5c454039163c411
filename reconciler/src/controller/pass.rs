//! One pass over one Application: compare, operate, write the status.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::conditions::{HELD, PINNED, UNREACHABLE};
use argosy_model::names::annotation::REFRESH;
use argosy_model::sync::{RequestedSources, SyncRecord};
use argosy_model::{Application, ApplicationStatus, HealthStatusCode, SyncStatusCode, Time};
use chrono::{DateTime, Utc};
use futures::FutureExt;

use super::memory::{ListedSince, Memory, WatchGuards};
use super::reconcile::Lane;
use super::{Engine, Problem, Target, deletion, observe, revisions};
use crate::compare::{Comparison, Judge, find_orphans, watch_orphans};
use crate::desired::Desired;
use crate::scope::Scope;
use crate::status::{self, Basis, Condition, Findings, Update, WriteError};
use crate::sync::hooks;

/// How long a repository or cluster may be away before a healthy status says so.
pub(super) const GRACE: Duration = Duration::from_secs(15);
pub(super) const SHORTEST_RETRY: Duration = Duration::from_secs(3);
const LONGEST_RETRY: Duration = Duration::from_mins(1);
const ORPHANS_NAMED: usize = 3;

/// Returns how soon the Application needs another pass even if nothing changes.
pub(super) async fn run(
    engine: &Engine,
    scope: &Scope,
    memory: &mut Memory,
    target: Result<Target, Problem>,
    lane: Lane,
) -> Result<Option<Duration>, WriteError> {
    let started = Instant::now();
    let wanted = async {
        let target = target?;
        Ok(Wanted { desired: target.desired(scope).await?, target })
    };
    let wanted = wanted.await;

    memory.settled_on = None;
    let spec = crate::object::digest(serde_json::json!(scope.app.spec));
    let is_edited = memory.spec.replace(spec).is_some_and(|before| before != spec);
    let Memory { memos, watch_guards, troubled_since, disagreement, listed_since, .. } = memory;
    let judge = memos.judge(scope, &engine.counters);
    let mut pass = Pass {
        engine,
        judge: &judge,
        wanted: &wanted,
        app: scope.app.clone(),
        watch_guards,
        listed_since,
        troubled_since,
        again: None,
        conclusive: true,
        refreshed: true,
        is_edited,
        lane,
    };

    if !engine.options.observe {
        pass.operate().await?;
    } else if let Some(findings) = pass.observe().await {
        let compared = pass.target().map(|target| target.sources.resolved());
        pass.wake_in(observe::report(engine, &scope.app, compared, &findings, disagreement));
    }

    let again = pass.again;
    let is_settled = pass.conclusive && again.is_none() && pass.app.operation.is_none();
    memory.settled_on = pass.target().filter(|_| is_settled).map(Target::digest);
    memos.sweep();
    engine.counters.reconciled(&scope.app, &scope.cluster.server, started.elapsed());
    Ok(again)
}

/// What the Application's spec asks for.
pub(super) struct Wanted {
    pub target: Target,
    pub desired: Desired,
}

pub(super) struct Pass<'a> {
    pub engine: &'a Engine,
    pub judge: &'a Judge<'a>,
    pub wanted: &'a Result<Wanted, Problem>,
    /// The Application as this pass has left it so far.
    pub app: Arc<Application>,
    pub watch_guards: &'a mut WatchGuards,
    pub listed_since: &'a mut ListedSince,
    troubled_since: &'a mut Option<Instant>,
    again: Option<Duration>,
    /// False if the next poll may find otherwise though nothing that is watched has changed.
    conclusive: bool,
    /// The next write answers a refresh.
    refreshed: bool,
    /// The spec has changed since the last pass.
    is_edited: bool,
    lane: Lane,
}

impl<'a> Pass<'a> {
    pub fn target(&self) -> Option<&'a Target> {
        self.wanted.as_ref().ok().map(|wanted| &wanted.target)
    }

    pub fn wake_in(&mut self, delay: Option<Duration>) {
        self.again = self.again.into_iter().chain(delay).min();
    }

    /// Compares the target with the cluster. None while a passing trouble is being sat out.
    pub async fn observe(&mut self) -> Option<Findings> {
        let compared = match self.wanted {
            Ok(wanted) => self.compare(&wanted.desired).await,
            Err(problem) => return self.observe_despite(problem).await,
        };

        match compared {
            Ok(mut findings) => {
                *self.troubled_since = None;
                self.note_gates(&mut findings);
                Some(findings)
            }
            Err(problem) => self.observe_despite(&problem).await,
        }
    }

    async fn compare(&mut self, desired: &Desired) -> Result<Findings, Problem> {
        let scope = self.judge.scope;
        let mut comparison =
            Comparison::new(desired, self.judge, &mut self.watch_guards.target).await?;
        if self.is_recreated(&comparison) {
            let _inherited = scope.watch_inherited(Instant::now()).boxed().await?;
            comparison =
                Comparison::new(desired, self.judge, &mut self.watch_guards.target).await?;
        }

        self.conclusive &= comparison.is_conclusive();
        let mut findings = Findings::of(&comparison, &self.app, scope);
        self.add_operand_images(&comparison, &mut findings.summary.images).boxed().await;
        self.watch_guards.orphans = watch_orphans(scope, &comparison.discovery);
        findings.conditions.extend(self.orphan_warning().boxed().await);
        if self.app.operation.is_none() && !self.engine.options.observe {
            // A sync that was cut short may have left hooks that nobody waits for.
            for hook in comparison.leftovers.iter().filter(|left| hooks::has_finalizer(&left.body))
            {
                self.conclusive &=
                    hooks::remove_finalizer(&scope.live, &hook.key).boxed().await.is_ok();
            }
        }
        Ok(findings)
    }

    async fn add_operand_images(&self, comparison: &Comparison<'_>, images: &mut Vec<String>) {
        let (live, is_refresh) =
            (&self.judge.scope.live, self.app.metadata.annotations.contains_key(REFRESH));

        for (key, present) in comparison
            .live
            .iter()
            .filter(|(key, it)| it.facts.has_operands && !key.namespace.is_empty())
            .collect::<Vec<_>>()
        {
            let found = live.operands.images_in(live.client(), &key.namespace, is_refresh).await;
            images.extend(found.get(&*present.object.uid).into_iter().flatten().cloned());
        }
        images.sort();
        images.dedup();
    }

    /// Whether an earlier Application of this name has left objects that the status does not list.
    fn is_recreated(&self, comparison: &Comparison<'_>) -> bool {
        let (status, instance) = (&self.app.status, &self.judge.scope.instance);
        let is_blank = status.resources.is_empty() && status.history.is_empty();

        is_blank
            && (self.engine.worklist.take_departure(&self.app.metadata.object_name())
                || comparison.live.values().any(|present| present.object.belongs_to(instance)))
    }

    async fn orphan_warning(&self) -> Option<Condition> {
        let scope = self.judge.scope;
        let orphans =
            find_orphans(scope, self.watch_guards.orphans.as_ref()?, &self.engine.hub).await;
        self.engine.counters.orphaned(&scope.app, orphans.len());

        let warns = scope.project.spec.orphaned_resources.as_ref()?.warn == Some(true);
        let examples: Vec<String> =
            orphans.iter().take(ORPHANS_NAMED).map(ToString::to_string).collect();
        let message = format!(
            "{} resources in the namespace belong to no Application, such as {}",
            orphans.len(),
            examples.join(", ")
        );
        (warns && !orphans.is_empty()).then(|| Condition::new("OrphanedResourceWarning", message))
    }

    async fn observe_despite(&mut self, problem: &Problem) -> Option<Findings> {
        self.conclusive = false;
        if problem.is_transient() {
            let lasted = self.troubled_since.get_or_insert_with(Instant::now).elapsed();
            self.wake_in(Some((lasted / 2).clamp(SHORTEST_RETRY, LONGEST_RETRY)));
            let asked = self.app.metadata.annotations.contains_key(REFRESH)
                || !self.app.is_compared_with_spec()
                || self.is_being_released();
            if lasted < GRACE && !asked && self.app.status.sync.status != SyncStatusCode::Unknown {
                return None;
            }
        }

        let mut findings = Findings::unknown(&self.app.status, problem.condition());
        self.note_gates(&mut findings);
        if problem.is_doubt() && self.judge.scope.pin.is_some() {
            findings.conditions.push(Condition::new(UNREACHABLE, "an outage fails no release"));
        }

        // Health needs no render.
        if matches!(
            problem,
            Problem::Source(_)
                | Problem::LostPin { .. }
                | Problem::Settings(_)
                | Problem::Invalid(_)
        ) && let Ok(live) =
            self.judge.scope.view(&Desired::default(), &mut self.watch_guards.target).await
        {
            findings.assess(&self.judge.observe(&live), &self.app);
        }

        Some(findings)
    }

    fn note_gates(&mut self, findings: &mut Findings) {
        let Scope { pin, hold, .. } = self.judge.scope;
        if let Some(unknown) = self.judge.scope.unknown_field() {
            findings.conditions.push(Condition::new("UnknownFieldWarning", unknown.to_string()));
        }

        if let Some(pin) = pin.as_ref().filter(|pin| !pin.waiting.is_empty()) {
            findings.conditions.push(Condition::new(PINNED, &pin.waiting));
        }
        if let Some(hold) = hold {
            findings.conditions.push(Condition::new(HELD, hold.describe()));
            self.wake_in(hold.spec.until.map(|time| until(time.0)));
        }
    }

    /// A deadline may be running, which must learn of an outage at once.
    fn is_being_released(&self) -> bool {
        let Some(pin) = &self.judge.scope.pin else { return false };

        self.app.status.health.status != HealthStatusCode::Healthy
            || SyncRecord::of(&self.app).is_none_or(|record| record.pin != Some(pin.id))
    }

    pub fn status(&self, findings: Option<&Findings>) -> ApplicationStatus {
        findings.map_or_else(
            || self.app.status.clone(),
            |findings| status_of(self.engine, &self.app, self.target(), findings),
        )
    }

    /// Takes a revision that is the update's only news out of it, for the backlog to write. After
    /// a start every Application is compared, and a whole fleet's writes would crowd out the syncs.
    pub fn postpone_revision(&self, update: &mut Update) {
        let is_asked = self.is_edited || self.app.metadata.annotations.contains_key(REFRESH);
        let Some(target) = self.target() else { return };

        if self.lane == Lane::Urgent && !is_asked && self.is_only_a_revision(update) {
            update.status = self.app.status.clone();
            revisions::postpone(self.engine, &self.app, target.sources.resolved());
        }
    }

    fn is_only_a_revision(&self, update: &Update) -> bool {
        let (stored, mut status) = (&self.app.status, update.status.clone());
        status.sync.revision.clone_from(&stored.sync.revision);
        status.sync.revisions.clone_from(&stored.sync.revisions);

        stored.sync.status == SyncStatusCode::Synced
            && update.status != *stored
            && status == *stored
            && update.record == SyncRecord::of(&self.app)
    }

    pub async fn write(&mut self, mut update: Update) -> Result<(), WriteError> {
        update.refreshed = std::mem::take(&mut self.refreshed);
        update.answers_edit = std::mem::take(&mut self.is_edited);
        if let Ok(wanted) = self.wanted {
            deletion::declare_hooks(&wanted.desired, &self.app, &mut update);
        }

        let written = self.engine.writer().write(&self.app, &update).boxed().await?;
        // The rest of this pass still judges the spec that it began with.
        self.app = if written.spec == self.app.spec {
            written
        } else {
            Arc::new(Application { spec: self.app.spec.clone(), ..Application::clone(&written) })
        };
        Ok(())
    }
}

pub(super) fn until(time: DateTime<Utc>) -> Duration {
    (time - Utc::now()).to_std().unwrap_or_default()
}

pub(super) fn status_of(
    engine: &Engine,
    app: &Application,
    target: Option<&Target>,
    findings: &Findings,
) -> ApplicationStatus {
    let mut unresolved = RequestedSources::of_spec(app);
    unresolved.revisions =
        unresolved.sources.iter().map(|source| source.target_revision.clone()).collect();

    let basis = Basis {
        sources: target.map_or(&unresolved, |target| target.sources.resolved()),
        source_types: target.map(Target::source_types),
        controller_namespace: engine.hub.namespace(),
    };
    status::with_findings(app, basis, findings, Time::now())
}
