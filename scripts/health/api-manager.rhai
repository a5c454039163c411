// kinds: apps.3scale.net/APIManager

// While its Deployments start, the condition is False without a reason.
let available = obj.condition("Available");
if available.status == "False" && (available.reason ?? "") == "" {
    progressing("Its Deployments are starting")
} else {
    obj.by_condition("Available")
}
