//! Calls about an Application itself.

use argosy_model::{
    Application, ApplicationSpec, Info, ObjectName, RetryStrategy, SyncOperationResource,
    SyncStrategy, Time,
};

use super::{
    ApplicationPodLogsQuery, ApplicationResourceDeleteRequest, ApplicationResourceEventsQuery,
    ApplicationResourcePatchRequest, ApplicationResourceRequest, ApplicationServerSideDiffQuery,
    ResourceActionRunRequest, ResourceActionRunRequestV2, ResourcesQuery, Whole,
};
use crate::wire::describe_messages;

describe_messages! {
    pub struct ApplicationQuery {
        1 name: String,
        2 refresh: Option<String>,
        3 projects: Vec<String>,
        4 resource_version: String,
        5 selector: String,
        6 repo: String,
        7 app_namespace: String,
        8 project: Vec<String>,
        100 fields: String,
    }

    pub struct ApplicationWatchEvent {
        1 kind: String as "type",
        2 application: Whole<Application>,
    }

    /// For the calls that need no more than that.
    pub struct ApplicationName {
        1 name: String,
        2 app_namespace: String,
        3 project: String,
    }

    pub struct ApplicationCreateRequest {
        1 application: Option<Application>,
        2 upsert: bool,
        3 validate: Option<bool>,
    }

    pub struct ApplicationUpdateRequest {
        1 application: Option<Application>,
        2 validate: Option<bool>,
        3 project: String,
    }

    pub struct ApplicationUpdateSpecRequest {
        1 name: String,
        2 spec: Option<ApplicationSpec>,
        3 validate: Option<bool>,
        4 app_namespace: String,
        5 project: String,
    }

    pub struct ApplicationPatchRequest {
        1 name: String,
        2 patch: String,
        3 patch_type: String,
        5 app_namespace: String,
        6 project: String,
    }

    pub struct ApplicationDeleteRequest {
        1 name: String,
        2 cascade: Option<bool>,
        3 propagation_policy: String,
        4 app_namespace: String,
        5 project: String,
    }

    pub struct ApplicationSyncRequest {
        1 name: String,
        2 revision: String,
        3 dry_run: bool,
        4 prune: bool,
        5 strategy: Option<SyncStrategy>,
        7 resources: Vec<SyncOperationResource>,
        8 manifests: Vec<String>,
        9 infos: Vec<Info>,
        10 retry_strategy: Option<RetryStrategy>,
        11 sync_options: Option<SyncOptions>,
        12 app_namespace: String,
        13 project: String,
        14 source_positions: Vec<i64>,
        15 revisions: Vec<String>,
    }

    pub struct SyncOptions {
        1 items: Vec<String>,
    }

    pub struct ApplicationRollbackRequest {
        1 name: String,
        2 id: i64,
        3 dry_run: bool,
        4 prune: bool,
        6 app_namespace: String,
        7 project: String,
    }

    pub struct ApplicationSyncWindowsResponse {
        1 active_windows: Vec<ApplicationSyncWindow> [Always],
        2 assigned_windows: Vec<ApplicationSyncWindow> [Always],
        3 can_sync: bool [Always],
    }

    pub struct ApplicationSyncWindow {
        1 kind: String [Always],
        2 schedule: String [Always],
        3 duration: String [Always],
        4 manual_sync: bool [Always],
    }

    pub struct RevisionMetadataQuery {
        1 name: String,
        2 revision: String,
        3 app_namespace: String,
        4 project: String,
        5 source_index: i64,
        6 version_id: Option<i64>,
    }

    pub struct RevisionMetadata {
        1 author: String,
        2 date: Option<Time>,
        3 tags: Vec<String>,
        4 message: String,
    }

    pub struct ApplicationManifestQuery {
        1 name: String,
        2 revision: String,
        3 app_namespace: String,
        4 project: String,
        5 source_positions: Vec<i64>,
        6 revisions: Vec<String>,
        7 no_cache: bool,
    }

    pub struct ManifestResponse {
        1 manifests: Vec<String> [Always],
    }
}

/// A request about one Application.
pub(crate) trait NamesApplication {
    /// Its namespace and name. An empty namespace is the control namespace.
    fn application(&self) -> (&str, &str);

    /// The projects that the caller says it is in.
    fn projects(&self) -> Vec<&str>;
}

/// A request that the pages make.
pub(crate) trait About {
    fn about(application: &ObjectName) -> Self;
}

macro_rules! names_application {
    ($name:ident: $($request:ty),*) => {$(
        impl NamesApplication for $request {
            fn application(&self) -> (&str, &str) {
                (&self.app_namespace, &self.$name)
            }

            fn projects(&self) -> Vec<&str> {
                vec![&self.project]
            }
        }

        impl About for $request {
            fn about(application: &ObjectName) -> Self {
                let ObjectName { namespace, name } = application.clone();
                Self { $name: name, app_namespace: namespace, ..Self::default() }
            }
        }
    )*};
}

names_application!(name:
    ApplicationName, ApplicationUpdateSpecRequest, ApplicationPatchRequest,
    ApplicationDeleteRequest, ApplicationSyncRequest, ApplicationRollbackRequest,
    RevisionMetadataQuery, ApplicationManifestQuery, ApplicationResourceEventsQuery,
    ApplicationResourceRequest, ApplicationResourcePatchRequest, ApplicationResourceDeleteRequest,
    ResourceActionRunRequest, ResourceActionRunRequestV2, ApplicationPodLogsQuery
);
names_application!(application_name: ResourcesQuery);
names_application!(app_name: ApplicationServerSideDiffQuery);

impl NamesApplication for ApplicationQuery {
    fn application(&self) -> (&str, &str) {
        (&self.app_namespace, &self.name)
    }

    fn projects(&self) -> Vec<&str> {
        self.project.iter().chain(&self.projects).map(String::as_str).collect()
    }
}

impl About for ApplicationQuery {
    fn about(application: &ObjectName) -> Self {
        let ObjectName { namespace, name } = application.clone();
        Self { name, app_namespace: namespace, ..Self::default() }
    }
}

impl NamesApplication for ApplicationUpdateRequest {
    fn application(&self) -> (&str, &str) {
        let metadata = self.application.as_ref().map(|app| &app.metadata);
        metadata.map_or(("", ""), |metadata| (&metadata.namespace, &metadata.name))
    }

    fn projects(&self) -> Vec<&str> {
        vec![&self.project]
    }
}
