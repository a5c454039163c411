// kinds: postgresql.cnpg.io/Cluster

// Phases are sentences. These words mark the ones that need attention.
const TROUBLE = "(?i)failing over|unable to|unrecoverable|cannot|invalid|error";

if obj.annotation("cnpg.io/reconciliationLoop") == "disabled" {
    return suspended("Reconciliation is disabled");
}
if obj.is_true("cnpg.io/hibernation") {
    return suspended(obj.condition("cnpg.io/hibernation"));
}
let phase = obj.status.phase;
let detail = obj.status.phaseReason ?? phase;
if phase == "Cluster in healthy state" {
    healthy(phase)
} else if phase.matches(TROUBLE) {
    degraded(detail)
} else if phase in ["Waiting for user action", "Cluster upgrade delayed"] {
    suspended(detail)
} else {
    progressing(detail)
}
