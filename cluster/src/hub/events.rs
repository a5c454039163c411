//! Kubernetes Events, sent one at a time so that they never crowd out real work.

use argosy_model::{ObjectMeta, Time};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::{ApiResource, Client, WriteOptions};

const QUEUE_LENGTH: usize = 1024;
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

pub(super) struct Recorder {
    queue: mpsc::Sender<(Event, TaskTrackerToken)>,
    unsent: TaskTracker,
}

impl Recorder {
    pub fn start(client: &Client, tasks: &mut JoinSet<()>) -> Self {
        let (queue, mut queued) = mpsc::channel::<(Event, TaskTrackerToken)>(QUEUE_LENGTH);
        let client = client.clone();
        tasks.spawn(async move {
            while let Some((event, _unsent)) = queued.recv().await {
                event.send(&client).await;
            }
        });
        Self { queue, unsent: TaskTracker::new() }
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
        let Ok(slot) = self.queue.try_reserve() else { return };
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
        slot.send((event, self.unsent.token()));
    }
}

impl Event {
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
