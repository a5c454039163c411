// kinds: apps.kruise.io/AdvancedCronJob

if obj.spec.paused == true {
    suspended("The schedule is paused")
} else if !(obj.status.active ?? []).is_empty() {
    progressing("A job is running")
} else if obj.status.type == () && obj.status.lastScheduleTime == () && "lastScheduleTime" in obj.status {
    degraded("The controller has scheduled nothing")
} else {
    healthy()
}
