//! A semaphore per key, which exists only while somebody holds it or waits for it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Key;

pub(crate) struct Gates {
    open: Mutex<HashMap<Key, Weak<Semaphore>>>,
    width: u32,
}

pub(crate) type Pass = Option<OwnedSemaphorePermit>;

impl Gates {
    pub fn new(width: u32) -> Self {
        Self { open: Mutex::default(), width }
    }

    pub async fn enter(&self, key: Key) -> Pass {
        self.gate(key).acquire_owned().await.ok()
    }

    pub fn try_enter(&self, key: Key) -> Pass {
        self.gate(key).try_acquire_owned().ok()
    }

    /// Waits until all who came earlier have left.
    pub async fn drain(&self, key: Key) {
        drop(self.gate(key).acquire_many_owned(self.width).await);
    }

    fn gate(&self, key: Key) -> Arc<Semaphore> {
        let mut open = self.open.lock();
        if let Some(gate) = open.get(&key).and_then(Weak::upgrade) {
            return gate;
        }

        if open.len() == open.capacity() {
            open.retain(|_, gate| gate.strong_count() > 0);
        }

        let gate = Arc::new(Semaphore::new(self.width as usize));
        open.insert(key, Arc::downgrade(&gate));
        gate
    }
}
