//! From a set to its Applications. The controller, the API and the offline commands share this.

use std::{sync::Arc, time::Duration};

use argosy_cluster::Hub;
use argosy_model::names::annotation::FILTER;
use argosy_model::{Application, ApplicationSet, Config};
use argosy_scripts::budget::Budget;
use argosy_scripts::rhai::{Sandbox, Script};
use argosy_sources::Sources;

use crate::{
    Failure, GeneratorsOptions, Stage, blocking,
    element::{Element, check_bytes, check_count},
    error::GeneratorError,
    generator::{Evaluation, Kind, Memo, no_generator},
    scm::Transport,
    template::{Blueprint, Language},
};

/// Generates Applications without writing anything.
#[derive(Clone)]
pub struct Expander {
    pub(crate) sources: Sources,
    pub(crate) options: Arc<GeneratorsOptions>,
    pub(crate) transport: Transport,
    pub(crate) hub: Option<Hub>,
    /// The SCM provider generator has no field for it.
    pub(crate) bitbucket_cloud_api: String,
    calls_services: bool,
}

/// A set's Applications as generated, before their projects and destinations are checked.
#[derive(Debug, Default)]
pub struct Generated {
    pub applications: Vec<Application>,
    /// Unless this is empty, Applications may be missing.
    pub failures: Vec<Failure>,
}

/// The elements of all of a set's generators, not yet rendered.
#[derive(Default)]
pub(crate) struct Expansion {
    pub(crate) batches: Vec<Batch>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<String>,
}

/// The elements of one top-level generator, and the means to render them.
pub(crate) struct Batch {
    pub(crate) elements: Vec<Element>,
    field: String,
    blueprint: Blueprint,
    filter: Option<Script>,
}

impl Expander {
    /// An expander with no cluster. It still asks code hosts and plugins.
    pub fn new(sources: Sources, options: GeneratorsOptions) -> Self {
        let (options, transport) = (Arc::new(options), Transport::default());
        let bitbucket_cloud_api = "https://api.bitbucket.org/2.0".to_owned();
        Self { sources, options, transport, hub: None, bitbucket_cloud_api, calls_services: true }
    }

    /// Makes generators that need a code host or a plugin fail as [`Stage::Unavailable`].
    pub fn without_services(self) -> Self {
        Self { calls_services: false, ..self }
    }

    pub(crate) fn with_hub(self, hub: Hub) -> Self {
        Self { hub: Some(hub), ..self }
    }

    pub(crate) fn may_call(&self, service: &'static str) -> Result<(), GeneratorError> {
        if self.calls_services { Ok(()) } else { Err(GeneratorError::Offline(service)) }
    }

    pub async fn generate(&self, set: &ApplicationSet, config: &Config) -> Generated {
        let Expansion { batches, failures, .. } = self.expand(set, config, &Memo::default()).await;
        blocking(move || {
            let mut generated = Generated { applications: Vec::new(), failures };
            let budget = RenderBudget::start();
            for batch in &batches {
                for element in &batch.elements {
                    if let Err(failure) = budget.check() {
                        return Generated { applications: Vec::new(), failures: vec![failure] };
                    }
                    match batch.render(element) {
                        Ok(application) => generated.applications.extend(application),
                        Err(failure) => generated.failures.push(failure),
                    }
                }
            }
            generated
        })
        .await
    }

    /// Reads the stale leaves of `memo` again, and tells whether any gave something new.
    pub(crate) async fn catch_up(
        &self,
        set: &ApplicationSet,
        config: &Config,
        memo: &Memo,
    ) -> bool {
        let Ok(language) = Language::of(&set.spec) else { return false };
        memo.catch_up(&Evaluation::new(self, config, set, &language, memo)).await
    }

    pub(crate) async fn expand(
        &self,
        set: &ApplicationSet,
        config: &Config,
        memo: &Memo,
    ) -> Expansion {
        self.try_expand(set, config, memo).await.unwrap_or_else(|error| Expansion {
            failures: vec![Failure::of(format!("ApplicationSet {}", set.metadata.name), &error)],
            ..Expansion::default()
        })
    }

    async fn try_expand(
        &self,
        set: &ApplicationSet,
        config: &Config,
        memo: &Memo,
    ) -> Result<Expansion, GeneratorError> {
        let language = Language::of(&set.spec)?;
        let filter = set.metadata.annotation(FILTER).map(|text| Sandbox::new().compile(text));
        let filter =
            filter.transpose().map_err(|e| GeneratorError::invalid(format!("{FILTER}: {e}")))?;
        let evaluation = Evaluation::new(self, config, set, &language, memo);
        let (mut expansion, mut bytes) = (Expansion::default(), 0);
        for (index, entry) in set.spec.generators.iter().enumerate() {
            let field = format!("generators[{index}]");
            let kinds: Vec<_> = Kind::all(entry).collect();
            if kinds.is_empty() {
                expansion.failures.push(Failure::of(&field, &no_generator()));
            }
            for kind in kinds {
                let blueprint = Blueprint::compile(set, &language, kind.template())?;
                let elements = evaluation.root(kind, entry.selector.as_ref()).await;
                bytes += elements.bytes;
                check_bytes(bytes)?;

                let placed =
                    |f: Failure| Failure { subject: format!("{field}, {}", f.subject), ..f };
                expansion.failures.extend(elements.failures.into_iter().map(placed));
                let (field, filter) = (field.clone(), filter.clone());
                expansion.batches.push(Batch { elements: elements.good, field, blueprint, filter });
            }
            check_count(expansion.batches.iter().map(|batch| batch.elements.len()).sum())?;
        }

        expansion.warnings = evaluation.warnings.into_inner().into_iter().collect();
        Ok(expansion)
    }
}

/// What filtering and rendering all elements of a set may take.
pub(crate) struct RenderBudget(Budget);

impl RenderBudget {
    pub(crate) fn start() -> Self {
        Self(Budget::start(Duration::from_mins(2), 256))
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        self.0.check().map_err(|exhausted| {
            Failure::new(
                Stage::Rendering,
                "template",
                format!("its Applications together {exhausted}"),
            )
        })
    }
}

impl Batch {
    /// `None` if the set's filter leaves the element out.
    pub(crate) fn render(&self, element: &Element) -> Result<Option<Application>, Failure> {
        let failure = |cause: String| Failure::new(Stage::Rendering, self.subject(element), cause);
        if let Some(filter) = &self.filter {
            let params = element.params.map.clone().into();
            if !filter
                .test(&[("params", &params)])
                .map_err(|e| failure(format!("{FILTER}: {e}")))?
            {
                return Ok(None);
            }
        }

        self.blueprint.render(&element.params).map(Some).map_err(|error| failure(error.to_string()))
    }

    pub(crate) fn subject(&self, element: &Element) -> String {
        format!("{}, {}", self.field, element.name)
    }
}
