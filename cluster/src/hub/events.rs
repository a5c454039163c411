//! Kubernetes Events, sent one at a time so that they never crowd out real work. While many
//! wait, the routine ones about one object become one Event.

use std::collections::HashMap;
use std::sync::Arc;

use argosy_model::{ObjectMeta, Time};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::{ApiResource, Client, Metrics, WriteOptions};

const QUEUE_LENGTH: usize = 16_384;
const CROWD: usize = 64;
const LONGEST_MESSAGE: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub enum EventKind {
    Normal,
    Warning,
}

struct Event {
    about: (&'static str, ObjectMeta),
    kind: EventKind,
    reason: String,
    message: String,
    time: Time,
}

/// An Event that others may join until it is sent.
type Waiting = Arc<Mutex<Option<Event>>>;

pub(super) struct Recorder {
    queue: mpsc::Sender<(Waiting, TaskTrackerToken)>,
    /// The routine Event that waits for each object, by its uid.
    joinable: Arc<Mutex<HashMap<String, Waiting>>>,
    unsent: TaskTracker,
    dropped: Counter,
}

impl Recorder {
    pub fn start(client: &Client, metrics: &Metrics, tasks: &mut JoinSet<()>) -> Self {
        let (queue, mut queued) = mpsc::channel(QUEUE_LENGTH);
        let recorder = Self {
            queue,
            joinable: Arc::default(),
            unsent: TaskTracker::new(),
            dropped: Counter::default(),
        };
        metrics.register(
            "argosy_events_dropped",
            "Events that found their queue full",
            recorder.dropped.clone(),
        );

        let (client, joinable) = (client.clone(), recorder.joinable.clone());
        tasks.spawn(async move {
            while let Some((waiting, _unsent)) = queued.recv().await {
                let Some(event) = waiting.lock().take() else { continue };
                joinable.lock().remove(&event.about.1.uid);
                event.send(&client).await;
            }
        });

        recorder
    }

    pub async fn flush(&self) {
        self.unsent.close();
        self.unsent.wait().await;
    }

    pub fn record(
        &self,
        about_kind: &'static str,
        about: &ObjectMeta,
        kind: EventKind,
        reason: &str,
        message: &str,
    ) {
        let is_crowded = QUEUE_LENGTH - self.queue.capacity() > CROWD;
        let earlier = self
            .joinable
            .lock()
            .get(&about.uid)
            .cloned()
            .filter(|_| is_crowded && kind == EventKind::Normal);
        if earlier.is_some_and(|it| it.lock().as_mut().is_some_and(|it| it.join(reason, message))) {
            return;
        }

        let Ok(slot) = self.queue.try_reserve() else {
            self.dropped.inc();
            return;
        };

        let reference = ObjectMeta {
            name: about.name.clone(),
            namespace: about.namespace.clone(),
            uid: about.uid.clone(),
            resource_version: about.resource_version.clone(),
            ..ObjectMeta::default()
        };

        let event = Event {
            about: (about_kind, reference),
            kind,
            reason: reason.into(),
            message: message[..message.floor_char_boundary(LONGEST_MESSAGE)].into(),
            time: Time::now(),
        };
        let waiting = Arc::new(Mutex::new(Some(event)));
        if kind == EventKind::Normal && !about.uid.is_empty() {
            self.joinable.lock().insert(about.uid.clone(), waiting.clone());
        }
        slot.send((waiting, self.unsent.token()));
    }
}

impl Event {
    /// False if the messages are too long for one Event.
    fn join(&mut self, reason: &str, message: &str) -> bool {
        let joined = format!("{}. {message}", self.message);
        let fits = joined.len() <= LONGEST_MESSAGE;
        if fits {
            (self.message, self.reason) = (joined, reason.into());
        }
        fits
    }

    async fn send(self, client: &Client) {
        let (kind, about) = self.about;
        let prefix = about.name[..about.name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        let nanoseconds = chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default();
        let event = json!({
            "metadata": {"name": format!("{prefix}.{nanoseconds:x}")},
            "involvedObject": {
                "apiVersion": "argoproj.io/v1alpha1", "kind": kind, "uid": about.uid,
                "namespace": about.namespace, "name": about.name,
                "resourceVersion": about.resource_version,
            },
            "type": self.kind, "reason": self.reason, "message": self.message, "count": 1,
            "firstTimestamp": self.time, "lastTimestamp": self.time,
            "source": {"component": "argosy"},
        });

        let (events, options) = (ApiResource::events(), WriteOptions::default());
        if let Err(error) = client.create_raw(&events, &about.namespace, &event, &options).await {
            tracing::debug!(name = about.name, %error, "could not record an Event");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crowd_is_joined_by_object_and_an_overflow_is_counted() {
        let (queue, queued) = mpsc::channel(QUEUE_LENGTH);
        let recorder = Recorder {
            queue,
            joinable: Arc::default(),
            unsent: TaskTracker::new(),
            dropped: Counter::default(),
        };
        let record = |uid: usize, kind| {
            let about = ObjectMeta { uid: uid.to_string(), ..ObjectMeta::default() };
            recorder.record("Application", &about, kind, "Reason", "text");
        };

        (0..3000).for_each(|count| record(count % 1000, EventKind::Normal));
        assert_eq!((queued.len(), recorder.dropped.get()), (1000, 0));

        (0..QUEUE_LENGTH).for_each(|_| record(0, EventKind::Warning));
        assert_eq!(recorder.dropped.get(), 1000);
    }
}
