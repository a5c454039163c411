//! Remembers the outcome of async work. Concurrent identical requests share one run, and a failure
//! is repeated only after a back-off.

use std::time::{Duration, Instant};

use argosy_model::backoff::Backoff;
use parking_lot::Mutex;

use super::{Gates, Key, Lru};
use crate::SourceError;
use crate::error::Result;

/// What an entry costs beyond its value.
const ENTRY_BYTES: usize = 200;

/// Outcomes count only if their work *started* at or after these times, so that a caller who knows
/// of a change never gets an answer from before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Freshness {
    pub values: Option<Instant>,
    pub failures: Option<Instant>,
}

pub(crate) const BACKOFF: Backoff =
    Backoff::doubling(Duration::from_secs(2), Duration::from_mins(5));

pub(crate) struct Memo<V> {
    outcomes: Mutex<Lru<Key, Outcome<V>>>,
    running: Gates,
    weigh: fn(&V) -> usize,
}

struct Outcome<V> {
    result: Result<V>,
    started: Instant,
    ended: Instant,
    failures: u32,
}

impl<V> Outcome<V> {
    fn answers(&self, freshness: Freshness, now: Instant) -> bool {
        let since = |time: Option<Instant>| time.is_none_or(|time| self.started >= time);
        match &self.result {
            Ok(_) => since(freshness.values),
            // Whoever meets a damaged cache folder repairs it and asks again.
            Err(SourceError::Storage(_)) => false,
            Err(_) => since(freshness.failures) && now < self.ended + BACKOFF.after(self.failures),
        }
    }
}

impl<V: Clone> Memo<V> {
    pub fn new(limit_bytes: usize, weigh: fn(&V) -> usize) -> Self {
        Self { outcomes: Mutex::new(Lru::new(limit_bytes)), running: Gates::new(1), weigh }
    }

    pub fn peek(&self, key: Key, freshness: Freshness) -> Option<Result<V>> {
        let mut outcomes = self.outcomes.lock();
        let outcome = outcomes.get(&key)?;
        outcome.answers(freshness, Instant::now()).then(|| outcome.result.clone())
    }

    /// `work` is boxed only on a miss, which keeps the callers' futures small.
    pub async fn get<F: Future<Output = Result<V>>>(
        &self,
        key: Key,
        freshness: Freshness,
        work: impl FnOnce() -> F,
    ) -> Result<V> {
        if let Some(known) = self.peek(key, freshness) {
            return known;
        }

        let _turn = self.running.enter(key).await;
        if let Some(known) = self.peek(key, freshness) {
            return known;
        }

        let started = Instant::now();
        let result = Box::pin(work()).await;
        self.record(key, started, result.clone());
        result
    }

    pub fn insert(&self, key: Key, value: V) {
        self.record(key, Instant::now(), Ok(value));
    }

    pub fn forget(&self, key: Key) {
        self.outcomes.lock().remove(&key);
    }

    pub fn clear(&self) {
        self.outcomes.lock().shrink_to(0);
    }

    pub fn bytes(&self) -> usize {
        self.outcomes.lock().weight()
    }

    fn record(&self, key: Key, started: Instant, result: Result<V>) {
        let mut outcomes = self.outcomes.lock();
        let earlier = outcomes.get(&key).map_or(0, |outcome| outcome.failures);
        let (failures, weight) = match &result {
            Ok(value) => (0, (self.weigh)(value)),
            Err(error) => (earlier.saturating_add(1), error.to_string().len()),
        };
        let outcome = Outcome { result, started, ended: Instant::now(), failures };
        outcomes.insert(key, outcome, weight + ENTRY_BYTES);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[tokio::test]
    async fn concurrent_requests_share_one_run_unless_it_began_too_early() {
        let (memo, runs) = (Memo::new(1000, |_| 0), AtomicU32::new(0));
        let ask = |freshness| {
            memo.get(Key::of("a"), freshness, || async {
                tokio::task::yield_now().await;
                Ok(runs.fetch_add(1, Ordering::Relaxed))
            })
        };

        let answers = futures::future::join_all([Freshness::default(); 3].map(ask)).await;
        assert_eq!(answers, [Ok(0), Ok(0), Ok(0)]);
        let now = Freshness { values: Some(Instant::now()), failures: None };
        assert_eq!(futures::future::join_all([now; 2].map(ask)).await, [Ok(1), Ok(1)]);
    }

    #[test]
    fn a_failure_is_served_for_a_growing_time_or_until_a_refresh() {
        let start = Instant::now();
        let served = |failures, seconds, freshness| {
            let result: Result<()> = Err(SourceError::tool("helm", "no"));
            let outcome = Outcome { result, started: start, ended: start, failures };
            outcome.answers(freshness, start + Duration::from_secs(seconds))
        };

        let any = Freshness::default();
        assert!(served(1, 1, any) && !served(1, 2, any));
        assert!(served(4, 15, any) && !served(4, 16, any) && !served(u32::MAX, 300, any));

        let refresh = Freshness { values: None, failures: Some(start + Duration::from_secs(1)) };
        assert!(!served(4, 1, refresh));
    }
}
