//! One pass over one set: converge if anything calls for it, move the rollout, report.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Instant,
};

use argosy_model::names::annotation;
use argosy_model::names::annotation::DELETION_LEDGER;
use argosy_model::{Application, ApplicationSet, Config, ObjectName, Time};
use serde_json::json;

use super::{Controller, desired::Settled, inbox::News};
use crate::{
    BACKOFF, Failure, GeneratorsOptions, HeldDeletions, Stage,
    decide::{
        rollout::{Progress, Steps},
        status::{Observed, gate_conditions, next_status},
        update::fingerprint,
    },
    generator::Memo,
};

/// What a set's passes hand on to each other. All of it can be worked out again.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) uid: String,
    /// The set as it was last generated.
    generated: Option<Arc<ApplicationSet>>,
    pub(super) memo: Memo,
    /// The Applications that are as generated, by name.
    pub(super) settled: HashMap<String, Settled>,
    /// The UIDs that the guard has let through, and that are not gone yet.
    pub(super) let_through: HashSet<String>,
    pub(super) failures: Vec<Failure>,
    pub(super) warnings: Vec<String>,
    pub(super) held: Option<HeldDeletions>,
    /// The last convergence met a race, or an Application that is still being deleted.
    pub(super) unfinished: bool,
    /// A deletion waits for a hold to end, or for its release.
    pub(super) awaits_gate: bool,
    progress: Progress,
    retry_at: Option<Instant>,
    retries: u32,
}

impl Memory {
    pub(super) fn new(set: &ApplicationSet) -> Self {
        Self { uid: set.metadata.uid.clone(), ..Self::default() }
    }

    /// Whether converging again might go better, with the very same elements.
    fn is_worth_retrying(&self) -> bool {
        self.unfinished || self.failures.iter().any(|failure| failure.stage >= Stage::Validating)
    }
}

pub(super) struct Pass<'a> {
    pub(super) controller: &'a Controller,
    pub(super) name: &'a ObjectName,
    pub(super) set: Arc<ApplicationSet>,
    pub(super) config: Arc<Config>,
}

/// Whether two versions of a set may generate differently.
pub(super) fn differ(old: &ApplicationSet, new: &ApplicationSet) -> bool {
    fn settings(set: &ApplicationSet) -> impl Iterator<Item = (&String, &String)> {
        set.metadata.annotations.iter().filter(|(key, _)| {
            key.starts_with(argosy_model::names::ARGOSY_PREFIX) && *key != DELETION_LEDGER
        })
    }
    old.metadata.uid != new.metadata.uid || old.spec != new.spec || settings(old).ne(settings(new))
}

/// False for our own writes of the status and the ledger.
pub(super) fn asks_for_pass(old: &ApplicationSet, new: &ApplicationSet) -> bool {
    differ(old, new)
        || old.metadata.deletion_timestamp != new.metadata.deletion_timestamp
        || old.metadata.finalizers != new.metadata.finalizers
        || (new.metadata.annotation(annotation::APPLICATION_SET_REFRESH).is_some()
            && old.metadata.annotations != new.metadata.annotations)
}

