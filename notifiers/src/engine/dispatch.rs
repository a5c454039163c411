//! One sender for each destination that has messages: in order, at its pace, until each is done with.
//!
//! A receiver may fail on one message and take the rest. So while the head of a queue keeps
//! failing, those about other subjects go ahead. Each subject's own stay in order.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use argosy_model::backoff::Backoff;
use chrono::Utc;
use futures::FutureExt;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::journal::DeliveryState;
use super::leadership::Leadership;
use super::reload::Loaded;
use crate::message::{Destination, shorten};
use crate::outbox::Entry;
use crate::pace::{Pace, RETRY};
use crate::services::{Attempt, Failure};

/// An attempt may take this many times its service's timeout, since some make several requests.
const REQUESTS_PER_ATTEMPT: u32 = 3;
const NOTES_DEADLINE: Duration = Duration::from_secs(1);
const MAX_RETRY_AFTER: Duration = Duration::from_hours(1);
/// How often the head of a queue fails before others may pass it.
const ATTEMPTS_IN_ORDER: u32 = 3;
const LOOK_AGAIN: Duration = Duration::from_millis(500);

struct Retry {
    attempts: u32,
    backoff: Backoff,
    /// The pause that the receiver asked for, which holds for all of its messages.
    asked_for: Option<Duration>,
}

/// How the messages that pass the head of a queue have fared.
struct Overtaking {
    failures: u32,
    /// Holds for those that have been tried before. Each new one gets its first try at once.
    not_before: Instant,
}

impl Leadership {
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
        let mut others = Overtaking { failures: 0, not_before: Instant::now() };

        while let Some((entry, version)) = self.outbox.head(&to) {
            let mut settings = self.shared.loaded.subscribe();
            let Err(retry) = self.try_to_deliver(&entry, version, &mut pace).await else {
                continue;
            };

            sleep(retry.asked_for.unwrap_or_default().min(MAX_RETRY_AFTER)).await;
            let until = Instant::now() + retry.backoff.after(retry.attempts);
            if retry.attempts >= ATTEMPTS_IN_ORDER && retry.asked_for.is_none() {
                let has_recovered =
                    self.overtake(&to, until, &settings, &mut pace, &mut others).await;
                if has_recovered {
                    continue;
                }
            }

            // New settings may be the cure.
            timeout_at(until, settings.changed()).await.ok();
        }
        (to, pace)
    }

    /// Sends other subjects' messages until the head is due again, ever more slowly if they fail too.
    /// Returns early, with true, when a receiver that failed on all of them takes one.
    async fn overtake(
        &self,
        to: &Destination,
        until: Instant,
        settings: &watch::Receiver<Arc<Loaded>>,
        pace: &mut Pace,
        others: &mut Overtaking,
    ) -> bool {
        let attempts = |id: &str| self.journal.attempts(id).0;

        while Instant::now() < until && !settings.has_changed().unwrap_or(true) {
            let next = self.outbox.overtaker(to, attempts);
            let is_due =
                |entry: &Entry| attempts(&entry.id) == 0 || Instant::now() >= others.not_before;
            let Some((entry, version)) = next.filter(|(entry, _)| is_due(entry)) else {
                sleep_until(until.min(Instant::now() + LOOK_AGAIN)).await;
                continue;
            };

            match self.try_to_deliver(&entry, version, pace).await {
                Ok(()) if others.failures == 0 => {}
                Ok(()) => {
                    *others = Overtaking { failures: 0, not_before: Instant::now() };
                    return true;
                }
                Err(retry) => {
                    sleep(retry.asked_for.unwrap_or_default().min(MAX_RETRY_AFTER)).await;
                    others.failures += 1;
                    others.not_before = Instant::now() + retry.backoff.after(others.failures);
                }
            }
        }
        false
    }

    /// Makes one attempt, after which the message is done with or is to be tried again.
    async fn try_to_deliver(
        &self,
        entry: &Entry,
        version: u64,
        pace: &mut Pace,
    ) -> Result<(), Retry> {
        self.outbox.secret_store.stored(version).await;
        let (mut attempts, last_reason) = self.journal.attempts(&entry.id);

        let (state, reason) = if Utc::now() >= entry.created + self.shared.options.expiry {
            let reason = last_reason.as_deref().unwrap_or("it was never tried");
            (DeliveryState::Failed, format!("it expired: {reason}"))
        } else {
            attempts += 1;
            self.outcome(entry, attempts, pace).await?
        };
        self.conclude(entry, state, attempts, &reason);

        // A Slack thread is on record before the message that began it is forgotten.
        timeout(NOTES_DEADLINE, self.notes.secret_store.flush()).await.ok();
        self.outbox.finish(entry);
        Ok(())
    }

    async fn outcome(
        &self,
        entry: &Entry,
        attempts: u32,
        pace: &mut Pace,
    ) -> Result<(DeliveryState, String), Retry> {
        let loaded = self.shared.loaded();
        let outcome = self.attempt(&loaded, entry, pace).await;
        self.shared.metrics.count_attempt(&entry.trigger, &entry.to.service, outcome.is_ok());
        let Err(failure) = outcome else { return Ok((DeliveryState::Sent, String::new())) };

        let (settings, name) = loaded.settings_of(&entry.to.service);
        let reason = shorten(&settings.without_secrets(failure.to_string()), 500);
        let Failure::Temporary { retry_after, .. } = failure else {
            return Ok((DeliveryState::Failed, reason));
        };

        let service = settings.services.get(name);
        if service.and_then(|it| it.max_retries).is_some_and(|most| attempts > most) {
            return Ok((DeliveryState::Failed, format!("retryMax is used up: {reason}")));
        }

        self.journal.note_retry(entry, attempts, &reason);
        let backoff = service.map_or(RETRY, |service| service.backoff);
        Err(Retry { attempts, backoff, asked_for: retry_after })
    }

    async fn attempt(
        &self,
        loaded: &Loaded,
        entry: &Entry,
        pace: &mut Pace,
    ) -> Result<(), Failure> {
        let (settings, name) = loaded.settings_of(&entry.to.service);
        let service = settings.service(name).map_err(Failure::retry)?;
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

        let deadline = service.timeout * REQUESTS_PER_ATTEMPT;
        match timeout(deadline, AssertUnwindSafe(attempt.send()).catch_unwind()).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_)) => Err(Failure::Permanent("sending it panicked".to_owned())),
            Err(_) => Err(Failure::retry(format!("no answer within {deadline:?}"))),
        }
    }
}
