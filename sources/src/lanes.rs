//! Limits how much runs at once, without letting one repository's slow work hold up the others.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::cache::{Gates, Key};

/// Work that takes longer gives its lane to the next in line.
const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Lanes {
    per_repository: Gates,
    /// Bounds slow and fast work together.
    all: Semaphore,
    fast: Semaphore,
}

impl Lanes {
    pub fn new(width: usize) -> Self {
        let width = width.clamp(1, 1024);
        Self {
            per_repository: Gates::new(u32::try_from(width).unwrap_or(1)),
            all: Semaphore::new(4 * width),
            fast: Semaphore::new(width),
        }
    }

    pub async fn run<T>(&self, repository: Key, work: impl Future<Output = T>) -> T {
        let _own = self.per_repository.enter(repository).await;
        let _any = self.all.acquire().await;
        let fast = self.fast.acquire().await;
        let mut work = pin!(work);
        if let Ok(done) = tokio::time::timeout(PATIENCE, &mut work).await {
            return done;
        }
        drop(fast);
        work.await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[tokio::test]
    async fn hung_work_is_bounded_and_lets_other_repositories_pass() {
        let (lanes, started) = (Lanes::new(2), AtomicUsize::new(0));
        let hang = |_| {
            lanes.run(Key::of("hung"), async {
                started.fetch_add(1, Ordering::Relaxed);
                std::future::pending::<()>().await;
            })
        };
        tokio::select! {
            biased;
            _ = futures::future::join_all((0..20).map(hang)) => unreachable!(),
            () = lanes.run(Key::of("other"), async {}) => {}
        }
        assert_eq!(started.into_inner(), 2);
    }
}
