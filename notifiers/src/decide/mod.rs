//! From a resource's changes and its record to the messages that are due. No I/O.

mod apology;
mod batch;
#[cfg(test)]
mod catalog_tests;
mod judge;
mod tenant;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use argosy_model::{AppProject, Resource};
pub(crate) use batch::{Batch, MAX_BATCH, matching};
use chrono::{DateTime, Utc};
use judge::Judge;
use serde_json::Value;
pub(crate) use tenant::decide_with_tenant;

use crate::language::{Facts, Scope};
use crate::message::Destination;
use crate::outbox::Entry;
use crate::record::Record;
use crate::settings::Settings;
use crate::subject::{Subject, Transition};

/// One subject since it was last looked at.
pub(crate) struct History {
    pub transitions: Vec<Transition>,
    pub project: Option<Arc<AppProject>>,
    pub record: Record,
}

#[derive(Default)]
pub(crate) struct Decision {
    pub record: Record,
    pub due: Vec<Entry>,
    /// Keys that left the record, if only for a moment.
    pub ended: BTreeSet<String>,
    /// When to look again, though nothing changes.
    pub wake: Option<DateTime<Utc>>,
    pub troubles: Vec<Trouble>,
    /// Each evaluation's trigger and result.
    pub evaluations: Vec<(String, bool)>,
}

/// Why a subscription was not served.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Trouble {
    pub trigger: String,
    /// Set when a message was due and could not be made.
    pub to: Option<Destination>,
    pub reason: String,
}

pub(crate) fn decide(settings: &Settings, history: &History, facts: &Facts) -> Decision {
    let mut judge = Judge::new(settings, facts, history.record.clone());
    let project = || history.project.as_ref().map_or(Value::Null, |project| project.to_value());
    for transition in &history.transitions {
        let project_metadata = history.project.as_ref().map(|project| &project.metadata);
        let subscriptions = settings.audience.of(transition.current.metadata(), project_metadata);
        let watched = judge.watched(&subscriptions, transition.current.kind());
        if watched.is_empty() {
            continue;
        }
        let (subject, object) = (&transition.current, transition.current.to_value());
        // Being seen for the first time is no change.
        let previous =
            || transition.previous.as_ref().map_or_else(|| object.clone(), Subject::to_value);
        let scope = Scope::of_one(settings, subject.kind(), &object, &previous, &project);
        judge.look(subject, &scope, &watched);

        // A change is a moment: what held only for it ends at once, so the next one counts too.
        let momentary: Vec<_> =
            watched.into_iter().filter(|(condition, _)| condition.uses.previous).collect();
        if !momentary.is_empty() {
            let same = || object.clone();
            judge.look(
                subject,
                &Scope::of_one(settings, subject.kind(), &object, &same, &project),
                &momentary,
            );
        }
    }
    judge.conclude()
}
