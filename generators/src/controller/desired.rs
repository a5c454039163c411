//! Renders the elements that are new, and checks the Applications that they give.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use argosy_cluster::Hub;
use argosy_model::{Application, ApplicationSet, Config, error_chain};

use crate::{
    Failure, Stage,
    decide::{controller_of, is_object_name},
    expander::{Expansion, RenderBudget},
};

/// Keyed, so that nobody can write two elements that pass for one.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// An Application that is known to be what an element gives.
#[derive(Clone, Copy)]
pub(super) struct Settled {
    pub(super) element: u64,
    pub(super) fingerprint: u64,
}

/// A freshly rendered Application.
pub(super) struct Candidate {
    pub(super) element: u64,
    pub(super) application: Application,
}

#[derive(Default)]
pub(super) struct Desired {
    /// Of every Application that was generated, valid or not.
    pub(super) names: HashSet<String>,
    /// Those whose elements are unchanged, and so were not rendered.
    pub(super) settled: HashMap<String, Settled>,
    pub(super) candidates: Vec<Candidate>,
    pub(super) failures: Vec<Failure>,
}

impl Desired {
    pub(super) fn render(expansion: Expansion, settled: HashMap<String, Settled>) -> Self {
        let known: HashMap<_, _> =
            settled.into_iter().map(|(name, entry)| (entry.element, (name, entry))).collect();
        let mut desired = Self { failures: expansion.failures, ..Self::default() };
        let (mut twins, budget) = (HashSet::new(), RenderBudget::start());
        for (index, mut batch) in expansion.batches.into_iter().enumerate() {
            for element in std::mem::take(&mut batch.elements) {
                if let Err(failure) = budget.check() {
                    return Self { failures: vec![failure], ..Self::default() };
                }

                let digest = HASHER.hash_one((index, &element.params));
                let name = if let Some((name, entry)) = known.get(&digest) {
                    desired.settled.insert(name.clone(), *entry);
                    Some(name.clone())
                } else {
                    desired.add(digest, batch.render(&element))
                };
                if let Some(name) = name.and_then(|name| desired.names.replace(name)) {
                    let cause = format!("another element also gives the name {name}");
                    desired.failures.push(Failure::new(
                        Stage::Validating,
                        batch.subject(&element),
                        cause,
                    ));
                    twins.insert(name);
                }
            }
        }
        // Neither twin wins, or a new element could take over another's Application.
        desired.settled.retain(|name, _| !twins.contains(name));
        desired
            .candidates
            .retain(|candidate| !twins.contains(&candidate.application.metadata.name));
        desired
    }

    fn add(
        &mut self,
        element: u64,
        rendered: Result<Option<Application>, Failure>,
    ) -> Option<String> {
        let application = rendered.map_err(|failure| self.failures.push(failure)).ok()??;
        let name = application.metadata.name.clone();
        self.candidates.push(Candidate { element, application });
        Some(name)
    }

    /// Turns the candidates that must not be written into failures.
    pub(super) fn validate(&mut self, hub: &Hub, config: &Config, set: &ApplicationSet) {
        self.candidates.retain(|Candidate { application, .. }| {
            let Err(cause) = check(application, hub, config, set) else { return true };
            let subject = format!("Application {:?}", application.metadata.name);
            self.failures.push(Failure::new(Stage::Validating, subject, cause));
            false
        });
    }
}

fn check(
    application: &Application,
    hub: &Hub,
    config: &Config,
    set: &ApplicationSet,
) -> Result<(), String> {
    if !is_object_name(&application.metadata.name) {
        return Err("a name is at most 253 lower-case letters, digits, `-` and `.`".to_owned());
    }

    hub.project(&application.spec.project).map_err(|error| error.to_string())?;
    config.cluster_for(&application.spec.destination).map_err(|error| error_chain(&error))?;
    let live = hub.applications().get(&application.metadata.object_name());

    // A set of this name, restored from a backup, has another UID but the same Applications.
    let ours = |live: &&Application| {
        live.owning_set().is_some_and(|owner| owner.name == set.metadata.name)
    };
    match live.as_deref().filter(|live| !ours(live)).and_then(controller_of) {
        Some(owner) => Err(format!("it already belongs to {} {}", owner.kind, owner.name)),
        None => Ok(()),
    }
}
