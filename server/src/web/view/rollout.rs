//! Where a rolling sync has come to.

use std::collections::HashMap;

use argosy_model::{ApplicationSet, ApplicationSetApplicationStatus, ApplicationSetRolloutStep};
use serde_json::{Value, json};

use super::{FleetCell, State};

/// Empty for a set that syncs all at once.
#[derive(Default)]
pub struct Rollout<'a> {
    steps: &'a [ApplicationSetRolloutStep],
    places: HashMap<&'a str, &'a ApplicationSetApplicationStatus>,
}

impl<'a> Rollout<'a> {
    pub fn of(set: &'a ApplicationSet) -> Self {
        let strategy = set.spec.strategy.as_ref().filter(|strategy| strategy.kind == "RollingSync");
        let Some(rolling) = strategy.and_then(|strategy| strategy.rolling_sync.as_ref()) else {
            return Self::default();
        };
        let places =
            set.status.application_status.iter().map(|place| (place.application.as_str(), place));
        Self { steps: &rolling.steps, places: places.collect() }
    }

    /// Counts from 1.
    pub fn step_of(&self, application: &str) -> Option<usize> {
        self.places.get(application)?.step.parse().ok()
    }

    /// Whether it is behind only because its turn has not come.
    pub fn holds_back(&self, member: &FleetCell) -> bool {
        member.state == State::OutOfSync
            && self.places.get(member.name()).is_some_and(|place| place.status == "Waiting")
    }

    /// The member's summary, which says so if it is behind only because its turn has not come.
    pub fn summary_of(&self, member: &FleetCell) -> Value {
        let mut summary = member.summary();
        if let Some(step) = self.step_of(member.name()).filter(|_| self.holds_back(member)) {
            summary["reason"] = format!("Waits for its turn, in step {step} of the rollout").into();
        }

        summary
    }

    pub fn steps(&self) -> Value {
        let mut earlier_done = true;
        let steps = self.steps.iter().zip(1_usize..).map(|(step, number)| {
            let places = self.places.values().filter(|place| place.step.parse() == Ok(number));
            let (total, done) = (places.clone().count(), places.filter(|place| place.status == "Healthy").count());
            let state = match (done == total, earlier_done) {
                _ if total == 0 => "MatchesNothing",
(true, _) => "Done",
                (false, true) => "Running",
                (false, false) => "Waiting",
            };
            earlier_done &= done == total;
            json!({"number": number, "label": label(step), "total": total, "done": done, "state": state})
        });
        steps.collect()
    }
}

fn label(step: &ApplicationSetRolloutStep) -> String {
    let parts = step.match_expressions.iter().map(|expression| {
        let negation = if expression.operator == "NotIn" { "not " } else { "" };
        format!("{negation}{}", expression.values.join(", "))
    });

    match parts.collect::<Vec<_>>().join(" · ") {
        label if label.is_empty() => "all".to_owned(),
        label => label,
    }
}
