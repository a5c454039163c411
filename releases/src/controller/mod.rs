//! The shell around the machine: it hears of changes, and runs one pass for each set at a time.

mod contents;
mod manual;
mod metrics;
mod monitors;
mod pass;
mod pin_sets;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{Change, Claim, Hub, Subscription, WorkQueue};
use argosy_model::names::annotation::ROLLOUT;
use argosy_model::{Application, ObjectName, error_chain};
use argosy_sources::{SourceEvent, Sources};
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use tokio::task::JoinSet;

use self::metrics::Outcomes;
use self::pass::Memory;

const CONCURRENT_SETS: usize = 16;
const RETRY: Duration = Duration::from_secs(2);
const SHORTEST_GATHERING: Duration = Duration::from_millis(50);
/// A hundred times what a member costs a pass, so that a busy set takes a hundredth of a core.
const GATHERING_PER_MEMBER: Duration = Duration::from_millis(1);
/// A process that stands still for longer has not been watching.
const LONGEST_BLINK: Duration = Duration::from_secs(5);

/// Moves the pins of gated sets, and ends manual pins and holds when their time has come.
pub struct Releases(Arc<Controller>);

struct Controller {
    hub: Hub,
    sources: Sources,
    queue: WorkQueue<ObjectName>,
    /// A set's entry is taken out for the length of its pass.
    memories: Mutex<HashMap<ObjectName, Memory>>,
    /// When the sources or the settings last changed.
    inputs_changed: Mutex<Instant>,
    awake_since: Mutex<DateTime<Utc>>,
    /// Each gated set's size, which says how long its changes are gathered.
    sizes: Mutex<HashMap<ObjectName, u32>>,
    manual: tokio::sync::Notify,
    outcomes: Outcomes,
}

impl Releases {
    pub fn new(hub: Hub, sources: Sources) -> Self {
        Self(Arc::new(Controller {
            outcomes: metrics::register(&hub),
            hub,
            sources,
            queue: WorkQueue::new(),
            memories: Mutex::default(),
            inputs_changed: Mutex::new(Instant::now()),
            awake_since: Mutex::new(Utc::now()),
            sizes: Mutex::default(),
            manual: tokio::sync::Notify::new(),
        }))
    }

    /// Runs until it is dropped.
    pub async fn run(self) {
        let _subscriptions = self.0.subscribe();
        let mut workers = JoinSet::new();
        for _ in 0..CONCURRENT_SETS {
            workers.spawn(self.0.clone().work());
        }

        tokio::select! {
            () = self.0.follow() => {}
            () = manual::keep_up(&self.0) => {}
            _ = workers.join_next() => {}
        }
    }
}

impl Controller {
    fn subscribe(self: &Arc<Self>) -> [Subscription; 6] {
        let weak = Arc::downgrade(self);
        self.sources.subscribe(move |event| {
            if let Some(this) =
                weak.upgrade().filter(|_| !matches!(event, SourceEvent::PullRequests(_)))
            {
                this.read_again();
            }
        });

        let [by_app, by_set, by_hold, by_pin, by_pin_set, by_rollout] =
            [(); 6].map(|()| self.clone());
        let gates = self.hub.gates();
        [
            self.hub.applications().subscribe(move |change| by_app.on_application(change)),
            self.hub.application_sets().subscribe(move |change| {
                let [old, new] = [&change.old, &change.new]
                    .map(|set| set.as_ref()?.metadata.annotation(ROLLOUT));
                if old != new {
                    by_set.queue.add(change.name.clone());
                }
            }),
            gates.holds.subscribe(move |_| by_hold.queue_all()),
            gates.pins.subscribe(move |_| by_pin.queue_all()),
            gates.pin_sets.subscribe(move |change| {
                if let Some(old) = change.old.as_ref().filter(|_| change.new.is_none()) {
                    by_pin_set.queue.add(ObjectName::new(&change.name.namespace, &old.set));
                }
            }),
            gates.rollouts.subscribe(move |change| {
                if change.new.as_ref().is_none_or(|new| !new.requests.is_empty()) {
                    by_rollout.queue.add(change.name.clone());
                }
            }),
        ]
    }

    /// A pass looks at every member, so the larger the set, the longer its changes are gathered.
    fn on_application(&self, change: &Change<Application>) {
        let Some(app) = change.new.as_ref().or(change.old.as_ref()) else { return };
        if self.hub.gates().pins.get(&change.name).is_some() {
            self.manual.notify_one();
        }

        let Some(owner) = app.owning_set() else { return };
        let set = ObjectName::new(&change.name.namespace, &owner.name);
        if let Some(&size) = self.sizes.lock().get(&set) {
            self.queue.add_after(set, SHORTEST_GATHERING + GATHERING_PER_MEMBER * size);
        }
    }

    fn read_again(&self) {
        *self.inputs_changed.lock() = Instant::now();
        self.queue_all();
    }

    /// The gated sets, and those that were.
    fn queue_all(&self) {
        let sets = self.hub.application_sets().list();
        let gated = sets.iter().filter(|set| set.metadata.annotations.contains_key(ROLLOUT));
        let (rollouts, pin_sets) =
            (self.hub.gates().rollouts.list(), self.hub.gates().pin_sets.list());

        let names = gated
            .map(|set| set.metadata.object_name())
            .chain(rollouts.iter().map(|it| it.metadata.object_name()));
        let names =
            names.chain(pin_sets.iter().map(|it| ObjectName::new(&it.metadata.namespace, &it.set)));
        names.for_each(|name| self.queue.add(name));
        self.manual.notify_one();
    }

    async fn follow(&self) {
        let (mut config, mut ownership) =
            (self.hub.config_changes(), self.hub.ownership().changes());
        let (mut memberships, mut seen) = (self.hub.memberships().changes(), Instant::now());
        self.queue_all();

        loop {
            tokio::select! {
                Ok(()) = config.changed() => self.read_again(),
                Ok(()) = ownership.changed() => self.queue_all(),
                Ok(()) = memberships.changed() => self.queue_all(),
                () = tokio::time::sleep(RETRY) => {}
            }

            if std::mem::replace(&mut seen, Instant::now()).elapsed() > LONGEST_BLINK
                || !self.hub.ownership().is_fresh()
            {
                *self.awake_since.lock() = Utc::now();
            }
        }
    }

    async fn work(self: Arc<Self>) {
        loop {
            let name = self.queue.next().await;
            let memory = self.memories.lock().remove(&*name);
            if !self.hub.ownership().owns(&Claim::ApplicationSet((*name).clone()))
                && self.hub.application_sets().get(&name).is_some()
            {
                self.sizes.lock().remove(&*name);
                continue;
            }

            let mut memory = memory.unwrap_or_default();
            let again = Box::pin(pass::run(&self, &name, &mut memory)).await.unwrap_or_else(|error| {
                if !error.is_conflict() {
                    tracing::warn!(set = %*name, error = error_chain(&error), "could not store a rollout");
                }
                Some(if error.is_conflict() { RETRY / 20 } else { RETRY })
            });

            if self.sizes.lock().contains_key(&*name) {
                self.memories.lock().insert((*name).clone(), memory);
            }
            again.inspect(|delay| self.queue.add_after((*name).clone(), *delay));
        }
    }
}
