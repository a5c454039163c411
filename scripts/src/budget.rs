//! What a whole job may take. Limits on each string, list or run do not bound their sum.
//!
//! Memory is what the thread has allocated and not freed since the job began, by the allocator's
//! own count, so nothing that a language keeps can be overlooked.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tikv_jemalloc_ctl::{Access, Mib, Name};

const MIB: u64 = 1 << 20;
/// Any job may take this much, however greedy the others are.
const GRANTED: u64 = 8 * MIB;
/// What all jobs together may take beyond that.
const POOL: u64 = 320 * MIB;

static BORROWED: AtomicU64 = AtomicU64::new(0);

/// The bytes that the current thread has allocated, and those that it has freed.
#[expect(unsafe_code, reason = "the crate has no safe reader for these two counters")]
static COUNTERS: LazyLock<[Option<Mib<u64>>; 2]> = LazyLock::new(|| {
    [c"thread.allocated", c"thread.deallocated"].map(|name| {
        // SAFETY: jemalloc defines both keys as a read-only `uint64_t` of the calling thread.
        unsafe { Name::from_c_str(name) }.and_then(|name| name.mib()).ok()
    })
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exhausted {
    #[error("ran for more than {} s", .0.as_secs())]
    Time(Duration),
    #[error("took more than {0} MiB of memory")]
    Memory(u64),
    #[error("needed much memory while other scripts and templates had taken all there is")]
    Pool,
}

/// The time and memory of a job that stays on one thread.
pub struct Budget {
    time: Duration,
    mebibytes: u64,
    started: Instant,
    held_at_start: u64,
    borrowed: Cell<u64>,
}

impl Budget {
    pub fn start(time: Duration, mebibytes: u64) -> Self {
        let (started, held_at_start) = (Instant::now(), held());
        Self { time, mebibytes, started, held_at_start, borrowed: Cell::new(0) }
    }

    pub fn check(&self) -> Result<(), Exhausted> {
        if self.started.elapsed() > self.time {
            return Err(Exhausted::Time(self.time));
        }
        self.check_memory()
    }

    /// Cheap enough for every step of a script.
    pub fn check_memory(&self) -> Result<(), Exhausted> {
        // A thread may free what others have allocated, so the difference can be negative.
        let taken =
            u64::try_from(held().wrapping_sub(self.held_at_start).cast_signed()).unwrap_or(0);
        if taken > self.mebibytes * MIB {
            return Err(Exhausted::Memory(self.mebibytes));
        }

        let more = taken.saturating_sub(GRANTED + self.borrowed.get());
        if more == 0 {
            return Ok(());
        }
        self.borrowed.set(self.borrowed.get() + more);
        if BORROWED.fetch_add(more, Ordering::Relaxed) + more > POOL {
            return Err(Exhausted::Pool);
        }
        Ok(())
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        BORROWED.fetch_sub(self.borrowed.get(), Ordering::Relaxed);
    }
}

fn held() -> u64 {
    let [allocated, freed]: [u64; 2] =
        COUNTERS.map(|counter| counter.and_then(|counter| counter.read().ok()).unwrap_or(0));
    allocated.wrapping_sub(freed)
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn what_is_kept_counts_and_what_is_freed_does_not() {
        let budget = Budget::start(Duration::from_hours(1), 4);
        for _ in 0..100 {
            black_box(vec![1_u8; 1 << 20]);
        }
        assert_eq!(budget.check(), Ok(()));

        let kept = black_box(vec![vec![1_u8; 1 << 20]; 5]);
        assert_eq!(budget.check(), Err(Exhausted::Memory(4)), "{} MiB are kept", kept.len());
    }
}
