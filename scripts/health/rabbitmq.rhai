// kinds: rabbitmq.com/RabbitmqCluster

if obj.is_false("ReconcileSuccess") {
    degraded(obj.condition("ReconcileSuccess"))
} else if obj.is_true("ClusterAvailable") && obj.is_true("AllReplicasReady") {
    healthy()
} else {
    progressing(obj.condition("AllReplicasReady") ?? waiting())
}
