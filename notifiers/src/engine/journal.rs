//! What became of messages: the recent list, Events and the log.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use argosy_cluster::EventKind;
use argosy_model::{Application, ApplicationSet, ObjectMeta};
use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::leadership::Leadership;
use crate::decide::Trouble;
use crate::message::{Destination, SubjectId, SubjectKind, shorten};
use crate::outbox::{Entry, Notes};

/// Of each state, so that what was sent does not push out what failed.
const MAX_RECENT: usize = 200;
const MAX_REMEMBERED_TROUBLES: usize = 50_000;
const NOTE: &str = "recent";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeliveryState {
    Sent,
    Pending,
    Failed,
}

impl DeliveryState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sent => "Sent",
            Self::Pending => "Pending",
            Self::Failed => "Failed",
        }
    }
}

/// A message's fate. It has none of its text, which may hold a secret.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub id: String,
    /// When it was sent or given up; while it waits, when it fell due.
    pub time: DateTime<Utc>,
    pub trigger: String,
    pub to: Destination,
    pub subject: SubjectId,
    pub state: DeliveryState,
    pub attempts: u32,
    /// Why it failed, or why it still waits.
    pub reason: String,
}

impl Delivery {
    fn new(entry: &Entry, state: DeliveryState, attempts: u32, reason: &str) -> Self {
        let Entry { id, trigger, to, subject, .. } = entry;
        let time = if state == DeliveryState::Pending { entry.created } else { Utc::now() };
        let (id, trigger, to, subject) = (id.clone(), trigger.clone(), to.clone(), subject.clone());
        Self { id, time, trigger, to, subject, state, attempts, reason: shorten(reason, 500) }
    }
}

#[derive(Default)]
pub(super) struct Journal {
    recent: Mutex<VecDeque<Delivery>>,
    /// Attempts and last reason of each message that is being tried again.
    retrying: Mutex<HashMap<String, (u32, String)>>,
    reported: Mutex<HashSet<u64>>,
    hasher: RandomState,
    changed: Notify,
}

impl Journal {
    pub fn new(notes: &Notes) -> Self {
        Self {
            recent: Mutex::new(notes.secret_store.get(NOTE).unwrap_or_default()),
            ..Self::default()
        }
    }

    pub fn note_retry(&self, entry: &Entry, attempts: u32, reason: &str) {
        if attempts.is_power_of_two() {
            tracing::warn!(trigger = entry.trigger, to = %entry.to, attempts, reason, "a notification will be tried again");
        }
        self.retrying.lock().insert(entry.id.clone(), (attempts, reason.to_owned()));
    }

    /// How often a message has failed in this term, and why it did last.
    pub fn attempts(&self, id: &str) -> (u32, Option<String>) {
        let retrying = self.retrying.lock().get(id).cloned();
        retrying.map_or((0, None), |(attempts, reason)| (attempts, Some(reason)))
    }

    fn add(&self, delivery: Delivery) {
        self.retrying.lock().remove(&delivery.id);
        let mut recent = self.recent.lock();
        let mut alike = 0;
        recent.retain(|other| {
            alike += usize::from(other.state == delivery.state);
            other.state != delivery.state || alike < MAX_RECENT
        });
        recent.push_front(delivery);
        self.changed.notify_one();
    }

    fn is_news(&self, subject: &SubjectId, trouble: &Trouble) -> bool {
        let mut reported = self.reported.lock();
        if reported.len() >= MAX_REMEMBERED_TROUBLES {
            reported.clear();
        }
        reported.insert(self.hasher.hash_one((subject, trouble)))
    }

    /// Shares the list with the other replicas and the next process, once a burst has passed.
    pub async fn keep_forever(&self, notes: &Notes) {
        loop {
            self.changed.notified().await;
            let quiet = async {
                while timeout(Duration::from_millis(500), self.changed.notified()).await.is_ok() {}
            };
            timeout(Duration::from_secs(30), quiet).await.ok();
            notes.keep(NOTE, &*self.recent.lock());
        }
    }
}

