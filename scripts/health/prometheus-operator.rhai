// kinds: monitoring.coreos.com/Prometheus
// advisory: monitoring.coreos.com/{Alertmanager,PrometheusAgent,ThanosRuler}

let available = obj.condition("Available");
if obj.is_false("Reconciled") {
    degraded(obj.condition("Reconciled"))
} else if available.observedGeneration < obj.metadata.generation {
    waiting()
} else if available.status == "True" {
    healthy()
} else if available.reason == "SomePodsNotReady" || available.status == "Unknown" {
    progressing(available)
} else {
    degraded(available)
}
