// kinds: apps.kruise.io/{CloneSet,DaemonSet,StatefulSet} game.kruise.io/GameServerSet

let status = obj.status;
let update = obj.spec.updateStrategy?.rollingUpdate ?? obj.spec.updateStrategy ?? #{};
let wanted = status.desiredNumberScheduled ?? status.replicas ?? obj.spec.replicas ?? 1;
let updated = status.updatedNumberScheduled ?? status.updatedReplicas ?? 0;
let ready = status.updatedAvailableReplicas ?? status.updatedReadyReplicas ?? min(status.numberAvailable ?? 0, updated);
let summary = `${ready} of ${wanted} replicas are updated and ready`;

// A partition is how many stay on the old revision. It may also be a percentage.
let kept = update.partition ?? 0;
if type_of(kept) == "string" {
    kept = (wanted * parse_int(kept.split("%")[0]) + 99) / 100;
}

let fault = obj.first_true(["FailedScale", "FailedUpdate", "FailedCreatePod", "FailedUpdatePod"]);
if status.observedGeneration == () || obj.is_stale() {
    waiting()
} else if update.paused == true {
    suspended("The update is paused")
} else if ready >= wanted && (wanted > 0 || obj.kind != "DaemonSet") {
    healthy(summary)
} else if kept > 0 && updated >= wanted - kept {
    suspended("The update has reached its partition")
} else if fault != () || (updated == wanted && status.numberUnavailable == wanted) {
    degraded(fault ?? summary)
} else {
    progressing(summary)
}
