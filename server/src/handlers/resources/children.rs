//! Which kinds to list in search of an object's children. Kubernetes has no index by owner.

use argosy_cluster::{ApiResource, Discovery};

type Kinds = &'static [(&'static str, &'static str)];

const RBAC: &str = "rbac.authorization.k8s.io";
const POD: (&str, &str) = ("", "Pod");
/// What operators usually make for their custom resources.
const USUAL: Kinds = &[
    POD,
    ("", "ConfigMap"),
    ("", "PersistentVolumeClaim"),
    ("", "Secret"),
    ("", "Service"),
    ("", "ServiceAccount"),
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("apps", "ReplicaSet"),
    ("apps", "StatefulSet"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("batch", "CronJob"),
    ("batch", "Job"),
    ("networking.k8s.io", "Ingress"),
    ("policy", "PodDisruptionBudget"),
];
/// Some providers have hundreds of kinds in one group.
const MAX_SIBLING_KINDS: usize = 30;

pub(super) fn kinds_under<'a>(
    group: &str,
    kind: &str,
    discovery: &'a Discovery,
) -> Vec<&'a ApiResource> {
    let (known, custom): (Kinds, bool) = match (group, kind) {
        ("apps", "Deployment") => (&[("apps", "ReplicaSet")], false),
        ("apps", "DaemonSet") => (&[POD, ("apps", "ControllerRevision")], false),
        ("apps", "StatefulSet") => {
            (&[POD, ("apps", "ControllerRevision"), ("", "PersistentVolumeClaim")], false)
        }
        ("apps", "ReplicaSet") | ("batch", "Job") | ("", "ReplicationController") => {
            (&[POD], false)
        }
        ("batch", "CronJob") => (&[("batch", "Job")], false),
        (RBAC, "ClusterRole") => (&[(RBAC, "Role"), (RBAC, "RoleBinding")], false),
        ("", "Service") => (&[("discovery.k8s.io", "EndpointSlice")], false),
        ("networking.k8s.io", "Ingress") => (&[("cert-manager.io", "Certificate")], false),
        ("argoproj.io", "ApplicationSet") => (&[("argoproj.io", "Application")], false),
        ("argoproj.io", "Application" | "AppProject") => (&[], false),
        _ if is_built_in(group) => (&[], false),
        _ => (USUAL, true),
    };

    let siblings =
        discovery.resources().filter(|other| custom && other.group == group && other.kind != kind);
    let known = known.iter().filter_map(|(group, kind)| discovery.preferred(group, kind));
    known
        .chain(siblings.take(MAX_SIBLING_KINDS))
        .filter(|resource| resource.supports("list"))
        .collect()
}

fn is_built_in(group: &str) -> bool {
    let added = group.starts_with("gateway.") || group.starts_with("snapshot.");
    !group.contains('.') || (group.ends_with(".k8s.io") && !added)
}
