//! The elements of a first generator, each overridden by those of later ones that share its keys.

use std::collections::HashMap;

use argosy_model::MergeGenerator;
use serde_json::Value;

use super::{Evaluation, evaluation::Place};
use crate::{
    element::{Element, Elements},
    error::GeneratorError,
    params::Integers,
};

pub(super) async fn generate(
    evaluation: &Evaluation<'_>,
    spec: &MergeGenerator,
    place: Place<'_>,
) -> Result<Elements, GeneratorError> {
    let Some((first, later @ [_, ..])) = spec.generators.split_first() else {
        return Err(GeneratorError::invalid("it needs at least two generators"));
    };
    if spec.merge_keys.is_empty() {
        return Err(GeneratorError::invalid("it needs mergeKeys"));
    }
    let mut base = evaluation.child(first, place).await;
    let positions = positions_by_key(&base.good, &spec.merge_keys)?;
    for key in &spec.merge_keys {
        let has_key = |element: &Element| element.params.lookup(key).is_some();
        if !base.good.is_empty() && !base.good.iter().any(has_key) {
            let warning = format!("no element of a merge generator has the merge key {key:?}");
            evaluation.warnings.lock().insert(warning);
        }
    }

    for entry in later {
        let overrides = evaluation.child(entry, place).await;
        if !overrides.failures.is_empty() {
            // Any element may be missing its override, and would be deployed with wrong values.
            base.good.clear();
            base.failures.extend(overrides.failures);
            break;
        }
        for (key, position) in positions_by_key(&overrides.good, &spec.merge_keys)? {
            if let Some(element) = positions.get(&key).and_then(|at| base.good.get_mut(*at)) {
                element.params = element.params.overridden_by(&overrides.good[position].params);
            }
        }
    }
    Ok(base)
}

fn positions_by_key(
    elements: &[Element],
    keys: &[String],
) -> Result<HashMap<Value, usize>, GeneratorError> {
    let mut positions = HashMap::new();
    for (position, element) in elements.iter().enumerate() {
        let entry =
            |key: &String| (key.clone(), element.params.lookup(key).cloned().unwrap_or_default());
        let written: Value = keys.iter().map(entry).collect();
        // A list's float and a file's integer are one key.
        let mut key = written.clone();
        Integers::AsFloats.convert(&mut key);
        if let Some(earlier) = positions.insert(key, position) {
            let (earlier, later) = (&elements[earlier].name, &element.name);
            return Err(GeneratorError::invalid(format!(
                "{earlier} and {later} have the same merge keys: {written}"
            )));
        }
    }

    Ok(positions)
}
