//! What is remembered of each Application between passes. All of it can be lost.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use argosy_cluster::{Hub, WorkQueue};
use argosy_model::{AppProject, Application, ObjectName};
use argosy_sources::Refresh;
use parking_lot::Mutex;

use super::observe::Disagreement;
use super::revisions::UnwrittenRevisions;
use crate::compare::{Facts, Judge, Memo, Verdict};
use crate::live::{LiveCluster, OrphanGuard, StatusChange, Wake, WatchGuard};
use crate::metrics::Counters;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::tracking::application_of;

const MOST_DEPARTED: usize = 10_000;
/// Beyond this many, a full pass costs no more.
const MOST_STATUS_CHANGES: usize = 256;

/// The Applications in hand, and the queues that lead to them.
pub struct Worklist {
    hub: Hub,
    slots: Mutex<HashMap<ObjectName, Arc<Slot>>>,
    /// Applications that were deleted without their objects.
    departed: Mutex<HashSet<ObjectName>>,
    pub queue: WorkQueue<ObjectName>,
    /// Applications that only need a new revision in their status.
    pub backlog: WorkQueue<ObjectName>,
    pub revisions: UnwrittenRevisions,
}

#[derive(Default)]
pub struct Slot {
    /// The Application or its live objects have changed since the last pass began.
    disturbed: AtomicBool,
    status_changes: Mutex<Vec<StatusChange>>,
    /// The Application or its sources have changed, which a pass that waits for its turn must see.
    pub interrupt: tokio::sync::Notify,
    pub memory: tokio::sync::Mutex<Memory>,
}

#[derive(Default)]
pub struct Memory {
    pub basis: Option<PassBasis>,
    /// A digest of the manifests of the last pass, if it left nothing to do or to wait for.
    pub settled_on: Option<u64>,
    pub memos: Memos,
    pub watch_guards: WatchGuards,
    /// Since when comparing has failed in a way that tends to pass.
    pub troubled_since: Option<Instant>,
    pub disagreement: Option<Disagreement>,
    pub listed_since: ListedSince,
    /// A digest of the spec that the last pass compared.
    pub spec: Option<u64>,
}

/// The oldest listing of refs that the Application may be compared with. An older one could undo
/// a sync that another replica, or a person, made by a newer one.
#[derive(Clone, Copy, Default)]
pub enum ListedSince {
    /// This replica has yet to take the Application up.
    #[default]
    Undecided,
    /// It was new, so nobody had synced it.
    Any,
    Moment(Instant),
}

impl ListedSince {
    pub fn refresh(self) -> Refresh {
        match self {
            Self::Moment(moment) => Refresh::Since(moment),
            Self::Undecided | Self::Any => Refresh::Cached,
        }
    }
}

/// What the last pass rested on.
pub struct PassBasis {
    pub live: Arc<LiveCluster>,
    project: Arc<AppProject>,
    settings: Arc<Settings>,
    cluster: Arc<argosy_model::Cluster>,
}

#[derive(Default)]
pub struct Memos {
    verdicts: Memo<Verdict>,
    facts: Memo<Arc<Facts>>,
}

#[derive(Default)]
pub struct WatchGuards {
    pub target: Option<WatchGuard>,
    pub operation: Option<WatchGuard>,
    pub orphans: Option<OrphanGuard>,
}

impl Memory {
    /// Forgets whatever rests on surroundings that have changed.
    pub fn enter(&mut self, scope: &Scope) {
        let Scope { live, project, settings, cluster, .. } = scope;
        let known = self.basis.as_ref();
        let same_rules = known.is_some_and(|known| Arc::ptr_eq(&known.settings, settings));
        if !same_rules {
            self.memos.facts = Memo::default();
        }

        let same_place = known.is_some_and(|known| {
            Arc::ptr_eq(&known.live, live)
                && (Arc::ptr_eq(&known.cluster, cluster) || known.cluster == *cluster)
        });
        let same_project = known.is_some_and(|known| {
            Arc::ptr_eq(&known.project, project)
                || (&known.project.spec, &known.project.metadata.unknown_fields)
                    == (&project.spec, &project.metadata.unknown_fields)
        });

        if !(same_rules && same_place && same_project) {
            self.settled_on = None;
        }

        self.basis = Some(PassBasis {
            live: live.clone(),
            project: project.clone(),
            settings: settings.clone(),
            cluster: cluster.clone(),
        });
    }
}

