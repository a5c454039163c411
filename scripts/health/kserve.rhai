// kinds: serving.kserve.io/InferenceService

if obj.is_true("Stopped") {
    suspended("The service is stopped")
} else if obj.status.modelStatus?.transitionStatus in ["BlockedByFailedLoad", "InvalidSpec"] {
    degraded(obj.status.modelStatus.lastFailureInfo ?? "The model cannot be loaded")
} else if obj.status.modelStatus?.transitionStatus == "InProgress" {
    progressing("The model is loading")
} else {
    obj.by_condition("Ready")
}
