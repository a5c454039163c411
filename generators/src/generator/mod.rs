//! The generators. Matrix and merge combine others; all the rest are leaves, one file each.

mod clusters;
mod decisions;
mod evaluation;
mod git;
mod list;
mod matrix;
mod memo;
mod merge;
mod path_patterns;
mod plugin;
mod pull_requests;
mod reading;
mod repositories;
mod scan;

use std::collections::BTreeMap;

use argosy_model::{
    ApplicationSetGenerator, ApplicationSetTemplate, ClusterGenerator, DuckTypeGenerator,
    GitGenerator, ListGenerator, MatrixGenerator, MergeGenerator, PluginGenerator,
    PullRequestGenerator, ScmProviderGenerator,
};

pub(crate) use self::{
    clusters::registrations,
    evaluation::Evaluation,
    memo::{Input, Memo},
    reading::Reading,
};
use crate::error::GeneratorError;

/// The one generator that an entry of a `generators` list holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    List(&'a ListGenerator),
    Matrix(&'a MatrixGenerator),
    Merge(&'a MergeGenerator),
    Outside(Outside<'a>),
}

/// A generator that reads something other than the set.
#[derive(Clone, Copy)]
pub(crate) enum Outside<'a> {
    Clusters(&'a ClusterGenerator),
    Git(&'a GitGenerator),
    Repositories(&'a ScmProviderGenerator),
    Decisions(&'a DuckTypeGenerator),
    PullRequests(&'a PullRequestGenerator),
    Plugin(&'a PluginGenerator),
}

impl<'a> Kind<'a> {
    /// Every generator of an entry. Only a top-level entry may hold several.
    pub(crate) fn all(entry: &'a ApplicationSetGenerator) -> impl Iterator<Item = Self> {
        let outside = [
            entry.clusters.as_deref().map(Outside::Clusters),
            entry.git.as_deref().map(Outside::Git),
            entry.scm_provider.as_deref().map(Outside::Repositories),
            entry.cluster_decision_resource.as_deref().map(Outside::Decisions),
            entry.pull_request.as_deref().map(Outside::PullRequests),
            entry.plugin.as_deref().map(Outside::Plugin),
        ];

        (entry.list.as_deref().map(Self::List).into_iter())
            .chain(outside.into_iter().flatten().map(Self::Outside))
            .chain(entry.matrix.as_deref().map(Self::Matrix))
            .chain(entry.merge.as_deref().map(Self::Merge))
    }

    fn only(entry: &'a ApplicationSetGenerator) -> Result<Self, GeneratorError> {
        let mut kinds = Self::all(entry);
        match (kinds.next(), kinds.next()) {
            (Some(kind), None) => Ok(kind),
            (None, _) => Err(no_generator()),
            (Some(first), Some(second)) => Err(GeneratorError::invalid(format!(
                "one entry holds both {} and {}: give each its own",
                first.name(),
                second.name()
            ))),
        }
    }

    /// The generator's field in an entry.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::List(_) => "list",
            Self::Matrix(_) => "matrix",
            Self::Merge(_) => "merge",
            Self::Outside(Outside::Clusters(_)) => "clusters",
            Self::Outside(Outside::Git(_)) => "git",
            Self::Outside(Outside::Repositories(_)) => "scmProvider",
            Self::Outside(Outside::Decisions(_)) => "clusterDecisionResource",
            Self::Outside(Outside::PullRequests(_)) => "pullRequest",
            Self::Outside(Outside::Plugin(_)) => "plugin",
        }
    }

    pub(crate) fn template(self) -> &'a ApplicationSetTemplate {
        match self {
            Self::List(spec) => &spec.template,
            Self::Matrix(spec) => &spec.template,
            Self::Merge(spec) => &spec.template,
            Self::Outside(outside) => outside.common().0,
        }
    }

    /// Whether this, or a generator inside it, lists pull requests.
    pub(crate) fn reads_pull_requests(self) -> bool {
        let children = match self {
            Self::Matrix(spec) => &spec.generators,
            Self::Merge(spec) => &spec.generators,
            leaf => return matches!(leaf, Self::Outside(Outside::PullRequests(_))),
        };
        children.iter().flat_map(Self::all).any(Self::reads_pull_requests)
    }
}

impl<'a> Outside<'a> {
    /// `template`, `values` and `requeueAfterSeconds`.
    fn common(self) -> (&'a ApplicationSetTemplate, &'a BTreeMap<String, String>, Option<i64>) {
        match self {
            Self::Clusters(spec) => (&spec.template, &spec.values, None),
            Self::Git(spec) => (&spec.template, &spec.values, spec.requeue_after_seconds),
            Self::Repositories(spec) => (&spec.template, &spec.values, spec.requeue_after_seconds),
            Self::Decisions(spec) => (&spec.template, &spec.values, spec.requeue_after_seconds),
            Self::PullRequests(spec) => (&spec.template, &spec.values, spec.requeue_after_seconds),
            Self::Plugin(spec) => (&spec.template, &spec.values, spec.requeue_after_seconds),
        }
    }

    /// An entry that holds only what decides this generator's reading.
    fn to_entry(self) -> ApplicationSetGenerator {
        macro_rules! entry {
            ($field:ident, $spec:ident) => {{
                let mut spec = Box::new($spec.clone());
                spec.values.clear();
                spec.template = ApplicationSetTemplate::default();
                ApplicationSetGenerator { $field: Some(spec), ..Default::default() }
            }};
        }

        match self {
            Self::Clusters(spec) => entry!(clusters, spec),
            Self::Git(spec) => entry!(git, spec),
            Self::Repositories(spec) => entry!(scm_provider, spec),
            Self::Decisions(spec) => entry!(cluster_decision_resource, spec),
            Self::PullRequests(spec) => entry!(pull_request, spec),
            Self::Plugin(spec) => entry!(plugin, spec),
        }
    }
}

pub(crate) fn no_generator() -> GeneratorError {
    GeneratorError::invalid(
        "an entry holds none of list, clusters, git, scmProvider, pullRequest, \
         clusterDecisionResource, plugin, matrix and merge",
    )
}

#[cfg(test)]
mod tests;
