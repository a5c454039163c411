// kinds: external-secrets.io/ClusterExternalSecret

// Older controllers append a condition for each change, so the last one is the present.
let latest = obj.conditions().pop();
if latest.type == "Ready" && latest.status == "True" { healthy(latest) } else { degraded(latest) }
