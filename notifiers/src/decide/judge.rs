//! The rules of `when`, `oncePer`, `oncePerChange`, `for` and `after`.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::apology::apology;
use super::{Decision, Trouble};
use crate::language::{Facts, Scope};
use crate::message::{Destination, SubjectKind, stable_id};
use crate::outbox::{Body, Entry, Part};
use crate::record::{self, Record};
use crate::settings::{Condition, Reading, Settings, Timing};
use crate::subject::{Subject, summary};
use crate::subscriptions::Subscriptions;

/// How often a condition that reads the clock, or lacks a commit, is looked at again.
const SECOND_LOOK: Duration = Duration::from_secs(30);
const TIMER: &str = "argosy.dev/";

pub(super) type Watched<'a> = (&'a Condition, Vec<Destination>);

pub(super) struct Judge<'a> {
    settings: &'a Settings,
    facts: &'a Facts,
    decision: Decision,
    /// Keys that stand for something that still holds.
    in_use: BTreeSet<String>,
    has_looked: bool,
}

impl<'a> Judge<'a> {
    pub fn new(settings: &'a Settings, facts: &'a Facts, record: Record) -> Self {
        let decision = Decision { record, ..Decision::default() };
        Self { settings, facts, decision, in_use: BTreeSet::new(), has_looked: false }
    }

    pub fn watched(
        &mut self,
        subscriptions: &Subscriptions,
        kind: SubjectKind,
    ) -> Vec<Watched<'a>> {
        for fault in &subscriptions.faults {
            self.trouble("", None, fault.clone());
        }

        let mut watched = Vec::new();
        for (name, destinations) in &subscriptions.by_trigger {
            let Some(trigger) = self.settings.triggers.get(name) else {
                self.trouble(name, None, "it is not defined".to_owned());
                continue;
            };
            if let Some(fault) = &trigger.fault {
                self.trouble(name, None, fault.clone());
            }
            let applies = |one: &&Condition| {
                one.subject == kind && !matches!(one.timing, Timing::Schedule(_))
            };
            let conditions = trigger.conditions.iter().filter(applies);
            watched.extend(conditions.map(|one| (one, destinations.iter().cloned().collect())));
        }

