//! Messages between being due and being done with.
//!
//! ```text
//! add ─► stored ─┬─► sent, refused or expired ──► finish  ─┬─► removed
//!                └─► subject's record written ──► release ─┘
//! ```
//!
//! An entry is sent only once stored, and removed only once recorded. So whenever the process
//! stops, the next one finds it in the outbox or in the record, and never makes it a second time:
//! every repeat is the same entry, with the same id.

mod entry;
mod notes;
mod secret_store;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use chrono::{DateTime, Utc};
pub(crate) use entry::{Body, Entry, Part};
pub(crate) use notes::Notes;
use parking_lot::Mutex;
pub(crate) use secret_store::{Layout, NoRoom, SecretStore};
use tokio::sync::Notify;

use crate::message::{Destination, SubjectId};

/// What one destination may hold, so that a dead one leaves room for the others.
const QUEUE_BYTES: usize = 16 * 1024 * 1024;

struct Slot {
    entry: Arc<Entry>,
    bytes: usize,
    /// The vault's version that has it.
    version: u64,
    held: bool,
    finished: bool,
}

#[derive(Default)]
struct Queue {
    ids: VecDeque<String>,
    bytes: usize,
    has_sender: bool,
}

struct Group {
    closes: DateTime<Utc>,
    ids: Vec<String>,
}

#[derive(Default)]
struct State {
    slots: HashMap<String, Slot>,
    by_subject: HashMap<SubjectId, Vec<String>>,
    queues: HashMap<Destination, Queue>,
    groups: BTreeMap<String, Group>,
    sequence: u64,
}

pub(crate) struct Outbox {
    pub secret_store: SecretStore,
    state: Mutex<State>,
    /// A destination has messages and no sender.
    pub queue_opened: Notify,
    pub group_opened: Notify,
}

impl Outbox {
    pub const LAYOUT: Layout = Layout { name: "outbox", secrets: 128 };

    pub fn new(secret_store: SecretStore) -> Self {
        let mut entries: Vec<Entry> =
            secret_store.keys().iter().filter_map(|id| read(&secret_store, id)).collect();
        entries.sort_by_key(|entry| entry.sequence);

        let digested = digested(&entries);
        let (queue_opened, group_opened) = (Notify::new(), Notify::new());
        let outbox = Self { secret_store, state: Mutex::default(), queue_opened, group_opened };
        let mut state = outbox.state.lock();
        for entry in entries {
            let through = entry.part().and_then(|part| digested.get(&part.group));
            let finished = through.is_some_and(|through| entry.sequence <= *through);
            let bytes = serde_json::to_vec(&entry).map_or(0, |bytes| bytes.len());
            let held = entry.key.is_some();
            let slot = Slot { entry: Arc::new(entry), bytes, version: 0, held, finished };
            outbox.admit(&mut state, slot);
        }

        drop(state);
        outbox
    }

    /// An entry with a record key is held until `unblock`. One whose id is here already is dropped.
    pub fn add(&self, mut entry: Entry) -> Result<(), NoRoom> {
        let mut state = self.state.lock();
        if state.slots.contains_key(&entry.id) {
            return Ok(());
        }
        if state.queues.get(&entry.to).is_some_and(|queue| queue.bytes >= QUEUE_BYTES) {
            return Err(NoRoom::Full);
        }

        entry.sequence = state.sequence + 1;
        let bytes = self.secret_store.put(&entry.id, &entry)?;
        let (version, held) = (self.secret_store.version(), entry.key.is_some());
        self.admit(
            &mut state,
            Slot { entry: Arc::new(entry), bytes, version, held, finished: false },
        );
        Ok(())
    }

    fn admit(&self, state: &mut State, slot: Slot) {
        let (entry, id) = (Arc::clone(&slot.entry), slot.entry.id.clone());
        state.sequence = entry.sequence;
        state.by_subject.entry(entry.subject.clone()).or_default().push(id.clone());
        match entry.part() {
            Some(_) if slot.finished => {}
            Some(part) => {
                let group = state.groups.entry(part.group.clone()).or_insert_with(|| {
                    self.group_opened.notify_one();
                    Group { closes: part.closes, ids: Vec::new() }
                });
                group.ids.push(id.clone());
            }
            None => {
                let queue = state.queues.entry(entry.to.clone()).or_default();
                queue.ids.push_back(id.clone());
                queue.bytes += slot.bytes;
                if !queue.has_sender {
                    self.queue_opened.notify_one();
                }
            }
        }

        state.slots.insert(id.clone(), slot);
        self.update(state, &id, |_| {});
    }

    /// Changes a slot, and removes it if nothing keeps it any longer.
    fn update(&self, state: &mut State, id: &str, change: impl FnOnce(&mut Slot)) {
        let Some(slot) = state.slots.get_mut(id) else { return };
        change(slot);
        if slot.held || !slot.finished {
            return;
        }

        let subject = slot.entry.subject.clone();
        state.slots.remove(id);
        self.secret_store.remove(id);

        let siblings = state.by_subject.entry(subject.clone()).or_default();
        siblings.retain(|sibling| sibling != id);
        if siblings.is_empty() {
            state.by_subject.remove(&subject);
        }
    }

    fn update_about(&self, subject: &SubjectId, mut change: impl FnMut(&mut Slot)) {
        let mut state = self.state.lock();
        for id in state.by_subject.get(subject).cloned().unwrap_or_default() {
            self.update(&mut state, &id, &mut change);
        }
    }

