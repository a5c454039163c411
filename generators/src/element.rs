//! What generators give: one element for each Application.

use argosy_model::LabelSelector;
use serde_json::{Map, Value};

use crate::{
    Failure,
    error::GeneratorError,
    params::{Params, flatten},
};

/// The most elements that a generator, at any depth, may give.
pub(crate) const MAX_ELEMENTS: usize = 100_000;
const MAX_BYTES: usize = 192 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Element {
    /// What to call it in a message: `cluster eu`, `directory apps/cart`.
    pub(crate) name: String,
    pub(crate) params: Params,
}

/// The elements that came out, in a stable order, and the reasons why others did not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Elements {
    pub(crate) good: Vec<Element>,
    pub(crate) failures: Vec<Failure>,
    /// Roughly the memory of what has been pushed.
    pub(crate) bytes: usize,
}

impl Elements {
    pub(crate) fn failed(subject: &str, error: &GeneratorError) -> Self {
        Self::after(vec![Failure::of(subject, error)])
    }

    /// None yet, after the failures of an earlier step.
    pub(crate) fn after(failures: Vec<Failure>) -> Self {
        Self { failures, ..Self::default() }
    }

    pub(crate) fn check_size(&self) -> Result<(), GeneratorError> {
        check_count(self.good.len())?;
        check_bytes(self.bytes)
    }

    pub(crate) fn push(&mut self, name: String, params: Result<Params, GeneratorError>) {
        match params {
            Ok(params) => {
                self.bytes += map_weight(&params.map);
                self.good.push(Element { name, params });
            }
            Err(error) => self.failures.push(Failure::of(name, &error)),
        }
    }

    /// Keeps the elements whose flattened parameters match, as if they were labels.
    pub(crate) fn select(&mut self, selector: &LabelSelector) -> Result<(), GeneratorError> {
        check_selector(selector)?;
        self.good.retain(|element| selector.matches(&flatten(&element.params.map)));
        Ok(())
    }
}

impl FromIterator<(String, Params)> for Elements {
    fn from_iter<I: IntoIterator<Item = (String, Params)>>(items: I) -> Self {
        let mut elements = Self::default();
        for (name, params) in items {
            elements.push(name, Ok(params));
        }
        elements
    }
}

fn map_weight(map: &Map<String, Value>) -> usize {
    const EMPTY_MAP: usize = 640;
    EMPTY_MAP + map.iter().map(|(key, value)| key.len() + weight(value)).sum::<usize>()
}

fn weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(map) => map_weight(map),
            _ => 0,
        }
}

pub(crate) fn check_bytes(bytes: usize) -> Result<(), GeneratorError> {
    if bytes > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(GeneratorError::invalid(format!("its elements take more than {limit} MiB")));
    }
    Ok(())
}

pub(crate) fn check_count(count: usize) -> Result<(), GeneratorError> {
    if count > MAX_ELEMENTS {
        return Err(GeneratorError::invalid(format!("it gives more than {MAX_ELEMENTS} elements")));
    }
    Ok(())
}

/// A mistyped selector matches nothing, which must not pass for an empty result.
pub(crate) fn check_selector(selector: &LabelSelector) -> Result<(), GeneratorError> {
    for expression in &selector.match_expressions {
        let problem = match (expression.operator.as_str(), expression.values.is_empty()) {
            ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => continue,
            ("In" | "NotIn", true) => "needs values",
            ("Exists" | "DoesNotExist", false) => "takes no values",
            _ => "is not one of In, NotIn, Exists and DoesNotExist",
        };
        let (key, operator) = (&expression.key, &expression.operator);
        return Err(GeneratorError::invalid(format!(
            "selector on {key}: the operator {operator:?} {problem}"
        )));
    }

    Ok(())
}
