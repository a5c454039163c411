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

let status = obj.status;
let word = status.applicationState?.state ?? status.ansibleJobResult?.status
    ?? status.PostgresClusterStatus ?? status.lastOperationStatus ?? status.overallStatus
    ?? status.phase ?? status.state ?? status.status;
let message = status.message ?? status.applicationState?.errorMessage ?? word;

switch word.to_lower() {
    "bound" | "completed" | "created" | "exists" | "initialized" | "installed" | "ready"
    | "running" | "succeeded" | "success" | "successful" => {
        // A job that runs has not finished, whereas a server that runs has arrived.
        if obj.kind == "AnsibleJob" && word == "running" { progressing(message) } else { healthy(message) }
    }
    "paused" => suspended(message),
    "notfound" => missing(message),
    "unknown" => unknown(message),
    _ => if word.matches("(?i)error|fail|abort|cancel|invalid|limit|notallowed") {
        degraded(message)
    } else {
        progressing(message)
    },
}
