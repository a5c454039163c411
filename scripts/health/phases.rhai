// Kinds that sum up their state in one word.
//
// kinds: acid.zalan.do/postgresql ceph.rook.io/CephObjectStore flagger.app/Canary
// kinds: clickhouse.altinity.com/ClickHouseInstallation
// kinds: clickhouse-keeper.altinity.com/ClickHouseKeeperInstallation
// kinds: core.humio.com/{HumioAction,HumioAlert,HumioCluster,HumioIngestToken,HumioParser}
// kinds: core.humio.com/{HumioRepository,HumioView} iammanager.keikoproj.io/Iamrole
// kinds: jaegertracing.io/Jaeger kubernetes-client.io/ExternalSecret
// kinds: lifecycle.keptn.sh/{KeptnAppVersion,KeptnEvaluation,KeptnTask}
// kinds: lifecycle.keptn.sh/{KeptnWorkloadInstance,KeptnWorkloadVersion}
// kinds: objectbucket.io/ObjectBucketClaim
// kinds: platform.confluent.io/{Connect,Connector,ControlCenter,Kafka,KsqlDB,SchemaRegistry,Zookeeper}
// kinds: psmdb.percona.com/PerconaServerMongoDB pxc.percona.com/PerconaXtraDBCluster
// kinds: sparkoperator.k8s.io/SparkApplication tower.ansible.com/AnsibleJob
// kinds: trident.netapp.io/{TridentBackendConfig,TridentOrchestrator}
// kinds: astra.netapp.io/{AppVault,Backup,ExecHooksRun,ResourceBackup,ResticVolumeBackup,Snapshot}
// kinds: apps.kruise.io/BroadcastJob spot.io/SpotDeployment operator.victoriametrics.com/*

// A job that runs has not finished, whereas a server that runs has arrived.
const JOBS = [
    "AnsibleJob", "Backup", "BroadcastJob", "ExecHooksRun", "ResourceBackup", "ResticVolumeBackup", "Snapshot",
];

let status = obj.status;
let word = status.applicationState?.state ?? status.ansibleJobResult?.status
    ?? status.PostgresClusterStatus ?? status.lastOperationStatus ?? status.overallStatus
    ?? status.updateStatus ?? status.phase ?? status.state ?? status.status;
let message = status.message ?? status.applicationState?.errorMessage ?? status.error ?? status.reason ?? word;

if status.updateStatus != () && obj.is_stale() {
    return waiting();
}
if status.failedTasksCount > 0 || status.connectorState == "FAILED" {
    return degraded("The connector or one of its tasks has failed");
}

switch word.to_lower() {
    "available" | "bound" | "completed" | "created" | "exists" | "healthy" | "initialized" | "installed"
    | "operational" | "ready" | "succeeded" | "success" | "successful" => healthy(message),
    "running" => if obj.kind in JOBS { progressing(message) } else { healthy(message) },
    "stopping" => if obj.kind == "PerconaServerMongoDB" { progressing(message) } else { degraded(message) },
    "paused" => suspended(message),
    "notfound" => missing(message),
    "unknown" => unknown(message),
    _ => if word.matches("(?i)error|fail|abort|cancel|invalid|limit|notallowed|degraded") {
        degraded(message)
    } else {
        progressing(message)
    },
}
