//! One sender for each destination that has messages: in order, at its pace, until each is done with.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use futures::FutureExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::journal::DeliveryState;
use super::reload::Loaded;
use super::term::Term;
use crate::message::{Destination, shorten};
use crate::outbox::Entry;
use crate::pace::{Backoff, Pace};
use crate::services::{Attempt, Failure};

const ATTEMPT_DEADLINE: Duration = Duration::from_mins(1);
const NOTES_DEADLINE: Duration = Duration::from_secs(1);
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);

impl Term {
    pub async fn dispatch_forever(self: &Arc<Self>) {
        let mut senders = JoinSet::new();
        let mut resting = HashMap::<Destination, Pace>::new();
        loop {
            tokio::select! {
                biased;
                Some(Ok((to, pace))) = senders.join_next() => {
                    resting.retain(|_, pace| !pace.is_rested(Instant::now()));
                    resting.insert(to, pace);
                }
                () = self.outbox.queue_opened.notified() => {
                    for to in self.outbox.take_unattended() {
                        let pace = resting.remove(&to).unwrap_or_else(|| Pace::new(Instant::now()));
                        senders.spawn(Arc::clone(self).empty_queue(to, pace));
                    }
                }
            }
        }
    }

    async fn empty_queue(self: Arc<Self>, to: Destination, mut pace: Pace) -> (Destination, Pace) {
        while let Some((entry, version)) = self.outbox.head(&to) {
            self.outbox.vault.stored(version).await;
            self.deliver(&entry, &mut pace).await;
            // A Slack thread is on record before the message that began it is forgotten.
            timeout(NOTES_DEADLINE, self.notes.vault.flush()).await.ok();
            self.outbox.finish_head(&to);
        }
        (to, pace)
    }

    async fn deliver(&self, entry: &Entry, pace: &mut Pace) {
        let mut settings = self.shared.loaded.subscribe();
        let (mut attempts, mut last_reason) = (0, "it was never tried".to_owned());
        while Utc::now() < entry.created + self.shared.options.expiry {
            let loaded = Arc::clone(&settings.borrow_and_update());
            let outcome = self.attempt(&loaded, entry, pace).await;
            attempts += 1;
            self.shared.metrics.count_attempt(&entry.trigger, &entry.to.service, outcome.is_ok());
            let Err(failure) = outcome else {
                return self.conclude(entry, DeliveryState::Sent, attempts, "");
            };
            last_reason = shorten(&loaded.settings.without_secrets(failure.to_string()), 500);
            let Failure::Temporary { retry_after, .. } = failure else {
                return self.conclude(entry, DeliveryState::Failed, attempts, &last_reason);
            };
            self.journal.note_retry(entry, attempts, &last_reason);
            sleep(retry_after.unwrap_or_default().min(MAX_RETRY_AFTER)).await;
            let backoff = loaded
                .settings
                .services
                .get(&entry.to.service)
                .map_or(Backoff::DEFAULT, |service| service.backoff);
            // New settings may be the cure.
            timeout(backoff.after(attempts), settings.changed()).await.ok();
        }
        self.conclude(
            entry,
            DeliveryState::Failed,
            attempts,
            &format!("it expired: {last_reason}"),
        );
    }

    async fn attempt(
        &self,
        loaded: &Loaded,
        entry: &Entry,
        pace: &mut Pace,
    ) -> Result<(), Failure> {
        let service = loaded.settings.service(&entry.to.service).map_err(Failure::retry)?;
        let Some(content) = entry.content() else { return Ok(()) };
        // Up to a second's worth goes at once.
        let burst = u32::try_from(1_000_000 / service.interval.as_micros().max(1)).unwrap_or(1);
        sleep_until(pace.take(Instant::now(), service.interval, burst)).await;
        let (id, created, to) = (entry.id.as_str(), entry.created, &entry.to);
        let attempt = Attempt {
            id,
            created,
            to,
            content,
            service,
            transport: &loaded.transport,
            notes: &self.notes,
        };
        match timeout(ATTEMPT_DEADLINE, AssertUnwindSafe(attempt.send()).catch_unwind()).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => Err(Failure::Permanent("sending it panicked".to_owned())),
            Err(_) => Err(Failure::retry(format!("no answer within {ATTEMPT_DEADLINE:?}"))),
        }
    }
}
