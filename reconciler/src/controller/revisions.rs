//! Revisions that changed nothing for an Application, and are not in its status yet.
//!
//! Every commit to a monorepo brings one for each Application. They are written at a pace that
//! covers the fleet in one poll interval, so commits in quick succession share a write.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use argosy_cluster::WorkQueue;
use argosy_model::sync::RequestedSources;
use argosy_model::{Application, ObjectName};
use parking_lot::Mutex;

use super::Engine;

/// So many writes need not wait, which keeps a small fleet immediate.
const BURST: u32 = 40;
const LONGEST_GAP: Duration = Duration::from_millis(500);
const WITHOUT_POLLS: Duration = Duration::from_mins(3);

/// `status.sync.revision` and `revisions`.
type Revisions = (String, Vec<String>);

pub struct UnwrittenRevisions {
    /// What is stored, and what is true.
    known: Mutex<HashMap<ObjectName, [Revisions; 2]>>,
    queue: WorkQueue<ObjectName>,
}

impl Default for UnwrittenRevisions {
    fn default() -> Self {
        Self { known: Mutex::default(), queue: WorkQueue::new() }
    }
}

impl UnwrittenRevisions {
    pub fn defer(&self, app: &Application, resolved: &RequestedSources) {
        let name = app.metadata.object_name();
        self.known.lock().insert(name.clone(), [stored(app), resolved.revision_fields()]);
        self.queue.add(name);
    }

    pub fn forget(&self, name: &ObjectName) {
        self.known.lock().remove(name);
    }

    /// The Application with its true revision.
    pub fn put_into(&self, mut app: Arc<Application>) -> Arc<Application> {
        let known = self.known.lock().get(&app.metadata.object_name()).cloned();
        if let Some([_, now]) = known.filter(|[before, _]| *before == stored(&app)) {
            let sync = &mut Arc::make_mut(&mut app).status.sync;
            (sync.revision, sync.revisions) = now;
        }
        app
    }
}

fn stored(app: &Application) -> Revisions {
    (app.status.sync.revision.clone(), app.status.sync.revisions.clone())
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

        assert_eq!(revisions.put_into(app("a")).status.sync.revision, "b");
        assert_eq!(revisions.put_into(app("c")).status.sync.revision, "c");
    }

    #[test]
    fn a_fleet_is_covered_in_one_interval() {
        assert_eq!(gap(Duration::from_secs(100), 1000), Duration::from_millis(100));
        assert_eq!(gap(Duration::from_secs(100), 3), LONGEST_GAP);
    }
}
