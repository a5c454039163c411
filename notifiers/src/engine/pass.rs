//! One look at one subject: decide, store what is due, then record it.

use std::sync::Arc;
use std::time::Duration;

use argosy_cluster::{ApiError, Patch, WriteOptions};
use argosy_model::error_chain;
use argosy_model::names::annotation::NOTIFIED_THROUGH;
use chrono::Utc;
use serde_json::json;
use tokio::task::JoinSet;

use super::leadership::Leadership;
use crate::decide::{Decision, History, Trouble, decide, decide_with_tenant};
use crate::message::{SubjectId, SubjectKind};
use crate::missed;
use crate::outbox::NoRoom;
use crate::record::{RECORD_ANNOTATION, Record};
use crate::subject::{Subject, Transition};

/// Passes spend their time waiting for the outbox's next write, which they share.
const MAX_PASSES: usize = 256;
const RETRY: Duration = Duration::from_secs(5);
const RETRY_WHEN_FULL: Duration = Duration::from_secs(30);

impl Leadership {
    pub async fn evaluate_forever(self: &Arc<Self>) {
        let mut passes = JoinSet::new();
        loop {
            while passes.try_join_next().is_some() {}
            if passes.len() >= MAX_PASSES {
                passes.join_next().await;
            }
            let (work, leadership) = (self.inbox.queue.next().await, Arc::clone(self));
            passes.spawn(async move { leadership.pass(&work).await });
        }
    }

    async fn pass(&self, id: &SubjectId) {
        let current = self.current(id);
        let mut transitions = self.inbox.take(id, current.is_some()).transitions;
        if transitions.is_empty() {
            transitions.extend(current.clone().map(Transition::at_rest));
        }
        let exists = current.is_some();
        let Some(latest) = current.or_else(|| transitions.last().map(|last| last.current.clone()))
        else {
            return self.outbox.unblock(id);
        };

        let is_first = self.unseen.lock().remove(id);
        let through = transitions.last().and_then(|last| missed::last_serial(&last.current));
        let mut transitions = missed::with_missed(transitions, is_first);

        let rollout = self.shared.hub.gates().rollouts.get(&id.object_name());
        let events = rollout
            .as_ref()
            .filter(|_| id.kind == SubjectKind::ApplicationSet)
            .map_or(&[][..], |it| &it.status.events);
        transitions.extend(missed::of_releases(&latest, events));
        let through = through.or(events.last().map(|last| last.id.unsigned_abs()));

        let recorded = Record::read(&latest.metadata().annotations);
        let Some(mut decision) = self.decide(&latest, transitions, recorded.clone()).await else {
            return;
        };
        let has_stored = self.store(id, &mut decision);
        self.follow_up(id, &decision);

        // What changed nothing and sent nothing may be seen again, so that needs no write.
        let through = through.map(|serial| serial.to_string());
        let is_behind = latest.metadata().annotation(NOTIFIED_THROUGH) != through.as_deref();
        if exists && (decision.record != recorded || (has_stored && is_behind)) {
            if has_stored {
                self.outbox.secret_store.flush().await;
            }
            if let Err(error) = self.record(id, &decision.record, through).await {
                return self.retry_recording(id, &error);
            }
        }
        self.outbox.unblock(id);
    }

    async fn decide(
        &self,
        latest: &Subject,
        transitions: Vec<Transition>,
        mut record: Record,
    ) -> Option<Decision> {
        for (key, time) in self.outbox.unrecorded(&latest.id()) {
            record.insert(&key, time);
        }

        let (loaded, history) =
            (self.shared.loaded(), History { transitions, project: self.project(latest), record });
        let namespace = latest.metadata().namespace.clone();
        let decision = move |facts: &_| match loaded.tenants.get(&namespace) {
            Some(own) => decide_with_tenant(&loaded.settings, (&namespace, own), &history, facts),
            None => decide(&loaded.settings, &history, facts),
        };
        let decided = self.shared.evaluate(|| vec![latest.to_value()], decision).await;
        decided
            .inspect_err(
                |error| tracing::error!(name = latest.metadata().name, %error, "triggers failed"),
            )
            .ok()
    }

    /// What finds no room is left out of the record, and so is due again later.
    /// Returns whether the record relies on the outbox's next write.
    fn store(&self, id: &SubjectId, decision: &mut Decision) -> bool {
        let relies = !decision.ended.is_empty()
            || !decision.due.is_empty()
            || !self.outbox.unrecorded(id).is_empty();
        self.outbox.untie(id, |key| decision.ended.contains(key));

        for entry in std::mem::take(&mut decision.due) {
            let (trigger, to, key) = (entry.trigger.clone(), entry.to.clone(), entry.key.clone());
            let Err(error) = self.outbox.add(entry) else { continue };
            if let Some(key) = key {
                decision.record.remove(&key);
            }
            if error == NoRoom::Full {
                self.inbox.queue.add_after(id.clone(), RETRY_WHEN_FULL);
            }
            decision.troubles.push(Trouble { trigger, to: Some(to), reason: error.to_string() });
        }

        relies
    }

    fn follow_up(&self, id: &SubjectId, decision: &Decision) {
        for (trigger, result) in &decision.evaluations {
            self.shared.metrics.count_evaluation(trigger, *result);
        }

        for trouble in &decision.troubles {
            self.report_trouble(id, trouble);
        }

        if let Some(wake) = decision.wake {
            self.inbox
                .queue
                .add_after(id.clone(), (wake - Utc::now()).to_std().unwrap_or_default());
        }
    }

    /// Touches only our annotations, so that nobody else's change is undone.
    async fn record(
        &self,
        id: &SubjectId,
        record: &Record,
        through: Option<String>,
    ) -> Result<(), ApiError> {
        let (hub, name, options) = (&self.shared.hub, id.object_name(), WriteOptions::default());
        let annotation = record.to_annotation();
        let annotations = json!({RECORD_ANNOTATION: annotation, NOTIFIED_THROUGH: through});
        let patch = json!({"metadata": {"uid": id.uid, "annotations": annotations}});
        let write = async {
            let (_turn, patch) = (self.patches.acquire().await, Patch::Merge(&patch));
            match id.kind {
                SubjectKind::Application => {
                    hub.applications().patch(&name, patch, &options).await.map(drop)
                }
                SubjectKind::ApplicationSet => {
                    hub.application_sets().patch(&name, patch, &options).await.map(drop)
                }
            }
        };
        self.inbox.while_recording(id, annotation, write).await
    }

    /// Meanwhile the outbox holds on to the entries, and they count as recorded.
    fn retry_recording(&self, id: &SubjectId, error: &ApiError) {
        if !error.is_not_found() {
            tracing::warn!(
                name = id.name,
                error = error_chain(error),
                "could not record notifications"
            );
        }

        self.inbox.queue.add_after(id.clone(), RETRY);
    }
}
