// kinds: keda.sh/{ScaledJob,ScaledObject}

let ready = obj.condition("Ready");
if ready?.status == "False" || ready?.reason == "PartialTriggerError" {
    degraded(ready)
} else if obj.is_true("Paused") {
    suspended(obj.condition("Paused"))
} else if obj.is_true("Fallback") {
    degraded(obj.condition("Fallback"))
} else {
    obj.by_condition("Ready")
}
