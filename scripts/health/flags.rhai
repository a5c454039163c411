// Kinds that raise one condition for each state that they can be in.
//
// kinds: capabilities.3scale.net/* kiali.io/Kiali openfaas.com/Function
// kinds: services.cloud.sap.com/{ServiceBinding,ServiceInstance}

let fault = obj.first_true(["Failed", "Failure", "Invalid", "Orphan", "Stalled"]);
let goal = obj.first_true(["Ready", "Synced", "Succeeded", "Successful"]);
let state = obj.status.state ?? obj.status.developerUserState;

if obj.is_behind("Succeeded") {
    waiting()
} else if fault != () {
    degraded(fault)
} else if state == "suspended" || obj.is_true("Waiting") {
    suspended(obj.condition("Waiting") ?? "It is suspended")
} else if obj.kind == "Function" && goal != () && obj.is_false("Healthy") {
    suspended("The function is scaled to zero")
} else if goal != () && !obj.is_false("Succeeded") {
    healthy(goal)
} else if obj.kind in ["Application", "Tenant"] {
    obj.by_condition("Ready")
} else {
    progressing(obj.conditions().get(-1) ?? waiting())
}
