//! Calls about what an Application deploys.

use std::collections::BTreeMap;

use argosy_model::{HealthStatus, Info, ObjectKey, Time};

use crate::wire::describe_messages;

describe_messages! {
    pub struct ResourcesQuery {
        1 application_name: String,
        2 namespace: String,
        3 name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 app_namespace: String,
        8 project: String,
    }

    pub struct ManagedResourcesResponse {
        1 items: Vec<ResourceDiff> [Always],
    }

    /// Each state is an object as JSON, or `null`.
    pub struct ResourceDiff {
        1 group: String,
        2 kind: String,
        3 namespace: String,
        4 name: String,
        5 target_state: String,
        6 live_state: String,
        8 hook: bool,
        9 normalized_live_state: String,
        10 predicted_live_state: String,
        11 resource_version: String,
        12 modified: bool,
        100 differences: Vec<String>,
    }

    pub struct ApplicationServerSideDiffQuery {
        1 app_name: String,
        2 app_namespace: String,
        3 project: String,
        4 live_resources: Vec<ResourceDiff>,
        5 target_manifests: Vec<String>,
    }

    pub struct ApplicationServerSideDiffResponse {
        1 items: Vec<ResourceDiff> [Always],
        2 modified: bool [Always],
    }

    pub struct ApplicationTree {
        1 nodes: Vec<ResourceNode>,
        2 orphaned_nodes: Vec<ResourceNode>,
    }

    pub struct ResourceRef {
        1 group: String,
        2 version: String,
        3 kind: String,
        4 namespace: String,
        5 name: String,
        6 uid: String,
    }

    pub struct ResourceNetworkingInfo {
        1 target_labels: BTreeMap<String, String>,
        2 target_refs: Vec<ResourceRef>,
        3 labels: BTreeMap<String, String>,
        4 ingress: Vec<LoadBalancerIngress>,
        5 external_urls: Vec<String> as "externalURLs",
    }

    pub struct LoadBalancerIngress {
        1 ip: String,
        2 hostname: String,
    }

    pub struct ApplicationResourceEventsQuery {
        1 name: String,
        2 resource_namespace: String,
        3 resource_name: String,
        4 resource_uid: String as "resourceUID",
        5 app_namespace: String,
        6 project: String,
    }

    pub struct ApplicationResourceRequest {
        1 name: String,
        2 namespace: String,
        3 resource_name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 app_namespace: String,
        8 project: String,
    }

    pub struct ApplicationResourceResponse {
        1 manifest: String,
    }

    pub struct ApplicationResourcePatchRequest {
        1 name: String,
        2 namespace: String,
        3 resource_name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 patch: String,
        8 patch_type: String,
        9 app_namespace: String,
        10 project: String,
    }

    pub struct ApplicationResourceDeleteRequest {
        1 name: String,
        2 namespace: String,
        3 resource_name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 force: bool,
        8 orphan: bool,
        9 app_namespace: String,
        10 project: String,
    }

    pub struct ResourceActionRunRequest {
        1 name: String,
        2 namespace: String,
        3 resource_name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 action: String,
        8 app_namespace: String,
        9 project: String,
    }

    pub struct ResourceActionRunRequestV2 {
        1 name: String,
        2 namespace: String,
        3 resource_name: String,
        4 version: String,
        5 group: String,
        6 kind: String,
        7 action: String,
        8 app_namespace: String,
        9 project: String,
        10 resource_action_parameters: Vec<Info>,
    }

    pub struct ResourceActionsListResponse {
        1 actions: Vec<ResourceAction> [Always],
    }

    pub struct ResourceAction {
        1 name: String,
        2 params: Vec<ResourceActionParam> [Always],
        3 disabled: bool [Always],
        4 icon_class: String,
        5 display_name: String,
    }

    pub struct ResourceActionParam {
        1 name: String,
    }

    pub struct ApplicationPodLogsQuery {
        1 name: String,
        2 namespace: String,
        3 pod_name: String,
        4 container: String,
        5 since_seconds: i64,
        6 since_time: Option<Time>,
        7 tail_lines: i64,
        8 follow: bool,
        9 until_time: String,
        10 filter: String,
        11 kind: String,
        12 group: String,
        13 resource_name: String,
        14 previous: bool,
        15 app_namespace: String,
        16 project: String,
        17 match_case: bool,
    }

    pub struct LogEntry {
        1 content: String [Always],
        2 time_stamp: Option<Time>,
        3 last: bool [Always],
        4 time_stamp_str: String,
        5 pod_name: String [Always],
    }
}

argosy_model::api_types! {
    /// In protobuf its first six fields are a message of their own, so `application.wire` has it.
    pub struct ResourceNode {
        group: String,
        version: String,
        kind: String,
        namespace: String,
        name: String,
        uid: String,
        parent_refs: Vec<ResourceRef>,
        info: Vec<Info>,
        networking_info: ResourceNetworkingInfo,
        resource_version: String,
        images: Vec<String>,
        health: Option<HealthStatus>,
        created_at: Option<Time>,
    }
}

/// A message about one object in a cluster.
pub(crate) trait NamesObject {
    fn key(&self) -> ObjectKey;
}

macro_rules! names_object {
    ($name:ident: $($message:ty),*) => {$(
        impl NamesObject for $message {
            fn key(&self) -> ObjectKey {
                ObjectKey::new(&self.group, &self.kind, &self.namespace, &self.$name)
            }
        }
    )*};
}

names_object!(name: ResourceDiff, ResourceNode, ResourcesQuery);
names_object!(resource_name:
    ApplicationResourceRequest, ApplicationResourcePatchRequest, ApplicationResourceDeleteRequest,
    ResourceActionRunRequest, ResourceActionRunRequestV2, ApplicationPodLogsQuery
);
