// kinds: argoproj.io/AnalysisRun

if action == () {
    let running = obj.status?.phase in [(), "Pending", "Running"];
    return #{ terminate: #{ disabled: !running || obj.spec.terminate == true } };
}
obj.spec.terminate = true;
obj
