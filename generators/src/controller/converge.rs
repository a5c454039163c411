//! Generates a set, and creates, updates and deletes its Applications to match.

use std::{
    collections::{BTreeSet, HashSet},
    sync::{Arc, OnceLock},
};

use argosy_cluster::{ApiError, EventKind, Membership, Patch, WriteOptions};
use argosy_model::names::annotation::{APPROVE_DELETION, DELETION_LEDGER, MAX_DELETIONS, ROLLOUT};
use argosy_model::{Application, Time};
use serde_json::json;

use super::{
    desired::{Candidate, Desired, Settled},
    pass::{Memory, Pass},
    writer::{Miss, each},
};
use crate::{
    Failure, Policy, Stage, blocking,
    decide::{
        guard::{DeletionRecord, Limit, Request, ShortId, Verdict},
        rollout::{Steps, suspend_automation},
        update::{Update, Updater, fingerprint},
    },
    error::summary,
};

/// A set's own settings, checked before anything is written.
struct Rules {
    policy: Policy,
    updater: Updater,
    /// Why one of the set's jq expressions was stopped. It is not run again in this pass.
    stopped: OnceLock<String>,
}

impl Rules {
    fn update(&self, live: &Application, generated: &Application) -> Result<Option<Update>, Miss> {
        let failed = |cause: &String| {
            Miss::Failed(Failure::new(Stage::Rendering, "ignoreApplicationDifferences", cause))
        };
        if let Some(cause) = self.stopped.get() {
            return Err(failed(cause));
        }

        let update = || self.updater.update(live, generated);
        let outcome = if self.updater.runs_scripts() {
            tokio::task::block_in_place(update)
        } else {
            update()
        };
        outcome.map_err(|error| failed(self.stopped.get_or_init(|| error.to_string())))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Created,
    Updated,
    Nothing,
}

impl Pass<'_> {
    pub(super) async fn converge(&self, memory: &mut Memory, steps: Option<&Steps>) {
        let earlier_failures = std::mem::take(&mut memory.failures);
        (memory.held, memory.unfinished) = (None, false);
        self.controller.hub.memberships().unsettle(self.name);
        match self.try_converge(memory, steps).await {
            Ok(leaving) if self.is_gated() && memory.failures.is_empty() && !memory.unfinished => {
                self.controller.hub.memberships().settle(self.name.clone(), Membership { leaving });
            }
            Ok(_) => {}
            Err(failure) => memory.failures.push(failure),
        }

        if !memory.failures.is_empty() && memory.failures != earlier_failures {
            let message = summary(&memory.failures);
            tracing::warn!(set = %self.name, "{message}");
            self.controller.hub.record_event(
                &*self.set,
                EventKind::Warning,
                "ErrorOccurred",
                message,
            );
        }
    }

    /// Returns the members that are to go.
    async fn try_converge(
        &self,
        memory: &mut Memory,
        steps: Option<&Steps>,
    ) -> Result<BTreeSet<String>, Failure> {
        let mut desired = self.desired(memory).await;
        memory.settled = std::mem::take(&mut desired.settled);
        memory.failures = std::mem::take(&mut desired.failures);

        let rules = self.rules()?;
        if self.options().dry_run {
            return Ok(BTreeSet::new());
        }

        if let Some(steps) = steps {
            self.protect_deletion_order(steps).await?;
            desired
                .candidates
                .iter_mut()
                .for_each(|candidate| suspend_automation(&mut candidate.application));
        }

        let mut deletable = if rules.policy.deletes() {
            self.deletable(memory, &desired).await?
        } else {
            Vec::new()
        };
        let writes = self.write_all(memory, &rules, desired.candidates).await;

        // What is going may be the old name of what could not be created.
        if !memory.failures.is_empty() || memory.unfinished {
            deletable.clear();
        }

        let leaving = deletable.iter().map(|member| member.metadata.name.clone()).collect();
        let count = deletable.len();
        deletable.retain(|member| self.may_go(member));
        memory.awaits_gate = deletable.len() < count;
        if let Some(steps) = steps {
            steps.keep_next_to_delete(&mut deletable);
        }

        let mut deleted = 0;
        for outcome in self.delete_all(deletable).await {
            deleted += usize::from(memory.note(outcome).is_some());
        }

        self.announce(&writes, deleted);
        Ok(leaving)
    }

