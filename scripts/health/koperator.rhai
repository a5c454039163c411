// kinds: kafka.banzaicloud.io/KafkaCluster

let status = obj.status;
if status.state != "ClusterRunning" || status.cruiseControlTopicStatus != "CruiseControlTopicReady" {
    progressing(status)
} else if status.brokersState.values().some(|broker| broker.configurationState != "ConfigInSync") {
    degraded("A broker does not have its configuration")
} else {
    healthy()
}
