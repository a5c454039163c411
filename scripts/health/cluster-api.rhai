// kinds: cluster.x-k8s.io/{Cluster,Machine,MachineDeployment,MachinePool}
// kinds: controlplane.cluster.x-k8s.io/AWSManagedControlPlane
// advisory: cluster.x-k8s.io/MachineSet controlplane.cluster.x-k8s.io/KubeadmControlPlane

if obj.spec?.paused == true {
    return suspended("Reconciliation is paused");
}
let status = obj.status;
// The v1beta2 API has Available where v1beta1 has Ready.
let ready = obj.condition("Ready") ?? obj.condition("Available");

if status.phase == "Failed" || status.failureMessage != () {
    degraded(status.failureMessage ?? ready ?? status)
} else if ready?.status == "False" && ready.severity == "Error" {
    degraded(ready)
} else if obj.is_stale() || ready?.status == "False" {
    progressing(ready ?? waiting())
} else if status.phase in ["Provisioned", "Running"] && (obj.kind != "Machine" || status.phase == "Running") {
    healthy(status)
} else if status.phase in [(), "Scaling"] && ready?.status == "True" {
    // An autoscaled pool is Scaling for much of its life.
    healthy(status)
} else {
    progressing(status)
}
