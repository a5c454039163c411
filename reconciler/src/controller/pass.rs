//! One pass over one Application: render, compare, operate, write the status.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::{Application, ApplicationStatus, ObjectName, SyncStatusCode, Time, error_chain};
use argosy_sources::Refresh;
use futures::FutureExt;

use super::memory::{Holds, Memory, Recall};
use super::{Engine, Problem, Target, deletion, observe};
use crate::compare::{Comparison, Judge, find_orphans, watch_orphans};
use crate::desired::Desired;
use crate::marks::{REFRESH, SKIP_RECONCILE};
use crate::scope::Scope;
use crate::status::{self, Basis, Condition, Findings, OperationChange, Update, WriteError};
use crate::sync::hooks;
use crate::sync::operation::Release;

/// How long a repository or cluster may be away before a healthy status says so.
const GRACE: Duration = Duration::from_secs(15);
const SHORTEST_RETRY: Duration = Duration::from_secs(3);
const LONGEST_RETRY: Duration = Duration::from_mins(1);
const ORPHANS_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Urgent,
    Backlog,
}

/// Returns how soon the Application needs another pass even if nothing changes.
pub async fn reconcile(engine: &Engine, name: &ObjectName, lane: Lane) -> Option<Duration> {
    let ours =
        |app: &Arc<Application>| !is_paused(app) && engine.hub.ownership().owns_application(app);
    let slot = engine.roster.slot(name);
    let mut memory = slot.memory.lock().await;
    let disturbed = slot.take_disturbance();
    let Some(app) = engine.hub.applications().get(name).filter(ours) else {
        observe::withdraw(engine, &mut memory);
        engine.roster.release(name);
        return None;
    };
    if disturbed {
        memory.settled_on = None;
    }
    let outcome = if app.metadata.deletion_timestamp.is_some() && app.operation.is_none() {
        deletion::finalize(engine, app, &mut memory).boxed().await
    } else {
        examine(engine, app, &mut memory, lane).await
    };
    outcome.unwrap_or_else(|error| {
        memory.settled_on = None;
        if let WriteError::Api(_) = error {
            tracing::warn!("{}", error_chain(&error));
            return Some(SHORTEST_RETRY);
        }
        Some(Duration::ZERO)
    })
}

fn is_paused(app: &Application) -> bool {
    let annotation = app.metadata.annotations.get(SKIP_RECONCILE);
    annotation
        .is_some_and(|value| matches!(value.as_str(), "true" | "True" | "TRUE" | "t" | "T" | "1"))
}

/// The light first half of a pass, which is all that most need.
async fn examine(
    engine: &Engine,
    app: Arc<Application>,
    memory: &mut Memory,
    lane: Lane,
) -> Result<Option<Duration>, WriteError> {
    let scope = match engine.scope(app.clone()) {
        Ok(scope) => scope,
        Err(error) => return reject(engine, &app, memory, &error.into()).boxed().await,
    };
    let is_first = memory.setting.is_none();
    memory.enter(&scope);
    let refresh = if engine.options.observe { Refresh::Cached } else { requested_refresh(&app) };
    let render = Target::render(&engine.sources, &scope, Release::target_of(&app), refresh);
    let target = if is_first && refresh == Refresh::Cached {
        let (name, applications) = (app.metadata.object_name(), engine.hub.applications());
        let is_outdated = || applications.get(&name).is_none_or(|now| !Arc::ptr_eq(&now, &app));
        let nudge = &engine.roster.slot(&name).nudge;
        let rendered =
            engine.warm_up.run(&engine.sources, &scope, nudge, is_outdated, render).boxed();
        let Some(target) = rendered.await else { return Ok(Some(Duration::ZERO)) };
        target
    } else {
        render.await
    };
    if let Ok(target) = &target
        && refresh == Refresh::Cached
        && memory.settled_on == Some(target.digest())
    {
        let (revision, revisions) = target.release.revision_fields();
        if (&revision, &revisions) == (&app.status.sync.revision, &app.status.sync.revisions) {
            return Ok(None);
        } else if app.status.sync.status == SyncStatusCode::Synced && !engine.options.observe {
            return restate(engine, &app, &target.release, lane).boxed().await.map(|()| None);
        }
    }
    if refresh == Refresh::Hard {
        memory.recall = Recall::default();
    }
    scope.live.in_turn(|| work(engine, &scope, memory, target).boxed()).await
}