impl Leadership {
    pub fn deliveries(&self) -> Vec<Delivery> {
        let retrying = self.journal.retrying.lock().clone();
        let waiting = |entry: &Entry| match (retrying.get(&entry.id), entry.part()) {
            (Some((attempts, reason)), _) => {
                Delivery::new(entry, DeliveryState::Pending, *attempts, reason)
            }
            (_, Some(_)) => {
                Delivery::new(entry, DeliveryState::Pending, 0, "its digest is still open")
            }
            _ => Delivery::new(entry, DeliveryState::Pending, 0, ""),
        };

        let mut all: Vec<_> = self.outbox.pending().iter().map(|entry| waiting(entry)).collect();
        all.extend(self.journal.recent.lock().iter().cloned());
        all.sort_by_key(|delivery| std::cmp::Reverse(delivery.time));
        all
    }

    pub fn conclude(&self, entry: &Entry, state: DeliveryState, attempts: u32, reason: &str) {
        self.journal.add(Delivery::new(entry, state, attempts, reason));
        if state == DeliveryState::Failed {
            self.report_failure(&entry.subject, &entry.trigger, &entry.to, reason);
        } else {
            tracing::debug!(trigger = entry.trigger, to = %entry.to, name = entry.subject.name, "sent a notification");
        }
    }

    /// Each trouble of each subject is told once, however often it is met.
    pub fn report_trouble(&self, subject: &SubjectId, trouble: &Trouble) {
        if !self.journal.is_news(subject, trouble) {
            return;
        }

        let Trouble { trigger, to, reason } = trouble;
        match to {
            Some(to) => self.report_failure(subject, trigger, to, reason),
            None if trigger.is_empty() => self.warn(subject, "TriggerFailed", reason),
            None => self.warn(subject, "TriggerFailed", &format!("trigger {trigger}: {reason}")),
        }

        self.journal.add(Delivery {
            id: String::new(),
            time: Utc::now(),
            trigger: trigger.clone(),
            to: to.clone().unwrap_or_else(|| Destination::new("", "")),
            subject: subject.clone(),
            state: DeliveryState::Failed,
            attempts: 0,
            reason: shorten(reason, 500),
        });
    }

    fn report_failure(&self, subject: &SubjectId, trigger: &str, to: &Destination, reason: &str) {
        // Whoever edits an Application names services, and must not make up series with that.
        let is_known = self.shared.loaded().settings.services.contains_key(&to.service);
        self.shared.metrics.count_failure(trigger, if is_known { &to.service } else { "unknown" });
        self.warn(
            subject,
            "NotificationFailed",
            &format!("{trigger} was not sent to {to}: {reason}"),
        );
    }

    /// The subject may be gone by now; an Event needs only its name.
    fn warn(&self, subject: &SubjectId, reason: &'static str, message: &str) {
        tracing::warn!(kind = ?subject.kind, name = subject.name, "{message}");
        let SubjectId { kind, namespace, name, uid } = subject.clone();
        let (hub, metadata) =
            (&self.shared.hub, ObjectMeta { name, namespace, uid, ..ObjectMeta::default() });
        let message = shorten(message, 1000);

        match kind {
            SubjectKind::Application => {
                hub.record_event(
                    &Application { metadata, ..Default::default() },
                    EventKind::Warning,
                    reason,
                    &message,
                );
            }
            SubjectKind::ApplicationSet => {
                hub.record_event(
                    &ApplicationSet { metadata, ..Default::default() },
                    EventKind::Warning,
                    reason,
                    &message,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sent_messages_do_not_push_out_failed_ones() {
        let journal = Journal::default();
        let subject = SubjectId {
            kind: crate::SubjectKind::Application,
            namespace: "a".into(),
            name: "b".into(),
            uid: "c".into(),
        };
        let delivery = |state| Delivery {
            id: String::new(),
            time: Utc::now(),
            trigger: String::new(),
            to: Destination::new("slack", "ops"),
            subject: subject.clone(),
            state,
            attempts: 1,
            reason: String::new(),
        };

        journal.add(delivery(DeliveryState::Failed));
        (0..300).for_each(|_| journal.add(delivery(DeliveryState::Sent)));

        let recent = journal.recent.lock();
        assert_eq!(
            (recent.len(), recent[MAX_RECENT].state),
            (MAX_RECENT + 1, DeliveryState::Failed)
        );
    }
}
