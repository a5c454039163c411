// kinds: ceph.rook.io/CephCluster

let status = obj.status;
if status.state == "Error" || status.ceph?.health in ["HEALTH_WARN", "HEALTH_ERR"] {
    degraded(status.ceph?.health ?? status)
} else if status.state in ["Created", "Connected"] {
    healthy(status)
} else {
    progressing(status)
}
