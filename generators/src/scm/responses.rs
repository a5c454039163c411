//! Answers kept for conditional requests and for other sets, by credential and URL.

use std::{collections::HashMap, sync::Arc, time::Instant};

use parking_lot::Mutex;
use reqwest::{Url, header::HeaderValue};

use super::{authorization::Fingerprint, transport::Reply};

const MAX_BYTES: usize = 48 << 20;
/// Roughly what an answer's key and headers weigh.
const OVERHEAD: usize = 2048;

pub(super) struct Stored {
    pub(super) reply: Reply,
    pub(super) etag: Option<HeaderValue>,
    pub(super) asked_at: Instant,
}

/// Held during a request, so that identical ones wait for it and share its answer.
type Slot = Arc<tokio::sync::Mutex<Option<Stored>>>;

#[derive(Default)]
pub(super) struct Responses(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    by_request: HashMap<(Fingerprint, String), Slot>,
    /// An upper bound, made exact by each eviction.
    bytes: usize,
}

impl Responses {
    pub(super) fn slot(&self, credential: Fingerprint, url: &Url) -> Slot {
        self.grew_by(OVERHEAD);
        self.0.lock().by_request.entry((credential, url.to_string())).or_default().clone()
    }

    pub(super) fn grew_by(&self, bytes: usize) {
        let mut slots = self.0.lock();
        slots.bytes += bytes;
        if slots.bytes > MAX_BYTES {
            slots.keep_newest(MAX_BYTES * 3 / 4);
        }
    }
}

impl Slots {
    fn keep_newest(&mut self, budget: usize) {
        let mut idle: Vec<_> = (self.by_request.iter())
            .filter_map(|(key, slot)| {
                let stored = slot.try_lock().ok()?;
                Some((stored.as_ref().map(|s| (s.asked_at, s.reply.body.len())), key.clone()))
            })
            .collect();

        idle.sort_unstable_by(|a, b| b.cmp(a));
        self.bytes = 0;
        for (stored, key) in idle {
            match stored.map(|(_, length)| self.bytes + length + OVERHEAD) {
                Some(total) if total <= budget => self.bytes = total,
                _ => drop(self.by_request.remove(&key)),
            }
        }
    }
}
