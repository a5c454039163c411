//! A set's `RollingSync` strategy, checked.

use std::sync::Arc;

use argosy_model::{Application, ApplicationSetRolloutStep, ApplicationSetSpec};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StrategyError {
    #[error("type {0:?} is not AllAtOnce or RollingSync")]
    Kind(String),
    #[error("deletionOrder {0:?} is not AllAtOnce or Reverse")]
    DeletionOrder(String),
    #[error("step {0}: the operator {1:?} is not In or NotIn")]
    Operator(usize, String),
    #[error("step {0}: maxUpdate {1:?} is not a count or a percentage")]
    MaxUpdate(usize, String),
}

pub(crate) struct Steps {
    steps: Vec<RollingStep>,
    pub(crate) deletes_in_reverse: bool,
}

struct RollingStep {
    spec: ApplicationSetRolloutStep,
    max_update: MaxUpdate,
}

enum MaxUpdate {
    Count(usize),
    Percent(usize),
}

impl Steps {
    /// `None` for a set that updates all at once.
    pub(crate) fn of(spec: &ApplicationSetSpec) -> Result<Option<Self>, StrategyError> {
        let Some(strategy) = &spec.strategy else { return Ok(None) };
        let deletes_in_reverse = match strategy.deletion_order.to_lowercase().as_str() {
            "" | "allatonce" => false,
            "reverse" => true,
            _ => return Err(StrategyError::DeletionOrder(strategy.deletion_order.clone())),
        };

        let specs = match strategy.kind.as_str() {
            "" | "AllAtOnce" => return Ok(None),
            "RollingSync" => strategy.rolling_sync.iter().flat_map(|rolling| &rolling.steps),
            other => return Err(StrategyError::Kind(other.to_owned())),
        };
        let steps: Vec<_> = specs.zip(1..).map(RollingStep::check).collect::<Result<_, _>>()?;
        Ok((!steps.is_empty()).then_some(Self { steps, deletes_in_reverse }))
    }

    /// The index of the first step that selects an Application.
    pub(crate) fn step_of(&self, application: &Application) -> Option<usize> {
        self.steps.iter().position(|step| {
            step.spec.match_expressions.iter().all(|expression| {
                let value = application.metadata.labels.get(&expression.key);
                value.is_some_and(|value| expression.values.contains(value))
                    == (expression.operator == "In")
            })
        })
    }

    /// How many of a step's `size` Applications may be updating at once.
    pub(super) fn max_update(&self, step: usize, size: usize) -> usize {
        match self.steps[step].max_update {
            MaxUpdate::Count(count) => count,
            MaxUpdate::Percent(0) => 0,
            MaxUpdate::Percent(percent) => (size.saturating_mul(percent) / 100).max(1),
        }
    }

    /// Of the Applications that are to go, those whose turn it is. Any outside the steps go first.
    pub(crate) fn keep_next_to_delete(&self, deletable: &mut Vec<Arc<Application>>) {
        if self.deletes_in_reverse {
            let rank =
                |application: &Arc<Application>| self.step_of(application).unwrap_or(usize::MAX);
            let last = deletable.iter().map(rank).max();
            deletable.retain(|application| Some(rank(application)) == last);
        }
    }
}

impl RollingStep {
    fn check((spec, number): (&ApplicationSetRolloutStep, usize)) -> Result<Self, StrategyError> {
        let mut operators = spec.match_expressions.iter().map(|expression| &expression.operator);
        if let Some(operator) =
            operators.find(|operator| !matches!(operator.as_str(), "In" | "NotIn"))
        {
            return Err(StrategyError::Operator(number, operator.clone()));
        }

        let text = spec.max_update.as_ref().map_or_else(|| "100%".to_owned(), ToString::to_string);
        let max_update = match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(MaxUpdate::Percent),
            None => text.parse().map(MaxUpdate::Count),
        };
        let max_update = max_update.map_err(|_| StrategyError::MaxUpdate(number, text))?;
        Ok(Self { spec: spec.clone(), max_update })
    }
}
