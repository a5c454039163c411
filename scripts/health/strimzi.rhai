// kinds: kafka.strimzi.io/{Kafka,KafkaBridge,KafkaConnect,KafkaConnector,KafkaTopic,KafkaUser}
// advisory: kafka.strimzi.io/KafkaMirrorMaker2

let not_ready = obj.condition("NotReady");
if obj.is_true("ReconciliationPaused") {
    suspended("Reconciliation is paused")
} else if not_ready?.status == "True" {
    if not_ready.reason == "Creating" { progressing(not_ready) } else { degraded(not_ready) }
} else {
    obj.by_condition("Ready")
}
