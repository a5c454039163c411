//! Revisions that changed nothing for an Application, and are not in its status yet.
//!
//! Every commit to a monorepo brings one for each Application. They are written at a pace that
//! covers the fleet in one poll interval, so commits in quick succession share a write.

mod announced;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::{Hub, WorkQueue};
use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ObjectName};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::sync::broadcast::error::RecvError;

use self::announced::{Announced, Announcement};
use super::Engine;

/// So many writes need not wait, which keeps a small fleet immediate.
const BURST: u32 = 40;
const LONGEST_GAP: Duration = Duration::from_millis(500);
/// How long the passes that one commit causes are gathered for one announcement.
const GATHERING: Duration = Duration::from_millis(500);
const WITHOUT_POLLS: Duration = Duration::from_mins(3);

/// `status.sync.revision` and `revisions`.
type Revisions = (String, Vec<String>);

#[derive(Default)]
pub struct UnwrittenRevisions {
    /// What is stored, and what is true.
    known: Mutex<HashMap<ObjectName, [Revisions; 2]>>,
    queue: WorkQueue<ObjectName>,
    /// What the other replicas have not written yet.
    announced: Mutex<Announced>,
    deferred: Notify,
}

impl UnwrittenRevisions {
    fn defer(&self, app: &Application, resolved: &RequestedSources) {
        let name = app.metadata.object_name();
        self.known.lock().insert(name.clone(), [stored(app), resolved.revision_fields()]);
        self.queue.add(name);
        self.deferred.notify_one();
    }

    pub fn forget(&self, name: &ObjectName) {
        self.known.lock().remove(name);
    }

    /// The Application with its true revision.
    pub fn put_into(&self, hub: &Hub, mut app: Arc<Application>) -> Arc<Application> {
        let announced = || {
            let claim = hub.ownership().claim_for(&app.spec.destination);
            self.announced.lock().true_revision(&claim, &app)
        };

        let now = if hub.ownership().owns_application(&app) { self.own(&app) } else { announced() };
        if let Some(now) = now {
            let sync = &mut Arc::make_mut(&mut app).status.sync;
            (sync.revision, sync.revisions) = now;
        }

        app
    }

    fn own(&self, app: &Application) -> Option<Revisions> {
        let [before, now] = self.known.lock().get(&app.metadata.object_name())?.clone();

        (before == stored(app)).then_some(now)
    }
}

fn stored(app: &Application) -> Revisions {
    (app.status.sync.revision.clone(), app.status.sync.revisions.clone())
}

/// Leaves a revision that changes nothing for the Application to a backlog pass.
pub fn postpone(engine: &Engine, app: &Application, resolved: &RequestedSources) {
    if is_awaited(engine, app) {
        engine.worklist.backlog.add(app.metadata.object_name());
    } else {
        engine.worklist.revisions.defer(app, resolved);
    }
}

/// Whether a rollout reads its revision, perhaps on another replica.
fn is_awaited(engine: &Engine, app: &Application) -> bool {
    let name = app.owning_set().map(|set| ObjectName::new(&app.metadata.namespace, &set.name));
    let set = name.and_then(|name| engine.hub.application_sets().get(&name));

    engine.hub.is_gated(app) || set.is_some_and(|set| set.spec.strategy.is_some())
}

/// Hands the deferred writes to the backlog, until it is dropped.
pub async fn pace(engine: &Engine) {
    let revisions = &engine.worklist.revisions;
    let mut due = Instant::now();

    loop {
        let name = revisions.queue.next().await;
        let interval = engine.hub.config().poll_interval().unwrap_or(WITHOUT_POLLS);
        let gap = gap(interval, revisions.known.lock().len());

        due = due.max(Instant::now()) + gap;
        let wait = due.saturating_duration_since(Instant::now()).saturating_sub(gap * BURST);
        tokio::time::sleep(wait.min(gap)).await;

        engine.worklist.backlog.add(ObjectName::clone(&name));
    }
}

/// Exchanges what is not written yet with the other replicas, until it is dropped.
pub async fn share(engine: &Engine) {
    let (revisions, ownership) = (&engine.worklist.revisions, engine.hub.ownership());

    let tell = async {
        loop {
            revisions.deferred.notified().await;
            tokio::time::sleep(GATHERING).await;
            if ownership.replicas() == 1 {
                continue;
            }

            let claims = ownership.claims();
            let announcement = Announcement::new(&claims, &engine.hub.own_applications(), |app| {
                revisions.own(app)
            });
            if let Err(error) = ownership.announce(&serde_json::json!(announcement)).await {
                tracing::debug!(%error, "could not announce revisions");
            }
        }
    };
    let listen = async {
        let mut messages = ownership.announcements();
        loop {
            match messages.recv().await.map(serde_json::from_value) {
                Ok(Ok(announcement)) => revisions.announced.lock().take_in(announcement),
                Ok(Err(_)) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    };

    tokio::select! { () = tell => {}, () = listen => {} }
}

fn gap(interval: Duration, waiting: usize) -> Duration {
    (interval / u32::try_from(waiting.max(1)).unwrap_or(u32::MAX)).min(LONGEST_GAP)
}

#[cfg(test)]
mod tests {
    use argosy_model::yaml;

    use super::*;

    fn app(revision: &str) -> Arc<Application> {
        let text = format!(
            "{{spec: {{source: {{path: a}}}}, status: {{sync: {{revision: {revision}}}}}}}"
        );
        Arc::new(yaml::read(&text).unwrap())
    }

    #[test]
    fn readers_see_a_deferred_revision_until_a_newer_one_is_stored() {
        let revisions = UnwrittenRevisions::default();
        let resolved = RequestedSources {
            revisions: vec!["b".into()],
            ..RequestedSources::of_spec(&app("a"))
        };
        revisions.defer(&app("a"), &resolved);

        assert_eq!(revisions.own(&app("a")), Some(resolved.revision_fields()));
        assert_eq!(revisions.own(&app("c")), None);
    }

    #[test]
    fn a_fleet_is_covered_in_one_interval() {
        assert_eq!(gap(Duration::from_secs(100), 1000), Duration::from_millis(100));
        assert_eq!(gap(Duration::from_secs(100), 3), LONGEST_GAP);
    }
}
