// kinds: cdi.kubevirt.io/DataVolume kubevirt.io/{VirtualMachine,VirtualMachineInstance}

let state = obj.status.printableStatus ?? obj.status.phase ?? "";
if obj.is_true("Paused") || state == "Stopped" {
    suspended(obj.condition("Paused") ?? state)
} else if obj.is_true("Ready") {
    healthy(state)
} else if obj.condition("Running")?.reason == "Error" {
    degraded(obj.condition("Running"))
} else if state.matches("Err|Failed|BackOff") {
    degraded(state)
} else if obj.kind == "VirtualMachineInstance" && state == "Succeeded" {
    suspended("The guest has shut down")
} else {
    progressing(state)
}
