// kinds: argoproj.io/{AnalysisRun,Experiment,Workflow}

switch obj.status.phase ?? "" {
    "Succeeded" | "Successful" => healthy(obj.status),
    "Failed" | "Error" => degraded(obj.status),
    "" | "Pending" | "Running" => progressing(obj.status),
    _ => unknown(obj.status),
}
