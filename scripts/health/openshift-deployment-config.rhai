// kinds: apps.openshift.io/DeploymentConfig

let progress = obj.condition("Progressing");
if obj.is_stale() {
    waiting()
} else if progress.status == "False" || (obj.status.updatedReplicas > 0 && obj.is_false("Available")) {
    degraded(progress)
} else if progress.reason == "NewReplicationControllerAvailable" {
    healthy(progress)
} else {
    progressing(progress)
}
