// kinds: beat.k8s.elastic.co/Beat elasticsearch.k8s.elastic.co/Elasticsearch
// kinds: logstash.k8s.elastic.co/Logstash
// advisory: agent.k8s.elastic.co/Agent apm.k8s.elastic.co/ApmServer kibana.k8s.elastic.co/Kibana

let status = obj.status;
let wanted = (obj.spec?.nodeSets ?? []).reduce(|sum, set| sum + set.count, 0);
if status.phase == "Invalid" || (status.health == "red" && status.phase in [(), "Ready"]) {
    degraded(`The health is ${status.health}`)
} else if status.phase !in [(), "Ready"] {
    progressing(status.phase)
} else if status.availableNodes < wanted {
    progressing(`${status.availableNodes} of ${wanted} nodes are available`)
} else {
    switch status.health ?? "" {
        "green" => healthy(),
        "yellow" | "" | "unknown" => progressing(`The health is ${status.health ?? "not known yet"}`),
        _ => unknown(status.health),
    }
}
