// kinds: flink.apache.org/FlinkDeployment

let status = obj.status;
let job = status.jobStatus?.state;
if status.jobManagerDeploymentStatus == "ERROR" || job == "FAILED" {
    degraded(status.error ?? status.reconciliationStatus?.error)
} else if job in ["RUNNING", "SUSPENDED", "FINISHED"] {
    healthy(job)
} else if status.jobManagerDeploymentStatus == "READY" && obj.spec?.job == () {
    healthy("The session cluster is ready")
} else {
    progressing(job ?? status.jobManagerDeploymentStatus)
}
