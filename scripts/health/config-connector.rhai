// kinds: *.cnrm.cloud.google.com/*

if obj.is_stale() {
    return waiting();
}
if obj.kind in ["ConfigConnector", "ConfigConnectorContext"] {
    return if obj.status.healthy == true { healthy() } else { degraded(obj.status.errors?.join("; ")) };
}
let ready = obj.condition("Ready");
switch ready.reason ?? "" {
    "UpToDate" => healthy(ready),
    "DependencyNotReady" => suspended(ready),
    "DependencyInvalid" | "DependencyNotFound" | "ManagementConflict" | "UpdateFailed" => degraded(ready),
    _ => progressing(ready),
}
