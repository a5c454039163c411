//! `argosy.dev/rollout`: the steps that a set's releases take.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use argosy_model::names::annotation::ROLLOUT;
use argosy_model::{ApplicationSet, IntOrString, LabelSelector, duration, parse_value, yaml};
use serde::{Deserialize, Deserializer, de};

use crate::checks::Check;

/// The step that is added for the members that no other selects.
pub const UNSELECTED: &str = "(unselected)";
const DEFAULT_DEADLINE: Duration = Duration::from_mins(30);
const LONGEST_TIME: Duration = Duration::from_hours(24 * 365);
const MAX_STEPS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{ROLLOUT}: {0}")]
pub struct PlanError(pub(crate) String);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Plan {
    /// The label whose values are the lanes.
    #[serde(default)]
    lanes: String,
    #[serde(default)]
    pub(crate) on_failure: OnFailure,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Rollback,
    Halt,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", default)]
pub struct Step {
    pub name: String,
    #[serde(deserialize_with = "selector")]
    selector: LabelSelector,
    #[serde(deserialize_with = "time")]
    pub deadline: Duration,
    #[serde(deserialize_with = "time")]
    pub soak: Duration,
    pub checks: Vec<Check>,
    pub approval: bool,
    pub max_update: Share,
    pub max_failures: Share,
    pub max_unreachable: Share,
}

/// A number of members, or a part of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "IntOrString")]
pub enum Share {
    Count(usize),
    Percent(usize),
}

impl Default for Step {
    fn default() -> Self {
        Self {
            name: String::new(),
            selector: LabelSelector::default(),
            deadline: DEFAULT_DEADLINE,
            soak: Duration::ZERO,
            checks: Vec::new(),
            approval: false,
            max_update: Share::Percent(100),
            max_failures: Share::Count(0),
            max_unreachable: Share::Count(0),
        }
    }
}

impl Plan {
    /// `None` for a set that is not gated.
    pub fn of(set: &ApplicationSet) -> Option<Result<Self, PlanError>> {
        set.metadata.annotation(ROLLOUT).map(Self::parse)
    }

    pub(crate) fn parse(text: &str) -> Result<Self, PlanError> {
        let value = yaml::read_value(text).map_err(|error| PlanError(error.to_string()))?;
        let mut plan: Self = parse_value(value).map_err(|error| PlanError(error.to_string()))?;
        if !(1..=MAX_STEPS).contains(&plan.steps.len()) {
            return Err(PlanError(format!("steps: there must be from 1 to {MAX_STEPS}")));
        }

        let mut names = HashSet::from(["", UNSELECTED]);
        for (position, step) in plan.steps.iter().enumerate() {
            let wrong = |problem| Err(PlanError(format!("steps[{position}].{problem}")));
            if !names.insert(&step.name) {
                return wrong("name: each step needs a name of its own");
            }
            if matches!(step.max_update, Share::Count(0) | Share::Percent(0)) {
                return wrong("maxUpdate: with 0, no member would ever be updated");
            }
            if step.deadline.is_zero() {
                return wrong("deadline: with 0, every release would fail");
            }
        }

        plan.steps.push(Step { name: UNSELECTED.into(), ..Step::default() });
        Ok(plan)
    }

    pub fn lane_of<'a>(&self, labels: &'a BTreeMap<String, String>) -> &'a str {
        labels.get(&self.lanes).map_or("", String::as_str)
    }

    /// The position of the first step that selects these labels.
    pub fn step_of(&self, labels: &BTreeMap<String, String>) -> usize {
        self.steps
            .iter()
            .position(|step| step.selector.matches(labels))
            .unwrap_or(self.steps.len() - 1)
    }

    /// What the members in this step, and the steps after, wait for.
    pub fn describe_step(&self, position: usize) -> String {
        let Step { name, approval, soak, checks, .. } = &self.steps[position];
        let gates = [
            approval.then(|| "approval".to_owned()),
            (!soak.is_zero()).then(|| format!("soak {}", duration::format(*soak))),
            (!checks.is_empty()).then(|| "checks".to_owned()),
        ];

        match gates.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            gates if gates.is_empty() => name.clone(),
            gates => format!("{name} ({gates})"),
        }
    }

    /// A label that a member lacks would let it pass without the members that it belongs with.
    pub(crate) fn lacks_lane(&self, labels: &BTreeMap<String, String>) -> Option<&str> {
        (!self.lanes.is_empty() && !labels.contains_key(&self.lanes)).then_some(&self.lanes)
    }
}

impl Share {
    /// A part is rounded down.
    pub fn of(self, members: usize) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => members * percent / 100,
        }
    }
}

impl TryFrom<IntOrString> for Share {
    type Error = String;

    fn try_from(given: IntOrString) -> Result<Self, String> {
        let text = given.to_string();
        let share = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().filter(|it| *it <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        share.ok_or_else(|| format!("{text} is neither a count nor a percentage"))
    }
}

fn selector<'de, D: Deserializer<'de>>(input: D) -> Result<LabelSelector, D::Error> {
    LabelSelector::parse(&String::deserialize(input)?).map_err(de::Error::custom)
}

pub fn time<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let text = IntOrString::deserialize(input)?.to_string();
    if text != "0" && text.parse::<f64>().is_ok() {
        return Err(de::Error::custom(format!("{text} needs a unit, as in {text}m")));
    }

    let time = duration::parse(&text).map_err(de::Error::custom)?;
    (time <= LONGEST_TIME)
        .then_some(time)
        .ok_or_else(|| de::Error::custom("it is longer than a year"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_by_its_key() {
        for (text, expected) in [
            ("steps: [{name: dev, saok: 1h}]", "saok"),
            ("steps: [{name: dev, soak: 10}]", "steps[0].soak: 10 needs a unit"),
            ("steps: [{name: dev, selector: 'ring in dev'}]", "steps[0].selector"),
            ("steps: [{name: a}, {name: a}]", "steps[1].name"),
            ("steps: [{name: a, maxUpdate: 0}]", "steps[0].maxUpdate"),
            ("steps: [{name: a, maxFailures: 120%}]", "steps[0].maxFailures"),
            (
                "steps: [{name: a, checks: [{name: c, url: 'http://m/', when: '1 <'}]}]",
                "checks[0].when",
            ),
            (
                "steps: [{name: a, checks: [{name: c, url: '{{ app', when: 'true'}]}]",
                "checks[0].url",
            ),
            ("{onFailure: revert, steps: [{name: a}]}", "onFailure"),
            ("steps: []", "steps"),
            ("", ROLLOUT),
        ] {
            let error = Plan::parse(text).unwrap_err().to_string();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }

    #[test]
    fn the_first_step_that_selects_a_member_has_it_and_the_rest_go_last() {
        let plan = Plan::parse(
            "\u{feff}steps:\r\n- {name: a, selector: ring=dev}\r\n- {name: b, selector: ring}\r\n",
        )
        .unwrap();
        let step = |label: &str, value: &str| plan.step_of(&[(label.into(), value.into())].into());

        assert_eq!([step("ring", "dev"), step("ring", "prod"), step("rnig", "dev")], [0, 1, 2]);
    }
}
