//! A gated set's lanes. Its members are healthy at their pins, so only these say that a release waits.

use argosy_model::StepPhase;
use serde_json::{Value, json};

use crate::messages::LaneReport;
use crate::web::query::Query;

#[derive(Default)]
pub struct Lanes(pub Vec<LaneReport>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    NeedsAPerson,
    UnderWay,
    Settled,
}

impl Lanes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn need_a_person(&self) -> bool {
        self.0.iter().any(|lane| urgency(lane) == Urgency::NeedsAPerson)
    }

    /// A search that finds members but no lane, as one for a cluster does, keeps every lane.
    pub fn narrow(&mut self, query: &Query, set_name: &str, finds_members: bool) {
        let is_found = |lane: &LaneReport| query.finds(&[set_name, &lane.name]);
        if !finds_members || self.0.iter().any(is_found) {
            self.0.retain(is_found);
        }

        if query.has("unsettled") {
            self.0.retain(|lane| urgency(lane) != Urgency::Settled);
        }
    }

    /// The most urgent lanes, and how many others there are.
    pub fn show(&self, most: usize) -> Value {
        let mut lanes: Vec<_> = self.0.iter().collect();
        lanes.sort_by_cached_key(|lane| urgency(lane));
        lanes.truncate(most);

        json!({"hidden": self.0.len() - lanes.len(), "lanes": lanes})
    }
}

fn urgency(lane: &LaneReport) -> Urgency {
    let phases = || lane.steps.iter().map(|step| step.phase.parse().unwrap_or_default());

    if lane.paused || !lane.problem.is_empty() || phases().any(StepPhase::needs_a_person) {
        Urgency::NeedsAPerson
    } else if phases().all(|phase| phase == StepPhase::Done) {
        Urgency::Settled
    } else {
        Urgency::UnderWay
    }
}
