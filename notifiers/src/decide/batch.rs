//! Messages about many subjects: digests and scheduled reports.

use std::collections::BTreeMap;
use std::sync::Arc;

use argosy_model::{AppProject, Resource};
use serde_json::Value;

use crate::language::{Facts, Scope};
use crate::message::{Content, Destination, SubjectKind};
use crate::settings::{Condition, Settings};
use crate::subject::Subject;

/// More subjects than this make more than one message.
pub(crate) const MAX_BATCH: usize = 1000;

pub(crate) struct Batch {
    pub kind: SubjectKind,
    pub objects: Vec<Value>,
    /// The value of a digest's `by`.
    pub by: Value,
    pub send: Vec<String>,
    pub to: Destination,
}

impl Batch {
    pub fn render(&self, settings: &Settings) -> Result<Content, String> {
        let scope = Scope::of_many(settings, self.kind, &self.objects, &self.by);
        settings
            .render(&self.send, &self.to, &scope)
            .map_err(|reason| settings.without_secrets(reason))
    }
}

/// For each destination, the subjects that it follows and that meet a scheduled condition.
pub(crate) fn matching(
    settings: &Settings,
    condition: &Condition,
    subjects: &[(Subject, Option<Arc<AppProject>>)],
    facts: &Facts,
) -> BTreeMap<Destination, Vec<Subject>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    let mut first_error = None;
    for (subject, project) in subjects {
        let mut followed = settings
            .audience
            .of(subject.metadata(), project.as_ref().map(|project| &project.metadata));
        let Some(destinations) = followed.by_trigger.remove(&condition.trigger) else { continue };
        let object = subject.to_value();
        let previous = || object.clone();
        let project = || project.as_ref().map_or(Value::Null, |project| project.to_value());
        let scope = Scope::of_one(settings, subject.kind(), &object, &previous, &project);
        for to in destinations {
            let reading = condition.read(&scope, &to, facts.now);
            first_error = first_error.or(reading.error);
            if reading.holds {
                found.entry(to).or_default().push(subject.clone());
            }
        }
    }

    if let Some(error) = first_error {
        tracing::warn!(
            trigger = condition.trigger,
            error,
            "a report leaves out what its condition failed on"
        );
    }

    found
}
