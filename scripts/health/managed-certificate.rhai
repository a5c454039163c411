// kinds: networking.gke.io/ManagedCertificate

let failed = obj.status.domainStatus?.find(|domain| domain.status.starts_with("Failed"));
let state = obj.status.certificateStatus;
if failed != () {
    degraded(`${failed.domain}: ${failed.status}`)
} else if state == "Active" {
    healthy()
} else if state.contains("Failed") {
    degraded(state)
} else {
    progressing(state)
}
