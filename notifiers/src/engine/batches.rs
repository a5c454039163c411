//! The timers of digests and scheduled reports.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;
use tokio::time::sleep;

use super::journal::DeliveryState;
use super::leadership::Leadership;
use super::reload::Loaded;
use crate::decide::{Batch, MAX_BATCH, matching};
use crate::message::{Content, Destination, stable_id};
use crate::outbox::{Body, Entry, NoRoom};
use crate::settings::Condition;
use crate::subject::{Subject, summary};

/// A report that fell due while nobody was running is made up for, if it is no later than this.
const MAX_LATENESS: TimeDelta = TimeDelta::hours(1);
const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);

/// Looks at the clock once a minute at least, because it may be set.
async fn sleep_towards(time: Option<DateTime<Utc>>) {
    let Some(time) = time else { return std::future::pending().await };
    sleep((time - Utc::now()).to_std().unwrap_or_default().min(Duration::from_mins(1))).await;
}

impl Leadership {
    pub async fn digest_forever(self: &Arc<Self>) {
        let mut closing = tokio::task::JoinSet::new();
        loop {
            tokio::select! {
                () = sleep_towards(self.outbox.next_closing()) => {}
                () = self.outbox.group_opened.notified() => {}
                Some(_) = closing.join_next() => {}
            }
            for parts in self.outbox.take_closed(Utc::now()) {
                let leadership = Arc::clone(self);
                closing.spawn(async move {
                    for parts in parts.chunks(MAX_BATCH) {
                        leadership.digest(parts).await;
                    }
                });
            }
        }
    }

    async fn digest(&self, parts: &[Arc<Entry>]) {
        let (Some(first), Some(last)) = (parts.first(), parts.last()) else { return };
        let Some(part) = first.part() else { return };
        // One that fired twice in the window is listed once, as it was last.
        let latest: BTreeMap<_, _> =
            parts.iter().filter_map(|entry| Some((&entry.subject, entry.part()?))).collect();
        let objects = latest
            .values()
            .filter_map(|part| serde_json::from_str(part.object.get()).ok())
            .collect();
        let batch = Batch {
            kind: part.kind,
            objects,
            by: part.by.clone(),
            send: part.send.clone(),
            to: first.to.clone(),
        };

        let id = stable_id(parts.iter().map(|entry| entry.id.as_str()));
        let entry = Entry { id, created: Utc::now(), key: None, ..Entry::clone(first) };
        let body =
            |content| Body::Digest { content, group: part.group.clone(), through: last.sequence };
        self.add_batch(batch, entry, body).await;
        self.outbox.finish_parts(parts);
    }

    /// Returns once the message is stored, or has been reported as failed.
    async fn add_batch(&self, batch: Batch, mut entry: Entry, body: impl FnOnce(Content) -> Body) {
        let (loaded, batch) = (self.shared.loaded(), Arc::new(batch));
        let rendered = Arc::clone(&batch);
        let content = self
            .shared
            .evaluate(|| batch.objects.clone(), move |_| rendered.render(&loaded.settings))
            .await;

        match content.unwrap_or_else(|panic| Err(panic.to_string())) {
            Ok(content) => entry.body = body(content),
            Err(reason) => return self.conclude(&entry, DeliveryState::Failed, 0, &reason),
        }

        loop {
            match self.outbox.add(entry.clone()) {
                Ok(()) => return self.outbox.secret_store.flush().await,
                Err(NoRoom::Full) if Utc::now() < entry.created + MAX_LATENESS => {
                    sleep(RETRY_WHEN_FULL).await;
                }
                Err(error) => {
                    return self.conclude(&entry, DeliveryState::Failed, 0, &error.to_string());
                }
            }
        }
    }

    pub async fn report_forever(self: &Arc<Self>) {
        let mut changes = self.shared.loaded.subscribe();
        let (mut reports, mut checked, mut is_starting) =
            (tokio::task::JoinSet::new(), Utc::now(), true);
        loop {
            let (loaded, now) = (Arc::clone(&changes.borrow_and_update()), Utc::now());
            for (index, (condition, schedule)) in loaded.settings.scheduled().enumerate() {
                let last = self.notes.last_report(&condition.id).filter(|_| is_starting);
                let since = last.map_or(checked, |last| last.max(now - MAX_LATENESS));
                let times = std::iter::successors(schedule.next_after(since), |time| {
                    schedule.next_after(*time)
                });
                if let Some(time) = times.take_while(|time| *time <= now).last() {
                    reports.spawn(Arc::clone(self).report(Arc::clone(&loaded), index, time));
                }
            }
            (checked, is_starting) = (checked.max(now), false);
            let next = loaded
                .settings
                .scheduled()
                .filter_map(|(_, schedule)| schedule.next_after(checked))
                .min();
            tokio::select! {
                () = sleep_towards(next) => {}
                // A new schedule starts now, not when this loop last woke.
                _ = changes.changed() => checked = checked.max(next.map_or(Utc::now(), |next| Utc::now().min(next - TimeDelta::seconds(1)))),
                Some(_) = reports.join_next() => {}
            }
        }
    }

    async fn report(self: Arc<Self>, loaded: Arc<Loaded>, index: usize, time: DateTime<Utc>) {
        let Some((condition, _)) = loaded.settings.scheduled().nth(index) else { return };
        let mut subjects = self.followed(condition.subject);
        subjects.sort_by_cached_key(Subject::id);

        let with_projects: Vec<_> =
            subjects.iter().map(|subject| (subject.clone(), self.project(subject))).collect();
        let (settings, scheduled) = (Arc::clone(&loaded), condition.clone());
        let select =
            move |facts: &_| matching(&settings.settings, &scheduled, &with_projects, facts);
        let sources =
            || subjects.iter().take(MAX_BATCH).map(|subject| summary(subject.to_value())).collect();
        let found = self.shared.evaluate(sources, select).await.unwrap_or_default();

        for (to, subjects) in &found {
            for subjects in subjects.chunks(MAX_BATCH) {
                self.report_to(condition, to, subjects, time).await;
            }
        }

        if !found.is_empty() {
            self.notes.keep_report(&condition.id, time);
        }
    }

    async fn report_to(
        &self,
        condition: &Condition,
        to: &Destination,
        subjects: &[Subject],
        time: DateTime<Utc>,
    ) {
        let Some(subject) = subjects.first().map(Subject::id) else { return };
        let objects = subjects.iter().map(|subject| summary(subject.to_value())).collect();
        let batch = Batch {
            kind: subject.kind,
            objects,
            by: Value::Null,
            send: condition.send.clone(),
            to: to.clone(),
        };

        let entry = Entry {
            id: stable_id([
                condition.id.as_str(),
                &to.to_string(),
                &time.to_rfc3339(),
                &subject.uid,
            ]),
            sequence: 0,
            created: Utc::now(),
            trigger: condition.trigger.clone(),
            to: to.clone(),
            subject,
            key: None,
            body: Body::Message(Content::default()),
        };
        self.add_batch(batch, entry, Body::Message).await;
    }
}
