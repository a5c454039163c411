//! Limits how much runs at once, without letting one repository's slow work hold up the others.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::access::Access;
use crate::cache::{Gates, Key};

/// Work that takes longer gives its lane to the next in line.
const PATIENCE: Duration = Duration::from_secs(3);
const LANES_PER_SERVER: usize = 6;
const DOWNLOADS_AT_ONCE: usize = 120;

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

/// Lanes for each server, so that one that hangs holds up only its own repositories.
pub(crate) struct ServerLanes {
    by_origin: Mutex<HashMap<String, Weak<Lanes>>>,
    all: Semaphore,
}

impl Default for ServerLanes {
    fn default() -> Self {
        Self { by_origin: Mutex::default(), all: Semaphore::new(DOWNLOADS_AT_ONCE) }
    }
}

impl ServerLanes {
    pub async fn run<T>(&self, access: &Access, work: impl Future<Output = T>) -> T {
        let bounded = async {
            let _any = self.all.acquire().await;
            work.await
        };
        self.of(&access.address.origin).run(access.scope, bounded).await
    }

    fn of(&self, origin: &str) -> Arc<Lanes> {
        let mut by_origin = self.by_origin.lock();
        if let Some(lanes) = by_origin.get(origin).and_then(Weak::upgrade) {
            return lanes;
        }

        let lanes = Arc::new(Lanes::new(LANES_PER_SERVER));
        by_origin.retain(|_, lanes| lanes.strong_count() > 0);
        by_origin.insert(origin.to_owned(), Arc::downgrade(&lanes));
        lanes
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

    #[tokio::test]
    async fn a_hung_server_takes_no_lane_from_another() {
        let access = |url: String| {
            let repository = argosy_model::Repository::anonymous(&url);
            Access::new(&repository, &argosy_model::Config::default()).unwrap()
        };
        let hung: Vec<_> = (0..200).map(|n| access(format!("https://hung.test/{n}"))).collect();
        let (lanes, healthy) = (ServerLanes::default(), access("https://healthy.test/a".into()));

        let mut hanging: Vec<_> = hung
            .iter()
            .map(|each| Box::pin(lanes.run(each, std::future::pending::<()>())))
            .collect();
        for each in &mut hanging {
            assert!(futures::poll!(tokio::task::unconstrained(each)).is_pending());
        }

        let passing = tokio::task::unconstrained(lanes.run(&healthy, async {}));
        assert!(futures::poll!(Box::pin(passing)).is_ready());
    }
}
