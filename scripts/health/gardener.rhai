// Gardener sums up the conditions and the last operation of a Shoot in a label.
//
// kinds: core.gardener.cloud/Shoot

let about = obj.conditions().find(|c| c.status != "True") ?? obj.status?.lastOperation?.description ?? "";
switch obj.metadata.labels?["shoot.gardener.cloud/status"] ?? "" {
    "healthy" => healthy(about),
    "unhealthy" => degraded(about),
    "unknown" => unknown(about),
    _ => progressing(about),
}
