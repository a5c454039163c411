//! Hands Applications to passes. Each pass is a task of its own, so one that hangs or panics
//! delays no other; how many work at once is limited for each cluster.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_model::ObjectName;
use futures::FutureExt;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::reconcile::Lane;
use super::{Engine, triggers};

const BACKLOG_WORKERS: usize = 4;
/// How long the backlog stands back for Applications whose manifests changed.
const RIGHT_OF_WAY: Duration = Duration::from_secs(1);
/// A backlog pass that takes longer no longer holds up the next.
const BACKLOG_PATIENCE: Duration = Duration::from_secs(5);
const AFTER_PANIC: Duration = Duration::from_mins(1);

/// Reconciles until it is dropped, which also drops every pass.
pub async fn run(engine: Arc<Engine>) {
    let backlog =
        futures::future::join_all((0..BACKLOG_WORKERS).map(|_| work_off_backlog(&engine)));
    let labels = async {
        if !engine.options.observe {
            crate::cluster_labels::keep_current(&engine.hub).boxed().await;
        }
    };

    tokio::join!(
        triggers::follow(&engine),
        dispatch(&engine),
        super::revisions::pace(&engine),
        super::revisions::share(&engine),
        backlog,
        labels
    );
}

async fn dispatch(engine: &Arc<Engine>) {
    let mut passes = JoinSet::new();
    loop {
        tokio::select! {
            work = engine.worklist.queue.next() => {
                let engine = engine.clone();
                engine.counters.active.inc();
                passes.spawn(async move {
                    reconcile(&engine, &work, Lane::Urgent).await;
                    engine.counters.active.dec();
                });
            }
            Some(_) = passes.join_next() => {}
        }
    }
}

async fn work_off_backlog(engine: &Arc<Engine>) {
    let mut passes = JoinSet::new();
    let mut deadline = Instant::now();

    loop {
        // It stands back once for each batch: a pass that hangs must not slow every write.
        let was_idle = engine.worklist.backlog.is_empty();
        let work = engine.worklist.backlog.next().await;
        if was_idle {
            deadline = Instant::now() + RIGHT_OF_WAY;
        }
        while engine.counters.active.get() > 0 && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        let engine = engine.clone();
        passes.spawn(async move { reconcile(&engine, &work, Lane::Backlog).await });
        let _ = tokio::time::timeout(BACKLOG_PATIENCE, passes.join_next()).await;
    }
}

async fn reconcile(engine: &Engine, name: &ObjectName, lane: Lane) {
    let span = tracing::info_span!("reconcile", application = %name);
    // What a panic leaves behind is only the Application's memory, which is dropped.
    let outcome = AssertUnwindSafe(super::reconcile::reconcile(engine, name, lane))
        .catch_unwind()
        .instrument(span)
        .await;

    let again = outcome.unwrap_or_else(|_| {
        tracing::error!(application = %name, "the pass panicked; this is a bug in Argosy");
        engine.worklist.forget(name);
        Some(AFTER_PANIC)
    });

    if let Some(delay) = again {
        engine.worklist.queue.add_after(name.clone(), delay);
    }
}