    /// Whether nothing holds the member, and its removal has been released where that is needed.
    fn may_go(&self, member: &Application) -> bool {
        let hub = &self.controller.hub;
        let is_released = hub
            .gates()
            .with_member(member, |it| it.pinned_version().is_none_or(|version| version.is_removal));

        hub.hold_on(member).is_none() && (!self.is_gated() || is_released == Some(true))
    }

    fn rules(&self) -> Result<Rules, Failure> {
        let wrong = |field, cause: &dyn std::fmt::Display| {
            Failure::new(Stage::Generating, field, cause.to_string())
        };
        // Argo CD's CRD lets anything through inside a nested generator, and Argo CD ignores it.
        let mut unknown = self.set.metadata.unknown_field_names();
        if let Some(field) = unknown.find(|it| !it.contains(".matrix.") && !it.contains(".merge."))
        {
            return Err(Failure::new(
                Stage::Generating,
                field,
                "this version of Argosy does not know the field",
            ));
        }
        if self.is_gated() && Steps::of(&self.set.spec).is_ok_and(|steps| steps.is_some()) {
            return Err(wrong("strategy", &format!("a set has either RollingSync or {ROLLOUT}")));
        }
        if self.options().progressive_syncs {
            Steps::of(&self.set.spec).map_err(|error| wrong("strategy", &error))?;
        }

        Ok(Rules {
            policy: Policy::of(&self.set, self.options())
                .map_err(|error| wrong("syncPolicy", &error))?,
            updater: Updater::new(&self.set, self.options())
                .map_err(|error| wrong("ignoreApplicationDifferences", &error))?,
            stopped: OnceLock::new(),
        })
    }

    async fn desired(&self, memory: &mut Memory) -> Desired {
        let expansion =
            self.controller.expander.expand(&self.set, &self.config, &memory.memo).await;
        memory.memo.forget_unused();
        memory.warnings.clone_from(&expansion.warnings);

        let settled = std::mem::take(&mut memory.settled);
        let (hub, config, set) =
            (self.controller.hub.clone(), self.config.clone(), self.set.clone());
        blocking(move || {
            let mut desired = Desired::render(expansion, settled);
            desired.validate(&hub, &config, &set);
            desired
        })
        .await
    }

    /// The Applications that may be deleted, with those that are on their way out already.
    async fn deletable(
        &self,
        memory: &mut Memory,
        desired: &Desired,
    ) -> Result<Vec<Arc<Application>>, Failure> {
        let (mut going, mut staying) = (Vec::new(), Vec::new());
        let mut unwanted = Vec::new();
        for member in self.members() {
            if desired.names.contains(&member.metadata.name) {
                staying.push(member);
            } else if member.metadata.deletion_timestamp.is_some()
                || memory.let_through.contains(&member.metadata.uid)
            {
                going.push(member);
            } else {
                unwanted.push(member);
            }
        }

        let creates = desired
            .candidates
            .iter()
            .any(|new| self.application(&new.application.metadata.name).is_none());
        match self.ask_guard(memory, &unwanted, &staying, creates).await? {
            Verdict::Delete => going.append(&mut unwanted),
            Verdict::AwaitApproval(held) => memory.held = Some(held),
            Verdict::Keep => return Ok(Vec::new()),
        }
        memory.let_through =
            going.iter().map(|member| member.metadata.uid.clone()).collect::<HashSet<_>>();
        Ok(going)
    }

    async fn ask_guard(
        &self,
        memory: &mut Memory,
        unwanted: &[Arc<Application>],
        staying: &[Arc<Application>],
        creates: bool,
    ) -> Result<Verdict, Failure> {
        let limit = Limit::of(&self.set).unwrap_or_else(|error| {
            memory.failures.push(Failure::new(Stage::Generating, MAX_DELETIONS, error.to_string()));
            Limit::Standard
        });
        let request = Request {
            limit,
            unwanted: &unwanted
                .iter()
                .map(|app| (&app.metadata, self.cluster_of(app)))
                .collect::<Vec<_>>(),
            staying: &staying.iter().map(|app| self.cluster_of(app)).collect::<Vec<_>>(),
            creates,
            complete: memory.failures.is_empty(),
            approval: self.set.metadata.annotation(APPROVE_DELETION),
        };

        let mut deletion_record = DeletionRecord::of(&self.set);
        let verdict = deletion_record.judge(&request, Time::now());
        if deletion_record != DeletionRecord::of(&self.set) {
            self.patch_set(
                &json!({"metadata": {"annotations": {DELETION_LEDGER: deletion_record.to_annotation()}}}),
                None,
            )
            .await?;
        }

        Ok(verdict)
    }

