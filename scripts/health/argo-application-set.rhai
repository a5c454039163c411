// kinds: argoproj.io/ApplicationSet

if obj.is_true("ErrorOccurred") {
    degraded(obj.condition("ErrorOccurred"))
} else if obj.is_true("RolloutProgressing") {
    progressing(obj.condition("RolloutProgressing"))
} else {
    obj.by_condition("ResourcesUpToDate")
}
