// kinds: grafana.integreatly.org/{Grafana,GrafanaDashboard,GrafanaDatasource,GrafanaFolder}

let status = obj.status;
if obj.kind == "Grafana" {
    if status.stageStatus == "failed" {
        degraded(status.lastMessage)
    } else if status.stage == "complete" {
        healthy()
    } else {
        progressing(status.stage)
    }
} else if obj.is_true("InvalidSpec") || obj.is_true("NoMatchingInstance") {
    degraded(obj.condition("InvalidSpec") ?? obj.condition("NoMatchingInstance"))
} else if status.NoMatchingInstances == true || status.lastMessage !in [(), ""] {
    degraded(status.lastMessage ?? "No Grafana instance matches")
} else if obj.conditions().is_empty() && status.hash != () {
    healthy()
} else {
    obj.by_condition(`${obj.kind.sub_string("Grafana".len())}Synchronized`)
}
