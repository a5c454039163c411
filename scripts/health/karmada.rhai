// kinds: work.karmada.io/{ClusterResourceBinding,ResourceBinding}

let reports = obj.status.aggregatedStatus ?? [];
let fault = reports.find(|it| it.applied != true || it.health == "Unhealthy");
if reports.is_empty() || reports.len() < (obj.spec.clusters ?? []).len() {
    progressing("Not every cluster has reported")
} else if fault != () {
    degraded(`It is not applied and healthy in ${fault.clusterName}`)
} else {
    healthy()
}
