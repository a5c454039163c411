//! The background loop: polls, retries after failures, and eviction.

use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::Config;
use futures::StreamExt;

use crate::SourceEvent;
use crate::error::blocking;
use crate::git::Mirror;
use crate::sources::Shared;

const RETRY_TICK: Duration = Duration::from_secs(2);
/// How long a poll waits for one repository. A slower one reports for itself when it is done.
const PATIENCE: Duration = Duration::from_secs(10);
const UNUSED_FOR: Duration = Duration::from_hours(1);

pub(crate) async fn run(shared: &Shared) {
    tokio::join!(poll_for_ever(shared), repair_for_ever(shared));
}

async fn poll_for_ever(shared: &Shared) {
    let mut config = shared.config.clone();
    loop {
        let interval = config.borrow_and_update().poll_interval();
        let due = interval.unwrap_or(UNUSED_FOR).saturating_sub(shared.last_poll.lock().elapsed());
        tokio::select! {
            () = tokio::time::sleep(if interval.is_some() { due } else { UNUSED_FOR }) => {}
            Ok(()) = config.changed() => continue,
        }
        evict(shared, interval).await;
        if interval.is_some() {
            poll(shared).await;
        }
    }
}

async fn poll(shared: &Shared) {
    let (now, config) = (Instant::now(), shared.config.borrow().clone());
    *shared.last_poll.lock() = now;
    let list = |mirror: Arc<Mirror>| {
        let access = mirror.current_access(&shared.accesses, &config);
        async move {
            if let Some(access) = access {
                let _ = tokio::time::timeout(PATIENCE, mirror.listing(&access, Some(now))).await;
            }
        }
    };

    futures::stream::iter(shared.git.all()).for_each_concurrent(None, list).await;
    shared.events.send(&SourceEvent::Polled);
}

async fn evict(shared: &Shared, interval: Option<Duration>) {
    let unused_for =
        interval.map_or(24 * UNUSED_FOR, |every| every.saturating_mul(3).max(UNUSED_FOR));
    let (disk, folders) = (shared.disk.clone(), shared.git.evict(unused_for));
    let swept = blocking(move || {
        disk.sweep();
        for folder in folders {
            let _ = std::fs::remove_dir_all(folder);
        }
        Ok(())
    });
    let _ = swept.await;
}

/// Fetches what failed once its back-off is over, and at once when its credentials have changed.
async fn repair_for_ever(shared: &Shared) {
    let mut changes = shared.config.clone();
    loop {
        let reconfigured = tokio::select! {
            () = tokio::time::sleep(RETRY_TICK) => false,
            Ok(()) = changes.changed() => true,
        };
        let config: Arc<Config> = changes.borrow().clone();
        for mirror in shared.git.all() {
            let due = mirror.is_due_for_retry();
            if (due || reconfigured)
                && let Some(access) = mirror.current_access(&shared.accesses, &config)
                && (due || !mirror.was_listed_with(&access))
            {
                mirror.hurry(Some(access));
            }
        }
    }
}