    fn cluster_of(&self, application: &Application) -> ShortId {
        let destination = &application.spec.destination;
        match self.config.cluster_for(destination) {
            Ok(cluster) => ShortId::of(&cluster.server),
            Err(_) => ShortId::of(&format!("{}{}", destination.server, destination.name)),
        }
    }

    async fn write_all(
        &self,
        memory: &mut Memory,
        rules: &Rules,
        candidates: Vec<Candidate>,
    ) -> Vec<Write> {
        let outcomes = each(candidates, |Candidate { element, application }| async move {
            let (write, live) = self.write(rules, &application).await?;
            let settled = live.map(|live| Settled { element, fingerprint: fingerprint(&live) });
            Ok((write, application.metadata.name, settled))
        });
        let mut writes = Vec::new();
        for outcome in outcomes.await {
            if let Some((write, name, settled)) = memory.note(outcome) {
                memory.settled.extend(settled.map(|settled| (name, settled)));
                writes.push(write);
            }
        }

        writes
    }

    /// Also gives the live Application, if it is now as generated.
    async fn write(
        &self,
        rules: &Rules,
        generated: &Application,
    ) -> Result<(Write, Option<Arc<Application>>), Miss> {
        let (store, name) = (self.controller.hub.applications(), generated.metadata.object_name());
        self.check_still_current()?;
        let miss = |error: ApiError| Miss::of(&name.name, &error);
        let Some(live) = store.get(&name) else {
            let created = store.create(&rules.updater.creation(generated)).await;
            if created.as_ref().is_err_and(ApiError::is_conflict) {
                // Either our watch is behind, or it cannot read this one; the latter is an error.
                store.fetch(&name).await.map_err(miss)?;
            }
            return Ok((Write::Created, Some(created.map_err(miss)?)));
        };
        if live.metadata.deletion_timestamp.is_some() {
            return Err(Miss::Raced);
        }

        let update = if rules.policy.updates() { rules.update(&live, generated)? } else { None };
        // What it runs now must be pinned before its spec changes.
        let hub = &self.controller.hub;
        if update.is_some()
            && self.is_gated()
            && self.is_member(&live)
            && hub.gates().with_member(&live, |_| ()).is_none()
        {
            return Err(Miss::Raced);
        }

        let patch = match &update {
            // Nothing tells us of changes to an Application that is not ours.
            None => return Ok((Write::Nothing, Some(live).filter(|live| self.is_member(live)))),
            Some(Update::Merge(patch)) => Patch::Merge(patch),
            Some(Update::Json(patch)) => Patch::Json(patch),
        };
        let live = store.patch(&name, patch, &WriteOptions::default()).await.map_err(miss)?;
        // Somebody's edit may have slipped in just before ours.
        Ok((Write::Updated, rules.update(&live, generated)?.is_none().then_some(live)))
    }

    /// One event for the pass, not one for each Application.
    fn announce(&self, writes: &[Write], deleted: usize) {
        let count = |kind| writes.iter().filter(|write| **write == kind).count();
        let (created, updated) = (count(Write::Created), count(Write::Updated));
        if created + updated + deleted > 0 {
            tracing::info!(set = %self.name, created, updated, deleted, "wrote Applications");
            let message =
                format!("Applications: {created} created, {updated} updated, {deleted} deleted");
            self.controller.hub.record_event(&*self.set, EventKind::Normal, "Generated", message);
        }
    }
}

impl Memory {
    fn note<T>(&mut self, outcome: Result<T, Miss>) -> Option<T> {
        match outcome {
            Ok(done) => return Some(done),
            Err(Miss::Raced) => self.unfinished = true,
            Err(Miss::Failed(failure)) => self.failures.push(failure),
        }
        None
    }
}
