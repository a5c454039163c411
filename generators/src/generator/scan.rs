//! Scanning a code host without losing anything.
//!
//! A scan is many requests. A list can shift between its pages, and a host can answer 404 for a
//! moment. So what a scan lacks is gone only if the scan right before it lacked that too.

use std::{collections::HashSet, time::Instant};

use argosy_model::{Application, PullRequestGenerator, ScmProviderGenerator};

use super::{Reading, pull_requests, repositories};
use crate::{element::Elements, error::GeneratorError};

const MOST_SCANS: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    PullRequests(&'a PullRequestGenerator),
    Repositories(&'a ScmProviderGenerator),
}

#[derive(Clone, Default)]
pub(super) struct Scanned {
    /// The names of the elements.
    pub(super) elements: HashSet<String>,
    /// The repositories that gave elements, or that did until they could no longer be read.
    pub(super) repositories: HashSet<String>,
}

pub(super) struct Scan {
    pub(super) elements: Elements,
    pub(super) repositories: HashSet<String>,
}

pub(super) async fn confirmed(
    reading: &mut Reading<'_>,
    subject: Subject<'_>,
) -> Result<Elements, GeneratorError> {
    // Nothing is known after a restart, but only a set with Applications has any to lose.
    let first = || (!reading.has_member(|_| true)).then(HashSet::new);
    let mut earlier = reading.trace.scanned.as_ref().map(|it| it.elements.clone()).or_else(first);

    for _ in 0..MOST_SCANS {
        let Scan { elements, repositories } = match subject {
            Subject::PullRequests(spec) => pull_requests::scan(reading, spec).await?,
            Subject::Repositories(spec) => repositories::scan(reading, spec).await?,
        };

        let names: HashSet<_> = elements.good.iter().map(|element| element.name.clone()).collect();
        if earlier.is_some_and(|earlier| earlier.is_subset(&names)) {
            reading.trace.scanned = Some(Scanned { elements: names, repositories });
            return Ok(elements);
        }
        (earlier, reading.rescan_since) = (Some(names), Some(Instant::now()));
    }
    Err(GeneratorError::invalid("its answers keep changing while they are read"))
}

impl Reading<'_> {
    /// Whether an Application of the set may have come from this repository.
    pub(super) fn may_have_used(&self, repository: &str) -> bool {
        if let Some(scanned) = &self.trace.scanned {
            return scanned.repositories.contains(repository);
        }

        let name = repository.to_lowercase();
        self.has_member(|app| {
            let mut urls = app.spec.sources().iter().map(|source| source.repo_url.to_lowercase());
            app.metadata.name.contains(&name) || urls.any(|url| url.contains(&name))
        })
    }

    /// Whether the last scan gave any element.
    pub(super) fn found_any(&self) -> bool {
        let scanned = self.trace.scanned.as_ref();
        scanned.is_some_and(|scanned| !scanned.elements.is_empty())
    }

    fn has_member(&self, test: impl Fn(&Application) -> bool) -> bool {
        let (set, hub) = (&self.evaluation.set.metadata, self.evaluation.expander.hub.as_ref());
        let is_member =
            |app: &Application| app.owning_set().is_some_and(|owner| owner.uid == set.uid);

        hub.is_some_and(|hub| {
            hub.members_of(&set.object_name()).iter().any(|app| is_member(app) && test(app))
        })
    }
}