    pub fn subjects(&self) -> Vec<SubjectId> {
        self.state.lock().by_subject.keys().cloned().collect()
    }

    /// Keys that the subject's record may lack, with the time of each.
    pub fn unrecorded(&self, subject: &SubjectId) -> Vec<(String, i64)> {
        let state = self.state.lock();
        let slots = state.by_subject.get(subject).into_iter().flatten();
        let held = slots.filter_map(|id| state.slots.get(id)).filter(|slot| slot.held);
        held.filter_map(|slot| Some((slot.entry.key.clone()?, slot.entry.created.timestamp())))
            .collect()
    }

    /// Unties entries from keys that have ended, so that a restart does not take the next time
    /// that the condition holds for the one that is still waiting here.
    pub fn untie(&self, subject: &SubjectId, has_ended: impl Fn(&str) -> bool) {
        self.update_about(subject, |slot| {
            if slot.entry.key.as_deref().is_some_and(&has_ended) {
                let entry = Entry { key: None, ..Entry::clone(&slot.entry) };
                // It shrinks, so it fits.
                self.secret_store.put(&entry.id, &entry).ok();
                slot.entry = Arc::new(entry);
            }
        });
    }

    /// The subject's record is up to date, or the subject is gone.
    pub fn unblock(&self, subject: &SubjectId) {
        self.update_about(subject, |slot| slot.held = false);
    }

    /// Destinations with messages and no sender. The caller becomes the sender of each.
    pub fn take_unattended(&self) -> Vec<Destination> {
        let mut state = self.state.lock();
        let unattended = state.queues.iter_mut().filter(|(_, queue)| !queue.has_sender);
        let take = |(to, queue): (&Destination, &mut Queue)| {
            queue.has_sender = true;
            to.clone()
        };
        unattended.map(take).collect()
    }

    /// The oldest message, and the version of the vault to wait for. `None` dismisses the sender.
    pub fn head(&self, to: &Destination) -> Option<(Arc<Entry>, u64)> {
        let mut state = self.state.lock();
        let slot = state.queues.get(to)?.ids.front().and_then(|id| state.slots.get(id));
        let head = slot.map(|slot| (Arc::clone(&slot.entry), slot.version));
        if head.is_none() {
            state.queues.remove(to);
        }
        head
    }

    /// A message that may pass the head of its queue: the oldest of another subject, and of those
    /// the one that has been tried least.
    pub fn overtaker(
        &self,
        to: &Destination,
        attempts: impl Fn(&str) -> u32,
    ) -> Option<(Arc<Entry>, u64)> {
        let (state, mut subjects) = (self.state.lock(), HashSet::new());
        let slots = state.queues.get(to)?.ids.iter().filter_map(|id| state.slots.get(id));
        let mut oldest = slots.filter(|slot| subjects.insert(&slot.entry.subject)).skip(1);

        let mut best = oldest.next()?;
        while attempts(&best.entry.id) > 0
            && let Some(slot) = oldest.next()
        {
            best = std::cmp::min_by_key(best, slot, |slot| attempts(&slot.entry.id));
        }
        Some((Arc::clone(&best.entry), best.version))
    }

    pub fn finish(&self, entry: &Entry) {
        let state = &mut *self.state.lock();
        let Some(queue) = state.queues.get_mut(&entry.to) else { return };
        let Some(position) = queue.ids.iter().position(|id| *id == entry.id) else { return };

        queue.ids.remove(position);
        queue.bytes -= state.slots.get(&entry.id).map_or(0, |slot| slot.bytes);
        self.update(state, &entry.id, |slot| slot.finished = true);
    }

    pub fn next_closing(&self) -> Option<DateTime<Utc>> {
        self.state.lock().groups.values().map(|group| group.closes).min()
    }

    /// The parts of each digest whose window has ended. Later parts open a new window.
    pub fn take_closed(&self, now: DateTime<Utc>) -> Vec<Vec<Arc<Entry>>> {
        let State { groups, slots, .. } = &mut *self.state.lock();
        let entry = |id: &String| slots.get(id).map(|slot| Arc::clone(&slot.entry));
        let closed = groups.extract_if(.., |_, group| group.closes <= now);
        closed.map(|(_, group)| group.ids.iter().filter_map(entry).collect()).collect()
    }

    pub fn finish_parts(&self, parts: &[Arc<Entry>]) {
        let mut state = self.state.lock();
        for part in parts {
            self.update(&mut state, &part.id, |slot| slot.finished = true);
        }
    }

    /// Everything that is still to be sent, oldest first.
    pub fn pending(&self) -> Vec<Arc<Entry>> {
        let state = self.state.lock();
        let waiting = state.slots.values().filter(|slot| !slot.finished);
        let mut entries: Vec<_> = waiting.map(|slot| Arc::clone(&slot.entry)).collect();
        entries.sort_by_key(|entry| entry.sequence);
        entries
    }
}

fn read(secret_store: &SecretStore, id: &str) -> Option<Entry> {
    let entry = secret_store.get::<Entry>(id).filter(|entry| entry.id == id);
    if entry.is_none() {
        tracing::warn!(id, "an entry of the outbox does not parse; it is left as it is");
    }
    entry
}

/// For each group, the last part that a stored digest has taken up.
fn digested(entries: &[Entry]) -> HashMap<String, u64> {
    let coverage = |entry: &Entry| match &entry.body {
        Body::Digest { group, through, .. } => Some((group.clone(), *through)),
        _ => None,
    };
    entries.iter().filter_map(coverage).collect()
}
