//! Every combination of several generators' elements. Each generator is itself a template over
//! the combination of those before it.

use std::sync::{Arc, LazyLock};

use argosy_model::{ApplicationSetGenerator, MatrixGenerator, parse_value};
use futures::{FutureExt, StreamExt, stream};
use regex::Regex;
use serde_json::json;

use super::{Evaluation, evaluation::Place, memo::CONCURRENT_READS};
use crate::{
    Failure,
    element::{Element, Elements, check_count},
    error::GeneratorError,
    params::{Params, Shape},
    template::{Scope, Tree},
};

/// The fields of a generator that are rendered again with more parameters: its `values`, and the
/// later generators of a matrix inside it.
static RENDERED_AGAIN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let values = r"(^|\]\.)(clusters|git|plugin|pullRequest|scmProvider)\.values\.";
    Regex::new(&format!(r"{values}|(^|\]\.)matrix\.generators\[[1-9]")).ok()
});

pub(super) async fn generate(
    evaluation: &Evaluation<'_>,
    spec: &MatrixGenerator,
    place: Place<'_>,
) -> Result<Elements, GeneratorError> {
    let Some((first, later @ [_, ..])) = spec.generators.split_first() else {
        return Err(GeneratorError::invalid("it needs at least two generators"));
    };

    let mut combined = evaluation.child(first, place).await;
    for entry in later {
        if !combined.good.is_empty() {
            combined = multiply(evaluation, combined, entry, place).await?;
        }
    }

    Ok(combined)
}

async fn multiply(
    evaluation: &Evaluation<'_>,
    left: Elements,
    entry: &ApplicationSetGenerator,
    place: Place<'_>,
) -> Result<Elements, GeneratorError> {
    let shape = evaluation.language.shape();
    let tree = compile(evaluation, entry)?;
    let mut product = Elements::after(left.failures);
    if tree.is_fixed() {
        let right = evaluation.child(entry, place).await;
        check_count(left.good.len().saturating_mul(right.good.len()))?;
        left.good.iter().try_for_each(|element| combine(element, &right, shape, &mut product))?;
        product.failures.extend(right.failures);
        return Ok(product);
    }

    let tree = Arc::new(tree);
    let mut rights = stream::iter(left.good)
        .map(|element| bound_to(evaluation, tree.clone(), entry, element, place).boxed())
        .boxed()
        .buffered(CONCURRENT_READS);

    while let Some((element, right)) = rights.next().await {
        check_count(product.good.len() + product.failures.len() + right.good.len())?;
        evaluation.check_time()?;
        combine(&element, &right, shape, &mut product)?;
        let in_context =
            |f: Failure| Failure { subject: format!("{}, {}", element.name, f.subject), ..f };
        product.failures.extend(right.failures.into_iter().map(in_context));
        tokio::task::consume_budget().await;
    }

    Ok(product)
}

/// A generator as a template. Its post selector is not part of that.
fn compile(
    evaluation: &Evaluation,
    entry: &ApplicationSetGenerator,
) -> Result<Tree, GeneratorError> {
    let unselected = json!(ApplicationSetGenerator { selector: None, ..entry.clone() });
    let again = |field: &str| RENDERED_AGAIN.as_ref().is_some_and(|fields| fields.is_match(field));
    Ok(Tree::compile_early(evaluation.language, "", &unselected, &again)?)
}

/// The elements of the generator that `tree` gives for one element on its left.
async fn bound_to(
    evaluation: &Evaluation<'_>,
    tree: Arc<Tree>,
    entry: &ApplicationSetGenerator,
    left: Element,
    place: Place<'_>,
) -> (Element, Elements) {
    let outer = left.params.overridden_by(place.outer);
    let right = match bind(&tree, entry, &outer) {
        Ok(bound) => evaluation.child(&bound, Place { outer: &outer, ..place }).await,
        Err(error) => Elements::failed("matrix generator", &error),
    };
    (left, right)
}

fn bind(
    tree: &Tree,
    entry: &ApplicationSetGenerator,
    params: &Params,
) -> Result<ApplicationSetGenerator, GeneratorError> {
    let bound = parse_value(tree.render(&Scope::new(params))?).map_err(GeneratorError::invalid)?;
    Ok(ApplicationSetGenerator { selector: entry.selector.clone(), ..bound })
}

/// Where two generators give one parameter the earlier wins, but flat parameters must agree.
fn combine(
    left: &Element,
    right: &Elements,
    shape: Shape,
    product: &mut Elements,
) -> Result<(), GeneratorError> {
    for right in &right.good {
        let differs = |key: &&String| {
            right.params.map.get(*key).is_some_and(|v| Some(v) != left.params.map.get(*key))
        };
        let params = match left.params.map.keys().find(|key| shape == Shape::Flat && differs(key)) {
            None => Ok(right.params.overridden_by(&left.params)),
            Some(key) => {
                Err(GeneratorError::invalid(format!("both give {key}, with different values")))
            }
        };
        product.push(format!("{}, {}", left.name, right.name), params);
        product.check_size()?;
    }

    Ok(())
}
