// kinds: argoproj.io/Rollout

// Before 1.0 the controller wrote no phase, so the counts have to tell.
fn without_phase(obj) {
    let status = obj.status;
    let progress = obj.condition("Progressing");
    if obj.condition("InvalidSpec") != () {
        return degraded(obj.condition("InvalidSpec"));
    }
    if progress?.reason in ["ProgressDeadlineExceeded", "RolloutAborted"] {
        return degraded(progress);
    }
    if obj.spec?.paused == true || !(status.pauseConditions ?? []).is_empty() {
        return suspended("The rollout is paused");
    }

    let wanted = obj.spec?.replicas ?? 1;
    let updated = status.updatedReplicas ?? 0;
    let available = status.availableReplicas ?? 0;
    if status.currentPodHash == () || updated < wanted || available < updated {
        return progressing(`${updated} of ${wanted} replicas are updated, ${available} available`);
    }
    let is_blue_green = obj.spec?.strategy?.blueGreen != ();
    let active = status.blueGreen?.activeSelector ?? status.activeSelector;
    let stable = status.stableRS ?? status.canary?.stableRS ?? active;
    if stable != status.currentPodHash || (is_blue_green && active != stable) {
        return progressing("The new version is not promoted yet");
    }
    if !is_blue_green && status.replicas > updated {
        return progressing("Old replicas are shutting down");
    }
    healthy()
}

// A Rollout with a `workloadRef` also follows the generation of that Deployment.
let workload = obj.annotation("rollout.argoproj.io/workload-generation");
if obj.status.observedGeneration == () || obj.is_stale() {
    return waiting();
}
if workload != () && workload != obj.status.workloadObservedGeneration {
    return waiting();
}
switch obj.status.phase {
    "Healthy" => healthy(obj.status.message),
    "Paused" => suspended(obj.status),
    "Degraded" => degraded(obj.status),
    "Progressing" => progressing(obj.status),
    _ => without_phase(obj),
}
