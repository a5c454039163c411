// kinds: *.crossplane.io/* *.upbound.io/*

// Plain configuration, on which no controller reports.
const PASSIVE = [
    "ClusterProviderConfig", "Composition", "CompositionRevision", "ControllerConfig",
    "DeploymentRuntimeConfig", "EnvironmentConfig", "ImageConfig", "ProviderConfig",
    "ProviderConfigUsage", "StoreConfig",
];
// Ready=False is only "not yet", but each of these is False after a failure.
const CHECKS = ["Synced", "LastAsyncOperation", "Installed", "Healthy", "RevisionHealthy", "RuntimeHealthy"];
const GOALS = ["Ready", "Established", "Offered", "Healthy", "RevisionHealthy"];

let holder = obj.status?.conditionedStatus ?? obj;
if holder.condition("Synced")?.reason == "ReconcilePaused" {
    return suspended("Reconciliation is paused");
}
for check in CHECKS {
    if holder.is_false(check) {
        return degraded(holder.condition(check));
    }
}
for goal in GOALS {
    if holder.is_true(goal) {
        return healthy(holder.condition(goal));
    }
}
if obj.kind in PASSIVE { healthy() } else { progressing(holder.condition("Ready") ?? waiting()) }
