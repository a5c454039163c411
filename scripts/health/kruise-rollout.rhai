// kinds: rollouts.kruise.io/Rollout

let status = obj.status;
let step = (status.canaryStatus ?? status.blueGreenStatus)?.currentStepState;
if obj.is_stale() {
    waiting()
} else if status.phase == "Healthy" {
    healthy(status)
} else if status.phase in ["Disabled", "Disabling"] {
    degraded(status)
} else if step == "StepPaused" {
    suspended(status)
} else {
    progressing(status)
}