        watched
    }

    pub fn look(&mut self, subject: &Subject, scope: &Scope, watched: &[Watched]) {
        self.has_looked = true;
        for (condition, destinations) in watched {
            let mut for_all = None;
            for to in destinations {
                if condition.uses.recipient {
                    for_all = None;
                }
                match for_all.get_or_insert_with(|| self.read(condition, scope, to)) {
                    Some(reading) => self.apply(subject, scope, condition, to, reading),
                    None => self.in_use.extend(timers(condition, to)),
                }
            }
        }
    }

    /// `None` when it cannot be told: the record then stays as it is.
    fn read(&mut self, condition: &Condition, scope: &Scope, to: &Destination) -> Option<Reading> {
        self.facts.take_used();
        let mut reading = condition.read(scope, to, self.facts.now);
        let used = self.facts.take_used();
        if used.clock || used.missing_commit || reading.stopped {
            self.wake_at(self.facts.now + SECOND_LOOK);
        }

        if let Some(error) = reading.error.take() {
            self.trouble(&condition.trigger, None, error);
        }

        self.decision.evaluations.push((condition.trigger.clone(), reading.holds));
        let undecided = reading.stopped || (used.missing_commit && !reading.holds);
        (!undecided).then_some(reading)
    }

    fn apply(
        &mut self,
        subject: &Subject,
        scope: &Scope,
        condition: &Condition,
        to: &Destination,
        reading: &Reading,
    ) {
        let plain = record::key("", &condition.id, to);
        let key = record::key(&reading.once_per, &condition.id, to);
        if condition.forgets_other_values && !reading.once_per.is_empty() {
            self.end_where(|other| {
                other != key && other.strip_suffix(&plain).is_some_and(|value| value.ends_with(':'))
            });
        }

        let [since, armed] = timers(condition, to);
        if reading.arms {
            self.decision.record.insert(&armed, self.facts.now.timestamp());
        }

        self.in_use.extend([since.clone(), armed.clone()]);
        if !reading.holds {
            self.decision.record.remove(&since);
            return self.end_where(|other| other == plain);
        }

        self.in_use.insert(key.clone());
        let is_sent = self.decision.record.get(&key).is_some();
        let is_armed = condition.after.is_none() || self.decision.record.get(&armed).is_some();
        if is_sent
            || (is_armed
                && self.has_lasted(condition, &since)
                && self.fire(subject, scope, condition, to, &key, reading))
        {
            self.decision.record.remove(&armed);
        }
    }

    fn has_lasted(&mut self, condition: &Condition, timer: &str) -> bool {
        let Some(lasting) = condition.lasting else { return true };
        // The record has whole seconds; rounding up never fires early.
        self.decision.record.insert(timer, self.facts.now.timestamp() + 1);

        let since =
            self.decision.record.get(timer).and_then(|time| DateTime::from_timestamp(time, 0));
        let due = since
            .filter(|since| *since <= self.facts.now + lasting)
            .map_or(self.facts.now, |since| since + lasting);

        if due > self.facts.now {
            self.wake_at(due);
        }
        due <= self.facts.now
    }

    /// A message that has no route yet is not recorded, so it is made once the settings are mended.
    fn fire(
        &mut self,
        subject: &Subject,
        scope: &Scope,
        condition: &Condition,
        to: &Destination,
        key: &str,
        reading: &Reading,
    ) -> bool {
        let body = match self.body(subject.kind(), scope, condition, to, &reading.by) {
            Ok(body) => body,
            Err(reason) => {
                let lacks_commit = self.facts.take_used().missing_commit;
                if lacks_commit {
                    self.wake_at(self.facts.now + SECOND_LOOK);
                }

                let (trigger, name) = (&condition.trigger, &subject.metadata().name);
                let is_defined =
                    condition.send.iter().all(|template| self.settings.has_template(template));
                let plain = apology(self.settings, to, trigger, name, &reason)
                    .filter(|_| is_defined && !lacks_commit);
                self.trouble(trigger, plain.is_none().then(|| to.clone()), reason);

                let Some(content) = plain else { return false };
                Body::Message(content)
            }
        };

        let (meta, created) = (subject.metadata(), self.facts.now);
        self.decision.record.insert(key, created.timestamp());

        // Syncs that ended while nobody notified share a version and a time.
        let moment = format!("{} {}", created.to_rfc3339(), self.decision.due.len());
        self.decision.due.push(Entry {
            id: stable_id([meta.uid.as_str(), &meta.resource_version, key, &moment]),
            sequence: 0,
            created,
            trigger: condition.trigger.clone(),
            to: to.clone(),
            subject: subject.id(),
            key: Some(key.to_owned()),
            body,
        });
        true
    }

    fn body(
        &self,
        kind: SubjectKind,
        scope: &Scope,
        condition: &Condition,
        to: &Destination,
        by: &Value,
    ) -> Result<Body, String> {
        let Timing::Digest { window, .. } = condition.timing else {
            return self.settings.render(&condition.send, to, scope).map(Body::Message);
        };

        self.settings.check_route(&condition.send, to)?;
        Ok(Body::Part(Part {
            group: stable_id([condition.id.as_str(), &to.to_string(), &by.to_string()]),
            by: by.clone(),
            closes: self.facts.now + window,
            send: condition.send.clone(),
            kind,
            object: to_raw_value(&summary(scope.subject().clone()))
                .map_err(|error| error.to_string())?,
        }))
    }

    fn end_where(&mut self, ends: impl Fn(&str) -> bool) {
        let Decision { record, ended, due, .. } = &mut self.decision;
        record.retain(|key| {
            if ends(key) {
                ended.insert(key.to_owned());
            }
            !ends(key)
        });

        for entry in due {
            entry.key.take_if(|key| ends(key));
        }
    }

    fn wake_at(&mut self, time: DateTime<Utc>) {
        self.decision.wake = Some(self.decision.wake.map_or(time, |earlier| earlier.min(time)));
    }

    fn trouble(&mut self, trigger: &str, to: Option<Destination>, reason: String) {
        let trouble = Trouble {
            trigger: trigger.to_owned(),
            to,
            reason: self.settings.without_secrets(reason),
        };

        if !self.decision.troubles.contains(&trouble) {
            self.decision.troubles.push(trouble);
        }
    }

    pub fn conclude(mut self) -> Decision {
        if self.has_looked {
            self.decision.record.retain(|key| !key.starts_with(TIMER) || self.in_use.contains(key));
            self.decision.record.trim(&self.in_use);
        }
        self.decision
    }
}

/// The keys for since when the condition holds, and for having seen its `after`.
fn timers(condition: &Condition, to: &Destination) -> [String; 2] {
    ["since", "after"].map(|timer| format!("{TIMER}{timer} {}", record::key("", &condition.id, to)))
}