/// A commit that changed nothing for this Application only puts a new revision in its status,
/// once those that it did change have had their turn.
async fn restate(
    engine: &Engine,
    app: &Application,
    release: &Release,
    lane: Lane,
) -> Result<(), WriteError> {
    if lane == Lane::Urgent {
        engine.roster.backlog.add(app.metadata.object_name());
        return Ok(());
    }
    let mut status = app.status.clone();
    (status.sync.revision, status.sync.revisions) = release.revision_fields();
    engine.writer().write(app, &Update::of(status)).await.map(drop)
}

fn requested_refresh(app: &Application) -> Refresh {
    let unstarted = app.operation.is_some()
        && app.status.operation_state.as_ref().is_none_or(|state| state.phase.is_finished());
    let unpinned = |request: &argosy_model::SyncOperation| {
        request.revision.is_empty() && request.revisions.is_empty()
    };
    match app.metadata.annotations.get(REFRESH).map(String::as_str) {
        Some("hard") => Refresh::Hard,
        Some(_) => Refresh::Normal,
        // Whoever asks for a sync means the branch as it is now.
        None if unstarted
            && app.operation.iter().flat_map(|operation| &operation.sync).any(unpinned) =>
        {
            Refresh::Normal
        }
        None => Refresh::Cached,
    }
}

/// An Application without a usable project or cluster.
async fn reject(
    engine: &Engine,
    app: &Application,
    memory: &mut Memory,
    problem: &Problem,
) -> Result<Option<Duration>, WriteError> {
    let findings = Findings::unknown(&app.status, problem.condition());
    *memory = Memory { disagreement: memory.disagreement.take(), ..Memory::default() };
    if engine.options.observe {
        return Ok(observe::report(engine, app, None, &findings, &mut memory.disagreement));
    }
    let mut update =
        Update { refreshed: true, ..Update::of(status_of(engine, app, None, &findings)) };
    if super::operate::refuse(app, problem, &mut update.status) {
        update.operation = OperationChange::Clear;
    }
    engine.writer().write(app, &update).await.map(|_| None)
}

async fn work(
    engine: &Engine,
    scope: &Scope,
    memory: &mut Memory,
    target: Result<Target, Problem>,
) -> Result<Option<Duration>, WriteError> {
    let started = Instant::now();
    let aim = match target {
        Ok(target) => target
            .desired(scope)
            .await
            .map(|desired| Aim { target, desired })
            .map_err(Problem::from),
        Err(problem) => Err(problem),
    };
    memory.settled_on = None;
    let Memory { recall, holds, troubled_since, disagreement, .. } = memory;
    let judge = recall.judge(scope, &engine.counters);
    let mut pass = Pass {
        engine,
        judge: &judge,
        aim: &aim,
        app: scope.app.clone(),
        holds,
        troubled_since,
        again: None,
        conclusive: true,
        refreshed: true,
    };
    if engine.options.observe {
        if let Some(findings) = pass.survey().await {
            let release = aim.as_ref().ok().map(|aim| &aim.target.release);
            pass.wake_in(observe::report(engine, &scope.app, release, &findings, disagreement));
        }
    } else {
        pass.operate().await?;
    }
    let (again, settled) =
        (pass.again, pass.conclusive && pass.again.is_none() && pass.app.operation.is_none());
    recall.sweep();
    memory.settled_on = aim.as_ref().ok().filter(|_| settled).map(|aim| aim.target.digest());
    engine.counters.reconciled(&scope.app, &scope.cluster.server, started.elapsed());
    Ok(again)
}

/// What the Application's spec asks for.
pub(super) struct Aim {
    pub target: Target,
    pub desired: Desired,
}

pub(super) struct Pass<'a> {
    pub engine: &'a Engine,
    pub judge: &'a Judge<'a>,
    pub aim: &'a Result<Aim, Problem>,
    /// The Application as this pass has left it so far.
    pub app: Arc<Application>,
    pub holds: &'a mut Holds,
    troubled_since: &'a mut Option<Instant>,
    again: Option<Duration>,
    /// False if the next poll may find otherwise though nothing that is watched has changed.
    conclusive: bool,
    /// The next write answers a refresh.
    refreshed: bool,
}

