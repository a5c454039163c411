// kinds: policy.open-cluster-management.io/{CertificatePolicy,ConfigurationPolicy,OperatorPolicy,Policy}

let status = obj.status;
let is_undecided = obj.kind == "OperatorPolicy" && obj.condition("Compliant") == ();
if obj.is_stale() || status.lastEvaluatedGeneration < obj.metadata.generation || is_undecided {
    waiting()
} else if status.compliant == "Compliant" {
    healthy()
} else if status.compliant == "NonCompliant" {
    degraded(obj.condition("Compliant") ?? "The policy is violated")
} else if status.placement != () && (status.status ?? []).is_empty() {
    healthy("The policy applies to no cluster")
} else {
    waiting()
}
