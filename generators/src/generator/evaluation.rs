//! One walk through a set's tree of generators.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    time::Instant,
};

use argosy_model::{ApplicationSet, ApplicationSetGenerator, Config, LabelSelector, RepoKey};
use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{Kind, Memo, Outside, clusters, list, matrix, merge};
use crate::{
    Expander,
    element::Elements,
    error::GeneratorError,
    params::Params,
    template::{Language, Scope, Tree},
};

/// How deeply matrix and merge generators may nest.
const MAX_DEPTH: usize = 20;
const MAX_TIME: std::time::Duration = std::time::Duration::from_mins(30);

pub(crate) struct Evaluation<'a> {
    pub(crate) expander: &'a Expander,
    pub(crate) config: &'a Config,
    pub(crate) set: &'a ApplicationSet,
    pub(super) language: &'a Language,
    pub(super) memo: &'a Memo,
    pub(super) started: Instant,
    /// The repositories whose refs this walk has listed already.
    pub(super) listed: tokio::sync::Mutex<HashSet<RepoKey>>,
    pub(crate) warnings: parking_lot::Mutex<BTreeSet<String>>,
}

/// Where in the tree a generator stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The parameters from the generators before it, in the matrices around it.
    pub(super) outer: &'a Params,
    pub(super) depth: usize,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(
        expander: &'a Expander,
        config: &'a Config,
        set: &'a ApplicationSet,
        language: &'a Language,
        memo: &'a Memo,
    ) -> Self {
        let (started, listed) = (Instant::now(), tokio::sync::Mutex::default());
        Self {
            expander,
            config,
            set,
            language,
            memo,
            started,
            listed,
            warnings: parking_lot::Mutex::default(),
        }
    }

    /// Each template has its limits, but a set runs one for each of its elements.
    pub(super) fn check_time(&self) -> Result<(), GeneratorError> {
        if self.started.elapsed() > MAX_TIME {
            let minutes = MAX_TIME.as_secs() / 60;
            return Err(GeneratorError::invalid(format!("generating took over {minutes} minutes")));
        }
        Ok(())
    }

    /// The elements of a top-level generator.
    pub(crate) async fn root(&self, kind: Kind<'_>, selector: Option<&LabelSelector>) -> Elements {
        self.selected(kind, selector, Place { outer: &Params::default(), depth: 0 }).await
    }

    /// The elements of a generator inside a matrix or merge.
    pub(super) fn child<'b>(
        &'b self,
        entry: &'b ApplicationSetGenerator,
        place: Place<'b>,
    ) -> BoxFuture<'b, Elements> {
        Box::pin(async move {
            let place = Place { depth: place.depth + 1, ..place };
            match Kind::only(entry) {
                Ok(kind) => self.selected(kind, entry.selector.as_ref(), place).await,
                Err(error) => Elements::failed("nested generator", &error),
            }
        })
    }

    async fn selected(
        &self,
        kind: Kind<'_>,
        selector: Option<&LabelSelector>,
        place: Place<'_>,
    ) -> Elements {
        let outcome = self.unselected(kind, place).await.and_then(|mut elements| {
            elements.check_size()?;
            selector.map_or(Ok(()), |selector| elements.select(selector))?;
            Ok(elements)
        });
        outcome
            .unwrap_or_else(|error| Elements::failed(&format!("{} generator", kind.name()), &error))
    }

    async fn unselected(
        &self,
        kind: Kind<'_>,
        place: Place<'_>,
    ) -> Result<Elements, GeneratorError> {
        if place.depth > MAX_DEPTH {
            return Err(GeneratorError::invalid(format!("it is nested over {MAX_DEPTH} deep")));
        }

        match kind {
            Kind::List(spec) => list::generate(spec, self.language.shape()),
            Kind::Matrix(spec) => matrix::generate(self, spec, place).await,
            Kind::Merge(spec) => merge::generate(self, spec, place).await,
            Kind::Outside(outside) => {
                let read = self.memo.elements(self, outside).await?;
                let elements = match outside {
                    Outside::Decisions(spec) => self.with_plain_values(read, &spec.values),
                    _ => self.with_values(read, outside.common().1, place.outer).await?,
                };
                Ok(match outside {
                    Outside::Clusters(spec) if spec.flat_list => clusters::flat_list(elements),
                    _ => elements,
                })
            }
        }
    }

    /// Adds a generator's `values`, which are templates over each element.
    async fn with_values(
        &self,
        read: Elements,
        values: &BTreeMap<String, String>,
        outer: &Params,
    ) -> Result<Elements, GeneratorError> {
        let tree = Tree::compile(self.language, "values", &json!(values))?;
        if tree.is_fixed() {
            return Ok(self.with_plain_values(read, values));
        }
        let mut elements = Elements::after(read.failures);
        for mut element in read.good {
            elements.check_size()?;
            self.check_time()?;
            tokio::task::yield_now().await;

            let rendered = tree.render(&Scope::new(&outer.overridden_by(&element.params)));
            let params = rendered.map(|values| {
                if let Value::Object(values) = values {
                    element.params.set_values(self.language.shape(), values);
                }
                element.params
            });
            elements.push(element.name, params.map_err(Into::into));
        }
        Ok(elements)
    }

    fn with_plain_values(
        &self,
        mut elements: Elements,
        values: &BTreeMap<String, String>,
    ) -> Elements {
        for element in &mut elements.good {
            let values = values.iter().map(|(key, value)| (key.clone(), value.as_str().into()));
            element.params.set_values(self.language.shape(), values.collect());
        }
        elements
    }
}
