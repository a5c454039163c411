// kinds: metrics.keptn.sh/{Analysis,KeptnMetric}

let status = obj.status;
if (status.errMsg ?? "") != "" {
    degraded(status.errMsg)
} else if status.pass == true || status.warning == true || (status.value ?? "") != "" {
    healthy()
} else if status.state == "Completed" {
    degraded("The analysis has failed")
} else {
    waiting()
}