impl Memos {
    pub fn judge<'a>(&'a self, scope: &'a Scope, counters: &'a Counters) -> Judge<'a> {
        Judge { scope, verdicts: &self.verdicts, facts: &self.facts, counters }
    }

    /// Judges just these objects, and says whether the Application's status stays as it is.
    pub fn absorb(&self, changes: Vec<StatusChange>, settings: &Settings) -> bool {
        changes.into_iter().all(|StatusChange { former, object }| {
            let Some(known) = self.facts.take(former) else { return false };
            let facts = Arc::new(Facts::of(&object.parse(), &settings.health));

            self.facts.put(object.incarnation(), facts).tell_the_same(&known)
                && !settings.compare.compares_status()
        })
    }

    pub fn sweep(&self) {
        self.verdicts.sweep();
        self.facts.sweep();
    }
}

impl Slot {
    pub fn take_status_changes(&self) -> Vec<StatusChange> {
        std::mem::take(&mut self.status_changes.lock())
    }

    pub fn take_disturbance(&self) -> bool {
        self.disturbed.swap(false, Ordering::AcqRel)
    }
}

impl Worklist {
    pub fn new(hub: Hub) -> Self {
        Self {
            hub,
            slots: Mutex::default(),
            departed: Mutex::default(),
            queue: WorkQueue::new(),
            backlog: WorkQueue::new(),
            revisions: UnwrittenRevisions::default(),
        }
    }

    pub fn slot(&self, name: &ObjectName) -> Arc<Slot> {
        self.slots.lock().entry(name.clone()).or_default().clone()
    }

    pub fn forget(&self, name: &ObjectName) -> Option<Arc<Slot>> {
        self.revisions.forget(name);
        self.slots.lock().remove(name)
    }

    pub fn note_departure(&self, name: ObjectName) {
        let mut departed = self.departed.lock();
        if departed.len() < MOST_DEPARTED {
            departed.insert(name);
        }
    }

    /// Whether an Application of this name has left objects behind. It says so once.
    pub fn take_departure(&self, name: &ObjectName) -> bool {
        self.departed.lock().remove(name)
    }

    /// Queues a full pass. One that is merely queued ends early if its inputs are the same.
    pub fn disturb(&self, name: ObjectName) {
        if let Some(slot) = self.slots.lock().get(&name) {
            slot.disturbed.store(true, Ordering::Release);
        }
        self.queue.add(name);
    }

    pub fn queue_where(&self, mut concerned: impl FnMut(&Application) -> bool) {
        for app in self.hub.own_applications().iter().filter(|app| concerned(app)) {
            self.queue_now(app);
        }
    }

    /// A pass that waits for its turn starts over.
    pub fn queue_now(&self, app: &Application) {
        self.interrupt(&app.metadata.object_name());
        self.queue.add(app.metadata.object_name());
    }

    /// Also those that have gone to another replica, so that their memory is dropped.
    pub fn queue_all(&self) {
        let in_hand: Vec<_> = self.slots.lock().keys().cloned().collect();

        self.queue_where(|_| true);
        for name in in_hand {
            self.queue.add(name);
        }
    }

    pub fn has_in_hand(&self, name: &ObjectName) -> bool {
        self.slots.lock().contains_key(name)
    }

    pub fn disturb_where(&self, concerned: impl Fn(&Application) -> bool) {
        for app in self.hub.own_applications().iter().filter(|app| concerned(app)) {
            self.disturb(app.metadata.object_name());
        }
    }

    pub fn interrupt(&self, name: &ObjectName) {
        self.slots.lock().get(name).inspect(|slot| slot.interrupt.notify_one());
    }
}

impl Wake for Worklist {
    fn instance(&self, instance: &str) {
        let name = application_of(instance, self.hub.namespace());
        if self.has_in_hand(&name) {
            self.disturb(name);
        }
    }

    fn status(&self, instance: &str, change: StatusChange) {
        let name = application_of(instance, self.hub.namespace());
        let Some(slot) = self.slots.lock().get(&name).cloned() else { return };

        let mut changes = slot.status_changes.lock();
        if changes.len() < MOST_STATUS_CHANGES {
            changes.push(change);
        } else {
            slot.disturbed.store(true, Ordering::Release);
        }
        self.queue.add(name);
    }

    fn cluster(&self, server: &str) {
        for app in self.hub.applications_on(server) {
            self.disturb(app.metadata.object_name());
        }
    }
}
