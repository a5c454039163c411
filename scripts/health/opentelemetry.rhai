// kinds: opentelemetry.io/OpenTelemetryCollector

if obj.spec?.mode == "sidecar" {
    return healthy("The collector runs inside other pods");
}
let replicas = obj.status.scale.statusReplicas.split("/");
let summary = `${replicas[0]} of ${replicas[-1]} replicas are ready`;
if replicas[0] == replicas[-1] {
    healthy(summary)
} else if replicas[0] == "0" {
    degraded(summary)
} else {
    progressing(summary)
}
