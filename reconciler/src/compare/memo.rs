//! Results that are remembered for as long as every pass over an Application asks for them.

use std::collections::HashMap;

use parking_lot::Mutex;

pub struct Memo<T>(Mutex<HashMap<u64, Entry<T>>>);

struct Entry<T> {
    value: T,
    used: bool,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, digest: u64) -> Option<T> {
        let mut entries = self.0.lock();
        let entry = entries.get_mut(&digest)?;
        entry.used = true;
        Some(entry.value.clone())
    }

    pub fn take(&self, digest: u64) -> Option<T> {
        Some(self.0.lock().remove(&digest)?.value)
    }

    pub fn put(&self, digest: u64, value: T) -> T {
        self.0.lock().insert(digest, Entry { value: value.clone(), used: true });
        value
    }

    /// Forgets what has not been used since the last sweep.
    pub fn sweep(&self) {
        let mut entries = self.0.lock();
        entries.retain(|_, entry| std::mem::take(&mut entry.used));
        entries.shrink_to_fit();
    }
}
