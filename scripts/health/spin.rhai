// kinds: core.spinkube.dev/SpinApp

let progress = obj.condition("Progressing");
if progress.reason == "ProgressDeadlineExceeded" {
    degraded(progress)
} else if progress.reason == "NewReplicaSetAvailable" && obj.is_true("Available") {
    healthy(progress)
} else {
    progressing(progress)
}
