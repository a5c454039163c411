// kinds: operators.coreos.com/Subscription

for failure in ["CatalogSourcesUnhealthy", "InstallPlanFailed", "ResolutionFailed"] {
    if obj.is_true(failure) {
        return degraded(obj.condition(failure));
    }
}
let status = obj.status;
// An installed operator works while its upgrade waits for somebody's approval.
let awaits_approval = obj.condition("InstallPlanPending")?.reason == "RequiresApproval";
if status.state == "AtLatestKnown" || (awaits_approval && status.installedCSV != ()) {
    healthy(status.installedCSV)
} else {
    progressing(obj.condition("InstallPlanPending") ?? status.state)
}
