//! A template that is filled in once for each result of its generators.

use std::collections::BTreeMap;

use super::{
    ApplicationSetGenerator, ApplicationSpec, HealthStatus, IntOrString, ObjectMeta,
    ResourceStatus, Time,
};

api_types! {
    /// Creates, updates and deletes Applications from a template.
    pub struct ApplicationSet {
        metadata: ObjectMeta [Required],
        /// The desired Applications.
        spec: ApplicationSetSpec [Required],
        /// What was last observed and done.
        status: ApplicationSetStatus,
    }

    pub struct ApplicationSetSpec {
        /// Each yields sets of parameters, and each set becomes an Application.
        generators: Vec<ApplicationSetGenerator> [Required],
        template: ApplicationSetTemplate [Required],
        /// A Go template whose output is merged into each Application.
        template_patch: Option<String>,
        /// Uses Go templates in place of `{{param}}` substitution.
        go_template: bool,
        /// Options such as `missingkey=error`.
        go_template_options: Vec<String>,
        sync_policy: Option<ApplicationSetSyncPolicy>,
        /// The order in which Applications are synced and deleted.
        strategy: Option<ApplicationSetStrategy>,
        /// Labels and annotations that others may set on the Applications.
        preserved_fields: Option<ApplicationPreservedFields>,
        /// Fields that others may change in the Applications.
        ignore_application_differences: Vec<ApplicationSetResourceIgnoreDifferences>,
        /// Has no effect: selectors of nested generators always apply.
        apply_nested_selectors: bool,
    }

    pub struct ApplicationSetTemplate {
        metadata: ApplicationSetTemplateMeta [Required],
        spec: ApplicationSpec [Required],
    }

    pub struct ApplicationSetTemplateMeta {
        name: String,
        namespace: String,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
        finalizers: Vec<String>,
    }

    pub struct ApplicationSetSyncPolicy {
        /// Leaves an Application's objects in place when it is deleted.
        preserve_resources_on_deletion: bool,
        /// create-only, create-update, create-delete or sync.
        applications_sync: Option<String>,
    }

    pub struct ApplicationSetStrategy {
        /// AllAtOnce or RollingSync.
        kind: String as "type",
        rolling_sync: Option<ApplicationSetRolloutStrategy>,
        /// AllAtOnce or Reverse.
        deletion_order: String,
    }

    pub struct ApplicationSetRolloutStrategy {
        steps: Vec<ApplicationSetRolloutStep>,
    }

    pub struct ApplicationSetRolloutStep {
        /// Picks the step's Applications by their labels.
        match_expressions: Vec<ApplicationMatchExpression>,
        /// How many of them, or what percentage, may sync at once.
        max_update: Option<IntOrString>,
    }

    pub struct ApplicationMatchExpression {
        key: String,
        /// In or NotIn.
        operator: String,
        values: Vec<String>,
    }

    pub struct ApplicationPreservedFields {
        annotations: Vec<String>,
        labels: Vec<String>,
    }

    pub struct ApplicationSetResourceIgnoreDifferences {
        /// Empty means every Application.
        name: String,
        json_pointers: Vec<String>,
        jq_path_expressions: Vec<String>,
    }

    pub struct ApplicationSetStatus {
        conditions: Vec<ApplicationSetCondition>,
        /// Each Application's place in a rolling sync.
        application_status: Vec<ApplicationSetApplicationStatus>,
        /// The generated Applications. A long list is cut short.
        resources: Vec<ResourceStatus>,
        /// How many Applications there are in all.
        resources_count: i64,
        health: HealthStatus,
    }

    pub struct ApplicationSetCondition {
        kind: String as "type" [Required],
        /// True, False or Unknown.
        status: String [Required],
        reason: String [Required],
        message: String [Required],
        last_transition_time: Option<Time>,
    }

    pub struct ApplicationSetApplicationStatus {
        application: String [Required],
        /// Waiting, Pending, Progressing or Healthy.
        status: String [Required],
        message: String [Required],
        step: String [Required],
        target_revisions: Vec<String> [Required],
        last_transition_time: Option<Time>,
    }
}
