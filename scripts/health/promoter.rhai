// kinds: promoter.argoproj.io/{ArgoCDCommitStatus,ChangeTransferPolicy,GitCommitStatus,PromotionStrategy}
// kinds: promoter.argoproj.io/{TimedCommitStatus,WebRequestCommitStatus}

if obj.is_behind("Ready") {
    return waiting();
}
if !obj.is_true("Ready") {
    return obj.by_condition("Ready");
}

let environments = if obj.kind == "ChangeTransferPolicy" { [obj.status] } else { obj.status.environments ?? [] };
if obj.kind == "ArgoCDCommitStatus" && (obj.status.applicationsSelected ?? []).is_empty() {
    return degraded("It selects no Application");
}
if obj.kind == "PromotionStrategy" && environments.is_empty() {
    return degraded("It has no environment");
}

let promotes = obj.kind in ["ChangeTransferPolicy", "PromotionStrategy"];
let newest = environments.map(|it| it.proposed?.note?.drySha ?? it.proposed?.dry?.sha);
let first = newest.get(0);
if environments.some(|it| it.phase == "failure") {
    degraded("The check has failed in an environment")
} else if environments.some(|it| it.phase == "pending") {
    progressing("The check is pending in an environment")
} else if promotes && environments.some(|it| it.active?.dry?.sha == () || it.active.dry.sha != it.proposed?.dry?.sha) {
    progressing("A change waits to be promoted")
} else if newest.some(|sha| sha != first) {
    progressing("The environments are at different commits")
} else {
    healthy()
}
