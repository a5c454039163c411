//! The shell around the decisions: it hears of changes, runs one pass per set at a time, and writes.

mod converge;
mod desired;
mod inbox;
mod metrics;
mod pass;
mod subscriptions;
mod teardown;
mod writer;

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use argosy_cluster::{Claim, Hub, WorkQueue};
use argosy_model::{Application, ApplicationSet, ObjectName};
use argosy_sources::Sources;
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use self::{
    inbox::Inboxes,
    metrics::PassTimes,
    pass::{Memory, Pass},
};
use crate::{
    Expander, GenerateError, GeneratorsOptions, HeldDeletions, Policy,
    decide::{
        rollout::{Steps, suspend_automation},
        update::Updater,
    },
};

/// How many sets are worked on at a time. Most of a pass is spent waiting.
const CONCURRENT_SETS: usize = 64;
const AFTER_PANIC: Duration = Duration::from_mins(1);

/// Keeps the Applications of every ApplicationSet as their generators and template say.
#[derive(Clone)]
pub struct Generators(Arc<Controller>);

struct Controller {
    hub: Hub,
    expander: Expander,
    queue: WorkQueue<ObjectName>,
    inboxes: Inboxes,
    /// A set's entry is taken out for the length of its pass.
    memories: Mutex<HashMap<ObjectName, Memory>>,
    pass_times: PassTimes,
}

impl Generators {
    pub fn new(hub: Hub, sources: Sources, options: GeneratorsOptions) -> Self {
        let pass_times = metrics::register(&hub);
        let expander = Expander::new(sources, options).with_hub(hub.clone());
        let (queue, inboxes, memories) = (WorkQueue::new(), Inboxes::default(), Mutex::default());
        Self(Arc::new(Controller { hub, expander, queue, inboxes, memories, pass_times }))
    }

    /// Runs until it is dropped.
    pub async fn run(self) {
        let _subscriptions = subscriptions::subscribe(&self.0);
        let mut workers = JoinSet::new();
        for _ in 0..CONCURRENT_SETS {
            workers.spawn(self.0.clone().work());
        }
        subscriptions::follow(&self.0).await;
    }

    /// What a set would generate now. It need not exist, and nothing is written.
    pub async fn generate(&self, set: &ApplicationSet) -> Result<Vec<Application>, GenerateError> {
        let mut set = set.clone();
        if set.metadata.namespace.is_empty() {
            self.0.hub.namespace().clone_into(&mut set.metadata.namespace);
        }

        let generated = self.0.expander.generate(&set, &self.0.hub.config()).await;
        if generated.failures.is_empty() {
            Ok(generated.applications)
        } else {
            Err(GenerateError(generated.failures))
        }
    }

    /// What a pass would now do to each Application of a set that it would touch. Nothing is written.
    pub async fn preview(
        &self,
        set: &ApplicationSet,
    ) -> Result<Vec<(String, &'static str)>, GenerateError> {
        let (generated, options) = (self.generate(set).await?, &self.0.expander.options);
        let (Ok(policy), Ok(updater), false) =
            (Policy::of(set, options), Updater::new(set, options), options.dry_run)
        else {
            return Ok(Vec::new());
        };
        let is_rolling =
            options.progressive_syncs && Steps::of(&set.spec).is_ok_and(|steps| steps.is_some());

        let mut members = self.0.hub.members_of(&set.metadata.object_name());
        members.retain(|app| app.owning_set().is_some_and(|owner| owner.uid == set.metadata.uid));
        let mut members: HashMap<_, _> =
            members.iter().map(|app| (app.metadata.name.as_str(), app)).collect();

        let mut changes = Vec::new();
        for mut app in generated {
            if is_rolling {
                suspend_automation(&mut app);
            }
            match members.remove(app.metadata.name.as_str()) {
                None => changes.push((app.metadata.name, "created")),
                Some(live)
                    if policy.updates() && !matches!(updater.update(live, &app), Ok(None)) =>
                {
                    changes.push((app.metadata.name, "changed"));
                }
                Some(_) => {}
            }
        }
        changes.extend(
            members
                .into_keys()
                .filter(|_| policy.deletes())
                .map(|name| (name.to_owned(), "deleted")),
        );
        Ok(changes)
    }

    /// The name of the set that would undo this edit of one of its Applications, if it would.
    pub fn would_revert(&self, current: &Application, edited: &Application) -> Option<String> {
        let (owner, options) = (current.owning_set()?, &self.0.expander.options);
        let set = self
            .0
            .hub
            .application_sets()
            .get(&ObjectName::new(&current.metadata.namespace, &owner.name))?;
        if options.dry_run || !Policy::of(&set, options).is_ok_and(Policy::updates) {
            return None;
        }

        let updater = Updater::new(&set, options).ok()?;
        updater.update(edited, current).ok()?.map(|_| owner.name.clone())
    }

    /// The deletions of a set that wait for approval.
    pub fn held_deletions(&self, set: &ApplicationSet) -> Option<HeldDeletions> {
        HeldDeletions::of(set)
    }
}

impl Controller {
    async fn work(self: Arc<Self>) {
        loop {
            let work = self.queue.next().await;
            // A panic takes the set's memory with it, so its next pass starts afresh.
            if AssertUnwindSafe(self.visit(&work)).catch_unwind().await.is_err() {
                tracing::error!(set = %*work, "a pass over an ApplicationSet panicked");
                self.queue.add_after((*work).clone(), AFTER_PANIC);
            }
        }
    }

    async fn visit(&self, name: &ObjectName) {
        let memory = self.memories.lock().remove(name);
        let news = self.inboxes.take_news(name);
        let Some(set) = self.hub.application_sets().get(name) else {
            self.pass_times.forget(name);
            self.hub.memberships().unsettle(name);
            return self.inboxes.close(name);
        };
        if !self.owns(name) {
            return self.hub.memberships().unsettle(name);
        }

        let started = Instant::now();
        let same_set = |memory: &Memory| memory.uid == set.metadata.uid;
        let mut memory = memory.filter(same_set).unwrap_or_else(|| Memory::new(&set));
        let pass = Pass { controller: self, name, config: self.hub.config(), set };

        if let Some(due) = pass.run(&mut memory, news).await {
            self.queue.add_after(name.clone(), due.saturating_duration_since(Instant::now()));
        }

        self.memories.lock().insert(name.clone(), memory);
        self.pass_times.observe(name, started.elapsed());
    }

    fn owns(&self, set: &ObjectName) -> bool {
        self.hub.ownership().owns(&Claim::ApplicationSet(set.clone()))
    }
}