impl Pass<'_> {
    /// Returns when the set is next due.
    pub(super) async fn run(&self, memory: &mut Memory, news: News) -> Option<Instant> {
        let steps =
            Steps::of(&self.set.spec).ok().flatten().filter(|_| self.options().progressive_syncs);
        self.controller.inboxes.with(self.name, |inbox| inbox.rolling = steps.is_some());

        let outcome = if self.set.metadata.deletion_timestamp.is_some() {
            self.tear_down(steps.as_ref()).await
        } else {
            self.keep_up(memory, &news, steps.as_ref()).await
        };

        if let Err(failure) = &outcome {
            tracing::warn!(set = %self.name, %failure, "could not finish a pass");
        }

        let now = Instant::now();
        if outcome.is_ok() && !memory.is_worth_retrying() {
            (memory.retries, memory.retry_at) = (0, None);
        } else if memory.retry_at.is_none_or(|at| at <= now) {
            memory.retry_at = Some(now + BACKOFF.after(memory.retries));
            memory.retries += 1;
        }

        let next_reading =
            memory.memo.next_due().filter(|_| self.set.metadata.deletion_timestamp.is_none());
        memory.retry_at.into_iter().chain(next_reading).min()
    }

    async fn keep_up(
        &self,
        memory: &mut Memory,
        news: &News,
        steps: Option<&Steps>,
    ) -> Result<(), Failure> {
        if self.must_converge(memory, news).await {
            memory.generated = Some(self.set.clone());
            self.converge(memory, steps).await;
        }

        let moved = match steps {
            Some(steps) => self.roll(memory, steps).await,
            None => Ok(()),
        };
        self.report(memory, steps).await?;

        if self.set.metadata.annotation(annotation::APPLICATION_SET_REFRESH).is_some() {
            self.patch_set(
                &json!({"metadata": {"annotations": {annotation::APPLICATION_SET_REFRESH: null}}}),
                None,
            )
            .await?;
        }

        moved
    }

    async fn must_converge(&self, memory: &mut Memory, news: &News) -> bool {
        let is_new = memory.generated.as_ref().is_none_or(|last| differ(last, &self.set));
        if is_new || self.set.metadata.annotation(annotation::APPLICATION_SET_REFRESH).is_some() {
            memory.memo.expire_all();
            memory.settled.clear();
            if is_new {
                memory.progress = Progress::default();
            }
            return true;
        }

        let now = Instant::now();
        let retry = memory.is_worth_retrying()
            && (news.rules_changed || memory.retry_at.is_some_and(|at| at <= now));
        let retry = retry || (news.gates_changed && (memory.awaits_gate || memory.unfinished));
        let edited = self.unsettle(memory, &news.touched);
        memory.memo.expire(&news.inputs, now);

        retry
            || edited
            || self.controller.expander.catch_up(&self.set, &self.config, &memory.memo).await
    }

    /// Forgets the touched Applications that are no longer as we left them; true if there are any.
    fn unsettle(&self, memory: &mut Memory, touched: &HashSet<String>) -> bool {
        let mut any = false;
        for name in touched {
            let live = self.application(name).map(|application| fingerprint(&application));
            if memory.settled.get(name).is_none_or(|settled| Some(settled.fingerprint) != live) {
                memory.settled.remove(name);
                any = true;
            }
        }

        any
    }

    async fn roll(&self, memory: &mut Memory, steps: &Steps) -> Result<(), Failure> {
        let members = self.members();
        // One that is missing, or was edited a moment ago, may be what the next step waits for.
        let as_generated =
            self.controller.inboxes.with(self.name, |inbox| inbox.news.touched.is_empty());
        let complete = as_generated && memory.failures.is_empty() && !memory.unfinished;
        let mut moves = memory.progress.advance(steps, &members, complete);
        for (held, _) in
            moves.sync.extract_if(.., |(it, _)| self.controller.hub.hold_on(it).is_some())
        {
            memory.progress.undo(&held);
        }

        let mut outcome = Ok(());
        for (application, failure) in self.make_moves(moves).await {
            memory.progress.undo(&application);
            outcome = Err(failure);
        }

        outcome
    }

    async fn report(&self, memory: &Memory, steps: Option<&Steps>) -> Result<(), Failure> {
        let members = self.members();
        let gate = self.controller.hub.gates().rollouts.get(self.name);
        let observed = Observed {
            gate: if self.is_gated() {
                gate_conditions(gate.as_ref().map(|it| &it.status))
            } else {
                Vec::new()
            },
            failures: &memory.failures,
            held: memory.held.as_ref(),
            rollout: steps.map(|steps| memory.progress.report(steps, &members)),
            warning: self.warning(),
            generator_warnings: &memory.warnings,
            members: &members,
            max_entries: self.options().max_status_resources,
        };

        let status = next_status(&self.set.status, observed, Time::now());
        if status == self.set.status {
            return Ok(());
        }
        self.write_status(&status).await
    }

    fn warning(&self) -> Option<&'static str> {
        let options = self.options();
        if options.dry_run {
            return Some("This is a dry run: no Application is created, changed or deleted");
        }

        let asks_for_steps = Steps::of(&self.set.spec).is_ok_and(|steps| steps.is_some());
        (asks_for_steps && !options.progressive_syncs).then_some(
            "Progressive syncs are switched off, so the RollingSync strategy has no effect",
        )
    }

    pub(super) fn is_gated(&self) -> bool {
        self.set.metadata.annotations.contains_key(annotation::ROLLOUT)
    }

    pub(super) fn options(&self) -> &GeneratorsOptions {
        &self.controller.expander.options
    }

    pub(super) fn application(&self, name: &str) -> Option<Arc<Application>> {
        self.controller.hub.applications().get(&ObjectName::new(&self.name.namespace, name))
    }

    pub(super) fn is_member(&self, application: &Application) -> bool {
        application.owning_set().is_some_and(|owner| owner.uid == self.set.metadata.uid)
    }

    /// The set's Applications, by name.
    pub(super) fn members(&self) -> Vec<Arc<Application>> {
        let names = self
            .controller
            .inboxes
            .with(self.name, |inbox| inbox.members.iter().cloned().collect::<Vec<_>>());
        let live = names.iter().filter_map(|name| self.application(name));
        live.filter(|application| self.is_member(application)).collect()
    }
}
