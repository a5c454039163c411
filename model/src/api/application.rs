//! What an Application asks for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{
    ApplicationSource, ApplicationStatus, ObjectMeta, Operation, OwnerReference, RetryStrategy,
    SourceHydrator,
};

api_types! {
    /// Manifests from one or more sources, kept in step with one destination.
    pub struct Application {
        metadata: ObjectMeta [Required],
        /// The desired state.
        spec: ApplicationSpec [Required],
        /// What was last observed and done.
        status: ApplicationStatus,
        /// A request to sync. It is removed when the sync ends.
        operation: Option<Box<Operation>>,
    }

    pub struct ApplicationSpec {
        /// Where the manifests come from. Ignored when `sources` is set.
        source: Option<ApplicationSource>,
        /// Several sources, rendered together. Of two objects with one name, the later wins.
        sources: Vec<ApplicationSource>,
        /// Renders a source into a Git branch, and syncs from that branch.
        source_hydrator: Option<Box<SourceHydrator>>,
        /// The cluster and default namespace to deploy to.
        destination: ApplicationDestination [Required],
        /// The AppProject whose rules apply.
        project: String [Required],
        /// When and how to sync.
        sync_policy: Option<SyncPolicy>,
        /// Fields whose differences are not drift.
        ignore_differences: Vec<ResourceIgnoreDifferences>,
        /// Notes and links to show with the Application.
        info: Vec<Info>,
        /// How many syncs the history keeps. The default is 10.
        revision_history_limit: Option<i64>,
    }

    pub struct ApplicationDestination {
        /// The cluster's API URL. Give this or `name`.
        server: String,
        /// The cluster's name. Give this or `server`.
        name: String,
        /// The namespace of objects that name none.
        namespace: String,
    }

    pub struct SyncPolicy {
        /// Syncs without being asked.
        automated: Option<SyncPolicyAutomated>,
        /// Options such as `CreateNamespace=true`.
        sync_options: Vec<String>,
        /// How a failed automated sync is retried.
        retry: Option<RetryStrategy>,
        /// Labels and annotations for a namespace made by `CreateNamespace=true`.
        managed_namespace_metadata: Option<ManagedNamespaceMetadata>,
    }

    pub struct SyncPolicyAutomated {
        /// False switches automation off while keeping its settings.
        enabled: Option<bool>,
        /// Deletes objects that have left the source.
        prune: Option<bool>,
        /// Undoes changes made in the cluster.
        self_heal: Option<bool>,
        /// Lets pruning delete the Application's last object.
        allow_empty: Option<bool>,
    }

    pub struct ManagedNamespaceMetadata {
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
    }

    pub struct ResourceIgnoreDifferences {
        group: String,
        kind: String [Required],
        /// Empty means every name.
        name: String,
        /// Empty means every namespace.
        namespace: String,
        /// Fields to ignore, as RFC 6901 pointers.
        json_pointers: Vec<String>,
        /// Fields to ignore, as jq paths.
        jq_path_expressions: Vec<String>,
        /// Field managers whose fields are ignored.
        managed_fields_managers: Vec<String>,
    }

    pub struct Info {
        name: String [Required],
        value: String [Required],
    }
}

impl Application {
    /// The name in tracking marks and Helm releases, unique across namespaces.
    pub fn instance_name(&self, control_namespace: &str) -> String {
        self.joined_name(control_namespace, '_')
    }

    /// The name that users see: `name`, or `namespace/name` outside the control namespace.
    pub fn qualified_name(&self, control_namespace: &str) -> String {
        self.joined_name(control_namespace, '/')
    }

    /// The ApplicationSet that manages it.
    pub fn owning_set(&self) -> Option<&OwnerReference> {
        let mut owners = self.metadata.owner_references.iter();
        owners.find(|owner| owner.controller == Some(true) && owner.kind == "ApplicationSet")
    }

    fn joined_name(&self, control_namespace: &str, separator: char) -> String {
        let ObjectMeta { namespace, name, .. } = &self.metadata;
        if namespace.is_empty() || namespace == control_namespace {
            name.clone()
        } else {
            format!("{namespace}{separator}{name}")
        }
    }
}

impl ApplicationSpec {
    /// `sources`, or else `source`. Those of a hydrator are not among them.
    pub fn sources(&self) -> &[ApplicationSource] {
        if self.has_multiple_sources() { &self.sources } else { self.source.as_slice() }
    }

    /// What its authors edit: with a hydrator, the dry source.
    pub fn dry_sources(&self) -> Cow<'_, [ApplicationSource]> {
        match &self.source_hydrator {
            Some(hydrator) => vec![hydrator.source_to_render()].into(),
            None => self.sources().into(),
        }
    }

    /// What it deploys: with a hydrator, the branch that the hydrator writes to.
    pub fn deployed_sources(&self) -> Cow<'_, [ApplicationSource]> {
        match &self.source_hydrator {
            Some(hydrator) => vec![hydrator.source_to_sync()].into(),
            None => self.sources().into(),
        }
    }

    /// Whether the `sources` form is in use, even with one entry.
    pub fn has_multiple_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    /// The project's name, where an empty one means `default`.
    pub fn project_name(&self) -> &str {
        if self.project.is_empty() { "default" } else { &self.project }
    }

    pub fn managed_namespace_metadata(&self) -> Option<&ManagedNamespaceMetadata> {
        self.sync_policy.as_ref()?.managed_namespace_metadata.as_ref()
    }

    /// The automation policy, if there is one and it is switched on.
    pub fn automation(&self) -> Option<&SyncPolicyAutomated> {
        self.sync_policy.as_ref()?.automated.as_ref().filter(|policy| policy.enabled != Some(false))
    }
}

impl SyncPolicyAutomated {
    pub fn prunes(&self) -> bool {
        self.prune == Some(true)
    }

    pub fn self_heals(&self) -> bool {
        self.self_heal == Some(true)
    }

    pub fn allows_empty(&self) -> bool {
        self.allow_empty == Some(true)
    }
}
