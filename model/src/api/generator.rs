//! The generators of an ApplicationSet, apart from those that ask a hosting service.
//!
//! In each, `template` overrides parts of the set's template, `values` adds parameters, and
//! `requeue_after_seconds` says how often to look again.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{ApplicationSetTemplate, PullRequestGenerator, ScmProviderGenerator};
use crate::LabelSelector;

api_types! {
    /// Exactly one generator, and optionally a selector.
    pub struct ApplicationSetGenerator {
        /// One result for each element of a list.
        list: Option<Box<ListGenerator>>,
        /// One result for each registered cluster.
        clusters: Option<Box<ClusterGenerator>>,
        /// One result for each matching folder or file in Git.
        git: Option<Box<GitGenerator>>,
        /// One result for each repository of an organisation.
        scm_provider: Option<Box<ScmProviderGenerator>>,
        /// One result for each open pull request.
        pull_request: Option<Box<PullRequestGenerator>>,
        /// One result for each cluster that another resource's status lists.
        cluster_decision_resource: Option<Box<DuckTypeGenerator>>,
        /// The results of an HTTP service.
        plugin: Option<Box<PluginGenerator>>,
        /// Every combination of the results of two `generators`.
        matrix: Option<Box<MatrixGenerator>> [Opaque],
        /// The results of the first of `generators`, overridden where `mergeKeys` match.
        merge: Option<Box<MergeGenerator>> [Opaque],
        /// Keeps only results whose parameters match.
        selector: Option<LabelSelector>,
    }

    pub struct ListGenerator {
        elements: Vec<Value>,
        /// More elements, as YAML text.
        elements_yaml: String,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct ClusterGenerator {
        /// Matches the labels of cluster Secrets.
        selector: LabelSelector,
        /// Gives one result that lists all the clusters.
        flat_list: bool,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct GitGenerator {
        repo_url: String as "repoURL" [Required],
        revision: String [Required],
        directories: Vec<GitDirectoryGeneratorItem>,
        files: Vec<GitFileGeneratorItem>,
        /// Keeps the path parameters of two Git generators apart.
        path_param_prefix: String,
        requeue_after_seconds: Option<i64>,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct GitDirectoryGeneratorItem {
        /// A glob.
        path: String [Required],
        /// Drops what matches, wherever the entry stands in the list.
        exclude: bool,
    }

    pub struct DuckTypeGenerator {
        /// A ConfigMap that says which kind to read and where its list is.
        config_map_ref: String [Required],
        name: String,
        label_selector: LabelSelector,
        requeue_after_seconds: Option<i64>,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct PluginGenerator {
        /// A ConfigMap with the service's URL and token.
        config_map_ref: PluginConfigMapRef [Required],
        input: PluginInput,
        requeue_after_seconds: Option<i64>,
        values: BTreeMap<String, String>,
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct PluginConfigMapRef {
        name: String [Required],
    }

    pub struct PluginInput {
        parameters: BTreeMap<String, Value>,
    }

    pub struct MatrixGenerator {
        generators: Vec<ApplicationSetGenerator> [Required],
        template: ApplicationSetTemplate [Opaque],
    }

    pub struct MergeGenerator {
        generators: Vec<ApplicationSetGenerator> [Required],
        merge_keys: Vec<String> [Required],
        template: ApplicationSetTemplate [Opaque],
    }
}

/// Files are picked in the same way as folders.
pub type GitFileGeneratorItem = GitDirectoryGeneratorItem;
