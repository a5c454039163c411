//! The queue between watches and workers.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

/// Keeps the arithmetic on instants from overflowing.
const LONGEST_DELAY: Duration = Duration::from_hours(24 * 365);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Low,
    Normal,
    High,
}

/// Holds each key once, and never hands one to two workers at once: a key that is added while it
/// is being worked on comes round again afterwards.
pub struct WorkQueue<K>(Arc<Shared<K>>);

struct Shared<K> {
    state: Mutex<State<K>>,
    changed: Notify,
}

struct State<K> {
    /// One line per priority. A promoted key leaves a stale entry, which `waiting` exposes.
    lines: [VecDeque<K>; 3],
    waiting: HashMap<K, Priority>,
    /// With the priority at which to do it again.
    active: HashMap<K, Option<Priority>>,
    timers: BTreeMap<Due, K>,
    delayed: HashMap<K, Due>,
    timers_set: u64,
}

type Due = (Instant, u64);

/// A key that is being worked on, until this is dropped.
pub struct Work<K: Clone + Eq + Hash> {
    key: K,
    priority: Priority,
    queue: WorkQueue<K>,
}

impl<K: Clone + Eq + Hash> WorkQueue<K> {
    pub fn new() -> Self {
        let state = State {
            lines: Default::default(),
            waiting: HashMap::new(),
            active: HashMap::new(),
            timers: BTreeMap::new(),
            delayed: HashMap::new(),
            timers_set: 0,
        };
        Self(Arc::new(Shared { state: Mutex::new(state), changed: Notify::new() }))
    }

    pub fn add(&self, key: K) {
        self.add_with(key, Priority::Normal);
    }

    /// The highest priority that a waiting key was given wins.
    pub fn add_with(&self, key: K, priority: Priority) {
        self.update(|state| state.enqueue(key, priority));
    }

    /// The earliest time that a key was given wins.
    pub fn add_after(&self, key: K, delay: Duration) {
        self.update(|state| state.set_timer(key, Instant::now() + delay.min(LONGEST_DELAY)));
    }

    /// The keys that wait for a worker.
    pub fn len(&self) -> usize {
        self.0.state.lock().waiting.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Safe to cancel.
    pub async fn next(&self) -> Work<K> {
        self.next_at_least(Priority::Low).await
    }

    pub async fn next_at_least(&self, lowest: Priority) -> Work<K> {
        loop {
            let changed = self.0.changed.notified();
            let next_timer = {
                let mut state = self.0.state.lock();
                if state.fire_timers(Instant::now()) {
                    self.0.changed.notify_waiters();
                }
                if let Some((key, priority)) = state.take(lowest) {
                    return Work { key, priority, queue: self.clone() };
                }
                state.timers.first_key_value().map(|((time, _), _)| *time)
            };

            match next_timer {
                Some(time) => timeout_at(time, changed).await.unwrap_or_default(),
                None => changed.await,
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut State<K>) -> bool) {
        if change(&mut self.0.state.lock()) {
            self.0.changed.notify_waiters();
        }
    }
}

/// Each change returns whether waiting workers should look again.
impl<K: Clone + Eq + Hash> State<K> {
    fn enqueue(&mut self, key: K, priority: Priority) -> bool {
        if let Some(again) = self.active.get_mut(&key) {
            *again = Some(priority).max(*again);
            return false;
        }
        if self.waiting.get(&key).is_some_and(|current| *current >= priority) {
            return false;
        }

        self.waiting.insert(key.clone(), priority);
        self.lines[priority as usize].push_back(key);
        true
    }

    fn set_timer(&mut self, key: K, time: Instant) -> bool {
        if self.delayed.get(&key).is_some_and(|(current, _)| *current <= time) {
            return false;
        }

        self.timers_set += 1;
        let due = (time, self.timers_set);
        if let Some(later) = self.delayed.insert(key.clone(), due) {
            self.timers.remove(&later);
        }

        self.timers.insert(due, key);
        self.timers.keys().next() == Some(&due)
    }

    fn fire_timers(&mut self, now: Instant) -> bool {
        let mut fired = false;
        while let Some(timer) = self.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            let key = timer.remove();
            self.delayed.remove(&key);
            fired |= self.enqueue(key, Priority::Normal);
        }
        fired
    }

    fn take(&mut self, lowest: Priority) -> Option<(K, Priority)> {
        let priorities = [Priority::High, Priority::Normal, Priority::Low];
        for priority in priorities.into_iter().filter(|priority| *priority >= lowest) {
            while let Some(key) = self.lines[priority as usize].pop_front() {
                if self.waiting.get(&key) == Some(&priority) {
                    self.waiting.remove(&key);
                    self.active.insert(key.clone(), None);
                    return Some((key, priority));
                }
            }
        }

        None
    }

    fn finish(&mut self, key: &K) -> bool {
        let again = self.active.remove(key).flatten();
        again.is_some_and(|priority| self.enqueue(key.clone(), priority))
    }
}

impl<K> Clone for WorkQueue<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Clone + Eq + Hash> Default for WorkQueue<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Clone + Eq + Hash> Work<K> {
    pub fn priority(&self) -> Priority {
        self.priority
    }
}

impl<K: Clone + Eq + Hash> Deref for Work<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.key
    }
}

impl<K: Clone + Eq + Hash> Drop for Work<K> {
    fn drop(&mut self) {
        self.queue.update(|state| state.finish(&self.key));
    }
}