impl Pass<'_> {
    pub fn wake_in(&mut self, delay: Option<Duration>) {
        self.again = self.again.into_iter().chain(delay).min();
    }

    /// Compares the target with the cluster. None while a passing trouble is being sat out.
    pub async fn survey(&mut self) -> Option<Findings> {
        let compared = match self.aim {
            Ok(aim) => self.compare(&aim.desired).await,
            Err(problem) => return self.survey_despite(problem).await,
        };
        match compared {
            Ok(findings) => {
                *self.troubled_since = None;
                Some(findings)
            }
            Err(problem) => self.survey_despite(&problem).await,
        }
    }

    async fn compare(&mut self, desired: &Desired) -> Result<Findings, Problem> {
        let scope = self.judge.scope;
        let comparison = Comparison::new(desired, self.judge, &mut self.holds.target).await?;
        self.conclusive &= comparison.is_conclusive();
        let mut findings = Findings::of(&comparison, &self.app, &scope.instance);
        self.holds.orphans = watch_orphans(scope, &comparison.discovery);
        findings.conditions.extend(self.orphan_warning().boxed().await);
        if self.app.operation.is_none() && !self.engine.options.observe {
            // A sync that was cut short may have left hooks that nobody waits for.
            for hook in comparison.leftovers.iter().filter(|left| hooks::is_held(&left.body)) {
                self.conclusive &= hooks::release(&scope.live, &hook.key).boxed().await.is_ok();
            }
        }
        Ok(findings)
    }

    async fn orphan_warning(&self) -> Option<Condition> {
        let scope = self.judge.scope;
        let orphans = find_orphans(scope, self.holds.orphans.as_ref()?, &self.engine.hub).await;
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

    async fn survey_despite(&mut self, problem: &Problem) -> Option<Findings> {
        self.conclusive = false;
        if problem.is_transient() {
            let lasted = self.troubled_since.get_or_insert_with(Instant::now).elapsed();
            self.wake_in(Some((lasted / 2).clamp(SHORTEST_RETRY, LONGEST_RETRY)));
            let asked = self.app.metadata.annotations.contains_key(REFRESH)
                || !is_status_of_spec(&self.app);
            if lasted < GRACE && !asked && self.app.status.sync.status != SyncStatusCode::Unknown {
                return None;
            }
        }
        let mut findings = Findings::unknown(&self.app.status, problem.condition());
        // Health needs no render.
        if matches!(problem, Problem::Source(_) | Problem::Settings(_))
            && let Ok(live) =
                self.judge.scope.view(&Desired::default(), &mut self.holds.target).await
        {
            findings.assess(&self.judge.survey(&live), &self.app);
        }
        Some(findings)
    }

    pub fn status(&self, findings: Option<&Findings>) -> ApplicationStatus {
        let target = self.aim.as_ref().ok().map(|aim| &aim.target);
        findings.map_or_else(
            || self.app.status.clone(),
            |findings| status_of(self.engine, &self.app, target, findings),
        )
    }

    pub async fn write(
        &mut self,
        status: ApplicationStatus,
        operation: OperationChange,
    ) -> Result<(), WriteError> {
        let mut update = Update {
            operation,
            refreshed: std::mem::take(&mut self.refreshed),
            ..Update::of(status)
        };
        if let Ok(aim) = self.aim {
            deletion::declare_hooks(&aim.desired, &self.app, &mut update);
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

pub(super) fn is_status_of_spec(app: &Application) -> bool {
    let compared = &app.status.sync.compared_to;
    let (source, sources) = Release::target_of(app).source_fields();
    (&compared.source, &compared.sources, &compared.destination)
        == (&source, &sources, &app.spec.destination)
}

fn status_of(
    engine: &Engine,
    app: &Application,
    target: Option<&Target>,
    findings: &Findings,
) -> ApplicationStatus {
    let mut unresolved = Release::target_of(app);
    unresolved.revisions =
        unresolved.sources.iter().map(|source| source.target_revision.clone()).collect();
    let basis = Basis {
        release: target.map_or(&unresolved, |target| &target.release),
        source_types: target.map(Target::source_types),
        controller_namespace: engine.hub.namespace(),
    };
    status::with_findings(app, basis, findings, Time::now())
}
