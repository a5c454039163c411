// Kinds with Available, Progressing and Degraded conditions, after OpenShift's operators.
//
// kinds: nmstate.io/NodeNetworkConfigurationPolicy ocs.openshift.io/StorageCluster
// kinds: operator.openshift.io/IngressController

if obj.is_true("Ignored") {
    suspended(obj.condition("Ignored"))
} else if obj.is_true("Degraded") && (obj.kind != "IngressController" || !obj.is_false("DeploymentAvailable")) {
    // An IngressController is also Degraded while its pods start.
    degraded(obj.condition("Degraded"))
} else if obj.is_false("DeploymentReplicasAllAvailable") {
    progressing(obj.condition("DeploymentReplicasAllAvailable"))
} else if obj.is_true("Available") && !obj.is_true("Progressing") && !obj.is_true("Degraded") {
    healthy(obj.condition("Available"))
} else {
    progressing(obj.condition("Progressing") ?? obj.condition("Degraded") ?? waiting())
}
