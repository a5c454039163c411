// kinds: numaflow.numaproj.io/{InterStepBufferService,MonoVertex,Pipeline,Vertex}
// kinds: numaplane.numaproj.io/{ISBServiceRollout,MonoVertexRollout,NumaflowControllerRollout,PipelineRollout}

let status = obj.status;
let is_rollout = obj.kind.ends_with("Rollout");
let fault = obj.conditions().find(|c| c.status == "False" && !c.type.contains("Paus"));

if obj.is_stale() || status.phase == () {
    waiting()
} else if obj.metadata.labels?["numaplane.numaproj.io/progressive-result-state"] == "failed" {
    degraded("Its progressive upgrade has failed")
} else if status.phase == "Failed" {
    degraded(status)
} else if fault != () {
    if is_rollout && fault.reason == "Progressing" { progressing(fault) } else { degraded(fault) }
} else if status.phase in ["Running", "Deployed", "Paused"] && (status.upgradeInProgress ?? "") == "" {
    healthy(status)
} else {
    progressing(status)
}
