//! An Application's sources, as they are asked for and as they were found.

use super::{ContentId, Revision};
use crate::{Application, ApplicationSource, OperationState, RevisionHistory};

/// Sources, each with a branch, tag, range or commit. An empty one is the source's target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestedSources {
    pub sources: Vec<ApplicationSource>,
    pub revisions: Vec<String>,
    /// Whether status spells it with `sources` and `revisions`, even if there is one of each.
    pub plural: bool,
}

/// Sources that have been read, each at a revision that cannot move.
#[derive(Clone, Debug, PartialEq)]
pub struct ResolvedSources {
    resolved: RequestedSources,
    pub content: ContentId,
}

impl ResolvedSources {
    pub fn new(requested: RequestedSources, revisions: &[Revision], content: ContentId) -> Self {
        let revisions = revisions.iter().map(|revision| revision.as_str().to_owned()).collect();
        Self { resolved: RequestedSources { revisions, ..requested }, content }
    }

    /// The request that gives these very sources again.
    pub fn resolved(&self) -> &RequestedSources {
        &self.resolved
    }
}

impl RequestedSources {
    pub fn of_spec(app: &Application) -> Self {
        let plural = app.spec.has_multiple_sources() && app.spec.source_hydrator.is_none();
        Self { sources: app.spec.deployed_sources().into_owned(), revisions: Vec::new(), plural }
    }

    /// With each of these revisions that is not empty in place of its own.
    pub fn overridden_by(mut self, revisions: &[String]) -> Self {
        self.revisions.resize(self.sources.len(), String::new());
        for (own, given) in
            self.revisions.iter_mut().zip(revisions).filter(|(_, it)| !it.is_empty())
        {
            own.clone_from(given);
        }
        self
    }

    /// What the operation syncs: what it has resolved, or else what it asks for.
    pub fn of_operation(state: &OperationState, app: &Application) -> Self {
        if let Some(resolved) = Self::recorded_in(state) {
            return resolved;
        }
        let Some(request) = &state.operation.sync else { return Self::of_spec(app) };

        let mut requested = match (&request.source, &request.sources[..]) {
            (Some(source), []) => Self { sources: vec![source.clone()], ..Self::default() },
            (None, []) => Self::of_spec(app),
            (_, sources) => Self { sources: sources.to_vec(), plural: true, ..Self::default() },
        };
        requested.revisions = if requested.plural {
            request.revisions.clone()
        } else {
            vec![request.revision.clone()]
        };
        requested
    }

    pub fn recorded_in(state: &OperationState) -> Option<Self> {
        let result = state.sync_result.as_ref()?;
        Self::read((&result.source, &result.sources), (&result.revision, &result.revisions))
    }

    pub fn deployed_by(entry: &RevisionHistory) -> Option<Self> {
        Self::read((&entry.source, &entry.sources), (&entry.revision, &entry.revisions))
    }

    /// What the status was compared with.
    pub fn of_status(app: &Application) -> Option<Self> {
        let (sync, compared) = (&app.status.sync, &app.status.sync.compared_to);
        Self::read((&compared.source, &compared.sources), (&sync.revision, &sync.revisions))
    }

    fn read(
        (source, sources): (&ApplicationSource, &[ApplicationSource]),
        (revision, revisions): (&str, &[String]),
    ) -> Option<Self> {
        if sources.is_empty() {
            let (sources, revisions) = (vec![source.clone()], vec![revision.to_owned()]);
            (!source.repo_url.is_empty()).then_some(Self { sources, revisions, plural: false })
        } else {
            Some(Self { sources: sources.to_vec(), revisions: revisions.to_vec(), plural: true })
        }
    }

    /// The values of a `source` and a `sources` field.
    pub fn source_fields(&self) -> (ApplicationSource, Vec<ApplicationSource>) {
        self.as_fields(&self.sources)
    }

    /// The values of a `revision` and a `revisions` field.
    pub fn revision_fields(&self) -> (String, Vec<String>) {
        self.as_fields(&self.revisions)
    }

    pub fn as_fields<T: Clone + Default>(&self, each: &[T]) -> (T, Vec<T>) {
        if self.plural {
            (T::default(), each.to_vec())
        } else {
            (each.first().cloned().unwrap_or_default(), Vec::new())
        }
    }
}

impl Application {
    /// Whether the status is that of the spec as it is now.
    pub fn is_compared_with_spec(&self) -> bool {
        let compared = &self.status.sync.compared_to;
        let (source, sources) = RequestedSources::of_spec(self).source_fields();

        (&compared.source, &compared.sources, &compared.destination)
            == (&source, &sources, &self.spec.destination)
    }
}
